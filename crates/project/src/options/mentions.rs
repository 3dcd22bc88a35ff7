//! Where written build options spell a name, for a rename.

use std::ops::Range;

/// The ranges where `-D` and `-U` options name or use `name`. `items` are the parts of `text` that hold options, in
/// order. In JSON, the quote of a macro's string literal is escaped twice.
pub fn macro_mentions(
    text: &str,
    items: impl IntoIterator<Item = Range<usize>>,
    name: &str,
) -> Vec<Range<usize>> {
    let is_word = |it: char| it.is_alphanumeric() || it == '_' || it == '$';
    let (mut found, mut is_in_macro) = (Vec::new(), false);
    for item in items {
        let (mut at, mut is_in_literal) = (item.start, false);
        while let Some(first) = text[at..item.end].chars().next() {
            let (before, rest) = (&text[item.start..at], &text[at..item.end]);
            let starts_word = before.is_empty() || before.ends_with([' ', '\t', '\n', '"', '\'']);
            at += if first == '-'
                && starts_word
                && rest[1..].starts_with(char::is_alphabetic)
                && !is_in_literal
            {
                is_in_macro = rest[1..].starts_with(['D', 'U']);
                1 + usize::from(is_in_macro)
            } else if rest.starts_with(r#"\\\""#) {
                is_in_literal = !is_in_literal;
                4
            } else if is_word(first) {
                let length = rest.find(|it| !is_word(it)).unwrap_or(rest.len());
                found.extend(
                    (is_in_macro && !is_in_literal && rest[..length] == *name)
                        .then_some(at..at + length),
                );
                length
            } else {
                first.len_utf8()
            };
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_macro_options_count() {
        let text = r#"-DN=4 -I N/N -D N -UN -DNN -DM=(N-N) -DS=\\\"N\\\" -cl-N"#;
        let mut renamed = text.to_owned();
        for range in macro_mentions(text, std::iter::once(0..text.len()), "N") {
            renamed.replace_range(range, "X");
        }
        assert_eq!(renamed, r#"-DX=4 -I N/N -D X -UX -DNN -DM=(X-X) -DS=\\\"N\\\" -cl-N"#);
    }
}
