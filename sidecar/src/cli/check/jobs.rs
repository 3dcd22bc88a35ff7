//! Decides which builds `check` makes, and makes them in parallel.

use std::{
    path::PathBuf,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

use anyhow::{bail, ensure};
use driver::{Limits, Outcome, Session, devices::Target, scratch};
use project::{Choice, Diagnostic, FileRange, Severity};
use tokio::runtime::Handle;

use super::{Arguments, host_source};
use crate::{
    build,
    cli::common,
    runtime,
    unit::{AnalysisCache, Snapshot, Unit},
};

/// A file in one configuration.
pub(super) struct Build {
    pub(super) path: PathBuf,
    pub(super) configuration: Option<String>,
}

pub(super) struct Checked<'a> {
    pub(super) build: &'a Build,
    /// The device, or the clang that stood in for one.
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
        if let Some(problem) = context.problems.iter().find(|it| it.severity == Severity::Error) {
            bail!("{}: {}", problem.span, problem.message);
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
    pub(super) threads: usize,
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
        let next = AtomicUsize::new(0);
        let work = || {
            let mut session = runtime::driver_session();
            let mut done = Vec::new();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(&(build, target, snapshot)) = jobs.get(index) else {
                    return anyhow::Ok(done);
                };
                let name = build.path.file_name().unwrap_or_default().to_string_lossy();
                self.progress(&format!("Checking {} of {}: {name:.50}", index + 1, jobs.len()));
                done.push((index, self.check(build, target, snapshot, &mut session)?));
            }
        };
        let done = thread::scope(|scope| {
            let spawn = |_| {
                thread::Builder::new().stack_size(runtime::STACK_SIZE).spawn_scoped(scope, work)
            };
            let threads: Vec<_> =
                (0..self.threads.min(jobs.len())).map(spawn).collect::<Result<_, _>>()?;
            let mut done = Vec::new();
            for thread in threads {
                let Ok(results) = thread.join() else {
                    bail!("a bug in this program stopped the check")
                };
                done.extend(results?);
            }
            Ok(done)
        });
        self.progress("");
        let mut done = done?;
        done.sort_by_key(|(index, _)| *index);
        Ok(done.into_iter().map(|(_, it)| it).collect())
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
                Ok(vec![
                    Unit::settled(file.clone(), &choice, snapshot, &cache).linted(snapshot, &cache),
                ])
            };
            host_source::strings(&file, &choice, snapshot).unwrap_or_else(own)
        };
        let mut units = analyze();
        if let (Some(target), Ok(first)) = (target, &units) {
            let mut has_news = false;
            for unit in first {
                let source = unit.flatten(&snapshot.files).0;
                self.runtime.block_on(snapshot.device.learn(session, target, &source, self.limits));
                has_news |= snapshot.device.has_news_for(unit, &source);
            }
            if has_news {
                units = analyze();
            }
        }
        match units {
            Ok(units) => {
                units.iter().for_each(|it| self.build(it, target, snapshot, session, &mut checked))
            }
            Err(warning) => checked.diagnostics.push(*warning),
        }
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
        let can_build = (target.is_some() || is_cpp && self.may_compile) && !unit.is_fragment();
        let built = can_build.then(|| {
            let source = unit.flatten(&snapshot.files).0;
            self.runtime.block_on(build::build(session, target, &source, self.limits))
        });
        match built {
            Some(Ok(built)) => {
                checked.is_unchecked |=
                    built.verdict.outcome == Outcome::Faulted && scratch::is_full();
                checked.diagnostics.extend(unit.with_verdict(&built.device, &built.verdict));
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
