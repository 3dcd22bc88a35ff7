//! The text that the driver gets, and its source map back to the user's files.

use std::{ops::Range, sync::Arc};

use base::Permit;
use project::{BuildOptions, FileRange, Files, SourceFile};

use super::{
    SearchDir,
    scan::{find_word, split_word},
};

/// Every build and every launch starts from one of these, and making one takes a [`Permit`].
#[derive(Clone)]
pub struct FlatSource {
    pub(super) permit: Permit,
    pub(super) kernel: Arc<SourceFile>,
    /// For a kernel in a string: the host file, and the map from offsets in `kernel` to offsets in it.
    pub(super) host: Option<(Arc<SourceFile>, host::Text)>,
    pub(super) options: BuildOptions,
    pub(super) text: String,
    /// The source map. Its segments are in order and cover the text without gaps.
    pub(super) segments: Vec<Segment>,
    /// Empty unless some include was left to the driver.
    pub(super) search_dirs: Vec<SearchDir>,
    pub(super) files: Files,
}

#[derive(Debug, Clone)]
pub(super) struct Segment {
    pub(super) start: usize,
    pub(super) origin: Origin,
    /// Whether the bytes are those of the origin's place, one for one.
    pub(super) is_copy: bool,
}

/// Where a piece of the flat text came from.
#[derive(Debug, Clone)]
pub(crate) struct Origin {
    pub(crate) place: FileRange,
    /// The kernel's `#include` that leads to `place`, if `place` is in another file.
    pub(crate) included_at: Option<FileRange>,
    /// The option that the piece stands for.
    pub(crate) option: Option<String>,
}

impl Origin {
    pub(crate) fn at(place: FileRange) -> Origin {
        Origin { place, included_at: None, option: None }
    }

    /// An option has no place of its own, so a message about it must name it.
    pub(crate) fn explain(&self, message: &str) -> String {
        match &self.option {
            Some(option) => format!("{message} (in the build option {option})"),
            None => message.to_owned(),
        }
    }
}

impl FlatSource {
    pub fn permit(&self) -> Permit {
        self.permit
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn kernel(&self) -> &Arc<SourceFile> {
        self.host.as_ref().map_or(&self.kernel, |it| &it.0)
    }

    pub fn options(&self) -> &BuildOptions {
        &self.options
    }

    /// The options that go with [`FlatSource::text`].
    pub fn arguments(&self) -> Vec<String> {
        self.search_dirs
            .iter()
            .filter_map(SearchDir::option)
            .chain(self.options.driver_arguments())
            .collect()
    }

    /// The user's place for a line and a byte column of the flat text, both counted from 1.
    pub fn place(&self, line: u32, column: Option<u32>) -> FileRange {
        self.locator().origin(line, column).place
    }

    pub(crate) fn locator(&self) -> Locator<'_> {
        let starts = self.text.match_indices('\n').map(|(it, _)| it + 1);
        Locator { source: self, line_starts: [0].into_iter().chain(starts).collect() }
    }

    /// A place in a file that the driver opened itself, if it is one of the user's.
    pub(crate) fn outside(&self, path: &str, line: u32, column: Option<u32>) -> Option<Origin> {
        let path = self.search_dirs.iter().find_map(|it| it.resolve(path.as_ref()))?;
        let file = self.files.read(&path).ok()?;
        let start = file.line_range(line.saturating_sub(1)).start;
        let place = token_or_line(&file, start + column.unwrap_or(1).max(1) as usize - 1, column);
        Some(Origin { place, included_at: Some(FileRange::top(self.kernel())), option: None })
    }

    /// The first occurrence of a name, preferring the kernel's own file to its headers.
    pub(crate) fn find_name(&self, name: &str) -> Option<Origin> {
        let origins = || find_word(&self.text, name).into_iter().map(|it| self.origin(it, Some(1)));
        origins().find(|it| it.included_at.is_none()).or_else(|| origins().next())
    }

    pub(super) fn origin(&self, offset: usize, column: Option<u32>) -> Origin {
        let index = self.segments.partition_point(|it| it.start <= offset).saturating_sub(1);
        let Segment { start, origin, is_copy } = &self.segments[index];
        let place = match is_copy {
            true => token_or_line(
                &origin.place.file,
                origin.place.range.start + (offset - start),
                column,
            ),
            false => origin.place.clone(),
        };
        let included_at = origin.included_at.clone().map(|it| self.to_host_range(it));
        Origin { place: self.to_host_range(place), included_at, option: origin.option.clone() }
    }

    /// Moves a place in a host program's string to where it is written in the host file.
    fn to_host_range(&self, place: FileRange) -> FileRange {
        match self.host.as_ref().filter(|_| Arc::ptr_eq(&place.file, &self.kernel)) {
            Some((file, string)) => {
                FileRange { file: file.clone(), range: string.host_range(place.range) }
            }
            None => place,
        }
    }
}

/// Looks up many places for the price of one pass over the text.
pub(crate) struct Locator<'a> {
    source: &'a FlatSource,
    line_starts: Vec<usize>,
}

impl Locator<'_> {
    pub(crate) fn origin(&self, line: u32, column: Option<u32>) -> Origin {
        let line = (line as usize).clamp(1, self.line_starts.len());
        let end = self.line_starts.get(line).map_or(self.source.text.len(), |next| next - 1);
        let offset = self.line_starts[line - 1] + column.unwrap_or(1).max(1) as usize - 1;
        self.source.origin(offset.min(end), column)
    }
}

/// The token at the offset, or its whole line if the driver named no column.
fn token_or_line(file: &Arc<SourceFile>, offset: usize, column: Option<u32>) -> FileRange {
    let line = file.position(offset).line;
    if column.is_none() {
        return FileRange::line(file, line);
    }
    let Range { start, end } = file.line_range(line);
    let offset = file.text().floor_char_boundary(offset.min(end));
    let length = token_length(&file.text()[start..offset], &file.text()[offset..end]);
    FileRange { file: file.clone(), range: offset..offset + length }
}

fn token_length(before: &str, text: &str) -> usize {
    const OPERATORS: [&str; 23] = [
        "<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
        "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "##",
    ];
    let through = |close: char| {
        let mut escaped = false;
        let end = text[1..].find(|character| {
            let found = character == close && !escaped;
            escaped = character == '\\' && !escaped;
            found
        });
        end.map_or(text.len(), |it| it + 2)
    };
    let Some(first) = text.chars().next().filter(|it| !it.is_whitespace()) else { return 0 };
    let word = split_word(text).0.len();
    match first {
        '"' | '\'' => through(first),
        '<' if before.trim_end().ends_with("include") => through('>'),
        '0'..='9' => text.find(|it: char| !it.is_alphanumeric() && it != '.').unwrap_or(text.len()),
        _ if word > 0 => word,
        _ => OPERATORS
            .iter()
            .find(|it| text.starts_with(**it))
            .map_or(first.len_utf8(), |it| it.len()),
    }
}
