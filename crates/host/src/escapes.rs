//! Decodes the escape sequences of string literals.

use std::ops::Range;

use syntax::{TokenKind, lexer};

use crate::{
    join::Part,
    lexer::{Escapes, Literal},
    text::{Origin, Text},
};

pub(crate) fn decode(source: &str, parts: &[Part<'_>]) -> Text {
    let mut text = Text::default();
    for part in parts {
        match part {
            Part::Literal(literal) if literal.escapes == Escapes::Stringified => {
                stringified(source, literal.content.clone(), &mut text);
            }
            Part::Literal(literal) => quoted(source, literal, &mut text),
            Part::Placeholder(range) => {
                text.push_placeholder(&source[range.clone()], range.clone())
            }
            Part::Control(range) => text.push(" ", range.clone(), Origin::Control),
            // A second newline would end a macro that the line before continues.
            Part::Newline(_) if text.ends_with("\\\n") => {}
            Part::Newline(range) => text.push("\n", range.clone(), Origin::Escape),
        }
    }
    text
}

fn quoted(source: &str, literal: &Literal, text: &mut Text) {
    let Range { start: mut offset, end } = literal.content;
    let is_special = |character: char| match character {
        '\\' => literal.escapes != Escapes::None,
        '{' | '}' => literal.interpolates,
        _ => false,
    };
    while let Some(found) = source[offset..end].find(is_special) {
        text.push_source(source, offset..offset + found);
        offset += found;
        let rest = &source[offset..end];
        let (decoded, length) = match rest.as_bytes() {
            [b'\\', ..] => escape(rest, literal.escapes),
            [b'{', b'{', ..] => (Some('{'), 2),
            [b'}', b'}', ..] => (Some('}'), 2),
            [b'}', ..] => (Some('}'), 1),
            _ => {
                let field = offset..offset + field_length(rest);
                text.push_placeholder(&source[field.clone()], field.clone());
                offset = field.end;
                continue;
            }
        };
        let decoded = decoded.map(String::from).unwrap_or_default();
        text.push(&decoded, offset..offset + length, Origin::Escape);
        offset += length;
    }
    text.push_source(source, offset..end);
}

/// The length of the `{...}` that `text` starts with. One that is not closed ends with its line.
fn field_length(text: &str) -> usize {
    let mut depth = 0;
    let closer = text.bytes().take(2000).position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    });
    closer.map_or_else(|| text.find('\n').unwrap_or(text.len()), |it| it + 1)
}

/// The character and the length of the escape sequence that `text` starts with.
fn escape(text: &str, escapes: Escapes) -> (Option<char>, usize) {
    let number = |start: usize, most: usize, radix: u32| {
        let is_digit = |it: &u8| char::from(*it).is_digit(radix);
        let end = start + text.bytes().skip(start).take(most).take_while(is_digit).count();
        let value = u32::from_str_radix(&text[start..end], radix).ok().and_then(char::from_u32);
        (Some(value.unwrap_or(char::REPLACEMENT_CHARACTER)), end)
    };
    let decoded = match text.as_bytes()[1..] {
        [b'\n' | b'\r', ..] if escapes == Escapes::Rust => {
            return (None, text.len() - text[1..].trim_start().len());
        }
        [b'\r', b'\n', ..] => return (None, 3),
        [b'\n', ..] => return (None, 2),
        [b'0'..=b'7', ..] => return number(1, if escapes == Escapes::Rust { 1 } else { 3 }, 8),
        [b'x', ..] => return number(2, if escapes == Escapes::C { 8 } else { 2 }, 16),
        [b'u', b'{', ..] => {
            let (decoded, end) = number(3, 6, 16);
            return (decoded, end + usize::from(text[end..].starts_with('}')));
        }
        [b'u', ..] => return number(2, 4, 16),
        [b'U', ..] => return number(2, 8, 16),
        [b'n', ..] => '\n',
        [b'r', ..] => '\r',
        [b't', ..] => '\t',
        [b'a' | b'b' | b'f' | b'v', ..] => ' ',
        [b's', ..] if escapes == Escapes::Java => ' ',
        [b'?', ..] if escapes == Escapes::C => '?',
        [byte @ (b'\\' | b'"' | b'\''), ..] => char::from(byte),
        // Python keeps the backslash, and the other compilers report it themselves.
        _ => return (Some('\\'), 1),
    };
    (Some(decoded), 2)
}

/// The preprocessor puts the argument on one line, so a kernel with directives writes `\n` for its
/// own line ends. Any other is left as it is written, with the comments that describe its names.
fn stringified(source: &str, content: Range<usize>, text: &mut Text) {
    let argument = &source[content.clone()];
    let is_newline = |it: &lexer::RawToken| argument[it.range().start..].starts_with("\\n");
    if !lexer::lex(argument).any(|it| is_newline(&it)) {
        return text.push_source(source, content);
    }
    let mut done = content.start;
    for token in lexer::lex(argument).filter(|it| it.kind != TokenKind::Comment) {
        let start = (content.start + token.range().start).max(done);
        let end = content.start + token.range().end;
        match &source[done..start] {
            space if space.bytes().all(|it| it == b' ') => text.push_source(source, done..start),
            _ => text.push(" ", done..start, Origin::Escape),
        }
        if is_newline(&token) {
            done = start + 2;
            text.push("\n", start..done, Origin::Escape);
        } else {
            done = end.max(start);
            text.push_source(source, start..done);
        }
    }
    text.push(" ", done..content.end, Origin::Escape);
}
