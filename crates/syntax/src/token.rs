//! Tokens after preprocessing.

use crate::{FileId, Name, TokenId, TokenKind};

base::define_id! {
    /// One call of a macro.
    ExpansionId
}

/// The tokens from `first` to `last`, both included. A node that is missing has the token before the gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TokenRange {
    pub first: TokenId,
    pub last: TokenId,
}

impl TokenRange {
    pub fn contains(self, token: TokenId) -> bool {
        self.first <= token && token <= self.last
    }
}

impl From<TokenId> for TokenRange {
    fn from(token: TokenId) -> TokenRange {
        TokenRange { first: token, last: token }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub(crate) flags: u8,
    /// Where the token is spelled, which may be in a macro's definition.
    pub file: FileId,
    pub offset: u32,
    /// The text of a word or a literal.
    pub name: Name,
    /// The macro call whose body supplied the token. An argument stays what it was where the call was written.
    pub expansion: Option<ExpansionId>,
}

impl Token {
    /// Whether white space came before the token.
    pub fn follows_space(self) -> bool {
        self.flags & flags::SPACE != 0
    }

    /// Whether the preprocessor made the token (`##`, `#`, `__LINE__`), so that no file spells it.
    pub fn is_synthetic(self) -> bool {
        self.flags & flags::SYNTHETIC != 0
    }

    pub fn starts_line(self) -> bool {
        self.flags & flags::LINE_START != 0
    }

    pub(crate) fn with_spacing_of(mut self, other: Token) -> Token {
        self.flags = self.flags & !flags::SPACING | other.flags & flags::SPACING;
        self
    }
}

pub(crate) mod flags {
    pub(crate) const SPACE: u8 = 1;
    pub(crate) const LINE_START: u8 = 2;
    pub(crate) const SPACING: u8 = SPACE | LINE_START;
    /// The file's text differs from the token's: a digraph, or a backslash and newline inside.
    pub(crate) const IRREGULAR: u8 = 4;
    pub(crate) const SYNTHETIC: u8 = 8;
    /// A macro's name that was met inside that macro, and never expands.
    pub(crate) const PAINTED: u8 = 16;
}
