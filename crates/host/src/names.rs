//! The names that one string may define for another.

use syntax::{TokenKind, lexer};

use crate::Host;

/// Records the names and the `-cl-std` in a string of the host file, which may be build options, a word to be replaced,
/// or code.
pub(crate) fn collect(text: &str, host: &mut Host) {
    let is_name_part = |it: char| it.is_alphanumeric() || it == '_';
    let first_name =
        |text: &str| text.split(|it| !is_name_part(it)).next().unwrap_or_default().to_owned();
    if text.contains([';', '{', '#']) {
        return host.names.extend(outer_names(text).map(str::to_owned));
    }
    let mut words = text.split_whitespace();
    while let Some(word) = words.next() {
        if let Some(attached) = word.strip_prefix("-D") {
            let definition = if attached.is_empty() { words.next() } else { Some(attached) };
            host.names.extend(definition.map(first_name));
        } else if let Some(standard) = word.strip_prefix("-cl-std=") {
            host.standard = host.standard.take().max(Some(standard.to_owned()));
        } else if word.len() == text.len() && word.len() > 1 {
            host.names.insert(first_name(word));
        }
    }
}

/// The names outside of functions' parameters and bodies.
fn outer_names(text: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut is_in_enum, mut previous) = (0usize, false, "");
    lexer::lex(text).filter_map(move |token| {
        let word = &text[token.range()];
        match token.kind {
            TokenKind::OpenBrace | TokenKind::OpenParen => depth += 1,
            TokenKind::CloseBrace | TokenKind::CloseParen => depth = depth.saturating_sub(1),
            TokenKind::Semicolon => is_in_enum = false,
            _ => is_in_enum |= word == "enum",
        }
        let is_outer = depth == 0 || is_in_enum || previous == "define";
        previous = word;
        (token.kind == TokenKind::Identifier && is_outer).then_some(word)
    })
}

/// Whether the word is one of the language's own keywords or types.
pub(crate) fn is_built_in(word: &str) -> bool {
    is_keyword(word) || reference::type_name(word).is_some()
}

pub(crate) fn is_keyword(word: &str) -> bool {
    syntax::KEYWORDS.iter().any(|(keyword, _)| *keyword == word)
}
