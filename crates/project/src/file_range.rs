//! A range of one revision of a user's file, and the diagnostics that are located by one.

use std::{ops::Range, sync::Arc};

use crate::SourceFile;

pub type Diagnostic = base::Diagnostic<FileRange>;
pub type Note = base::Note<FileRange>;
pub type Fix = base::Fix<FileRange>;
pub type Edit = base::Edit<FileRange>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileRange {
    pub file: Arc<SourceFile>,
    /// In bytes.
    pub range: Range<usize>,
}

impl FileRange {
    /// A line without its indentation.
    pub fn line(file: &Arc<SourceFile>, line: u32) -> FileRange {
        let range = file.line_range(line);
        let text = file.text()[range.clone()].trim_start_matches([' ', '\t']);
        FileRange { file: file.clone(), range: range.end - text.len()..range.end }
    }

    /// Where a diagnostic for the file as a whole is shown.
    pub fn top(file: &Arc<SourceFile>) -> FileRange {
        FileRange::line(file, 0)
    }

    pub fn text(&self) -> &str {
        self.file.text().get(self.range.clone()).unwrap_or_default()
    }

    pub fn start(&self) -> crate::Position {
        self.file.position(self.range.start)
    }

    pub fn end(&self) -> crate::Position {
        self.file.position(self.range.end)
    }
}

/// `FILE:LINE:COLUMN`, counted from 1.
impl std::fmt::Display for FileRange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let start = self.start();
        write!(f, "{}:{}:{}", self.file.path().display(), start.line + 1, start.column + 1)
    }
}
