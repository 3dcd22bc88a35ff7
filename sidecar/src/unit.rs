//! A file together with everything that decides what it means.
//!
//! The editor and the command line both come through here.

mod builds;
mod cursor;
mod draft;
mod front_end;
mod includer;
mod lint;
mod neighbours;
mod strings;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use driver::{ComputedIncludes, FlatSource, Outcome, Verdict, devices::Target};
use project::{
    BuildContext, Choice, Diagnostic, FileRange, Files, Inputs, Severity, SourceFile, Workspace,
};
use sema::{Analysis, Analyzer, FileId, Request, Span};

pub(crate) use self::{cursor::Cursor, neighbours::Neighbours, strings::HostFile};
use crate::diagnostics;

/// The surroundings of every kernel at one moment. Cheap to clone.
#[derive(Clone, Default)]
pub(crate) struct World {
    pub(crate) files: Files,
    pub(crate) workspace: Arc<Workspace>,
    pub(crate) device: Arc<front_end::Device>,
    pub(crate) symbols: neighbours::SymbolIndex,
}

impl World {
    /// The world whose predefined macros are this device's. With none, a capable one is assumed.
    pub(crate) fn for_device(&self, target: Option<&Target>) -> World {
        World {
            device: Arc::new(target.map(|it| front_end::Device::new(&it.info)).unwrap_or_default()),
            ..self.clone()
        }
    }
}

pub(crate) struct Unit {
    /// The file that was asked about.
    pub(crate) file: Arc<SourceFile>,
    /// What `analysis` calls that file.
    pub(crate) focus: FileId,
    /// What is compiled: `file`, or for a header a kernel that includes it.
    pub(crate) kernel: Arc<SourceFile>,
    /// For a kernel in a string of `file`. Only [`Unit::place`] knows where its spans are written.
    embedding: Option<strings::Embedding>,
    pub(crate) context: BuildContext,
    pub(crate) analysis: Analysis,
    /// What is known without a driver.
    pub(crate) findings: Vec<Diagnostic>,
    pub(crate) inputs: Inputs,
}

/// What is kept of a file from one edit to the next.
#[derive(Default)]
pub(crate) struct Memory {
    analyzer: Mutex<Analyzer>,
    linter: Mutex<lints::Linter>,
    /// The kernel through which the file is seen, once that is decided.
    includer: Mutex<Option<Option<PathBuf>>>,
}

impl Unit {
    /// Analyses a file as a kernel of its own, the function bodies of its headers included.
    pub(crate) fn new(file: Arc<SourceFile>, choice: &Choice, world: &World) -> Unit {
        Unit::analyse(file, choice, world, sema::analyze)
    }

    /// Analyses a file as the user means it: a header as a kernel that includes it sees it.
    pub(crate) fn seen(
        file: Arc<SourceFile>,
        choice: &Choice,
        world: &World,
        memory: &Memory,
    ) -> Unit {
        let quickly = |request: &Request<'_>| memory.analyse(request);
        let alone = || Unit::analyse(file.clone(), choice, world, quickly);
        let included = |kernel: &Path| Unit::included(&file, kernel, choice, world, quickly);
        if let Some(includer) = memory.includer() {
            return includer.as_deref().and_then(included).unwrap_or_else(alone);
        }
        // A kernel's first problems do not wait for a search of the workspace.
        let unit = alone();
        if unit.defines_kernel() {
            return unit;
        }
        let includer = unit.best_includer(choice, world);
        memory.set_includer(includer.clone());
        includer.as_deref().and_then(included).unwrap_or(unit)
    }

    /// Like [`Unit::seen`], but it waits for the search that a kernel with errors needs. This is where an open file
    /// ends up, however it came to its text.
    pub(crate) fn settled(
        file: Arc<SourceFile>,
        choice: &Choice,
        world: &World,
        memory: &Memory,
    ) -> Unit {
        let unit = Unit::seen(file.clone(), choice, world, memory);
        match memory.includer().is_none().then(|| unit.best_includer(choice, world)).flatten() {
            Some(includer) => {
                memory.set_includer(Some(includer));
                Unit::seen(file, choice, world, memory)
            }
            None => unit,
        }
    }

    /// `None` if the kernel does not reach the header.
    fn included(
        header: &Arc<SourceFile>,
        kernel: &Path,
        choice: &Choice,
        world: &World,
        analyse: impl FnOnce(&Request<'_>) -> Analysis,
    ) -> Option<Unit> {
        let mut unit = Unit::unjudged(world.files.read(kernel).ok()?, choice, world, analyse);
        unit.inputs.add(unit.kernel.clone());
        unit.focus = unit.file_id(header)?;
        unit.file = header.clone();
        // A header's own function bodies cannot wait.
        unit.findings = unit.all_findings();
        Some(unit)
    }

    fn analyse(
        file: Arc<SourceFile>,
        choice: &Choice,
        world: &World,
        analyse: impl FnOnce(&Request<'_>) -> Analysis,
    ) -> Unit {
        let unit = Unit::unjudged(file, choice, world, analyse);
        Unit { findings: unit.to_diagnostics(unit.analysis.diagnostics()), ..unit }
    }

    fn unjudged(
        kernel: Arc<SourceFile>,
        choice: &Choice,
        world: &World,
        analyse: impl FnOnce(&Request<'_>) -> Analysis,
    ) -> Unit {
        let reader = world.files.reader();
        let context = world.workspace.context(&kernel, choice, &reader);
        let analysis = analyse(&Request {
            path: kernel.path(),
            text: strings::code(&kernel),
            options: &front_end::options(&context.options, &world.device),
            loader: &front_end::Loader(&reader),
        });
        let (file, inputs) = (kernel.clone(), reader.into_inputs());
        let (focus, findings) = (FileId::MAIN, Vec::new());
        Unit { file, focus, kernel, embedding: None, context, analysis, findings, inputs }
    }

    fn to_diagnostics(&self, diagnostics: &[sema::Diagnostic]) -> Vec<Diagnostic> {
        let project = self.context.problems.iter().cloned();
        let certainty = self.certainty(diagnostics);
        let is_certain = |index| certainty.as_ref().is_none_or(|it| it.is_certain(index));
        let ours = (diagnostics.iter().enumerate())
            .filter_map(|(index, it)| is_certain(index).then_some(it))
            .filter(|it| !self.is_included() || it.span.file == self.focus);
        project.chain(ours.map(|it| front_end::locate(self, it))).collect()
    }

    /// The findings, with those in the function bodies of large headers, which an edit does not wait for.
    pub(crate) fn all_findings(&self) -> Vec<Diagnostic> {
        let lints = self.findings.iter().filter(|it| it.rule().is_some()).cloned();
        self.to_diagnostics(&self.analysis.all_diagnostics()).into_iter().chain(lints).collect()
    }

    /// Whether the file is seen through another.
    pub(crate) fn is_included(&self) -> bool {
        self.focus != FileId::MAIN
    }

    /// `None` for the made-up text of the predefined macros and the options.
    pub(crate) fn source_file(&self, file: FileId) -> Option<&Arc<SourceFile>> {
        match file {
            FileId::MAIN => Some(&self.kernel),
            _ if file.is_real() => self.inputs.get(&self.analysis.source().file(file).path),
            _ => None,
        }
    }

    /// What the analysis calls a file, by whichever path it reached it.
    pub(crate) fn file_id(&self, file: &SourceFile) -> Option<FileId> {
        let mut all =
            [FileId::MAIN].into_iter().chain(self.analysis.source().headers().map(|it| it.0));
        all.find(|it| self.source_file(*it).is_some_and(|it| it.identity() == file.identity()))
    }

    pub(crate) fn place(&self, span: Span) -> Option<FileRange> {
        Some(FileRange {
            file: self.source_file(span.file)?.clone(),
            range: self.written_range(span),
        })
    }

    /// The text for a driver, and the files that went into it.
    pub(crate) fn flatten(&self, files: &Files) -> (FlatSource, Inputs) {
        let reader = files.reader();
        if let Some(string) = self.string() {
            return (
                driver::flatten_string(&self.kernel, string, &self.context.options, &reader),
                reader.into_inputs(),
            );
        }
        let mut computed = ComputedIncludes::default();
        for include in self.analysis.source().includes() {
            let target = include.target.and_then(|it| self.source_file(it));
            if let Some((at, target)) = self.place(include.span).zip(target) {
                computed.insert(at, target.path().to_owned());
            }
        }
        let source = driver::flatten(&self.kernel, &self.context.options, &computed, &reader);
        (source, reader.into_inputs())
    }

    /// The findings once a driver has judged the text of [`Unit::flatten`].
    pub(crate) fn with_verdict(&self, device: &str, verdict: &Verdict) -> Vec<Diagnostic> {
        // A header is not blamed for the mistakes of the kernel that it is seen through.
        let concerning = |problem: &Diagnostic| match self.is_included() {
            false => Some(problem.clone()),
            true if verdict.outcome == Outcome::Faulted => {
                Some(Diagnostic::error(FileRange::top(&self.file), &problem.message))
            }
            true => (problem.span.file == self.file)
                .then(|| Diagnostic { included_at: None, ..problem.clone() }),
        };
        let theirs = verdict.problems.iter().filter_map(concerning);
        diagnostics::merge(&self.findings, theirs, device, verdict.outcome)
    }

    /// A lint is no sign that the file is seen wrongly, whatever its level.
    pub(crate) fn error_count(&self) -> usize {
        self.findings
            .iter()
            .filter(|it| it.severity == Severity::Error && it.rule().is_none())
            .count()
    }
}
