//! A unit after an edit inside one function, made without analysing the others again.

use std::sync::Arc;

use project::{Choice, SourceFile};
use sema::{FileId, Request};

use super::{Loader, Unit, front_end};
use crate::{AnalysisCache, Snapshot, Summary};

impl Unit {
    /// The unit for a later text of the same file, if [`sema::Analysis::edit_body`] can make it. Its analysis is
    /// [partial](sema::BodyEdit::partial), and it has no diagnostics.
    pub(crate) fn edit_body(&self, file: &Arc<SourceFile>, snapshot: &Snapshot) -> Option<Unit> {
        // Which errors of a wrapped file are certain depends on all of it.
        if self.is_included() || host::is_wrapped(self.file.text()) {
            return None;
        }
        let reader = snapshot.files.reader();
        let context = snapshot.project.context(file, &Choice::default(), &reader);
        let options = snapshot.device.front_end_options(&context.options);
        let request = Request {
            path: file.path(),
            text: file.text().clone(),
            options: &options,
            loader: &Loader(&reader),
        };
        let edit = self.analysis.edit_body(&request)?;
        Some(Unit {
            file: file.clone(),
            focus: FileId::MAIN,
            kernel: file.clone(),
            embedding: None,
            context,
            analysis: edit.partial.clone(),
            edit: Some(edit),
            diagnostics: Vec::new(),
            inputs: reader.into_inputs(),
        })
    }

    pub(crate) fn is_partial(&self) -> bool {
        self.edit.is_some()
    }

    /// Whether the offset is in active code of the edited function.
    pub(crate) fn covers(&self, offset: usize) -> bool {
        self.edit.as_ref().is_some_and(|edit| edit.new_body.range().contains(&offset))
            && !self.document().is_inactive(offset)
    }

    /// `None` if the lints of other functions may depend on the edit, or another thread is linting the file.
    pub(crate) fn summary_after_edit(
        &self,
        snapshot: &Snapshot,
        cache: &AnalysisCache,
    ) -> Option<Summary> {
        let edit = self.edit.as_ref()?;
        let lints = cache.idle_linter()?.lint_edit(edit, &self.lint_settings(snapshot))?;
        let mut diagnostics = self.to_diagnostics(self.analysis.diagnostics());
        diagnostics.extend(lints.into_iter().map(|lint| front_end::locate(self, lint)));
        Some(self.summary_with(diagnostics, edit.inactive_ranges()))
    }
}
