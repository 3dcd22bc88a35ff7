//! Simulates a sample of a file's runs after an edit, and has the simulator confirm its lints.
//!
//! A kernel with no run gets a drafted one, but only to confirm a lint: a draft's data are guesses, so nothing else that
//! they lead to is a mistake.

use std::{cell::RefCell, sync::Arc};

use base::{Check, Code, Rule};
use project::{Diagnostic, FileRange, Inputs, SourceFile};
use workspace::{Unit, signature::kernels_in_focus};

use crate::{
    Entry, Failure, Job, RunRequest, find_or_draft,
    simulation::{Effort, Simulation},
};

/// Each takes up to a quarter of a second.
const MAX_RUNS: usize = 6;
const MAX_DRAFTS: usize = 3;

#[derive(Clone, Default)]
pub struct Simulated {
    /// The mistakes in the file that no lint has told of.
    pub findings: Vec<Diagnostic>,
    pub confirmations: Vec<Confirmation>,
}

#[derive(Clone)]
pub struct Confirmation {
    /// The place of the lint.
    pub lint: FileRange,
    pub finding: Diagnostic,
    /// The name of the kernel, if its run was drafted.
    pub drafted: Option<String>,
}

impl RunRequest {
    /// `units` and `lints` are the file's.
    pub async fn simulate_file(
        mut self,
        file: &Arc<SourceFile>,
        units: &[Arc<Unit>],
        lints: &[Diagnostic],
    ) -> Simulated {
        let (mut simulated, mut with_runs) = (Simulated::default(), Vec::new());
        if let Ok(Some(manifest)) = self.snapshot.manifest(file.directory()) {
            let entries =
                (0..manifest.contents.runs.len()).map(|index| Entry { manifest: &manifest, index });
            let own = entries
                .map(|it| (it, it.steps_in(file, &self.snapshot)))
                .filter(|it| !it.1.is_empty());
            for (position, (entry, steps)) in own.enumerate() {
                with_runs.extend(steps.iter().map(|it| it.kernel.to_owned()));
                if position < MAX_RUNS {
                    simulated.add(file, lints, self.sample(entry).await, None);
                }
            }
        }
        let kernels = Vec::from_iter(units.iter().flat_map(|it| kernels_in_focus(it)));
        let mut wanted = Vec::from_iter(
            lints
                .iter()
                .filter(|it| it.rule().is_some_and(|rule| check_of(rule).is_some()))
                .filter_map(|lint| {
                    // A lint in another function has a note at the call.
                    let start = lint
                        .notes
                        .iter()
                        .map(|it| &it.span)
                        .chain([&lint.span])
                        .filter(|it| it.file == *file)
                        .map(|it| it.range.start)
                        .max()?;
                    kernels
                        .iter()
                        .rfind(|it| it.1.range.start <= start)
                        .map(|it| &it.0)
                        .filter(|it| !with_runs.contains(it))
                }),
        );
        wanted.dedup();
        for kernel in wanted.into_iter().take(MAX_DRAFTS) {
            if let Ok((manifest, index)) =
                find_or_draft(&mut self.snapshot, file.path(), Some(kernel))
            {
                simulated.add(
                    file,
                    lints,
                    self.sample(Entry { manifest: &manifest, index }).await,
                    Some(kernel),
                );
            }
        }
        simulated
    }

    /// The errors in a sample of an entry's groups. There are none if it cannot be simulated, which its own run says.
    pub async fn sample(&self, entry: Entry<'_>) -> Vec<Diagnostic> {
        let inputs = RefCell::new(Inputs::default());
        let job = Job {
            target: None,
            is_simulated: true,
            is_background: true,
            ..self.job(entry, &inputs, &|_, _| {})
        };
        let findings = async {
            entry.check()?;
            let job = job.with_macros().await?;
            let simulation = Simulation::of(&job)?;
            let mut pass = simulation.run(Effort::Sample, &mut |_| {}).await?;
            simulation.find_earlier_accesses(&mut pass).await?;
            Ok::<_, Failure>(simulation.diagnostics(&pass.findings))
        };
        findings.await.unwrap_or_default().into_iter().filter(Diagnostic::is_error).collect()
    }
}

impl Simulated {
    fn add(
        &mut self,
        file: &SourceFile,
        lints: &[Diagnostic],
        findings: Vec<Diagnostic>,
        drafted: Option<&String>,
    ) {
        for finding in findings {
            let is_of =
                |rule: &Rule| check_of(*rule).is_some_and(|it| Code::Simulator(it) == finding.code);
            let confirmed =
                Vec::from_iter(lints.iter().filter(|it| {
                    it.rule().as_ref().is_some_and(is_of) && share_a_line(it, &finding)
                }));
            let rules = Vec::from_iter(Rule::ALL.into_iter().filter(is_of));
            let is_silenced = places(&finding)
                .any(|it| lints::is_silenced(it.file.text(), it.range.start, &rules));
            let is_known =
                self.findings.iter().any(|it| (it.code, &it.span) == (finding.code, &finding.span));
            if confirmed.is_empty()
                && drafted.is_none()
                && finding.span.file.is_same_file(file)
                && !is_silenced
                && !is_known
            {
                self.findings.push(finding.clone());
            }
            for lint in confirmed {
                if self.confirmations.iter().all(|it| it.lint != lint.span) {
                    self.confirmations.push(Confirmation {
                        lint: lint.span.clone(),
                        finding: finding.clone(),
                        drafted: drafted.cloned(),
                    });
                }
            }
        }
    }
}

/// What the simulator calls a rule's mistake.
fn check_of(rule: Rule) -> Option<Check> {
    match rule {
        Rule::MissingBarrier | Rule::RacyUpdate | Rule::RacyWrite | Rule::LockStep => {
            Some(Check::DataRace)
        }
        Rule::DivergentBarrier => Some(Check::DivergentBarrier),
        Rule::IndexOutOfRange => Some(Check::OutOfBounds),
        Rule::MisalignedVector => Some(Check::Misaligned),
        _ => None,
    }
}

fn places(diagnostic: &Diagnostic) -> impl Iterator<Item = &FileRange> {
    [&diagnostic.span].into_iter().chain(diagnostic.notes.iter().map(|it| &it.span))
}

fn share_a_line(a: &Diagnostic, b: &Diagnostic) -> bool {
    places(a).any(|ours| {
        places(b).any(|theirs| {
            ours.file.is_same_file(&theirs.file) && ours.start().line == theirs.start().line
        })
    })
}
