//! One revision of a file's text, and the positions in it.

use std::{
    borrow::Cow,
    fmt,
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use line_index::{LineIndex, TextSize};

pub struct SourceFile {
    path: PathBuf,
    identity: PathBuf,
    text: Arc<str>,
    revision: u64,
    is_exact: bool,
    lines: OnceLock<LineIndex>,
}

/// A place as editors count it: from 0, and the column in UTF-16 units.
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

    pub(crate) fn with_identity(identity: PathBuf, path: PathBuf, text: &str) -> SourceFile {
        // Some editors send the byte order mark. A space takes the same one column.
        let unmarked = text.strip_prefix('\u{feff}').map(|rest| format!(" {rest}"));
        let text: Arc<str> = replace_lone_returns(unmarked.as_deref().unwrap_or(text)).into();
        let revision = xxhash_rust::xxh3::xxh3_64(text.as_bytes());
        SourceFile { path, identity, text, revision, is_exact: true, lines: OnceLock::new() }
    }

    /// The absolute path by which the file was reached.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The same for every path that leads to this file.
    pub fn identity(&self) -> &Path {
        &self.identity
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
        self.revision
    }

    /// The bytes of a line without its ending; empty and at the end for a line past the last.
    pub fn line_range(&self, line: u32) -> Range<usize> {
        let Some(range) = self.lines().line(line) else {
            return self.text.len()..self.text.len();
        };
        let start = usize::from(range.start());
        start..start + self.text[range].trim_end_matches(['\r', '\n']).len()
    }

    /// An offset past the end, or inside a character, counts as the nearest one before it.
    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let place = self.lines().line_col(TextSize::new(offset as u32));
        let before = &self.text[offset - place.col as usize..offset];
        let units = if before.is_ascii() { before.len() } else { before.encode_utf16().count() };
        Position { line: place.line, column: units as u32 }
    }

    /// A position past the end of its line, or of the file, counts as that end.
    pub fn offset(&self, position: Position) -> usize {
        let line = self.line_range(position.line);
        let mut units = 0;
        for (index, character) in self.text[line.clone()].char_indices() {
            units += character.len_utf16() as u32;
            if units > position.column {
                return line.start + index;
            }
        }
        line.end
    }

    fn lines(&self) -> &LineIndex {
        self.lines.get_or_init(|| LineIndex::new(&self.text))
    }
}

impl PartialEq for SourceFile {
    fn eq(&self, other: &Self) -> bool {
        self.revision == other.revision && self.identity == other.identity
    }
}

impl Eq for SourceFile {}

impl fmt::Debug for SourceFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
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
