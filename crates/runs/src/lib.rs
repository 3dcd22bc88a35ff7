//! Runs, tunes and sanitizes an entry of `opencl.json`: all that a host program would do.
//!
//! The entry and the kernel's [`Signature`] give a plan, with every argument checked and its data
//! made. A harness is a worker that holds the plan's memory and the built kernel. Outputs always come
//! from one launch on the initial data, and each timed launch gets that data back first, so a
//! kernel that works in place is checked and timed on the same input.

mod check;
mod clock;
mod confirm;
mod draft;
mod entry;
mod harness;
mod limits;
mod mentions;
mod plan;
mod request;
mod run;
mod sanitize;
mod source;
mod timing;
mod tune;

use std::{path::Path, sync::Arc};

use arrays::Array;
pub use check::check_entries;
pub use draft::draft;
use driver::{FlatSource, Limits, devices::Target, launch::Transcript};
pub use entry::Entry;
pub use mentions::mentions;
use project::{Diagnostic, FileRange, Severity};
use protocol::runs::{self as proto, Mode, Outcome, Report};
pub use request::{RunRequest, find};
use workspace::signature::{Kind, Member, Parameter, Pixels, Signature};

pub struct Job<'a> {
    pub entry: Entry<'a>,
    pub mode: Mode,
    /// The device, or why there is none. Sanitize needs none.
    pub target: Result<&'a Target, String>,
    /// The executable that workers are started from, as for [`driver::Session::program`].
    pub program: &'a Path,
    pub build_limits: Limits,
    /// Reads the kernel with these options after the entry's own.
    pub source: &'a ReadSource<'a>,
    /// Says what would be lost by saving to an existing file, such as "a source file".
    pub overwrite_hazard: &'a dyn Fn(&Path) -> Option<String>,
    /// Reports progress: a short message, and the fraction that is done if that is known.
    pub progress: &'a dyn Fn(&str, Option<f64>),
}

pub type ReadSource<'a> = dyn Fn(&[String]) -> Result<Source, Vec<Diagnostic>> + 'a;

pub struct Source {
    pub text: FlatSource,
    /// `None` if the front end finds no kernel of the entry's name.
    pub signature: Option<Signature>,
    /// A hash of the preprocessed text. Sources with the same one are the same program.
    pub digest: u64,
    /// The macros of the options that the source expands.
    pub expanded_options: Vec<String>,
    /// Where the source defines or undefines a macro of the options anew, with the macro's name.
    pub overridden_options: Vec<(String, FileRange)>,
}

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

/// Does the job. If `stop` comes first, the worker is killed and the results so far are given.
pub async fn perform(job: &Job<'_>, stop: impl Future<Output = ()>) -> Results {
    let run = job.entry.run();
    let report = Report {
        name: run.name.clone(),
        mode: job.mode,
        kernel: run.kernel.clone(),
        entry: Some(location(&job.entry.place(&["name"]))),
        global: run.global.clone(),
        local: run.local.clone(),
        ..Report::default()
    };
    let mut results = Results { report, ..Results::default() };
    let work = async {
        job.entry.check()?;
        match job.mode {
            Mode::Run => run::run(job, &mut results).await,
            Mode::Tune => tune::tune(job, &mut results).await,
            Mode::Sanitize => sanitize::sanitize(job, &mut results).await,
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
            (Cause::Kernel, Mode::Run) => (Outcome::Failed, "The kernel went wrong."),
            (Cause::Kernel, Mode::Tune) => (Outcome::Failed, "No variant works."),
            (Cause::Kernel, Mode::Sanitize) => (Outcome::Failed, "Oclgrind found mistakes."),
        };
        self.diagnostics.splice(0..0, failure.diagnostics);
        (ending.0, ending.1.to_owned())
    }
}

impl Job<'_> {
    fn target(&self) -> Result<&Target, Diagnostic> {
        self.target.clone().map_err(|reason| self.entry.error_at(&["name"], reason))
    }

    fn read(&self, options: &[String]) -> Result<Source, Failure> {
        Ok((self.source)(options)?)
    }
}

impl Failure {
    fn new(cause: Cause, diagnostic: Diagnostic) -> Failure {
        Failure { cause, diagnostics: vec![diagnostic] }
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
        Failure { cause: Cause::Unable, diagnostics }
    }
}

fn to_protocol(diagnostic: &Diagnostic) -> proto::Problem {
    let note = |note: &project::Note| proto::Note {
        message: note.message.clone(),
        location: location(&note.span),
    };
    proto::Problem {
        severity: match diagnostic.severity {
            Severity::Error => proto::Severity::Error,
            _ => proto::Severity::Warning,
        },
        message: diagnostic.message.clone(),
        location: location(&diagnostic.span),
        notes: diagnostic.notes.iter().map(note).collect(),
    }
}

fn location(place: &FileRange) -> proto::Location {
    let (file, start) = (place.file.path().display().to_string(), place.start());
    proto::Location { file, line: start.line + 1, column: start.column + 1 }
}
