//! The problems that a run or a task found. They are shown for as long as the files that it read stay the same.

use std::time::{Duration, Instant};

use project::{Diagnostic, Inputs};

use super::Server;

const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// The lists that are published, by name.
#[derive(Default)]
pub(super) struct Results(Vec<(&'static str, Inputs)>);

impl Server {
    /// Replaces the list of this name.
    pub(super) fn show_results(
        &mut self,
        list: &'static str,
        source: &str,
        problems: Vec<Diagnostic>,
        inputs: Inputs,
    ) {
        self.hide_results(list);
        if !problems.is_empty() && !inputs.is_outdated(&self.workspace.files) {
            let diagnostics = problems.into_iter().map(|it| Diagnostic {
                source: base::DiagnosticSource::Compiler(source.into()),
                ..it
            });
            self.publish(&list.to_owned().into(), diagnostics.collect());
            self.results.0.push((list, inputs));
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
        for list in Vec::from_iter(outdated.map(|it| it.0)) {
            self.hide_results(list);
        }
        (!self.results.0.is_empty()).then(|| Instant::now() + POLL_INTERVAL)
    }
}
