//! Runs the lints with the project's severities and the device's limits.

use host::Reach;
use lints::{KnownLaunch, Rule, Settings};
use project::manifest::run::{Run, Size};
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
        self.certain_lints(cache.linter().lint(
            &self.analysis,
            self.focus,
            &self.lint_settings(&device),
        ))
    }

    /// The lints that are too slow for a keystroke. They are incomplete once `is_stopped`.
    pub fn flow_lints(&self, is_stopped: &dyn Fn() -> bool) -> Vec<project::Diagnostic> {
        let device = self.snapshot.device_for(&self.context);
        let lints = lints::flow_lints(
            &self.analysis,
            self.focus,
            &self.lint_settings(&device),
            &self.known_launches(),
            is_stopped,
        );
        self.locate_lints(self.certain_lints(lints))
    }

    /// Those of the runs that build the kernel as it is analysed, and then those of the host code.
    fn known_launches(&self) -> Vec<KnownLaunch> {
        let sides = |sizes: &[Size]| {
            let side = |dimension: usize| match sizes.get(dimension) {
                Some(Size::Number(size @ 1..)) => Some(*size),
                None if !sizes.is_empty() => Some(1),
                _ => None,
            };
            Some([side(0)?, side(1)?, side(2)?])
        };
        let mut launches = Vec::new();
        for manifest in self.context.manifest.iter().flat_map(|it| &it.manifest) {
            let is_alike = |run: &&Run| {
                let file = run.recorded.as_ref().map_or(&run.file, |it| &it.defined_in);
                let is_default = run.configuration.as_ref().is_none_or(|it| {
                    self.context.configuration.as_ref().is_some_and(|own| own.1 == *it)
                });
                run.options.is_empty()
                    && is_default
                    && self.snapshot.files.identity(&manifest.resolve(file))
                        == self.kernel.identity()
            };
            launches.extend(manifest.contents.runs.iter().filter(is_alike).map(|run| {
                KnownLaunch {
                    kernel: run.kernel.clone(),
                    global: sides(&run.global),
                    local: run.local.as_deref().and_then(sides),
                }
            }));
        }
        let of_hosts =
            self.snapshot.hosts.local_sizes.iter().filter(|_| self.context.takes_host_options);
        launches.extend(of_hosts.map(|(kernel, local)| KnownLaunch {
            kernel: kernel.clone(),
            global: None,
            local: Some(*local),
        }));
        launches
    }

    fn certain_lints(&self, mut lints: Vec<sema::Diagnostic>) -> Vec<sema::Diagnostic> {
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
        Some(
            DivergentBarrier | MissingBarrier | RacyUpdate | RacyWrite | LockStep | IndexOutOfRange
            | MisalignedVector | Uninitialized | Unused,
        ) => Reach::Function,
        _ => Reach::Statement,
    }
}
