//! The values of `__LINE__` and `__FILE__`.

use crate::Name;

/// Counts lines incrementally, from the offset of the last query.
#[derive(Clone, Default)]
pub(super) struct LineCounter {
    pub(super) offset: usize,
    /// The number of the line at `offset`, from 0.
    pub(super) line: i64,
    /// The string literal of the last `#line`.
    pub(super) file: Option<Name>,
}

impl LineCounter {
    pub(super) fn line_at(&mut self, text: &str, offset: usize) -> i64 {
        let between = &text.as_bytes()[self.offset.min(offset)..self.offset.max(offset)];
        let newlines = memchr::memchr_iter(b'\n', between).count() as i64;
        self.line += if offset < self.offset { -newlines } else { newlines };
        self.offset = offset;
        self.line + 1
    }
}
