//! The diagnostics of a run or a task. They are shown for as long as the files that it read stay the same.

use std::time::{Duration, Instant};

use project::{Diagnostic, Inputs};

use super::Server;

const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// The name of each published list of diagnostics, with the files that it depends on.
#[derive(Default)]
pub(super) struct Results(Vec<(String, Inputs)>);

impl Server {
    /// The published findings of the simulator that the debugger can stop at.
    pub(super) fn debuggable_findings(&self) -> Vec<Diagnostic> {
        let lists =
            self.results.0.iter().filter_map(|it| self.checks.published.get(&it.0.clone().into()));
        lists.flatten().filter(|it| it.culprit.is_some()).cloned().collect()
    }

    /// Replaces the list of this name.
    pub(super) fn show_results(
        &mut self,
        list: &str,
        source: &str,
        diagnostics: Vec<Diagnostic>,
        inputs: Inputs,
    ) {
        self.hide_results(list);
        if !diagnostics.is_empty() && !inputs.is_outdated(&self.workspace.files) {
            let diagnostics = diagnostics.into_iter().map(|diagnostic| Diagnostic {
                source: base::DiagnosticSource::Compiler(source.into()),
                ..diagnostic
            });
            self.publish(&list.to_owned().into(), diagnostics.collect());
            self.results.0.push((list.to_owned(), inputs));
        }
    }

    pub(super) fn hide_results(&mut self, list: &str) {
        if self.results.0.extract_if(.., |it| it.0 == list).count() > 0 {
            self.publish(&list.to_owned().into(), Vec::new());
        }
    }

    /// Returns when to call again.
    pub(super) fn hide_outdated_results(&mut self) -> Option<Instant> {
        let outdated = self.results.0.iter().filter(|it| it.1.is_outdated(&self.workspace.files));
        for list in Vec::from_iter(outdated.map(|it| it.0.clone())) {
            self.hide_results(&list);
        }
        (!self.results.0.is_empty()).then(|| Instant::now() + POLL_INTERVAL)
    }
}
