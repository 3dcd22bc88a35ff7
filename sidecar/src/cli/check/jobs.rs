//! Decides which builds `check` makes, and makes them in parallel.

use std::{
    panic::{self, AssertUnwindSafe},
    path::PathBuf,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
};

use anyhow::{bail, ensure};
use driver::{Limits, Outcome, Session, devices::Target, scratch};
use offline::NoCompiler;
use project::{Choice, Diagnostic, FileRange, Severity};
use rayon::prelude::*;
use tokio::runtime::Handle;
use workspace::{AnalysisCache, Snapshot, Unit};

use super::{Arguments, host_source};
use crate::cli::common;

/// A file in one configuration.
pub(super) struct Build {
    pub(super) path: PathBuf,
    pub(super) configuration: Option<String>,
}

pub(super) struct Checked<'a> {
    pub(super) build: &'a Build,
    /// The name of the device, or of the clang that was used instead.
    pub(super) device: Option<String>,
    pub(super) diagnostics: Vec<Diagnostic>,
    /// True if nothing could check it, for a reason that is among the diagnostics.
    pub(super) is_unchecked: bool,
}

/// Fails on a broken `opencl.json`: every result would be about other options than the user's.
pub(super) fn plan(
    paths: &[PathBuf],
    arguments: &Arguments,
    snapshot: &Snapshot,
) -> anyhow::Result<Vec<Build>> {
    let choice = Choice { configuration: arguments.configuration.clone(), ..Choice::default() };
    let mut builds = Vec::new();
    let mut known = Vec::new();
    for path in paths {
        let file = common::read(&snapshot.files, path)?;
        let context = snapshot.project.context(&file, &choice, &snapshot.files.reader());
        if let Some(diagnostic) = context.problems.iter().find(|it| it.severity == Severity::Error)
        {
            bail!("{}: {}", diagnostic.span, diagnostic.message);
        }
        let names = match arguments.all_configurations && !context.configurations.is_empty() {
            true => context.configurations.iter().cloned().map(Some).collect(),
            false => vec![context.configuration.map(|(_, name)| name)],
        };
        builds.extend(
            names.into_iter().map(|configuration| Build { path: path.clone(), configuration }),
        );
        known.extend(context.configurations);
    }
    if let Some(name) = &arguments.configuration {
        known.sort();
        known.dedup();
        ensure!(
            known.contains(name),
            "no configuration named {name:?} matches these files. These do: {known:?}"
        );
    }
    Ok(builds)
}

pub(super) struct Pool<'a> {
    pub(super) runtime: &'a Handle,
    pub(super) limits: Limits,
    /// Whether clang may stand in for a driver.
    pub(super) may_compile: bool,
    pub(super) hosts: host_source::Hosts<'a>,
    pub(super) shows_progress: bool,
}

impl Pool<'_> {
    /// Each thread has a worker of its own. The results are in the order of the builds.
    pub(super) fn run<'a>(
        &self,
        builds: &'a [Build],
        targets: &[(Option<&'a Target>, Snapshot)],
    ) -> anyhow::Result<Vec<Checked<'a>>> {
        let jobs: Vec<_> = targets
            .iter()
            .flat_map(|(target, snapshot)| builds.iter().map(move |it| (it, *target, snapshot)))
            .collect();
        let started = AtomicUsize::new(0);
        let sessions: Vec<Mutex<Session>> =
            (0..rayon::current_num_threads()).map(|_| Session::of_this_program().into()).collect();
        let results = jobs.par_iter().with_max_len(1).map(|&(build, target, snapshot)| {
            let name = build.path.file_name().unwrap_or_default().to_string_lossy();
            let number = started.fetch_add(1, Ordering::Relaxed) + 1;
            self.progress(&format!("Checking {number} of {}: {name:.50}", jobs.len()));
            let session = &sessions[rayon::current_thread_index().unwrap_or(0)];
            self.check(
                build,
                target,
                snapshot,
                &mut session.lock().unwrap_or_else(PoisonError::into_inner),
            )
        });
        let results = panic::catch_unwind(AssertUnwindSafe(|| results.collect()));
        self.progress("");
        results.unwrap_or_else(|_| bail!("a bug in this program stopped the check"))
    }

    fn check<'a>(
        &self,
        build: &'a Build,
        target: Option<&'a Target>,
        snapshot: &Snapshot,
        session: &mut Session,
    ) -> anyhow::Result<Checked<'a>> {
        let file = common::read(&snapshot.files, &build.path)?;
        let choice = Choice { configuration: build.configuration.clone(), ..Choice::default() };
        let mut checked =
            Checked { build, device: None, diagnostics: Vec::new(), is_unchecked: false };
        let analyze = || {
            let cache = AnalysisCache::default();
            let own = || {
                vec![
                    Unit::settled(file.clone(), &choice, snapshot, &cache).linted(snapshot, &cache),
                ]
            };
            self.hosts.strings(&file, &choice, snapshot).unwrap_or_else(own)
        };
        let mut units = analyze();
        if let Some(target) = target {
            let mut has_new_macros = false;
            for unit in units.iter().filter(|it| it.context.target.is_none()) {
                let source = driver::flatten_unit(common::permit(), unit, &snapshot.files).0;
                has_new_macros |= self.runtime.block_on(session.learn_macros(
                    target,
                    unit,
                    &source,
                    snapshot,
                    self.limits,
                ));
            }
            if has_new_macros {
                units = analyze();
            }
        }
        units.iter().for_each(|it| self.build(it, target, snapshot, session, &mut checked));
        checked.diagnostics.extend(units.iter().flat_map(|it| it.flow_lints(&|| false)));
        checked.diagnostics.extend(self.hosts.diagnostics(&file, &units));
        Ok(checked)
    }

    fn build(
        &self,
        unit: &Unit,
        target: Option<&Target>,
        snapshot: &Snapshot,
        session: &mut Session,
        checked: &mut Checked<'_>,
    ) {
        let is_cpp = unit.context.options.is_cpp();
        let can_build = (target.is_some() || is_cpp && self.may_compile)
            && NoCompiler::for_unit(unit).is_none();
        let built = can_build.then(|| {
            let source = driver::flatten_unit(common::permit(), unit, &snapshot.files).0;
            self.runtime.block_on(offline::build(session, target, &source, self.limits))
        });
        match built {
            Some(Ok(built)) => {
                checked.is_unchecked |=
                    built.verdict.outcome == Outcome::Faulted && scratch::is_full();
                checked.diagnostics.extend(built.diagnostics(&unit.summary()));
                checked.device = Some(built.device);
            }
            // The front end finds no errors in C++, and that must not pass for a clean file.
            _ if is_cpp => {
                let message = "This file was not checked: C++ for OpenCL needs a driver that builds it, or an installed clang.";
                checked.diagnostics.push(Diagnostic::error(FileRange::top(&unit.file), message));
                checked.is_unchecked = true;
            }
            _ => checked.diagnostics.extend(unit.all_diagnostics()),
        }
    }

    fn progress(&self, line: &str) {
        if self.shows_progress {
            eprint!("\r{line:78}\r");
        }
    }
}
