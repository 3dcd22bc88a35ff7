//! Kernels that are strings of a host program, or files that are wrapped to become one.
//!
//! Many are only a part of what the host program hands to the driver. So a driver builds one unasked only if the
//! front end finds nothing missing from it.

use std::{
    ops::Range,
    sync::{Arc, OnceLock},
};

use host::{Certainty, FrontEndFacts, Host, Language};
use project::{Choice, Diagnostic, FileRange, Inputs, SourceFile};
use sema::{FileId, Request, Span, SymbolKind};

use super::{AnalysisCache, Unit, front_end};
use crate::Snapshot;

/// One revision of a host file that has kernels.
pub struct HostFile {
    file: Arc<SourceFile>,
    host: Arc<Host>,
    choice: Choice,
    snapshot: Snapshot,
    cache: Arc<AnalysisCache>,
    /// One for each kernel. They share the built-ins and the prelude, and have the same inputs.
    units: OnceLock<Vec<Arc<Unit>>>,
}

/// The string that a unit analysed in place of its file.
#[derive(Clone)]
pub(super) struct Embedding {
    host: Arc<Host>,
    index: usize,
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
        let host = host::scan(file.text(), language);
        (!host.kernels.is_empty()).then(|| HostFile {
            file: file.clone(),
            host: Arc::new(host),
            choice: choice.clone(),
            snapshot: snapshot.clone(),
            cache: cache.clone(),
            units: OnceLock::new(),
        })
    }

    /// The unit that a cursor in the file is in, and its offset in the text that was analysed.
    pub fn locate(&self, offset: usize) -> Option<(Arc<Unit>, usize)> {
        let (index, inside) = self.host.locate(offset)?;
        Some((self.units()[index].clone(), inside))
    }

    /// `None` until it has been analysed.
    pub fn inputs(&self) -> Option<&Inputs> {
        Some(&self.units.get()?.first()?.inputs)
    }

    pub fn into_units(self) -> Vec<Unit> {
        self.units();
        self.units.into_inner().into_iter().flatten().map(Arc::unwrap_or_clone).collect()
    }

    pub fn units(&self) -> &[Arc<Unit>] {
        self.units.get_or_init(|| {
            let reader = self.snapshot.files.reader();
            let mut context = self.snapshot.project.context(&self.file, &self.choice, &reader);
            context.options.standard = context.options.standard.or(self.host.standard.clone());
            let options = self.snapshot.device.front_end_options(&context.options);

            let analyses = Vec::from_iter(self.host.kernels.iter().map(|kernel| {
                self.snapshot.analyzer.analyze(&Request {
                    path: self.file.path(),
                    text: Arc::from(&*kernel.text),
                    options: &options,
                    loader: &front_end::Loader(&reader),
                })
            }));
            let inputs = Arc::new(reader.into_inputs());
            let units = analyses.into_iter().enumerate().map(|(index, analysis)| {
                let unit = Unit {
                    file: self.file.clone(),
                    focus: FileId::MAIN,
                    kernel: self.file.clone(),
                    embedding: Some(Embedding { host: self.host.clone(), index }),
                    snapshot: self.snapshot.clone(),
                    context: context.clone().into(),
                    analysis,
                    edit: None,
                    diagnostics: Vec::new(),
                    inputs: inputs.clone(),
                };
                // Only the first unit reports the project's diagnostics.
                context.problems.clear();
                Unit { diagnostics: unit.to_diagnostics(unit.analysis.diagnostics()), ..unit }
                    .linted(&self.snapshot, &self.cache)
            });
            units.map(Arc::new).collect()
        })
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
        self.embedding.as_ref().map(|Embedding { host, index }| &host.kernels[*index].text)
    }

    fn is_wrapped(&self, file: FileId) -> bool {
        self.source_file(file).is_some_and(|it| host::is_wrapped(it.text()))
    }

    /// `None` for an ordinary kernel, of which everything is known.
    pub(super) fn certainty(&self, diagnostics: &[sema::Diagnostic]) -> Option<Certainty> {
        let model = self.analysis.model();
        let facts = || FrontEndFacts {
            source: self.analysis.source(),
            diagnostics,
            declared: model.symbols().map(|(id, _)| model.name(id)).collect(),
            variables: (model.symbols())
                .filter(|(_, it)| matches!(it.kind, SymbolKind::Variable | SymbolKind::Parameter))
                .map(|(id, _)| model.name(id))
                .collect(),
            has_prelude: !self.context.options.prelude.is_empty(),
            has_standard: self.context.options.standard.is_some(),
        };
        match &self.embedding {
            Some(Embedding { host, index }) => {
                Some(Certainty::of_kernel(host, &host.kernels[*index], &facts()))
            }
            None => self.is_wrapped(FileId::MAIN).then(|| Certainty::of_wrapped_file(&facts())),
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
