//! Places in one translation unit: its files, their bytes, and its tokens.

use std::ops::Range;

/// A file of one translation unit. A file that is included twice has one id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u16);

impl FileId {
    pub const MAIN: FileId = FileId(0);
    /// Synthetic text that defines the language's and the device's macros.
    pub const BUILT_IN: FileId = FileId(1);
    /// Synthetic text that stands for the build options: `#define`, `#undef`, and `#include` of each prelude.
    pub const OPTIONS: FileId = FileId(2);

    pub fn index(self) -> usize {
        usize::from(self.0)
    }

    /// Whether an editor can show the file.
    pub fn is_real(self) -> bool {
        self != Self::BUILT_IN && self != Self::OPTIONS
    }
}

/// A range of bytes in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, range: Range<usize>) -> Span {
        Span { file, start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether a cursor at `offset` is inside the span or at either end.
    pub fn touches(self, file: FileId, offset: u32) -> bool {
        self.file == file && self.start <= offset && offset <= self.end
    }

    /// The smallest span around both, or `self` when they are in different files.
    pub fn cover(self, other: Span) -> Span {
        if self.file != other.file {
            return self;
        }
        Span { file: self.file, start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// The empty span at the start.
    pub fn before(self) -> Span {
        Span { end: self.start, ..self }
    }

    /// The empty span at the end.
    pub fn after(self) -> Span {
        Span { start: self.end, ..self }
    }
}

crate::define_id! {
    /// A token's place in the preprocessed translation unit. Ids are in the order in which the compiler reads.
    TokenId
}

impl TokenId {
    pub fn next(self) -> TokenId {
        TokenId::new(self.index() + 1)
    }

    pub fn previous(self) -> TokenId {
        TokenId::new(self.index().saturating_sub(1))
    }
}
