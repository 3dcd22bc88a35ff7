//! `run`: runs, profiles, tunes, sanitizes or compares an entry of `opencl.json`, or all of them.

mod report;

use std::{
    env, future,
    io::{self, IsTerminal, Write},
    path::PathBuf,
};

use anyhow::{Context, bail, ensure};
use protocol::{
    devices::SIMULATOR_ID,
    runs::{Mode, Outcome, Report, Severity, text},
};
use runs::{Entry, RunRequest};

use super::{Exit, common};
use crate::runtime;

const CLEAR_LINE: &str = "\r\x1b[K";

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The name of a run in the nearest opencl.json, or of a recorded one
    #[arg(required_unless_present = "all", conflicts_with = "all")]
    name: Option<String>,
    /// Do every run, recorded ones too
    #[arg(long)]
    all: bool,
    /// Run it in the simulator, which finds stray accesses, races and uninitialised values
    #[arg(long, group = "mode")]
    sanitize: bool,
    /// Say where its time goes: each line's cost, slow accesses and branches, and what bounds it
    #[arg(long, group = "mode")]
    profile: bool,
    /// Time each local size and set of defines, and name the best
    #[arg(long, group = "mode")]
    tune: bool,
    /// Run it on every device, with and without optimisation, and say who disagrees
    #[arg(long, group = "mode")]
    compare: bool,
    /// Measure again what is kept from earlier: a tune's results, or the device's peaks
    #[arg(long)]
    fresh: bool,
    /// Save the variants of a tune as a table
    #[arg(long, value_name = "FILE", requires = "tune", conflicts_with_all = ["all", "sanitize", "profile", "compare"])]
    csv: Option<PathBuf>,
    /// Print the report as JSON; with --all, an array of reports
    #[arg(short, long)]
    json: bool,
    #[command(flatten)]
    build: common::BuildOptions,
    #[command(flatten)]
    device: common::DeviceId,
}

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Exit> {
    let folder = env::current_dir()?;
    let snapshot = arguments.build.snapshot(&folder)?;
    let (manifest, indices) = match &arguments.name {
        Some(name) => runs::find(&snapshot, &folder, name)
            .map(|(manifest, index)| (manifest, index..index + 1))?,
        None => {
            runs::manifest(&snapshot, &folder).map(|it| (it.clone(), 0..it.contents.runs.len()))?
        }
    };
    ensure!(
        !indices.is_empty(),
        "There is no run. Add one to opencl.json, or make some with `record -- PROGRAM`."
    );
    let runtime = runtime::start(runtime::cores())?;
    let flags = [
        (arguments.sanitize, Mode::Sanitize),
        (arguments.profile, Mode::Profile),
        (arguments.tune, Mode::Tune),
        (arguments.compare, Mode::Compare),
    ];
    let mode = flags.into_iter().find(|it| it.0).map_or(Mode::Run, |it| it.1);
    let build_limits = runtime::patient_limits();
    let picked_id = arguments.device.device_id;
    let catalog = match picked_id {
        SIMULATOR_ID if mode != Mode::Compare => driver::Catalog::default(),
        _ => runtime.block_on(driver::Session::of_this_program().list(build_limits)),
    };
    let can_simulate = mode == Mode::Sanitize || mode != Mode::Tune && catalog.has_no_opencl();
    let target = match arguments.device.target(&catalog) {
        Err(error) if picked_id == SIMULATOR_ID || picked_id == 0 && can_simulate => {
            Err(error.to_string())
        }
        target => Ok(target?.clone()),
    };
    let request = RunRequest {
        permit: common::permit(),
        snapshot,
        mode,
        fresh: arguments.fresh,
        target,
        picked_id,
        has_no_opencl: catalog.has_no_opencl(),
        targets: catalog.targets().to_vec(),
        replay_options: arguments.build.build_options.clone(),
        build_limits,
    };

    let json = arguments.json;
    let reports = runtime::block_on_large_stack(&runtime, move || async move {
        let mut reports = Vec::new();
        for index in indices {
            let entry = Entry { manifest: &manifest, index };
            let report = request.perform(entry, &show_progress, future::pending()).await.0.report;
            show_progress("", None);
            if !json {
                let gap = if reports.is_empty() { "" } else { "\n" };
                write!(io::stdout(), "{gap}{}", report::render(&report, &folder))?;
            }
            reports.push(report);
        }
        io::Result::Ok(reports)
    })??;
    match (json, arguments.all) {
        (true, true) => common::print_json(&reports, false)?,
        (true, false) => common::print_json(&reports[0], false)?,
        (false, true) => writeln!(io::stdout(), "\n{}", tally(&reports))?,
        (false, false) => {}
    }
    if let Some(path) = arguments.csv.as_ref().filter(|_| !reports[0].variants.is_empty()) {
        disk::replace_file(path, |file| file.write_all(reports[0].variants_as_csv().as_bytes()))
            .with_context(|| format!("{} cannot be written", path.display()))?;
    }
    exit(&reports)
}

fn tally(reports: &[Report]) -> String {
    let others = reports.iter().filter(|it| it.outcome != Outcome::Passed);
    let (names, all) = (
        Vec::from_iter(others.map(|it| it.name.as_str())),
        text::counted(reports.len() as u64, "run"),
    );
    let rest = if names.is_empty() {
        String::new()
    } else {
        format!(" These did not: {}.", names.join(", "))
    };
    format!("{} of {all} passed.{rest}", reports.len() - names.len())
}

/// A run that could not be done outweighs one that failed.
fn exit(reports: &[Report]) -> anyhow::Result<Exit> {
    if let Some(report) =
        reports.iter().find(|it| matches!(it.outcome, Outcome::Error | Outcome::Stopped))
    {
        let reason = report
            .problems
            .iter()
            .find(|it| it.severity == Severity::Error)
            .map_or(&report.summary, |it| &it.message);
        bail!("{:?} could not be run: {reason}", report.name)
    }
    Ok(if reports.iter().all(|it| it.outcome == Outcome::Passed) {
        Exit::Success
    } else {
        Exit::Failed
    })
}

fn show_progress(words: &str, _: Option<f64>) {
    if io::stderr().is_terminal() {
        eprint!("{CLEAR_LINE}{words}");
    }
}
