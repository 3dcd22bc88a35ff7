//! Offline compilation: by a device's driver, clang, ocloc, ioc64, ioc32 or openclc.
//!
//! Every compiler gets the same flat text as a driver does, in a folder of its own. So each sees
//! unsaved headers and preludes, no user's path or macro has to survive its quoting rules, and its
//! log maps back to the user's files as a driver's does.

mod check;
mod commands;
mod job;
mod kind;
mod program;
mod recipes;
mod tools;

use std::{env, fmt, sync::Arc};

pub use check::{Built, NoCompiler, build};
use driver::{ComputedIncludes, FlatSource, Limits, Outcome, Session, Verdict, devices::Target};
pub use job::{Job, Report};
pub use kind::Kind;
pub use program::Program;
use project::{BuildOptions, FileRange, Files, Severity, SourceFile};
pub use recipes::recipes;
pub use tools::Toolbox;

/// Why a compiler gave no verdict on the kernel.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    /// The name of a program that is not installed, and how to get it.
    Missing(String, &'static str),
    /// The name of the compiler that was stopped, and its time limit.
    TimedOut(String, std::time::Duration),
    Other(String),
}

pub enum Compiler {
    Driver(Box<(Session, Target)>),
    Program(Box<Program>),
}

pub struct Compiled {
    /// Passed or failed, never faulted.
    pub verdict: Verdict,
    /// Empty if it failed.
    pub output: Vec<u8>,
}

impl Compiler {
    pub fn name(&self) -> &str {
        match self {
            Compiler::Driver(driver) => &driver.1.device.name,
            Compiler::Program(program) => program.name(),
        }
    }

    pub async fn compile(
        &mut self,
        source: &FlatSource,
        limits: Limits,
    ) -> Result<Compiled, Error> {
        let mut compiled = self.build(source, limits).await?;
        if compiled.verdict.outcome == Outcome::Failed {
            self.rule_out_options(source, &compiled.verdict, limits).await?;
            return Ok(compiled);
        }
        // Not every compiler's log follows `#line`, so the diagnostics come from the text without it.
        if let Some(numbered) = source.numbered() {
            compiled.output = self.build(&numbered, limits).await?.output;
        }
        if compiled.output.is_empty() {
            let name = self.name();
            return Err(Error::Other(format!(
                "{name} accepted the kernel but gave no output. Try another compiler or device."
            )));
        }
        Ok(compiled)
    }

    /// An error without a place may be the kernel's, such as a function that is never defined. If
    /// an empty kernel fails too, it is the options' or the target's.
    async fn rule_out_options(
        &mut self,
        source: &FlatSource,
        verdict: &Verdict,
        limits: Limits,
    ) -> Result<(), Error> {
        let top = FileRange::top(source.kernel());
        if verdict.problems.iter().any(|it| it.severity == Severity::Error && it.span != top) {
            return Ok(());
        }
        let BuildOptions { standard, other, .. } = source.options().clone();
        let options = BuildOptions { standard, other, ..BuildOptions::default() };
        let empty = self
            .build(&probe(source.permit(), "kernel void probe(void) {}", &options), limits)
            .await?;
        if empty.verdict.outcome == Outcome::Passed {
            return Ok(());
        }
        let words = empty.verdict.problems.iter().map(|it| format!("\n  {}", it.message));
        Err(Error::Other(format!(
            "{} refuses the options or the target, whatever the kernel:{}",
            self.name(),
            words.collect::<String>()
        )))
    }

    async fn build(&mut self, source: &FlatSource, limits: Limits) -> Result<Compiled, Error> {
        let (session, target) = match self {
            Compiler::Program(program) => return program.build(source, limits.time).await,
            Compiler::Driver(driver) => &mut **driver,
        };
        let (verdict, output) = session.build_binary(target, source, limits).await;
        match verdict.outcome {
            Outcome::Faulted if verdict.time >= limits.time => {
                Err(Error::TimedOut("The driver".to_owned(), limits.time))
            }
            Outcome::Faulted => Err(Error::Other(
                format!("{}\n{}", verdict.problems[0].message, verdict.log).trim_end().to_owned(),
            )),
            _ => Ok(Compiled { verdict, output }),
        }
    }
}

/// A kernel of our own, to learn what a compiler takes.
fn probe(permit: base::Permit, text: &str, options: &BuildOptions) -> FlatSource {
    let file = Arc::new(SourceFile::new(env::temp_dir().join("probe.cl"), text));
    driver::flatten(
        permit,
        &file,
        options,
        &ComputedIncludes::default(),
        &Files::default().reader(),
    )
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Missing(name, advice) => write!(f, "{name} was not found. {advice}"),
            Error::TimedOut(name, time) => write!(
                f,
                "{name} did not finish in {} s and was stopped. Raise OpenCL.server.buildTimeout, \
                 or --timeout on the command line.",
                time.as_secs_f64()
            ),
            Error::Other(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for Error {}
