//! Offline compilation of one kernel, for the `compile` subcommand and the editor's tasks alike.

use std::{
    fmt::Write as _,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, bail};
use base::Permit;
use driver::{Limits, Outcome, Session, devices::Target, flatten_unit};
use project::{Choice, Diagnostic, Inputs, Severity, SourceFile};
use protocol::compile::Recipe;
use workspace::{Snapshot, Unit};

use crate::{Compiler, Kind, Program, Toolbox};

pub struct Job {
    pub permit: Permit,
    pub file: Arc<SourceFile>,
    pub choice: Choice,
    pub recipe: Recipe,
    /// The file to write. With `None`, the output is only returned.
    pub destination: Option<PathBuf>,
    pub limits: Limits,
}

/// The diagnostics and the log of a job, whether it succeeds or not.
#[derive(Default)]
pub struct Report {
    pub diagnostics: Vec<Diagnostic>,
    /// The files that the diagnostics depend on.
    pub inputs: Inputs,
    /// The compiler's log.
    pub log: String,
}

impl Job {
    /// Gives `None` if the kernel has errors. `device` is asked only if the driver is to compile.
    pub async fn run(
        &self,
        snapshot: &Snapshot,
        device: impl AsyncFnOnce() -> anyhow::Result<Target>,
        report: &mut Report,
    ) -> anyhow::Result<Option<Vec<u8>>> {
        let kind = Kind::of(&self.recipe)?;
        let (mut compiler, snapshot) = if kind == Kind::Driver {
            let (target, mut session) = (device().await?, Session::of_this_program());
            let snapshot = snapshot.for_build(Some(&target.info));
            let unit = self.unit(&snapshot)?;
            let source = flatten_unit(self.permit, &unit, &snapshot.files).0;
            session.learn_macros(&target, &unit, &source, &snapshot, self.limits).await;
            (Compiler::Driver(Box::new((session, target))), snapshot)
        } else {
            let program = Program::find(&Toolbox::find(self.permit), kind, &self.recipe).await?;
            (Compiler::Program(Box::new(program)), snapshot.for_device(None))
        };
        let unit = self.unit(&snapshot)?;
        report.diagnostics.clone_from(&unit.context.problems);
        report.inputs.extend(&unit.inputs);
        report.inputs.add(self.file.clone());
        self.check_context(&unit)?;
        let (source, inputs) = flatten_unit(self.permit, &unit, &snapshot.files);
        report.inputs.extend(&inputs);
        self.check_destination(&report.inputs, &snapshot)?;

        let compiled = compiler.compile(&source, self.limits).await?;
        report.diagnostics.extend(compiled.verdict.problems);
        report.log = compiled.verdict.log;
        if compiled.verdict.outcome != Outcome::Passed {
            return Ok(None);
        }
        if let Some(path) = &self.destination {
            replace(path, &compiled.output)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(Some(compiled.output))
    }

    fn unit(&self, snapshot: &Snapshot) -> anyhow::Result<Unit> {
        let mut programs = Unit::programs(&self.file, &self.choice, snapshot);
        let (unit, name) = (programs.remove(0), self.file.name());
        if !programs.is_empty() {
            bail!(
                "{name} has several kernel strings, and one output holds one program. Move the one to compile to a .cl file."
            );
        } else if let Some(Diagnostic { span: place, message, .. }) = unit.unknown_value_error() {
            bail!("{place}: {message}");
        }
        Ok(unit)
    }

    /// The editor goes on with what it understood of the options, but a file built so would mislead.
    fn check_context(&self, Unit { file, context, .. }: &Unit) -> anyhow::Result<()> {
        if context.problems.iter().any(|it| it.severity == Severity::Error) {
            bail!("The options for {} have a mistake. Mend it and compile again.", file.name());
        }
        match (&self.choice.configuration, &context.configurations[..]) {
            (Some(name), []) => {
                bail!(
                    "No opencl.json has a configuration for {}, so none is {name:?}.",
                    file.name()
                )
            }
            (Some(name), known) if !known.contains(name) => bail!(
                "No configuration for {} is named {name:?}. These are for it: {}.",
                file.name(),
                known.join(", ")
            ),
            _ => Ok(()),
        }
    }

    fn check_destination(&self, inputs: &Inputs, snapshot: &Snapshot) -> anyhow::Result<()> {
        let Some(path) = &self.destination else { return Ok(()) };
        let destination = snapshot.files.identity(path);
        if inputs.files().any(|it| it.identity() == destination) {
            bail!(
                "{} is an input of this build. Name another file for the output.",
                path.display()
            );
        }
        Ok(())
    }
}

impl Report {
    /// The diagnostics as `FILE:LINE:COLUMN: error: text`, which terminals and problem matchers read.
    pub fn messages(&self) -> String {
        let mut text = String::new();
        for Diagnostic { severity, message, span: place, notes, included_at, .. } in
            &self.diagnostics
        {
            let level = match severity {
                Severity::Error => "error",
                Severity::Warning => "warning",
                Severity::Information | Severity::Hint => "note",
            };
            _ = writeln!(text, "{place}: {level}: {}", message.replace('\n', "\n  "));
            for note in notes {
                _ = writeln!(text, "{}: note: {}", note.span, note.message);
            }
            if let Some(place) = included_at {
                _ = writeln!(text, "{place}: note: included from here");
            }
        }
        text
    }
}

/// Writes the whole file or leaves the old one.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Such as /dev/null or /dev/stdout, which have no old contents to keep.
    if path.exists() && !path.is_file() {
        return fs::write(path, bytes);
    }
    disk::replace_file(path, |file| file.write_all(bytes))
}
