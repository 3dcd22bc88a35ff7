//! Kernels that are strings of a host program, or files that are wrapped to become one.
//!
//! Many are only a part of what the host program hands to the driver. So a driver builds one unasked only if the
//! front end finds nothing missing from it.

use std::{
    cell::LazyCell,
    ops::Range,
    sync::{Arc, OnceLock},
};

use host::{Certainty, FrontEndFacts, Host, Language};
use project::{Choice, Diagnostic, FileRange, Inputs, SourceFile, inferred::ProgramSource};
use sema::{FileId, Request, Span, SymbolKind};

use super::{AnalysisCache, Unit, front_end};
use crate::{Device, Snapshot, inference::Program};

/// One revision of a host file, with its kernel strings.
pub struct HostFile {
    file: Arc<SourceFile>,
    host: Arc<Host>,
    choice: Choice,
    snapshot: Snapshot,
    cache: Arc<AnalysisCache>,
    /// One for each kernel.
    units: OnceLock<Vec<Arc<Unit>>>,
}

/// The results for one string, which the next revision of its file reuses if the string is as it was.
#[derive(Clone)]
pub(crate) struct AnalyzedString {
    analysis: sema::Analysis,
    lints: Vec<sema::Diagnostic>,
    inputs: Arc<Inputs>,
    device: Arc<Device>,
    extent: host::Extent,
}

/// The string that a unit analysed in place of its file.
#[derive(Clone)]
pub(super) struct Embedding {
    host: Arc<Host>,
    index: usize,
}

impl Embedding {
    pub(super) fn text(&self) -> &host::Text {
        &self.host.kernels[self.index].text
    }
}

impl HostFile {
    /// `None` if the file has no kernel.
    pub fn scan(
        file: &Arc<SourceFile>,
        language: Language,
        choice: &Choice,
        snapshot: &Snapshot,
        cache: &Arc<AnalysisCache>,
    ) -> Option<HostFile> {
        Some(HostFile::new(file, language, choice, snapshot, cache)).filter(HostFile::has_kernels)
    }

    pub fn new(
        file: &Arc<SourceFile>,
        language: Language,
        choice: &Choice,
        snapshot: &Snapshot,
        cache: &Arc<AnalysisCache>,
    ) -> HostFile {
        let mut host = host::scan(file.text(), language);
        let strings = LazyCell::new(|| host::strings(file.text(), language));
        for (index, kernel) in host.kernels.iter_mut().enumerate() {
            let source = ProgramSource { path: file.path().to_owned(), string: Some(index) };
            let earlier =
                snapshot.hosts.builds.get(&source).and_then(|it| it[0].earlier_strings.as_ref());
            let earlier = earlier
                .and_then(|all| all.iter().map(|it| strings.get(*it)).collect::<Option<Vec<_>>>());
            earlier.inspect(|it| kernel.complete(it));
        }
        HostFile {
            file: file.clone(),
            host: Arc::new(host),
            choice: choice.clone(),
            snapshot: snapshot.clone(),
            cache: cache.clone(),
            units: OnceLock::new(),
        }
    }

    pub fn has_kernels(&self) -> bool {
        !self.host.kernels.is_empty()
    }

    /// The unit that a cursor in the file is in, and its offset in the text that was analysed.
    pub fn locate(&self, offset: usize) -> Option<(Arc<Unit>, usize)> {
        let (index, inside) = self.host.locate(offset)?;
        Some((self.units()[index].clone(), inside))
    }

    /// Empty until it has been analysed.
    pub fn inputs(&self) -> impl Iterator<Item = &Inputs> {
        self.units.get().into_iter().flatten().map(|it| &*it.inputs)
    }

    pub fn into_units(self) -> Vec<Unit> {
        self.units();
        self.units.into_inner().into_iter().flatten().map(Arc::unwrap_or_clone).collect()
    }

    pub fn units(&self) -> &[Arc<Unit>] {
        self.units.get_or_init(|| {
            let earlier = self.cache.strings().clone();
            let (units, analyzed) =
                (0..self.host.kernels.len()).map(|it| self.unit(it, &earlier)).unzip();
            *self.cache.strings() = analyzed;
            units
        })
    }

    fn unit(&self, index: usize, earlier: &[AnalyzedString]) -> (Arc<Unit>, AnalyzedString) {
        let (snapshot, kernel) = (&self.snapshot, &self.host.kernels[index]);
        let reader = snapshot.files.reader();
        let program =
            Program { file: &self.file, string: Some((index, &kernel.text)), may_search: true };
        let mut context = snapshot.context(&program, &self.choice, &reader);
        context.options.standard = context.options.standard.or(self.host.standard.clone());
        // Only the first unit reports the project's diagnostics.
        context.problems.retain(|_| index == 0);
        let options = snapshot.device_for(&context).front_end_options(&context.options);

        let same = earlier.iter().find(|it| {
            *it.analysis.source().file(FileId::MAIN).text == *kernel.text
                && (it.analysis.options(), it.extent) == (&options, kernel.extent)
                && Arc::ptr_eq(&it.device, &snapshot.device)
                && !it.inputs.is_outdated(&snapshot.files)
        });
        let analysis = same.map(|it| it.analysis.clone()).unwrap_or_else(|| {
            let (path, text) = (self.file.path(), Arc::from(&*kernel.text));
            snapshot.analyzer.analyze(&Request {
                path,
                text,
                options: &options,
                loader: &front_end::Loader(&reader),
            })
        });
        let mut unit = Unit {
            file: self.file.clone(),
            focus: FileId::MAIN,
            kernel: self.file.clone(),
            embedding: Some(Embedding { host: self.host.clone(), index }),
            snapshot: snapshot.clone(),
            context: context.into(),
            analysis: analysis.clone(),
            edit: None,
            diagnostics: Vec::new(),
            inputs: same.map_or_else(|| Arc::new(reader.into_inputs()), |it| it.inputs.clone()),
        };
        let lints = same.map_or_else(|| unit.lints(snapshot, &self.cache), |it| it.lints.clone());
        unit.diagnostics =
            [unit.to_diagnostics(analysis.diagnostics()), unit.locate_lints(lints.clone())]
                .concat();
        let (inputs, device) = (unit.inputs.clone(), snapshot.device.clone());
        (Arc::new(unit), AnalyzedString { analysis, lints, inputs, device, extent: kernel.extent })
    }
}

impl Unit {
    /// The programs in a file, and never none: each kernel string of host source, or else the file itself.
    pub fn programs(file: &Arc<SourceFile>, choice: &Choice, snapshot: &Snapshot) -> Vec<Unit> {
        let host = Language::from_path(file.path())
            .and_then(|it| HostFile::scan(file, it, choice, snapshot, &Arc::default()));
        host.map_or_else(|| vec![Unit::new(file.clone(), choice, snapshot)], HostFile::into_units)
    }

    /// Whether the host program adds something when it runs, without which a driver would report false errors.
    pub fn is_fragment(&self) -> bool {
        let is_partial = self.embedding.is_some() || self.is_wrapped(FileId::MAIN);
        let has_doubtful_errors = || {
            let diagnostics = self.analysis.all_diagnostics();
            self.certainty(&diagnostics)
                .is_some_and(|it| (0..diagnostics.len()).any(|index| !it.is_certain(index)))
        };
        // The front end does not insist that a function is defined, but a linker does.
        let model = self.analysis.model();
        let lacks_a_function = || {
            model
                .functions()
                .any(|function| model.function(function.symbol).is_some_and(|it| it.body.is_none()))
        };
        is_partial
            && (self.template_error().is_some() || has_doubtful_errors() || lacks_a_function())
            || self.has_explained_errors()
    }

    /// For a string that the host program fills in, why it cannot be built.
    pub fn template_error(&self) -> Option<Diagnostic> {
        let place =
            FileRange { file: self.kernel.clone(), range: self.string()?.first_placeholder()? };
        let message = "The host program fills in this part of the kernel when it runs, so it cannot be built here. \
                       Write a macro in its place, and define that with `-D`.";
        Some(Diagnostic::error(place, message))
    }

    /// For a kernel in a host string, its text and the source map to the host file.
    pub fn string(&self) -> Option<&host::Text> {
        self.embedding.as_ref().map(Embedding::text)
    }

    fn is_wrapped(&self, file: FileId) -> bool {
        self.source_file(file).is_some_and(|it| host::is_wrapped(it.text()))
    }

    /// `None` for an ordinary kernel, of which everything is known.
    pub(super) fn certainty(&self, diagnostics: &[sema::Diagnostic]) -> Option<Certainty> {
        let (model, inference) = (self.analysis.model(), self.context.inference.as_ref());
        let has_written_prelude =
            self.context.options.prelude.len() > inference.map_or(0, |it| it.prelude.len());
        // Where the host names the file, we know the other files that it could paste in front.
        let is_followed = inference.is_some()
            && self.snapshot.hosts.sources.iter().any(|it| it == self.kernel.path());
        let facts = || FrontEndFacts {
            source: self.analysis.source(),
            diagnostics,
            declared: model.symbols().map(|(id, _)| model.name(id)).collect(),
            variables: (model.symbols())
                .filter(|(_, it)| matches!(it.kind, SymbolKind::Variable | SymbolKind::Parameter))
                .map(|(id, _)| model.name(id))
                .collect(),
            has_prelude: has_written_prelude || is_followed && self.embedding.is_none(),
            has_standard: self.context.options.standard.is_some(),
        };
        match &self.embedding {
            Some(Embedding { host, index }) => {
                Some(Certainty::of_kernel(host, &host.kernels[*index], &facts()))
            }
            None => self.is_wrapped(FileId::MAIN).then(|| {
                let external =
                    (!has_written_prelude).then(|| self.names_from_other_sources(diagnostics));
                Certainty::of_wrapped_file(&facts(), &external.unwrap_or_default())
            }),
        }
    }

    /// Where a span is written in its file.
    pub(super) fn written_range(&self, span: Span) -> Range<usize> {
        self.string_of(span).map_or(span.range(), |it| it.host_range(span.range()))
    }

    /// False for an edit that would have to be escaped, or that reaches across quotes.
    pub(super) fn can_edit(&self, span: Span, replacement: &str) -> bool {
        self.string_of(span).is_none_or(|it| it.can_edit(span.range(), replacement))
    }

    fn string_of(&self, span: Span) -> Option<&host::Text> {
        self.string().filter(|_| span.file == FileId::MAIN)
    }
}
