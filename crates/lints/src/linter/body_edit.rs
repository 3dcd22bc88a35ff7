//! After an edit inside one function body, lints that body alone and moves the other functions' lints.

use base::Diagnostic;
use sema::{BodyEdit, FileId, SymbolId};

use super::{Linter, Pass};
use crate::{Settings, flow};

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
        if cached.inlined.contains(&function.symbol) {
            return None;
        }

        let mut pass = Pass::new(&edit.partial, FileId::MAIN, settings, &mut self.headers);
        // The two analyses agree on the symbols up to the edited function's, and a later one is not in scope.
        let whole = edit.whole.model();
        pass.functions.known = Some((&cached.effects, function.symbol));
        pass.spare_fuel = old.spare_fuel.start;
        let new = pass.check(function)?;

        let is_defined_later = |symbol: &SymbolId| {
            *symbol != function.symbol
                && whole.function(*symbol).is_some_and(|it| it.name_token > function.name_token)
        };
        // The later functions' traces are the same if each still gets its full share of the spare fuel.
        let least_fuel = cached
            .functions
            .last()?
            .spare_fuel
            .end
            .saturating_sub(old.spare_fuel.end.saturating_sub(new.spare_fuel.end));
        if pass.functions.called.iter().chain(&pass.functions.inlined).any(is_defined_later)
            || new.effects != old.effects && cached.called.contains(&function.symbol)
            || new.spare_fuel != old.spare_fuel && least_fuel < flow::MAX_SHARE
            || cached.statics.are_affected_by(edit, &old.usage, &new.usage)
        {
            return None;
        }

        let moved = |diagnostic: &Diagnostic| {
            let mut diagnostic = diagnostic.clone();
            diagnostic.spans_mut().for_each(|span| *span = edit.moved(*span));
            diagnostic
        };
        let own = std::mem::take(&mut pass.report.diagnostics);
        let (before, after) = (
            &cached.diagnostics[..old.diagnostics.start],
            &cached.diagnostics[old.diagnostics.end..],
        );
        pass.report.diagnostics =
            before.iter().map(moved).chain(own).chain(after.iter().map(moved)).collect();
        let others = cached.functions.iter().filter(|it| it.name_token != function.name_token);
        if others.chain([&new]).all(|it| it.usage.is_error_free)
            && edit.partial.diagnostics().is_empty()
        {
            pass.report.diagnostics.extend(cached.statics.uncalled.iter().map(moved));
        }
        Some(pass.report.finish(&cached.silenced.after(edit)))
    }
}
