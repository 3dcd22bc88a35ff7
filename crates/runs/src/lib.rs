//! Runs, profiles, tunes, sanitizes and compares an entry of `opencl.json`: all that a host program would do.
//!
//! The entry and its kernels' [`Signature`]s give a plan, with every argument checked and its data
//! made. A harness is a worker that holds the plan's memory and the built kernels. Outputs always come
//! from one launch on the initial data, and each timed launch gets that data back first, so a
//! kernel that works in place is checked and timed on the same input. For an entry with several
//! steps, a launch is one pass through them. A simulation takes the same plan to the simulator.

mod background;
mod cache;
mod check;
mod clock;
mod compare;
mod confirm;
mod debug;
mod difference;
mod draft;
mod entry;
mod harness;
mod job;
mod last_run;
mod launched;
mod limits;
mod mentions;
mod outputs;
mod plan;
mod profile;
mod race;
mod reference;
mod replay;
mod request;
mod run;
mod sample;
mod sanitize;
mod simulation;
mod sizes;
mod source;
mod stored;
mod timing;
mod tune;

use std::sync::Arc;

use arrays::Array;
pub use background::{Confirmation, Simulated};
use base::Code;
pub use check::check_entries;
pub use debug::find_or_draft;
pub use draft::{draft, draft_edit};
use driver::launch::Transcript;
pub use entry::{Entry, Step};
use job::Job;
pub use mentions::mentions;
use project::{Diagnostic, Severity};
use protocol::runs::{self as proto, Mode, Outcome, Report};
pub use request::{RunRequest, find, manifest};
use workspace::{
    location,
    signature::{Kind, Member, Parameter, Pixels, Signature},
};

#[derive(Default)]
pub struct Results {
    pub report: Report,
    /// The report's problems, as diagnostics with source ranges.
    pub diagnostics: Vec<Diagnostic>,
    /// The contents of the report's buffers.
    pub arrays: Vec<Arc<Array>>,
    /// The `printf` output of the reported launch, until it is moved into the report.
    transcript: Option<Transcript>,
}

/// Why a job, or one variant, went no further.
#[derive(Debug, Clone)]
struct Failure {
    cause: Cause,
    /// At least one of them is an error.
    diagnostics: Vec<Diagnostic>,
    /// The report's summary, if it can say more than the cause does.
    summary: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Cause {
    /// The entry is invalid, or the device or the machine cannot do it.
    Unable,
    Build,
    /// The kernel crashed, or its output is wrong.
    Kernel,
    TimedOut,
}

async fn perform(job: &Job<'_>, stop: impl Future<Output = ()>) -> Results {
    let run = job.entry.run();
    let report = Report {
        name: run.name.clone(),
        mode: job.mode(),
        kernel: run.kernel.clone(),
        entry: Some(location(&job.entry.place(&["name"]))),
        ..Report::default()
    };
    let mut results = Results { report, ..Results::default() };
    run::show_sizes(&mut results.report, job);
    let work = async {
        job.entry.check()?;
        match job.mode() {
            Mode::Sanitize | Mode::Run if job.is_simulated => {
                sanitize::simulate(job, &mut results).await
            }
            Mode::Profile if job.is_simulated => profile::without_device(job, &mut results).await,
            Mode::Compare => compare::compare(job, &mut results).await,
            mode => {
                let job = job.on(job.target).await?;
                run::show_sizes(&mut results.report, &job);
                let job = reference::add_to(job).await?;
                match mode {
                    Mode::Tune => tune::tune(&job, &mut results).await,
                    _ => run::run(&job, &mut results).await,
                }
            }
        }
    };
    let (outcome, summary) = tokio::select! {
        biased;
        () = stop => (Outcome::Stopped, "Stopped.".to_owned()),
        ending = work => match ending {
            Ok(summary) => (Outcome::Passed, summary),
            Err(failure) => results.add_failure(failure),
        },
    };
    results.take_printed();
    results.diagnostics.extend(job.entry.unknown_keys());
    results.report.outcome = outcome;
    results.report.summary = summary;
    results.report.problems = results.diagnostics.iter().map(to_protocol).collect();
    results
}

impl Results {
    /// Moves what the watched launch has printed into the report.
    fn take_printed(&mut self) {
        if let Some(printed) = self.transcript.take().map(|it| it.printed()) {
            (self.report.printed, self.report.printed_omitted) = (printed.text, printed.omitted);
        }
    }

    fn add_failure(&mut self, failure: Failure) -> (Outcome, String) {
        let ending = match (failure.cause, self.report.mode) {
            (Cause::Unable, _) => (Outcome::Error, "It cannot be run like this."),
            (Cause::Build, _) => (Outcome::Failed, "The kernel does not build."),
            (Cause::TimedOut, _) => (Outcome::Failed, "The kernel did not finish."),
            (Cause::Kernel, Mode::Run | Mode::Profile | Mode::Compare) => {
                (Outcome::Failed, "The kernel went wrong.")
            }
            (Cause::Kernel, Mode::Tune) => (Outcome::Failed, "No variant works."),
            (Cause::Kernel, Mode::Sanitize) => (Outcome::Failed, "The simulator found mistakes."),
        };
        let summary = failure.summary.clone().unwrap_or_else(|| ending.1.to_owned());
        self.diagnostics.splice(0..0, failure.into_diagnostics());
        (ending.0, summary)
    }
}

impl Failure {
    fn new(cause: Cause, diagnostic: Diagnostic) -> Failure {
        Failure::of_all(cause, vec![diagnostic])
    }

    fn of_all(cause: Cause, diagnostics: Vec<Diagnostic>) -> Failure {
        Failure { cause, diagnostics, summary: None }
    }

    /// Those that have no code of their own get that of the cause.
    fn into_diagnostics(self) -> impl Iterator<Item = Diagnostic> {
        let code = match self.cause {
            Cause::Unable => Code::CannotRun,
            Cause::Build => Code::BuildError,
            Cause::Kernel => Code::Crash,
            Cause::TimedOut => Code::TimedOut,
        };
        self.diagnostics
            .into_iter()
            .map(move |it| if it.code == Code::Other { it.with_code(code) } else { it })
    }

    fn message(&self) -> &str {
        self.diagnostics.iter().min_by_key(|it| it.severity).map_or("", |it| &it.message)
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Failure {
        Failure::new(Cause::Unable, diagnostic)
    }
}

impl From<Vec<Diagnostic>> for Failure {
    fn from(diagnostics: Vec<Diagnostic>) -> Failure {
        Failure::of_all(Cause::Unable, diagnostics)
    }
}

pub fn to_protocol(diagnostic: &Diagnostic) -> proto::Problem {
    let note = |note: &project::Note| proto::Note {
        message: note.message.clone(),
        location: location(&note.span),
    };
    proto::Problem {
        severity: match diagnostic.severity {
            Severity::Error => proto::Severity::Error,
            Severity::Warning => proto::Severity::Warning,
            Severity::Information | Severity::Hint => proto::Severity::Note,
        },
        code: diagnostic.code.name().unwrap_or("caveat").to_owned(),
        message: diagnostic.message.clone(),
        location: location(&diagnostic.span),
        notes: diagnostic.notes.iter().map(note).collect(),
        culprit: diagnostic.culprit.as_ref().map(|it| proto::Culprit {
            run: it.run.clone(),
            launch: it.launch,
            work_item: it.work_item.clone(),
        }),
    }
}
