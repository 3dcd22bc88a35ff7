//! Format strings: `printf`'s, which Python's `%` and Java share, and those with braces.

use crate::{
    ast::Span,
    text::{Hole, Part, Text},
    value::{Step, Value},
};

/// `arguments` is a list, a dictionary, or one value.
pub(crate) fn percent(template: &Text, arguments: &Value, span: Span) -> Text {
    let mut next = 0;
    replace(template, '%', &mut |rest| {
        if rest.starts_with("%%") {
            return Some((2, Text::literal("%", span)));
        }
        let (key, after) = match rest[1..].strip_prefix('(') {
            Some(named) => named.split_once(')').map(|(key, after)| (Some(key), after))?,
            None => (None, &rest[1..]),
        };
        let after =
            after.trim_start_matches(|it: char| it.is_ascii_digit() || "-+#.lzhjtI".contains(it));
        let (flags, conversion) = (&rest[1..rest.len() - after.len()], after.chars().next());
        let value = match (key, arguments) {
            (Some(key), _) => arguments.at(&Step::Field(key.into())),
            (None, Value::List(items)) => items.get(next).cloned(),
            (None, single) => Some(single.clone()).filter(|_| next == 0),
        };
        next += 1;
        let text = match (conversion, value.unwrap_or_default()) {
            (Some('s' | 'r'), value) => value.to_text(span),
            (Some('d' | 'i' | 'u'), value)
                if value.integer().is_some() && (key.is_some() || !flags.starts_with('0')) =>
            {
                value.to_text(span)
            }
            // `"%" PRIu64` ends the literal before its conversion.
            (None | Some('d' | 'i' | 'u' | 'x' | 'X' | 'f' | 'e' | 'g' | 'a'), _) => {
                Text::new([Part::Hole(Hole::Number, span)])
            }
            (Some('c'), _) => Value::Unknown.to_text(span),
            _ => return None,
        };
        Some((rest.len() - after.len() + usize::from(conversion.is_some()), text))
    })
}

/// `argument` gets a field's position, or else its name.
pub(super) fn braces(
    template: &Text,
    span: Span,
    mut argument: impl FnMut(Result<usize, &str>) -> Option<Value>,
) -> Text {
    let mut next = 0;
    replace(template, '{', &mut |rest| {
        if rest.starts_with("{{") {
            return Some((2, Text::literal("{", span)));
        }
        let field = &rest[1..rest.find('}')?];
        let (name, format) = field.split_once([':', '!']).unwrap_or((field, "d"));
        next += usize::from(name.is_empty());
        let value =
            argument(if name.is_empty() { Ok(next - 1) } else { name.parse().map_err(|_| name) });
        let value = value.filter(|it| format == "d" || it.text().is_some());
        Some((field.len() + 2, value.unwrap_or_default().to_text(span)))
    })
}

/// `field` gets the text from each `sign` on, and gives the length of the field there and its replacement.
fn replace(
    template: &Text,
    sign: char,
    field: &mut dyn FnMut(&str) -> Option<(usize, Text)>,
) -> Text {
    let mut parts = Vec::new();
    for part in template.parts() {
        let Part::Literal(text, span) = part else {
            parts.push(part.clone());
            continue;
        };
        // Without escapes before it, a piece has the same offset in the literal as in its text.
        let piece = |range: std::ops::Range<usize>| {
            let [start, end] =
                [range.start, range.end].map(|it| (span.start + it as u32).min(span.end));
            (!range.is_empty())
                .then(|| Part::Literal(text[range].into(), Span { start, end, ..*span }))
        };
        let (mut done, mut offset) = (0, 0);
        while let Some(found) = text[offset..].find(sign) {
            offset += found;
            match field(&text[offset..]) {
                Some((length, replacement)) => {
                    parts.extend(
                        piece(done..offset).into_iter().chain(replacement.parts().iter().cloned()),
                    );
                    offset += length;
                    done = offset;
                }
                None => offset += 1,
            }
        }
        parts.extend(if done == 0 { Some(part.clone()) } else { piece(done..text.len()) });
    }
    Text::new(parts)
}
