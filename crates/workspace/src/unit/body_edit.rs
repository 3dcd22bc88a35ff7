//! A unit after an edit inside one function, made without analysing the others again.

use std::sync::Arc;

use project::SourceFile;
use sema::FileId;

use super::{AnalysisCache, Unit};
use crate::{Snapshot, Summary};

impl Unit {
    /// The unit for a later text of the same file, if [`sema::Analysis::edit_body`] can make it. Its analysis is
    /// [partial](sema::BodyEdit::partial), and it has no diagnostics. It takes the files on the disk to be unchanged.
    pub(crate) fn edit_body(&self, file: &Arc<SourceFile>, snapshot: &Snapshot) -> Option<Unit> {
        // Which errors of a wrapped file are certain depends on all of it.
        if self.is_included()
            || host::is_wrapped(self.file.text())
            || !self.snapshot.differs_only_in(file, snapshot)
        {
            return None;
        }
        let edit = match file.changed_since(&self.file) {
            Some(range) => self.analysis.edit_body_within(file.text(), range),
            None => self.analysis.edit_body(file.text()),
        }?;
        Some(Unit {
            file: file.clone(),
            focus: FileId::MAIN,
            kernel: file.clone(),
            embedding: None,
            snapshot: snapshot.clone(),
            context: self.context.clone(),
            analysis: edit.partial.clone(),
            edit: Some(edit),
            diagnostics: Vec::new(),
            inputs: self.inputs.clone(),
        })
    }

    pub(crate) fn is_partial(&self) -> bool {
        self.edit.is_some()
    }

    /// Whether a file on the disk has changed since it was analysed, or the driver has reported more macros.
    pub(crate) fn is_outdated(&self) -> bool {
        self.inputs.is_outdated(&self.snapshot.files)
            || self.snapshot.device_for(&self.context).front_end_options(&self.context.options)
                != *self.analysis.options()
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
        let device = snapshot.device_for(&self.context);
        let lints = cache.idle_linter()?.lint_edit(edit, &self.lint_settings(&device))?;
        let mut diagnostics = self.to_diagnostics(self.analysis.diagnostics());
        diagnostics.extend(self.locate_lints(lints));
        Some(self.summary_with(diagnostics, edit.inactive_ranges()))
    }
}
