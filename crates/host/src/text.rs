//! Text that was made from a host file, and the map between the two.

use std::ops::{Deref, Range};

#[derive(Clone, Debug, Default)]
pub struct Text {
    text: String,
    /// The source map. The pieces cover the text, and are sorted by both their text and host ranges.
    pieces: Vec<Piece>,
}

#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub(crate) range: Range<usize>,
    pub(crate) host: Range<usize>,
    pub(crate) origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Verbatim,
    Escape,
    /// The host program puts something here. The text has a name that begins with `$`, or a space
    /// where whole statements go.
    Placeholder,
    /// The host program decides here which of the text around is used, or how often.
    Control,
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl Text {
    /// Where a part of the text is written in the host file.
    pub fn host_range(&self, range: Range<usize>) -> Range<usize> {
        // An insertion goes after what precedes it, and not into the next literal.
        let before = self.pieces.partition_point(|it| it.range.end < range.end);
        let Some(last) = self.pieces.get(before).or(self.pieces.last()) else { return 0..0 };
        let end = match last.origin {
            Origin::Verbatim => last.host.start + range.end.min(last.range.end) - last.range.start,
            _ if range.end == 0 => last.host.start,
            _ => last.host.end,
        };
        let start = match self.overlapping(range.clone()).first() {
            Some(first) if first.origin == Origin::Verbatim => {
                first.host.start + range.start - first.range.start
            }
            Some(first) => first.host.start,
            None => end,
        };
        start..end
    }

    /// Where a cursor in the host file is in the text. `None` between literals and inside a placeholder.
    pub fn offset_of(&self, host: usize) -> Option<usize> {
        let index = self.pieces.partition_point(|it| it.host.end < host);
        let piece = self.pieces.get(index).filter(|it| it.host.start <= host)?;
        match piece.origin {
            Origin::Verbatim => Some(piece.range.start + host - piece.host.start),
            _ if host == piece.host.end => Some(piece.range.end),
            Origin::Escape => Some(piece.range.start),
            _ => (host == piece.host.start).then_some(piece.range.start),
        }
    }

    /// Whether the host file can take this edit as it is, whichever kind of string the text is from.
    pub fn can_edit(&self, range: Range<usize>, replacement: &str) -> bool {
        let is_plain = match self.overlapping(range) {
            [] => true,
            [only] => only.origin == Origin::Verbatim,
            _ => false,
        };
        is_plain && !replacement.contains(['"', '\'', '\\', '\n', '%', '{', '}'])
    }

    /// Where the host file has the first part that the host program fills in.
    pub fn first_placeholder(&self) -> Option<Range<usize>> {
        self.placeholders().next().map(|it| it.host.clone())
    }

    pub(crate) fn placeholders(&self) -> impl Iterator<Item = &Piece> {
        self.pieces.iter().filter(|it| matches!(it.origin, Origin::Placeholder | Origin::Control))
    }

    pub(crate) fn overlapping(&self, range: Range<usize>) -> &[Piece] {
        let first = self.pieces.partition_point(|it| it.range.end <= range.start);
        let end = self.pieces.partition_point(|it| it.range.start < range.end);
        if range.is_empty() { &[] } else { &self.pieces[first..end] }
    }

    pub(crate) fn push(&mut self, text: &str, host: Range<usize>, origin: Origin) {
        // An empty literal is still a place for the cursor.
        if text.is_empty() && (origin != Origin::Verbatim || !self.pieces.is_empty()) {
            return;
        }
        let range = self.text.len()..self.text.len() + text.len();
        self.text.push_str(text);
        match self.pieces.last_mut() {
            Some(last)
                if (last.origin, origin) == (Origin::Verbatim, Origin::Verbatim)
                    && last.host.end == host.start =>
            {
                (last.range.end, last.host.end) = (range.end, host.end);
            }
            _ => self.pieces.push(Piece { range, host, origin }),
        }
    }

    pub(crate) fn push_source(&mut self, source: &str, range: Range<usize>) {
        self.push(&source[range.clone()], range, Origin::Verbatim);
    }

    pub(crate) fn push_from(&mut self, other: &Text, range: Range<usize>) {
        for piece in other.overlapping(range.clone()) {
            let part = piece.range.start.max(range.start)..piece.range.end.min(range.end);
            self.push(&other[part.clone()], other.host_range(part), piece.origin);
        }
    }

    /// Appends a `$name` that stands for the value of the expression, or the specifier, `written`.
    pub(crate) fn push_placeholder(&mut self, written: &str, host: Range<usize>) {
        let mut words = written.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
        let name = match words.find(|it| it.starts_with(|first: char| !first.is_ascii_digit())) {
            Some(word) => format!("${word}"),
            None => format!("${}", self.pieces.len()),
        };
        self.push(&name, host, Origin::Placeholder);
    }
}
