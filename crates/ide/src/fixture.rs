//! Test projects, written as one string.
//!
//! ```text
//! //- options: -cl-std=CL2.0 -DN=4
//! //- /body.h
//! typedef struct { float mass; } Body;
//!                     // ^^^^ a label
//! //- /main.cl
//! #include "body.h"
//! float weigh(Body body) { return body.ma$0ss; }
//! ```
//!
//! `$0` is the cursor, and carets mark a range in the line above. Text before any file's name is
//! `/main.cl`. A `.h` file is seen through the first kernel that includes it.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use sema::{Analysis, Analyzer, Define, Language, MemoryLoader, Options, Request};
use syntax::{FileId, Span};

use crate::{Document, Location, Workspace};

pub(crate) struct Fixture {
    pub(crate) files: Vec<(PathBuf, String)>,
    pub(crate) options: Options,
    /// The cursor's file, or else the last one.
    path: PathBuf,
    pub(crate) offset: usize,
    marks: Vec<Mark>,
    pub(crate) analyses: AtomicUsize,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mark {
    path: PathBuf,
    range: (usize, usize),
    label: String,
}

impl Fixture {
    pub(crate) fn new(fixture: &str) -> Fixture {
        let (mut files, mut marks) = (Vec::<(PathBuf, String)>::new(), Vec::new());
        let (mut options, mut cursor, mut line_start) = (Options::default(), None, 0);
        for line in fixture.strip_prefix('\n').unwrap_or(fixture).split_inclusive('\n') {
            if let Some(words) = line.strip_prefix("//- options:") {
                words.split_whitespace().for_each(|it| add_option(&mut options, it));
                continue;
            } else if let Some(path) = line.strip_prefix("//- ") {
                files.push((path.trim().into(), String::new()));
                continue;
            } else if files.is_empty() {
                files.push(("/main.cl".into(), String::new()));
            }
            let (path, text) = files.last_mut().unwrap();
            let comment = line.trim_start().strip_prefix("//");
            if comment.is_some_and(|it| it.trim_start().starts_with('^')) {
                let column = |at: usize| line_start + at;
                for (at, _) in line.match_indices('^').filter(|it| !line[..it.0].ends_with('^')) {
                    let rest = line[at..].trim_start_matches('^');
                    let label = rest.split('^').next().unwrap().trim().to_owned();
                    let range = (column(at), column(line.len() - rest.len()));
                    marks.push(Mark { path: path.clone(), range, label });
                }
                continue;
            }
            line_start = text.len();
            cursor = line.find("$0").map(|at| (path.clone(), line_start + at)).or(cursor);
            text.push_str(&line.replace("$0", ""));
        }
        let (path, offset) = cursor.unwrap_or_else(|| (files.last().unwrap().0.clone(), 0));
        marks.sort();
        Fixture { files, options, path, offset, marks, analyses: AtomicUsize::new(0) }
    }

    /// The cursor's file, with the branch around the cursor taken, as the server would give it.
    pub(crate) fn document(&self) -> Document {
        let document = self.analyze(&self.path).unwrap();
        if !document.is_inactive(self.offset) {
            return document;
        }
        let analysis =
            self.with_branch(&document.analysis, document.file, self.offset as u32).unwrap();
        Document { file: analysis.source().file_id(&self.path).unwrap(), analysis }
    }

    fn loader(&self) -> MemoryLoader {
        let mut loader = MemoryLoader::default();
        self.files.iter().for_each(|(path, text)| loader.insert(path, text.as_str()));
        loader
    }

    /// Asserts that the carets and their labels are exactly these. Carets count columns without `$0`.
    #[track_caller]
    pub(crate) fn assert_spans<L: ToString>(
        &self,
        document: &Document,
        spans: impl IntoIterator<Item = (Span, L)>,
    ) {
        let path = |span: Span| document.source().file(span.file).path.clone();
        let location = |span: Span| Location { path: path(span), range: span.range() };
        self.assert_locations(spans.into_iter().map(|(span, label)| (location(span), label)));
    }

    #[track_caller]
    pub(crate) fn assert_locations<L: ToString>(
        &self,
        locations: impl IntoIterator<Item = (Location, L)>,
    ) {
        let mark = |(Location { path, range }, label): (Location, L)| Mark {
            path: path.to_path_buf(),
            range: (range.start, range.end),
            label: label.to_string(),
        };
        let mut found: Vec<Mark> = locations.into_iter().map(mark).collect();
        found.sort();
        let show = |marks: &[Mark]| -> Vec<String> {
            let row =
                |it: &Mark| format!("{} {}", self.show(&it.path, it.range.0..it.range.1), it.label);
            marks.iter().map(row).collect()
        };
        assert_eq!(show(&found), show(&self.marks), "found on the left, marked on the right");
    }

    fn show(&self, path: &Path, range: Range<usize>) -> String {
        let text = self.text(path).unwrap();
        let before = &text[..range.start];
        let (line, column) =
            (before.split('\n').count(), before.rsplit('\n').next().unwrap().len());
        format!("{}:{line}:{} `{}`", path.display(), column + 1, &text[range])
    }
}

fn add_option(options: &mut Options, word: &str) {
    if let Some(define) = word.strip_prefix("-D") {
        options.defines.push(Define::from_option(define));
    } else if let Some(folder) = word.strip_prefix("-I") {
        options.include_folders.push(folder.into());
    } else {
        options.language = Language::from_cl_std(word.strip_prefix("-cl-std=").unwrap());
    }
}

impl Workspace for Fixture {
    fn files(&self) -> Vec<PathBuf> {
        self.files.iter().map(|(path, _)| path.clone()).collect()
    }

    fn is_included(&self, path: &Path) -> bool {
        let name = format!("{}\"", path.file_name().unwrap().display());
        self.files.iter().any(|(_, text)| text.contains(&name))
    }

    fn text(&self, path: &Path) -> Option<Arc<str>> {
        self.files.iter().find(|it| it.0 == path).map(|it| it.1.as_str().into())
    }

    fn analyze(&self, path: &Path) -> Option<Document> {
        self.analyses.fetch_add(1, Ordering::Relaxed);
        let (options, loader) = (&self.options, &self.loader());
        let is_header = |path: &Path| path.extension().is_some_and(|it| it == "h");
        let kernels =
            self.files.iter().map(|it| &*it.0).filter(|it| is_header(path) && !is_header(it));
        kernels.chain([path]).find_map(|main| {
            let request = Request { path: main, text: self.text(main)?, options, loader };
            let analysis = Analyzer::default().analyze(&request);
            Some(Document { file: analysis.source().file_id(path)?, analysis })
        })
    }

    fn with_branch(&self, analysis: &Analysis, file: FileId, offset: u32) -> Option<Analysis> {
        Some(analysis.with_branch(&self.loader(), file, offset))
    }
}
