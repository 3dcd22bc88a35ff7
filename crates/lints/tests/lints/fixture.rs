//! Kernels in which `«...»` marks what a rule must find, and nothing else may be found.
//!
//! `//- /path` starts a file, and the last is the main one. Text without the word `kernel` is the body of one.

use std::path::{Path, PathBuf};

use base::DeviceInfo;
use lints::{Linter, Rule, Settings};
use sema::{Analysis, Analyzer, Edit, FileId, Language, MemoryLoader, Options, Request};

const START: &str = "kernel void test(global float *data, global int *ints, local float *shared, int n) {
int lid = get_local_id(0), gid = get_global_id(0), size = get_local_size(0), group = get_group_id(0);
";

pub(crate) struct Fixture {
    pub(crate) loader: MemoryLoader,
    pub(crate) path: PathBuf,
    /// With its marks.
    pub(crate) marked: String,
    pub(crate) options: Options,
}

pub(crate) fn unmarked(text: &str) -> String {
    text.replace(['«', '»'], "")
}

impl Fixture {
    /// `SYNC` stands for a barrier on local memory.
    pub(crate) fn new(files: &str) -> Fixture {
        let files = files.replace("SYNC", "barrier(CLK_LOCAL_MEM_FENCE)");
        let files = match files.contains("//- ") {
            true => files,
            false if files.contains("kernel ") => format!("//- /main.cl\n{files}"),
            false => format!("//- /main.cl\n{START}{files}\n}}"),
        };
        let options = Options { language: Some(Language::C(200)), ..Options::default() };
        let mut fixture = Fixture {
            loader: MemoryLoader::default(),
            path: PathBuf::new(),
            marked: String::new(),
            options,
        };
        for file in files.split("//- ").skip(1) {
            let (path, marked) = file.split_once('\n').unwrap();
            (fixture.path, fixture.marked) = (path.into(), marked.to_owned());
            fixture.loader.insert(path, unmarked(marked));
        }
        fixture
    }

    pub(crate) fn request(&self) -> Request<'_> {
        Request {
            path: &self.path,
            text: unmarked(&self.marked).into(),
            options: &self.options,
            loader: &self.loader,
        }
    }

    pub(crate) fn analyze(&self) -> Analysis {
        Analyzer::default().analyze(&self.request())
    }

    pub(crate) fn lints_in(&self, path: &str) -> Vec<base::Diagnostic> {
        let analysis = self.analyze();
        lint(&analysis, analysis.source().file_id(Path::new(path)).unwrap())
    }
}

pub(crate) fn lint(analysis: &Analysis, file: FileId) -> Vec<base::Diagnostic> {
    let device = DeviceInfo {
        name: "Test GPU".to_owned(),
        local_memory_bytes: 32 << 10,
        max_constant_buffer_bytes: 64 << 10,
        max_work_group_size: 256,
        max_work_item_sizes: [256, 256, 64],
        ..DeviceInfo::default()
    };
    let settings = Settings { device: Some(&device), ..Settings::default() };
    let mut lints = Linter::default().lint(analysis, file, &settings);
    lints.extend(lints::flow_lints(analysis, file, &settings, &[], &|| false));
    lints
}

#[track_caller]
fn valid(files: &str, rule: Rule) -> (Fixture, Vec<base::Diagnostic>) {
    let fixture = Fixture::new(files);
    let analysis = fixture.analyze();
    assert_eq!(analysis.diagnostics(), [], "in {files}");
    let lints =
        lint(&analysis, FileId::MAIN).into_iter().filter(|it| it.rule().unwrap() == rule).collect();
    (fixture, lints)
}

pub(crate) fn with_marks(text: &str, lints: &[base::Diagnostic]) -> String {
    let mut marks: Vec<_> =
        lints.iter().flat_map(|it| [(it.span.start, '«'), (it.span.end, '»')]).collect();
    marks.sort_unstable();
    let mut text = text.to_owned();
    marks.into_iter().rev().for_each(|(offset, mark)| text.insert(offset as usize, mark));
    text
}

/// Cases are separated by blank lines.
#[track_caller]
pub(crate) fn check(rule: Rule, cases: &str) {
    let mut failures = String::new();
    for case in cases.split("\n\n") {
        let (fixture, lints) = valid(case, rule);
        let found = with_marks(&unmarked(&fixture.marked), &lints);
        if found != fixture.marked {
            failures +=
                &format!("\nexpected:\n{case}\nfound:\n{}\n", found.trim_start_matches(START));
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

/// The messages of the rule's lints, each followed by its notes.
#[track_caller]
pub(crate) fn explanation(rule: Rule, files: &str) -> String {
    let (fixture, lints) = valid(files, rule);
    let analysis = fixture.analyze();
    let mut text = String::new();
    for lint in lints {
        text += &format!("{}\n", lint.message);
        for note in lint.notes {
            text += &format!(
                "  «{}» {}\n",
                &analysis.source().file(note.span.file).text[note.span.range()],
                note.message
            );
        }
    }
    text
}

pub(crate) fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|it| it.span);
    edits.dedup();
    let mut text = text.to_owned();
    edits.iter().rev().for_each(|it| text.replace_range(it.span.range(), &it.text));
    text
}

/// Applies every fix. The result must be valid and clean.
#[track_caller]
pub(crate) fn check_fix(rule: Rule, before: &str, after: &str) {
    let (fixture, lints) = valid(before, rule);
    let edits = lints.into_iter().flat_map(|it| it.fixes).flat_map(|it| it.edits).collect();
    assert_eq!(apply(&fixture.marked, edits), Fixture::new(after).marked);
    check(rule, after);
}
