//! A translation unit: a file's analysis, with its build options, its inputs and its diagnostics.

mod body_edit;
pub(crate) mod cache;
mod cursor;
mod front_end;
mod host_options;
mod includer;
mod lint;
mod strings;

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    path::Path,
    sync::Arc,
};

use project::{BuildContext, Choice, Diagnostic, FileRange, Inputs, Severity, SourceFile};
use sema::{Analysis, FileId, Request, Span};
use syntax::{TokenId, TokenRange};

pub(crate) use self::front_end::{Loader, kernel_text};
pub use self::{cache::AnalysisCache, cursor::Cursor, strings::HostFile};
use crate::{Snapshot, Summary, inference::Program};

#[derive(Clone)]
pub struct Unit {
    /// The file that was asked about.
    pub file: Arc<SourceFile>,
    /// The ID of that file in `analysis`.
    pub focus: FileId,
    /// What is compiled: `file`, or for a header a kernel that includes it.
    pub kernel: Arc<SourceFile>,
    /// For a kernel in a string of `file`. Only [`Unit::place`] knows where its spans are written.
    embedding: Option<strings::Embedding>,
    /// The snapshot that the unit was analysed in.
    pub(crate) snapshot: Snapshot,
    pub context: Arc<BuildContext>,
    pub analysis: Analysis,
    /// Set if `analysis` is partial, and ends with the function that was edited.
    edit: Option<sema::BodyEdit>,
    /// The diagnostics that need no driver: the project's, the front end's and the lints'.
    pub diagnostics: Vec<Diagnostic>,
    pub inputs: Arc<Inputs>,
}

impl Unit {
    /// Analyses a file as a kernel of its own, the function bodies of its headers included.
    pub fn new(file: Arc<SourceFile>, choice: &Choice, snapshot: &Snapshot) -> Unit {
        Unit::analyze(file, choice, snapshot, sema::analyze)
    }

    /// Analyses a file as the user means it: a header as a kernel that includes it sees it.
    pub fn in_context(
        file: Arc<SourceFile>,
        choice: &Choice,
        snapshot: &Snapshot,
        cache: &AnalysisCache,
    ) -> Unit {
        let with_cache = |request: &Request<'_>| snapshot.analyzer.analyze(request);
        let alone = || Unit::analyze(file.clone(), choice, snapshot, with_cache);
        let included = |kernel: &Path| Unit::included(&file, kernel, choice, snapshot, with_cache);
        if let Some(includer) = cache.includer() {
            return includer.as_deref().and_then(included).unwrap_or_else(alone);
        }
        // A kernel's first diagnostics do not wait for a search of the workspace.
        let unit = alone();
        if unit.defines_kernel() {
            return unit;
        }
        let includer = unit.best_includer(choice, snapshot);
        cache.set_includer(includer.clone());
        includer.as_deref().and_then(included).unwrap_or(unit)
    }

    /// Like [`Unit::in_context`], but it waits for the search that a kernel with errors needs. This is where an open
    /// file ends up, however it came to its text.
    pub fn settled(
        file: Arc<SourceFile>,
        choice: &Choice,
        snapshot: &Snapshot,
        cache: &AnalysisCache,
    ) -> Unit {
        let unit = Unit::in_context(file.clone(), choice, snapshot, cache);
        match cache.includer().is_none().then(|| unit.best_includer(choice, snapshot)).flatten() {
            Some(includer) => {
                cache.set_includer(Some(includer));
                Unit::in_context(file, choice, snapshot, cache)
            }
            None => unit,
        }
    }

    /// Analyses a kernel for a search, which needs no diagnostics and no function body of a large header.
    pub(crate) fn for_search(file: Arc<SourceFile>, choice: &Choice, snapshot: &Snapshot) -> Unit {
        let program = Program { file: &file, string: None, may_search: false };
        Unit::of_program(&program, choice, snapshot, |request| snapshot.analyzer.analyze(request))
    }

    /// `None` if the kernel does not reach the header.
    fn included(
        header: &Arc<SourceFile>,
        kernel: &Path,
        choice: &Choice,
        snapshot: &Snapshot,
        analyze: impl Fn(&Request<'_>) -> Analysis,
    ) -> Option<Unit> {
        let kernel = snapshot.files.read(kernel).ok()?;
        let with =
            |choice: &Choice| Unit::without_diagnostics(kernel.clone(), choice, snapshot, &analyze);
        let mut unit = with(choice);
        if unit.file_id(header).is_none() && kernel.text().contains(&*header.name()) {
            // The host may build the kernel in another way too, in which it includes the header.
            let other_way = |option| {
                with(&Choice {
                    options: [&choice.options[..], &[option]].concat(),
                    ..choice.clone()
                })
            };
            unit = unit
                .host_switches()
                .into_iter()
                .map(other_way)
                .find(|it| it.file_id(header).is_some())?;
        }
        Arc::make_mut(&mut unit.inputs).add(unit.kernel.clone());
        unit.focus = unit.file_id(header)?;
        unit.file = header.clone();
        // Function bodies are deferred only in included files, never in the open one.
        unit.diagnostics =
            unit.to_diagnostics(&unit.analysis.diagnostics_with_bodies_of(unit.focus));
        Some(unit)
    }

    fn analyze(
        file: Arc<SourceFile>,
        choice: &Choice,
        snapshot: &Snapshot,
        analyze: impl FnOnce(&Request<'_>) -> Analysis,
    ) -> Unit {
        let unit = Unit::without_diagnostics(file, choice, snapshot, analyze);
        Unit { diagnostics: unit.to_diagnostics(unit.analysis.diagnostics()), ..unit }
    }

    fn without_diagnostics(
        kernel: Arc<SourceFile>,
        choice: &Choice,
        snapshot: &Snapshot,
        analyze: impl FnOnce(&Request<'_>) -> Analysis,
    ) -> Unit {
        let program = Program { file: &kernel, string: None, may_search: true };
        Unit::of_program(&program, choice, snapshot, analyze)
    }

    /// It has no diagnostics yet.
    fn of_program(
        program: &Program<'_>,
        choice: &Choice,
        snapshot: &Snapshot,
        analyze: impl FnOnce(&Request<'_>) -> Analysis,
    ) -> Unit {
        let (kernel, reader) = (program.file.clone(), snapshot.files.reader());
        let context = snapshot.context(program, choice, &reader);
        let analysis = analyze(&Request {
            path: kernel.path(),
            text: kernel_text(&kernel),
            options: &snapshot.device_for(&context).front_end_options(&context.options),
            loader: &Loader(&reader),
        });
        let (file, inputs) = (kernel.clone(), reader.into_inputs().into());
        let (focus, diagnostics) = (FileId::MAIN, Vec::new());
        Unit {
            file,
            focus,
            kernel,
            embedding: None,
            snapshot: snapshot.clone(),
            context: context.into(),
            analysis,
            edit: None,
            diagnostics,
            inputs,
        }
    }

    fn to_diagnostics(&self, diagnostics: &[sema::Diagnostic]) -> Vec<Diagnostic> {
        let project = self.context.problems.iter().cloned();
        let certainty = self.certainty(diagnostics);
        let is_certain = |index| certainty.as_ref().is_none_or(|it| it.is_certain(index));
        let doubts = self.doubts(diagnostics);
        let ours = (diagnostics.iter().enumerate())
            .filter_map(|(index, it)| is_certain(index).then_some(it))
            .filter(|it| !self.is_included() || it.span.file == self.focus)
            .filter(|it| !self.is_explained(doubts.as_ref(), it));
        project.chain(ours.map(|it| front_end::locate(self, it.clone()))).collect()
    }

    /// The diagnostics, with those in the function bodies of large headers, which an edit does not wait for.
    pub fn all_diagnostics(&self) -> Vec<Diagnostic> {
        let lints = self.diagnostics.iter().filter(|it| it.rule().is_some()).cloned();
        self.to_diagnostics(&self.analysis.all_diagnostics()).into_iter().chain(lints).collect()
    }

    /// Whether the file is seen through another.
    pub fn is_included(&self) -> bool {
        self.focus != FileId::MAIN
    }

    /// `None` for the made-up text of the predefined macros and the options.
    pub fn source_file(&self, file: FileId) -> Option<&Arc<SourceFile>> {
        match file {
            FileId::MAIN => Some(&self.kernel),
            _ if file.is_real() => self.inputs.get(&self.analysis.source().file(file).path),
            _ => None,
        }
    }

    /// The ID of a file in the analysis, by whichever path that reached it.
    pub fn file_id(&self, file: &SourceFile) -> Option<FileId> {
        let mut all =
            [FileId::MAIN].into_iter().chain(self.analysis.source().headers().map(|it| it.0));
        all.find(|id| self.source_file(*id).is_some_and(|it| it.identity() == file.identity()))
    }

    pub fn place(&self, span: Span) -> Option<FileRange> {
        Some(FileRange {
            file: self.source_file(span.file)?.clone(),
            range: self.written_range(span),
        })
    }

    /// Where tokens are written, or else the macro call that supplied them. For made-up text, the top of the kernel.
    pub fn place_of_tokens(&self, range: TokenRange) -> FileRange {
        let span = self.analysis.source().display(range);
        self.place(span).unwrap_or_else(|| FileRange::top(&self.kernel))
    }

    /// Whether the driver has reported one of the `tested` macros since this was analysed.
    pub fn is_outdated_by_driver(&self, tested: &[String], snapshot: &Snapshot) -> bool {
        snapshot.device_for(&self.context).has_newer_macros(
            &self.context.options,
            &self.analysis.options().target,
            tested,
        )
    }

    /// A hash of the preprocessed text, whatever its layout and whichever files it came from.
    pub fn token_hash(&self) -> u64 {
        let source = self.analysis.source();
        let mut hasher = DefaultHasher::new();
        source
            .tokens_from(TokenId::new(0))
            .for_each(|(_, token)| source.text(token).hash(&mut hasher));
        source.pragmas().for_each(|it| (&it.text, it.position).hash(&mut hasher));
        // An `#error` leaves no token.
        let errors = source.diagnostics().iter().filter(|it| it.severity == Severity::Error);
        errors.for_each(|it| it.message.hash(&mut hasher));
        hasher.finish()
    }

    pub fn summary(&self) -> Summary {
        self.summary_with(
            self.diagnostics.clone(),
            self.analysis.source().inactive_ranges(self.focus),
        )
    }

    fn summary_with(&self, diagnostics: Vec<Diagnostic>, inactive_ranges: Vec<Span>) -> Summary {
        let without_last_ending = |mut lines: FileRange| {
            lines.range.end = lines.range.start + lines.text().trim_end_matches(['\r', '\n']).len();
            (!lines.range.is_empty()).then_some(lines)
        };
        Summary {
            file: self.file.clone(),
            includer: self.is_included().then(|| self.kernel.clone()),
            context: self.context.clone(),
            diagnostics,
            inputs: self.inputs.clone(),
            is_explained: self.explanation(),
            inactive_ranges: inactive_ranges
                .into_iter()
                .filter_map(|it| without_last_ending(self.place(it)?))
                .collect(),
        }
    }

    /// A lint is no sign that the file is seen wrongly, whatever its level.
    fn error_count(&self) -> usize {
        self.diagnostics
            .iter()
            .filter(|it| it.severity == Severity::Error && it.rule().is_none())
            .count()
    }
}
