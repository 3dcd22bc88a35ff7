//! Runs the lints with the project's severities and the device's limits.

use host::Reach;
use lints::{Rule, Settings};
use sema::FileId;

use super::{AnalysisCache, Unit, front_end};
use crate::{Device, Snapshot};

impl Unit {
    /// Adds the lints of the file that was asked about.
    pub fn linted(mut self, snapshot: &Snapshot, cache: &AnalysisCache) -> Unit {
        self.diagnostics.extend(self.locate_lints(self.lints(snapshot, cache)));
        self
    }

    pub(super) fn lints(
        &self,
        snapshot: &Snapshot,
        cache: &AnalysisCache,
    ) -> Vec<sema::Diagnostic> {
        let device = snapshot.device_for(&self.context);
        let mut lints =
            cache.linter().lint(&self.analysis, self.focus, &self.lint_settings(&device));
        if let Some(certainty) = self.certainty(self.analysis.diagnostics()) {
            lints.retain(|lint| {
                lint.span.file == FileId::MAIN
                    && certainty.is_clear(lint.span.range().start, reach(lint.rule()))
            });
        }
        lints
    }

    pub(super) fn locate_lints(
        &self,
        mut lints: Vec<sema::Diagnostic>,
    ) -> Vec<project::Diagnostic> {
        let doubts = self.doubts(self.analysis.diagnostics());
        lints.retain(|it| !self.is_explained(doubts.as_ref(), it));
        lints.into_iter().map(|it| front_end::locate(self, it)).collect()
    }

    pub(super) fn lint_settings<'a>(&'a self, device: &'a Device) -> Settings<'a> {
        let manifest = self.context.manifest.as_ref().and_then(|it| it.manifest.as_ref());
        Settings {
            severities: manifest.map_or(&[], |it| &it.contents.lints.0),
            device: device.info.as_ref(),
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
