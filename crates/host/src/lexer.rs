//! Tokenizes host source: just enough to find its strings and to see how they are used.

mod c;
mod java;
mod python;
mod rust;

use std::ops::Range;

use crate::{Language, marker::starts_with_marker};

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub range: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A name, a number or a character literal.
    Word,
    /// One byte of punctuation. The end of a Python statement or of a `#define` is a `;`.
    Punctuation(u8),
    Literal(Literal),
    /// A line for C's preprocessor, other than a `#define`.
    Directive,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Literal {
    /// Without the quotes.
    pub content: Range<usize>,
    pub escapes: Escapes,
    /// Whether it is an f-string.
    pub interpolates: bool,
    /// Whether a comment before it in its statement, or its delimiter, says that it is OpenCL.
    pub is_marked: bool,
}

/// Which language's escape sequences a literal may contain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escapes {
    None,
    C,
    Java,
    Python,
    Rust,
    /// The argument of `STRINGIFY`.
    Stringified,
}

impl Token {
    pub fn is(&self, punctuation: u8) -> bool {
        self.kind == Kind::Punctuation(punctuation)
    }

    pub fn literal(&self) -> Option<&Literal> {
        match &self.kind {
            Kind::Literal(literal) => Some(literal),
            _ => None,
        }
    }
}

pub fn tokens(source: &str, language: Language) -> Vec<Token> {
    let mut lexer = Lexer { source, offset: 0, tokens: Vec::new(), has_marker: false };
    match language {
        Language::C => c::lex(&mut lexer),
        Language::Java => java::lex(&mut lexer),
        Language::Python => python::lex(&mut lexer),
        Language::Rust => rust::lex(&mut lexer),
    }
    lexer.tokens
}

/// The state and helpers that the languages' lexers share. `offset` is always between two characters.
struct Lexer<'a> {
    source: &'a str,
    offset: usize,
    tokens: Vec<Token>,
    /// Whether a marker comment was seen that applies to the next literal.
    has_marker: bool,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.source[self.offset..]
    }

    fn peek(&self) -> Option<u8> {
        self.source.as_bytes().get(self.offset).copied()
    }

    /// The word that starts here, if one does.
    fn word(&self) -> &'a str {
        let is_part = |it: &u8| it.is_ascii_alphanumeric() || *it == b'_' || !it.is_ascii();
        &self.rest()[..self.rest().bytes().take_while(is_part).count()]
    }

    /// Where `needle` next starts, or the end of the source.
    fn find(&self, from: usize, needle: &str) -> usize {
        let found = memchr::memmem::find(&self.source.as_bytes()[from..], needle.as_bytes());
        found.map_or(self.source.len(), |it| from + it)
    }

    fn push(&mut self, kind: Kind, end: usize) {
        let end = end.min(self.source.len());
        self.has_marker &= !matches!(kind, Kind::Punctuation(b';' | b'}') | Kind::Literal(_));
        self.tokens.push(Token { kind, range: self.offset..end });
        self.offset = end;
    }

    /// Takes a word, a punctuation byte or a space.
    fn plain(&mut self) {
        match (self.word().len(), self.peek()) {
            (0, Some(byte)) if byte > b' ' && byte != b'\\' => {
                self.push(Kind::Punctuation(byte), self.offset + 1);
            }
            (0, _) => self.offset += 1,
            (length, _) => self.push(Kind::Word, self.offset + length),
        }
    }

    fn comment(&mut self, end: usize) {
        let end = end.min(self.source.len());
        self.has_marker |= starts_with_marker(&self.source[self.offset..end]);
        self.offset = end;
    }

    /// Takes a comment as C writes them, if one starts here.
    fn c_comment(&mut self) -> bool {
        match self.rest().as_bytes() {
            [b'/', b'/', ..] => self.comment(self.find(self.offset, "\n")),
            [b'/', b'*', ..] => self.comment(self.find(self.offset + 2, "*/") + 2),
            _ => return false,
        }
        true
    }

    /// Where the first `closer` without a backslash starts, or else where the literal has to end.
    fn closing(&self, mut offset: usize, closer: &str, spans_lines: bool) -> usize {
        let bytes = self.source.as_bytes();
        while let Some(rest) = bytes.get(offset..).filter(|it| !it.is_empty()) {
            match rest {
                [b'\\', b'\r', b'\n', ..] => offset += 3,
                [b'\\', ..] => offset += 2,
                [b'\n' | b'\r', ..] if !spans_lines => return offset,
                _ if rest[0] == closer.as_bytes()[0] && rest.starts_with(closer.as_bytes()) => {
                    return offset;
                }
                _ => offset += 1,
            }
        }
        bytes.len()
    }

    /// Takes the literal that starts here. One that is not closed has no `closer` after its content.
    fn literal(&mut self, content: Range<usize>, closer: &str, escapes: Escapes) -> &mut Literal {
        let is_closed = self.source[content.end..].starts_with(closer);
        let end = content.end + if is_closed { closer.len() } else { 0 };
        let literal = Literal { content, escapes, interpolates: false, is_marked: self.has_marker };
        self.push(Kind::Literal(literal), end);
        match self.tokens.last_mut() {
            Some(Token { kind: Kind::Literal(literal), .. }) => literal,
            _ => unreachable!("it was just added"),
        }
    }

    /// Takes a literal with backslash escapes, whose opening `quote` comes after a prefix.
    fn quoted(&mut self, prefix: usize, quote: &str, escapes: Escapes) -> &mut Literal {
        let start = self.offset + prefix + quote.len();
        let spans_lines = quote.len() > 1 || escapes == Escapes::Rust;
        self.literal(start..self.closing(start, quote, spans_lines), quote, escapes)
    }

    /// Takes a character literal of C or Java.
    fn character(&mut self) {
        let end = self.closing(self.offset + 1, "'", false);
        self.push(Kind::Word, end + usize::from(self.source[end..].starts_with('\'')));
    }
}
