//! Colours for the kernels that no grammar can find: TextMate sees one line at a time, and cannot tell
//! at a string's start what it will turn out to hold.

use std::ops::Range;

use syntax::{TokenKind, lexer};

use crate::{Kernel, names, text::Origin};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    Plain,
    Comment,
    /// Statements' keywords, and directives.
    Control,
    /// The other keywords, and the built-in types.
    Keyword,
    Function,
    Constant,
    Number,
}

impl Colour {
    pub const ALL: [Colour; 7] = {
        use Colour::*;
        [Plain, Comment, Control, Keyword, Function, Constant, Number]
    };
}

/// Ranges of the host file, in order. Quotes, placeholders and the kernel's own strings keep the host's colours.
pub fn colours(Kernel { text, .. }: &Kernel) -> Vec<(Range<usize>, Colour)> {
    let mut found: Vec<(Range<usize>, Colour)> = Vec::new();
    let mut is_directive = false;
    for token in lexer::lex(text) {
        let follows_hash = std::mem::replace(
            &mut is_directive,
            token.kind == TokenKind::Hash && token.starts_line(),
        );
        let colour = match token.kind {
            TokenKind::String | TokenKind::Character | TokenKind::Invalid => continue,
            _ if is_directive || follows_hash => Colour::Control,
            TokenKind::Comment => Colour::Comment,
            TokenKind::Number => Colour::Number,
            TokenKind::Identifier => of_word(&text[token.range()], &text[token.range().end..]),
            _ => Colour::Plain,
        };
        let pieces = text.overlapping(token.range()).iter();
        for piece in pieces.filter(|it| matches!(it.origin, Origin::Verbatim | Origin::Escape)) {
            let part =
                piece.range.start.max(token.range().start)..piece.range.end.min(token.range().end);
            let gap = |end: usize| text.offset_of(end).and_then(|it| text.get(it..part.start));
            let range = text.host_range(part.clone());
            match found.last_mut() {
                // The editor draws each range on its own, so neighbours of one colour share one.
                Some((last, same))
                    if *same == colour
                        && gap(last.end).is_some_and(|between| {
                            between.len() == range.start - last.end
                                && between.trim_matches(' ').is_empty()
                        }) =>
                {
                    last.end = range.end;
                }
                _ => found.push((range, colour)),
            }
        }
    }
    found
}

fn of_word(word: &str, after: &str) -> Colour {
    match word {
        "break" | "case" | "continue" | "default" | "do" | "else" | "for" | "goto" | "if"
        | "return" | "switch" | "while" => Colour::Control,
        _ if names::is_built_in(word) => Colour::Keyword,
        _ if after.trim_start().starts_with('(') => Colour::Function,
        _ if reference::constant(word).is_some() => Colour::Constant,
        _ => Colour::Plain,
    }
}
