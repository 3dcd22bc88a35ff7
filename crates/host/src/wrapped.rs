//! Kernel files that are wrapped in `R"( ... )"`, so that C++ can include them as a string.

use syntax::{TokenKind, lexer::lex};

use crate::{Language, lexer};

pub fn is_wrapped(text: &str) -> bool {
    let first = lex(text).find(|it| it.kind != TokenKind::Comment);
    first.is_some_and(|it| text[it.range().start..].starts_with("R\""))
}

/// The text with spaces in place of the quotes, so that every offset stays; `None` if the file does
/// not begin with a raw string. Compilers limit a literal's length, so there may be several.
pub fn unwrap(text: &str) -> Option<String> {
    if !is_wrapped(text) {
        return None;
    }
    let (mut plain, mut done) = (String::with_capacity(text.len()), 0);
    for token in lexer::tokens(text, Language::C) {
        // Whatever else is between the strings is the host's.
        let content =
            token.literal().map_or(token.range.end..token.range.end, |it| it.content.clone());
        plain.push_str(&text[done..token.range.start]);
        plain.push_str(&" ".repeat(content.start - token.range.start));
        plain.push_str(&text[content.clone()]);
        plain.push_str(&" ".repeat(token.range.end - content.end));
        done = token.range.end;
    }
    Some(plain + &text[done..])
}
