//! Finds the placeholders that a host program fills in: by `%` and `printf`, by `format`, or by a template
//! engine such as Mako, Jinja or CMake's.

use std::ops::Range;

use rustc_hash::FxHashSet;
use syntax::{TokenKind, lexer};

use crate::{
    names::is_built_in,
    text::{Origin, Text},
};

/// The most bytes that are searched for the end of a placeholder.
const MAX_PLACEHOLDER_BYTES: usize = 2000;

/// How a string is known to be filled in.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Format {
    /// `%s` is a placeholder and `%%` a percent sign.
    pub(crate) percent: bool,
    /// `{name}` is a placeholder and `{{` a brace.
    pub(crate) braces: bool,
}

enum Markup {
    Escape,
    /// With the range of its name, relative to its start.
    Placeholder(Range<usize>),
    Control,
}

/// Replaces each placeholder with what the front end reads best in its place.
pub(crate) fn fill(text: &Text, known: Format) -> Text {
    let format = Format {
        percent: known.percent || has_specifier(text),
        braces: known.braces || doubles_braces(text),
    };
    let mut prose = lexer::lex(text)
        .filter(|token| {
            matches!(token.kind, TokenKind::Comment | TokenKind::String | TokenKind::Character)
        })
        .peekable();
    let (mut filled, mut done, mut offset) = (Text::default(), 0, 0);
    while let Some(skipped) = text[offset..].find(['%', '{', '}', '$', '@', '<', '#']) {
        offset += skipped;
        while prose.next_if(|it| it.range().end <= offset).is_some() {}
        let inside = prose.peek().filter(|it| it.range().start < offset).map(|it| it.kind);
        let found = match inside {
            Some(TokenKind::Comment) => None,
            Some(_) => formatted(text, offset, format),
            None => formatted(text, offset, format).or_else(|| templated(text, offset)),
        };
        let Some((found, length)) = found else {
            offset += 1;
            continue;
        };
        filled.push_from(text, done..offset);
        let range = offset..offset + length;
        let host = text.host_range(range.clone());
        match found {
            Markup::Escape => filled.push(&text[offset..=offset], host, Origin::Escape),
            Markup::Control => filled.push(" ", host, Origin::Control),
            Markup::Placeholder(_)
                if inside.is_none() && is_statement(&filled, &text[range.end..]) =>
            {
                filled.push(" ", host, Origin::Placeholder);
            }
            Markup::Placeholder(name) => filled.push_placeholder(&text[range.clone()][name], host),
        }
        (done, offset) = (range.end, range.end);
    }
    if done == 0 {
        return text.clone();
    }
    filled.push_from(text, done..text.len());
    filled
}

/// What a formatting function would make of the text at `offset`, and its length.
fn formatted(text: &str, offset: usize, format: Format) -> Option<(Markup, usize)> {
    let rest = &text[offset..];
    match rest.as_bytes() {
        [b'%', b'%', ..] if format.percent => Some((Markup::Escape, 2)),
        [b'%', ..] if format.percent => {
            let length = specifier_length(rest)?;
            Some((Markup::Placeholder(0..if rest.starts_with("%(") { length } else { 0 }), length))
        }
        [b'{', b'{', ..] | [b'}', b'}', ..] if format.braces => Some((Markup::Escape, 2)),
        [b'{', ..] if format.braces => {
            let length =
                length_through(rest, "}").filter(|it| !rest[..*it].contains([';', '\n']))?;
            Some((Markup::Placeholder(0..length), length))
        }
        _ => None,
    }
}

/// The same for template engines and plain replacement, whose placeholders mean nothing else in OpenCL C.
fn templated(text: &Text, offset: usize) -> Option<(Markup, usize)> {
    let rest = &text[offset..];
    let placeholder = |length: usize| Some((Markup::Placeholder(0..length), length));
    let control = |length: usize| Some((Markup::Control, length));
    let before = text[..offset].trim_end_matches([' ', '\t']);
    let starts_line = before.is_empty() || before.ends_with('\n');
    let line = || rest.find('\n').unwrap_or(rest.len());
    match rest.as_bytes() {
        [b'$', b'{', ..] => {
            let mut depth = 0;
            let closer = rest.bytes().take(MAX_PLACEHOLDER_BYTES).position(|byte| {
                depth += i32::from(byte == b'{') - i32::from(byte == b'}');
                byte == b'}' && depth == 0
            });
            placeholder(closer? + 1)
        }
        // One that joined literals or an f-string have left ends where its piece does.
        [b'$', ..] => match text.overlapping(offset..offset + 1) {
            [piece] if piece.origin == Origin::Placeholder => placeholder(piece.range.end - offset),
            _ => placeholder(1 + Some(word(&rest[1..]).len()).filter(|it| *it > 0)?),
        },
        [b'@', ..] => {
            let end = 1 + Some(word(&rest[1..]).len()).filter(|it| *it > 0)?;
            placeholder(end + usize::from(rest[end..].starts_with('@')))
        }
        [b'{', b'%', b' ' | b'-' | b'+', ..] => control(length_through(rest, "%}")?),
        [b'{', b'%', ..] if is_control_word(word(&rest[2..])) => {
            control(length_through(rest, "%}")?)
        }
        [b'{', b'#', b' ', ..] => control(length_through(rest, "#}")?),
        [b'{', b'{', ..] => {
            let length = length_through(rest, "}}")?;
            let inner = rest.get(2..length - 2)?.trim_start();
            let is_code =
                inner.contains([';', '{', '}']) || !inner.contains('(') && inner.contains(',');
            placeholder(length).filter(|_| inner.starts_with(char::is_alphabetic) && !is_code)
        }
        [b'{', ..] => {
            let name = word(&rest[1..]);
            let after = rest[1 + name.len()..].strip_prefix('}')?;
            let is_initializer = before.ends_with('=') && after.trim_start().starts_with(';');
            let is_name = name.starts_with(|it: char| !it.is_ascii_digit());
            placeholder(name.len() + 2).filter(|_| is_name && !is_initializer)
        }
        [b'<', b'%', letter, ..] | [b'<', b'/', b'%', letter, ..]
            if letter.is_ascii_alphabetic() =>
        {
            control(length_through(rest, ">")?)
        }
        [b'<', b'%', ..] => control(length_through(rest, "%>")?),
        [b'%', ..] if starts_line && is_control_word(word(rest[1..].trim_start())) => {
            control(line())
        }
        [b'#', b'#', ..] if starts_line && !before.trim_end().ends_with('\\') => control(line()),
        _ => None,
    }
}

fn is_control_word(word: &str) -> bool {
    matches!(word.trim_start_matches("end"), "if" | "elif" | "else" | "for" | "while" | "with")
}

fn word(text: &str) -> &str {
    &text[..text.bytes().take_while(|it| it.is_ascii_alphanumeric() || *it == b'_').count()]
}

fn length_through(text: &str, closer: &str) -> Option<usize> {
    Some(text[..text.floor_char_boundary(MAX_PLACEHOLDER_BYTES)].find(closer)? + closer.len())
}

/// Whether a placeholder between these two texts stands for whole statements or declarations.
fn is_statement(before: &str, after: &str) -> bool {
    let (line_start, line_rest) =
        (before.trim_end_matches([' ', '\t']), after.trim_start_matches([' ', '\t']));
    let ends_line = line_rest.is_empty() || line_rest.starts_with(['\n', '\r']);
    let before = before.trim_end();
    let last_line = || {
        before[before.ceil_char_boundary(before.len().saturating_sub(200))..].rsplit('\n').next()
    };
    let follows_comment = line_start.ends_with('\n')
        && last_line().is_some_and(|line| {
            line.trim_start().starts_with('#') || line.contains("//") || line.ends_with("*/")
        });
    let starts_statement =
        before.is_empty() || before.ends_with([';', '{', '}']) || follows_comment;
    starts_statement
        && (ends_line
            || line_rest.starts_with('}')
            || matches!(word(line_rest), "kernel" | "__kernel"))
}

/// The length of the `%5.2f`, `%(name)s`, `%1$s` or `%1%` that `text` starts with.
fn specifier_length(text: &str) -> Option<usize> {
    let mut rest = &text[1..];
    if let Some(named) = rest.strip_prefix('(') {
        rest = named[word(named).len()..].strip_prefix(')')?;
    }
    let numbered = rest.trim_start_matches(|it: char| it.is_ascii_digit());
    rest = match numbered.strip_prefix('%').filter(|_| numbered.len() < rest.len()) {
        Some(after) => after,
        None => (rest.trim_start_matches(|it: char| it.is_ascii_digit() || "$-+#.".contains(it)))
            .trim_start_matches(['l', 'z', 'h'])
            .strip_prefix(|it| "sdiufFeEgGxXcrn".contains(it))?,
    };
    Some(text.len() - rest.len())
}

/// Whether the text has a `%` that cannot be the remainder of a division.
fn has_specifier(text: &str) -> bool {
    if !text.contains('%') {
        return false;
    }
    let tokens: Vec<_> = lexer::lex(text).filter(|it| it.kind != TokenKind::Comment).collect();
    let follows_percent = |it: &&lexer::RawToken| text[..it.range().start].ends_with('%');
    let names: FxHashSet<&str> =
        tokens.iter().filter(|it| !follows_percent(it)).map(|it| &text[it.range()]).collect();
    let mut previous: Option<&lexer::RawToken> = None;
    tokens.iter().any(|token| {
        let (before, rest) = (previous.replace(token), &text[token.range().start..]);
        if rest.starts_with("%%") {
            return true;
        }
        let is_specifier = token.kind == TokenKind::Percent && specifier_length(rest).is_some();
        let is_control = || is_control_word(word(&rest[1..]));
        if !is_specifier || is_control() {
            return false;
        }
        let follows_operand = before.is_some_and(|operand| match operand.kind {
            TokenKind::Identifier => !is_built_in(&text[operand.range()]),
            kind => {
                matches!(kind, TokenKind::Number | TokenKind::CloseParen | TokenKind::CloseBracket)
            }
        });
        let divisor = word(&rest[1..]);
        let is_operand = names.contains(divisor)
            || divisor.starts_with(|it: char| it.is_ascii_digit()) && !divisor.ends_with(['s', 'd'])
            // A build option may define it; `%s_x` and `%du` are what templates write.
            || divisor.len() > 3 && !divisor[1..].starts_with('_');
        !(follows_operand && is_operand)
    })
}

/// Whether the first function's body opens with `{{`, as it must for `format`.
fn doubles_braces(text: &str) -> bool {
    let opens_body = |it: &usize| text[..*it].trim_end().ends_with(')');
    let mut bodies = text.match_indices('{').map(|(index, _)| index).filter(opens_body);
    // A placeholder that follows a cast is no body.
    let is_placeholder = |it: &usize| text[it + 1 + word(&text[it + 1..]).len()..].starts_with('}');
    bodies.find(|it| !is_placeholder(it)).is_some_and(|it| text[it..].starts_with("{{"))
}
