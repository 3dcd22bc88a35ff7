//! Runs the lints with the project's severities and the device's limits.

use host::Reach;
use lints::{Rule, Settings};
use sema::FileId;

use super::{AnalysisCache, Unit, front_end};
use crate::Snapshot;

impl Unit {
    /// Adds the lints of the file that was asked about.
    pub fn linted(mut self, snapshot: &Snapshot, cache: &AnalysisCache) -> Unit {
        let mut lints =
            cache.linter().lint(&self.analysis, self.focus, &self.lint_settings(snapshot));
        if let Some(certainty) = self.certainty(self.analysis.diagnostics()) {
            lints.retain(|lint| {
                lint.span.file == FileId::MAIN
                    && certainty.is_clear(lint.span.range().start, reach(lint.rule()))
            });
        }
        let lints: Vec<_> = lints.into_iter().map(|it| front_end::locate(&self, it)).collect();
        self.diagnostics.extend(lints);
        self
    }

    pub(super) fn lint_settings<'a>(&'a self, snapshot: &'a Snapshot) -> Settings<'a> {
        let manifest = self.context.manifest.as_ref().and_then(|it| it.manifest.as_ref());
        Settings {
            severities: manifest.map_or(&[], |it| &it.contents.lints.0),
            device: snapshot.device.info.as_ref(),
        }
    }
}

/// In a host string, how much of the code must be free of placeholders and of names from elsewhere.
fn reach(rule: Option<Rule>) -> Reach {
    use Rule::*;
    match rule {
        Some(DivergentBarrier | MissingBarrier | RacyUpdate | Uninitialized | Unused) => {
            Reach::Function
        }
        _ => Reach::Statement,
    }
}
