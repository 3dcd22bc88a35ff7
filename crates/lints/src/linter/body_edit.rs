//! After an edit inside one function body, lints that body alone and moves the other functions' lints.

use base::Diagnostic;
use sema::{BodyEdit, FileId};

use super::{Linter, check_function};
use crate::{Settings, report::Report};

impl Linter {
    /// The lints of the whole new text. `None` unless this linter's last input was [`BodyEdit::whole`] with the same
    /// settings, and no lint of another function can depend on the edited one.
    pub fn lint_edit(
        &mut self,
        edit: &BodyEdit,
        settings: &Settings<'_>,
    ) -> Option<Vec<Diagnostic>> {
        let cached = self
            .cached
            .as_ref()
            .filter(|it| it.analysis == edit.whole.id() && it.device.as_ref() == settings.device)?;
        let function = edit.function();
        let index = cached.functions.iter().position(|it| it.name_token == function.name_token)?;
        let old = &cached.functions[index];
        let mut report = Report::new(&edit.partial, FileId::MAIN, settings);
        let new = check_function(&mut report, function)?;
        if cached.statics.are_affected_by(edit, &old.usage, &new.usage) {
            return None;
        }

        let moved = |diagnostic: &Diagnostic| {
            let mut diagnostic = diagnostic.clone();
            diagnostic.spans_mut().for_each(|span| *span = edit.moved(*span));
            diagnostic
        };
        let own = std::mem::take(&mut report.diagnostics);
        let (before, after) = (
            &cached.diagnostics[..old.diagnostics.start],
            &cached.diagnostics[old.diagnostics.end..],
        );
        report.diagnostics =
            before.iter().map(moved).chain(own).chain(after.iter().map(moved)).collect();
        let others = cached.functions.iter().filter(|it| it.name_token != function.name_token);
        if others.chain([&new]).all(|it| it.usage.is_error_free)
            && edit.partial.diagnostics().is_empty()
        {
            report.diagnostics.extend(cached.statics.uncalled.iter().map(moved));
        }
        Some(report.finish(&cached.silenced.after(edit)))
    }
}
