//! What a unit owes to its host code: the blame that it is spared, and the values that it cannot run with.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use base::Code;
use project::{
    Diagnostic, FileRange,
    inferred::{HostMacro, InferredMacro, UnknownValue},
};
use rustc_hash::FxHashSet;
use sema::FileId;

use super::{Unit, kernel_text};
use crate::{
    inference::{Doubts, Taint},
    summary::Explanation,
};

impl Unit {
    fn inferred_macros(&self) -> &[InferredMacro] {
        self.context.inference.as_ref().map_or(&[], |it| &it.macros)
    }

    /// How the host defines a name, and what it is defined as here. `None` if the kernel or the user's options do.
    pub fn host_macro(&self, name: &str) -> Option<InferredMacro> {
        let own = self.inferred_macros().iter().find(|it| it.source.name() == name).cloned();
        let is_unknown =
            || self.analysis.diagnostics().iter().any(|it| unknown_name(it) == Some(name));
        own.or_else(|| {
            Some(InferredMacro {
                source: self.supplier(name).filter(|_| is_unknown())?,
                value: None,
            })
        })
    }

    /// For each macro that the host defines in some builds and the kernel tests, the option that switches it.
    pub(super) fn host_switches(&self) -> Vec<String> {
        let is_tested = |it: &&InferredMacro| {
            it.source.is_optional && self.kernel.text().contains(it.source.name())
        };
        let option = |it: &InferredMacro| {
            format!("-{}{}", if it.value.is_some() { 'U' } else { 'D' }, it.source.name())
        };
        self.inferred_macros().iter().filter(is_tested).map(option).collect()
    }

    fn supplier(&self, name: &str) -> Option<HostMacro> {
        self.context.inference.as_ref().and_then(|_| self.snapshot.hosts.supplies(name))
    }

    /// The texts that the analysis read, by the paths that it has for them.
    pub fn texts(&self) -> Vec<(PathBuf, Arc<str>)> {
        let source = self.analysis.source();
        let main = match self.embedding {
            Some(_) => source.file(FileId::MAIN).text.clone(),
            // After an edit, the analysis ends with the edited function.
            None => kernel_text(&self.kernel),
        };
        let headers = source.headers().map(|(_, it)| (it.path.to_path_buf(), it.text.clone()));
        [(source.file(FileId::MAIN).path.to_path_buf(), main)].into_iter().chain(headers).collect()
    }

    /// `None` if no value is unknown.
    pub(super) fn doubts(&self, diagnostics: &[sema::Diagnostic]) -> Option<Doubts> {
        let is_open = |it: &&InferredMacro| it.is_stand_in() || it.value.is_none();
        let open = self.inferred_macros().iter().filter(is_open).map(|it| {
            let taint = if it.source.unknown == Some(UnknownValue::Text) {
                Taint::Anything
            } else {
                Taint::Number
            };
            (it.source.name().to_owned(), taint)
        });
        // A name that was typed since the file was saved has no stand-in yet.
        let typed =
            diagnostics.iter().filter_map(unknown_name).filter(|it| self.supplier(it).is_some());
        let seeds: Vec<_> = open.chain(typed.map(|it| (it.to_owned(), Taint::Anything))).collect();
        (!seeds.is_empty()).then(|| Doubts {
            texts: self.texts(),
            seeds,
            dependence: OnceLock::new(),
        })
    }

    pub(super) fn is_explained(
        &self,
        doubts: Option<&Doubts>,
        diagnostic: &sema::Diagnostic,
    ) -> bool {
        let path = &self.analysis.source().file(diagnostic.span.file).path;
        doubts.is_some_and(|it| it.explain(diagnostic, path, diagnostic.span.range()))
    }

    pub(super) fn explanation(&self) -> Option<Explanation> {
        let (doubts, embedding) = (self.doubts(&[])?, self.embedding.clone());
        let kernel = self.kernel.clone();
        Some(Box::new(move |diagnostic| {
            let FileRange { file, range } = &diagnostic.span;
            let start = match embedding.as_ref().filter(|_| *file == kernel) {
                Some(embedding) => embedding.text().offset_of(range.start),
                None => Some(range.start),
            };
            start.is_some_and(|it| doubts.explain(diagnostic, file.path(), it..it + range.len()))
        }))
    }

    /// Whether the front end has errors that the host's unknown values explain. A driver would trip over them too.
    pub(super) fn has_explained_errors(&self) -> bool {
        self.context.inference.is_some() && {
            let diagnostics = self.analysis.all_diagnostics();
            let doubts = self.doubts(&diagnostics);
            diagnostics.iter().any(|it| it.is_error() && self.is_explained(doubts.as_ref(), it))
        }
    }

    /// Of the names that are unknown here, those that another source of the host declares.
    pub(super) fn names_from_other_sources(
        &self,
        diagnostics: &[sema::Diagnostic],
    ) -> FxHashSet<String> {
        let others = || self.snapshot.hosts.sources.iter().filter(|it| *it != self.kernel.path());
        let is_declared = |name: &&str| {
            others()
                .any(|path| self.snapshot.symbols_of(path).iter().any(|it| *it.1.name == **name))
        };
        diagnostics.iter().filter_map(unknown_name).filter(is_declared).map(str::to_owned).collect()
    }

    pub fn has_stand_ins(&self) -> bool {
        self.inferred_macros().iter().any(InferredMacro::is_stand_in)
    }

    /// Why it cannot be run or compiled to a file: a result with a made-up value would mislead.
    pub fn unknown_value_error(&self) -> Option<Diagnostic> {
        self.template_error().or_else(|| {
            let stand_ins: Vec<_> = self.inferred_macros().iter().filter(|it| it.is_stand_in()).collect();
            let first = stand_ins.first()?;
            let source = self.analysis.source();
            let used = source.expansions_in(FileId::MAIN).map(|it| source.token_span(it.1.name));
            let used = used.filter_map(|it| self.place(it)).find(|it| it.text() == first.source.name());
            let options = Vec::from_iter(stand_ins.iter().map(|it| format!("-D{}=...", it.source.name())));
            let message = format!(
                "{} defines `{}` with a value that is known only when the program runs. Record the program, or add \
                 {} to the options in opencl.json.",
                first.source.place,
                first.source.name(),
                options.join(" ")
            );
            Some(Diagnostic::error(used.unwrap_or_else(|| FileRange::top(&self.kernel)), message))
        })
    }
}

fn unknown_name(diagnostic: &sema::Diagnostic) -> Option<&str> {
    diagnostic
        .subject
        .as_deref()
        .filter(|_| matches!(diagnostic.code, Code::UnknownName | Code::UnknownType))
}
