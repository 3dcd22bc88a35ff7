//! Rust: plain and raw literals, as text, bytes or C strings.

use super::{Escapes, Kind, Lexer};

pub(super) fn lex(lexer: &mut Lexer<'_>) {
    while let Some(byte) = lexer.peek() {
        let word = lexer.word();
        match byte {
            b'/' if lexer.rest().starts_with("/*") => block_comment(lexer),
            b'/' if lexer.c_comment() => {}
            b'\'' => character_or_lifetime(lexer),
            _ if matches!(word, "" | "b" | "c") && lexer.rest()[word.len()..].starts_with('"') => {
                lexer.quoted(word.len(), "\"", Escapes::Rust);
            }
            _ if matches!(word, "r" | "br" | "cr") && raw(lexer) => {}
            _ => lexer.plain(),
        }
    }
}

/// Rust's block comments nest.
fn block_comment(lexer: &mut Lexer<'_>) {
    let (bytes, mut end, mut depth) = (lexer.source.as_bytes(), lexer.offset + 2, 1);
    while depth > 0 && end < bytes.len() {
        match bytes[end..] {
            [b'/', b'*', ..] => (end, depth) = (end + 2, depth + 1),
            [b'*', b'/', ..] => (end, depth) = (end + 2, depth - 1),
            _ => end += 1,
        }
    }
    lexer.comment(end);
}

fn character_or_lifetime(lexer: &mut Lexer<'_>) {
    let mut next = lexer.rest().chars().skip(1);
    match (next.next(), next.next()) {
        (Some('\\'), _) | (_, Some('\'')) => lexer.character(),
        _ => lexer.push(Kind::Punctuation(b'\''), lexer.offset + 1),
    }
}

/// Takes `r#" ... "#`.
fn raw(lexer: &mut Lexer<'_>) -> bool {
    let after = &lexer.rest()[lexer.word().len()..];
    let quoted = after.trim_start_matches('#');
    if !quoted.starts_with('"') {
        return false;
    }
    let closer = format!("\"{}", &after[..after.len() - quoted.len()]);
    let start = lexer.source.len() - quoted.len() + 1;
    lexer.literal(start..lexer.find(start, &closer), &closer, Escapes::None);
    true
}
