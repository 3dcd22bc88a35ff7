//! Java: plain literals and text blocks.

use super::{Escapes, Lexer};

pub(super) fn lex(lexer: &mut Lexer<'_>) {
    while let Some(byte) = lexer.peek() {
        match byte {
            b'/' if lexer.c_comment() => {}
            b'\'' => lexer.character(),
            b'"' => {
                let quote = if lexer.rest().starts_with("\"\"\"") { "\"\"\"" } else { "\"" };
                lexer.quoted(0, quote, Escapes::Java);
            }
            _ => lexer.plain(),
        }
    }
}
