//! Python: single and triple quotes, with any prefix.

use super::{Escapes, Kind, Lexer};

pub(super) fn lex(lexer: &mut Lexer<'_>) {
    let mut depth = 0usize;
    while let Some(byte) = lexer.peek() {
        match byte {
            b'#' => lexer.offset = lexer.find(lexer.offset, "\n"),
            b'\\' => {
                let newline =
                    ["\\\n", "\\\r\n"].into_iter().find(|it| lexer.rest().starts_with(it));
                lexer.offset += newline.map_or(1, str::len);
            }
            b'\n' if depth == 0 => lexer.push(Kind::Punctuation(b';'), lexer.offset + 1),
            _ if literal(lexer) => {}
            _ => {
                match byte {
                    b'(' | b'[' | b'{' => depth += 1,
                    b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                    _ => {}
                }
                lexer.plain();
            }
        }
    }
}

fn literal(lexer: &mut Lexer<'_>) -> bool {
    let prefix = lexer.word();
    let after = &lexer.rest()[prefix.len()..];
    let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|it| after.starts_with(it));
    let is_prefix = prefix.len() <= 2 && prefix.chars().all(|it| "rRbBuUfFtT".contains(it));
    let Some(quote) = quote.filter(|_| is_prefix) else { return false };
    let escapes = if prefix.contains(['r', 'R']) { Escapes::None } else { Escapes::Python };
    lexer.quoted(prefix.len(), quote, escapes).interpolates = prefix.contains(['f', 'F', 't', 'T']);
    true
}
