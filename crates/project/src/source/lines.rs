//! Finds lines and UTF-16 columns in a text, in a time that does not grow with the length of a line.

use std::{ops::Range, sync::OnceLock};

/// Within this many bytes of a known column, characters are counted one by one.
const BLOCK: usize = 256;

pub(super) struct Lines {
    starts: Vec<u32>,
    /// The UTF-16 units before each block of the text. Only a long line needs them.
    units_before_block: OnceLock<Vec<u32>>,
}

impl Lines {
    pub(super) fn new(text: &str) -> Lines {
        Lines {
            starts: [0].into_iter().chain(starts_after_newlines(text, 0)).collect(),
            units_before_block: OnceLock::new(),
        }
    }

    /// The lines of the text after `range` is replaced with `new`.
    pub(super) fn edited(&self, range: Range<usize>, new: &str) -> Lines {
        let mut starts = Vec::with_capacity(self.starts.len() + 1);
        starts.extend_from_slice(&self.starts[..=self.line_of(range.start)]);
        starts.extend(starts_after_newlines(new, range.start));
        let (old_end, new_end) = (range.end as u32, (range.start + new.len()) as u32);
        starts.extend(
            self.starts[self.line_of(range.end) + 1..]
                .iter()
                .map(|start| start - old_end + new_end),
        );
        Lines { starts, units_before_block: OnceLock::new() }
    }

    pub(super) fn line_of(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start as usize <= offset) - 1
    }

    pub(super) fn start(&self, line: usize) -> Option<usize> {
        self.starts.get(line).map(|start| *start as usize)
    }

    /// The UTF-16 units in a range of the text.
    pub(super) fn units(&self, text: &str, range: Range<usize>) -> usize {
        if range.len() <= BLOCK {
            return count_units(&text.as_bytes()[range]);
        }
        let before = |offset: usize| {
            self.blocks(text)[offset / BLOCK] as usize
                + count_units(&text.as_bytes()[offset - offset % BLOCK..offset])
        };
        before(range.end) - before(range.start)
    }

    /// The offset of the character that holds a line's UTF-16 unit `column`, or else the line's end.
    pub(super) fn offset(&self, text: &str, line: Range<usize>, column: usize) -> usize {
        let mut start = line.start;
        if column > BLOCK {
            let wanted = self.units(text, 0..line.start) + column;
            let block = self.blocks(text).partition_point(|units| *units as usize <= wanted) - 1;
            start = text.floor_char_boundary(block * BLOCK).clamp(line.start, line.end);
        }
        let mut units = self.units(text, line.start..start);
        let found = text[start..line.end].char_indices().find(|(_, character)| {
            units += character.len_utf16();
            units > column
        });
        found.map_or(line.end, |(index, _)| start + index)
    }

    fn blocks(&self, text: &str) -> &[u32] {
        self.units_before_block.get_or_init(|| {
            let sums = text.as_bytes().chunks(BLOCK).scan(0, |sum, block| {
                *sum += count_units(block) as u32;
                Some(*sum)
            });
            [0].into_iter().chain(sums).collect()
        })
    }
}

fn starts_after_newlines(text: &str, base: usize) -> impl Iterator<Item = u32> {
    memchr::memchr_iter(b'\n', text.as_bytes()).map(move |newline| (base + newline + 1) as u32)
}

/// A character counts at its first byte, so the bytes may be cut anywhere.
fn count_units(bytes: &[u8]) -> usize {
    bytes.iter().map(|byte| usize::from(byte & 0xc0 != 0x80) + usize::from(*byte >= 0xf0)).sum()
}
