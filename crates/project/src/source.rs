//! One revision of a file's text, and the positions in it.

mod history;
mod lines;

use std::{
    borrow::Cow,
    fmt,
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use self::{history::History, lines::Lines};

pub struct SourceFile {
    path: PathBuf,
    identity: PathBuf,
    text: Arc<str>,
    revision: OnceLock<u64>,
    is_exact: bool,
    lines: OnceLock<Lines>,
    history: History,
}

/// A position as editors count it: from 0, and the column in UTF-16 units.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

impl SourceFile {
    /// For a path without links. [`Files::with_text`](crate::Files::with_text) takes any path.
    pub fn new(path: PathBuf, text: &str) -> SourceFile {
        SourceFile::with_identity(path.clone(), path, text)
    }

    /// Reads bytes as editors do by default: as UTF-8, unless a byte order mark names another encoding.
    pub(crate) fn decode(identity: PathBuf, path: PathBuf, bytes: &[u8]) -> SourceFile {
        let (text, _, had_errors) = encoding_rs::UTF_8.decode(bytes);
        SourceFile { is_exact: !had_errors, ..SourceFile::with_identity(identity, path, &text) }
    }

    /// False if some bytes on the disk were not UTF-8. An editor may read those otherwise or lose them on saving, so
    /// the file must not be edited unseen.
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// The same file after an edit.
    pub fn with_text(&self, text: &str) -> SourceFile {
        SourceFile::with_identity(self.identity.clone(), self.path.clone(), text)
    }

    /// The same file after `range` is replaced with `new`.
    pub fn edited(&self, range: Range<usize>, new: &str) -> SourceFile {
        let (before, after) = (&self.text[..range.start], &self.text[range.end..]);
        let pieces = [before, new, after];
        // Only these edits can make a lone CR or a byte order mark.
        if before.is_empty() || before.ends_with('\r') || replace_lone_returns(new) != new {
            return self.with_text(&pieces.concat());
        }
        SourceFile {
            path: self.path.clone(),
            identity: self.identity.clone(),
            revision: OnceLock::new(),
            text: concat(pieces),
            is_exact: true,
            history: self.history.edited(before.len(), after.len()),
            lines: self.lines().edited(range, new).into(),
        }
    }

    /// A range of `earlier` outside which this text is the same, if a few [edits](Self::edited) led from that to this.
    pub fn changed_since(&self, earlier: &SourceFile) -> Option<Range<usize>> {
        let (start, end) = self.history.shared_with(&earlier.history)?;
        Some(start..earlier.text.len() - end)
    }

    pub(crate) fn with_identity(identity: PathBuf, path: PathBuf, text: &str) -> SourceFile {
        // Some editors send the byte order mark. A space takes the same one column.
        let unmarked = text.strip_prefix('\u{feff}').map(|rest| format!(" {rest}"));
        let text: Arc<str> = replace_lone_returns(unmarked.as_deref().unwrap_or(text)).into();
        SourceFile {
            path,
            identity,
            text,
            revision: OnceLock::new(),
            is_exact: true,
            lines: OnceLock::new(),
            history: History::new(),
        }
    }

    /// The absolute path by which the file was reached.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The same for every path that leads to this file.
    pub fn identity(&self) -> &Path {
        &self.identity
    }

    /// Whether both are revisions of one file.
    pub fn is_same_file(&self, other: &SourceFile) -> bool {
        std::ptr::eq(self, other) || self.identity == other.identity
    }

    pub fn name(&self) -> Cow<'_, str> {
        self.path.file_name().unwrap_or_default().to_string_lossy()
    }

    pub fn directory(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Lines end in LF or CRLF.
    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    /// A hash of the text, so that saving, opening or touching a file changes nothing.
    pub fn revision(&self) -> u64 {
        *self.revision.get_or_init(|| xxhash_rust::xxh3::xxh3_64(self.text.as_bytes()))
    }

    /// The bytes of a line without its ending; empty and at the end for a line past the last.
    pub fn line_range(&self, line: u32) -> Range<usize> {
        let [start, next] =
            [0, 1].map(|it| self.lines().start(line as usize + it).unwrap_or(self.text.len()));
        start..start + self.text[start..next].trim_end_matches(['\r', '\n']).len()
    }

    /// An offset past the end, or inside a character, counts as the nearest one before it.
    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.lines().line_of(offset);
        let column = self.lines().units(&self.text, self.line_range(line as u32).start..offset);
        Position { line: line as u32, column: column as u32 }
    }

    /// A position past the end of its line, or of the file, counts as that end.
    pub fn offset(&self, position: Position) -> usize {
        self.lines().offset(&self.text, self.line_range(position.line), position.column as usize)
    }

    fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| Lines::new(&self.text))
    }
}

impl PartialEq for SourceFile {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || self.is_same_file(other)
                && self.text.len() == other.text.len()
                && self.revision() == other.revision()
    }
}

impl Eq for SourceFile {}

impl fmt::Debug for SourceFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

/// Going through a `String` would copy a large file twice at each keystroke.
fn concat(pieces: [&str; 3]) -> Arc<str> {
    let mut bytes = Arc::<[u8]>::new_uninit_slice(pieces.iter().map(|it| it.len()).sum());
    let mut rest = Arc::get_mut(&mut bytes).expect("nothing else holds a new Arc");
    for piece in pieces {
        let filled;
        (filled, rest) = rest.split_at_mut(piece.len());
        filled.write_copy_of_slice(piece.as_bytes());
    }
    // SAFETY: the pieces fill the slice exactly, strings that are joined are UTF-8, and `str` is laid out as `[u8]`.
    unsafe { Arc::from_raw(Arc::into_raw(bytes.assume_init()) as *const str) }
}

/// Editors and compilers end a line at a lone CR. As an LF it keeps its length and its meaning.
fn replace_lone_returns(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let mut result = Cow::Borrowed(text);
    for index in memchr::memchr_iter(b'\r', bytes).filter(|it| bytes.get(it + 1) != Some(&b'\n')) {
        result.to_mut().replace_range(index..=index, "\n");
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn edits_change_nothing_outside_the_reported_range(edits in proptest::collection::vec((0..40usize, 0..5usize, "[xy]{0,4}"), 1..6)) {
            let first = file("abcdefghijklmnopqrstuvw");
            let mut last = first.edited(1..1, "");
            for (start, length, new) in edits {
                let start = 1 + start % last.text.len();
                last = last.edited(start..last.text.len().min(start + length), &new);
            }
            let range = last.changed_since(&first).unwrap();
            let rest = last.text.strip_prefix(&first.text[..range.start]).unwrap();
            assert!(rest.ends_with(&first.text[range.end..]));
            assert_eq!(first.edited(3..5, "x").changed_since(&first), Some(3..5));
            assert_eq!(last.changed_since(&file(&first.text)), None);
        }

        #[test]
        fn an_edit_gives_what_the_whole_text_does(old in "(a{90}|é{70}|😀{40}|\r\n|\n|x){0,30}", new in "(é|\r|\n|\u{feff}|b){0,4}", from: usize, to: usize) {
            let old = file(&old);
            let [from, to] = [from, to].map(|it| old.text.floor_char_boundary(it % (old.text.len() + 1)));
            let range = from.min(to)..from.max(to);
            let edited = old.edited(range.clone(), &new);
            let whole = file(&[&old.text[..range.start], &new, &old.text[range.end..]].concat());
            assert_eq!((&edited.text, edited.revision()), (&whole.text, whole.revision()));
            for (offset, _) in whole.text.char_indices().filter(|(offset, _)| !whole.text[..*offset].ends_with('\r')) {
                let before = &whole.text[..offset];
                let column = before.rsplit('\n').next().unwrap().encode_utf16().count() as u32;
                let position = Position { line: before.matches('\n').count() as u32, column };
                assert_eq!((edited.position(offset), edited.offset(position)), (position, offset));
            }
        }
    }

    fn file(text: &str) -> SourceFile {
        SourceFile::new(PathBuf::from("/nowhere/k.cl"), text)
    }

    #[test]
    fn a_byte_order_mark_names_the_encoding_and_nothing_is_guessed() {
        let text = "// café\nint x;\n";
        let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
            text.encode_utf16().flat_map(bytes).collect()
        };
        let marked = format!("\u{feff}{text}");
        for bytes in [
            text.as_bytes().to_vec(),
            marked.as_bytes().to_vec(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
        ] {
            let file = SourceFile::decode(PathBuf::new(), PathBuf::new(), &bytes);
            assert_eq!((&**file.text(), file.is_exact()), (text, true));
        }
        let file = SourceFile::decode(PathBuf::new(), PathBuf::new(), b"\xc3\xa9 \xe9 x");
        assert_eq!((&**file.text(), file.is_exact()), ("é \u{fffd} x", false));
    }

    #[test]
    fn columns_count_utf16_units() {
        let file = file("a\r\né😀x\rb");
        let x = file.text().find('x').unwrap();
        assert_eq!(file.position(x), Position { line: 1, column: 3 });
        assert_eq!(file.offset(Position { line: 1, column: 3 }), x);
        assert_eq!(file.position(x + 2), Position { line: 2, column: 0 });
    }

    #[test]
    fn positions_past_the_end_are_clamped() {
        let file = file("ab\r\né");
        assert_eq!(file.offset(Position { line: 0, column: 99 }), 2);
        assert_eq!(file.offset(Position { line: 99, column: 0 }), 6);
        assert_eq!(file.position(99), Position { line: 1, column: 1 });
        assert_eq!(file.position(5), Position { line: 1, column: 0 });
    }
}
