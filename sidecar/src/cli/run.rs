//! `run`: runs, tunes or sanitizes an entry of `opencl.json`.

mod report;

use std::{
    env, future,
    io::{self, IsTerminal, Write},
};

use protocol::{
    runs::{Mode, Outcome},
    settings::Settings,
};
use runs::{Entry, RunRequest};

use super::{Exit, common};
use crate::runtime;

/// A build for a run is waited for longer than one for a keystroke.
const BUILD_SECONDS: f64 = 120.0;
const CLEAR_LINE: &str = "\r\x1b[K";

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The name of a run in the nearest opencl.json
    name: String,
    /// Run it under Oclgrind, which finds stray accesses, races and uninitialised values
    #[arg(long)]
    sanitize: bool,
    /// Time each local size and set of defines, and name the best
    #[arg(long, conflicts_with = "sanitize")]
    tune: bool,
    /// Print the report as JSON
    #[arg(short, long)]
    json: bool,
    #[command(flatten)]
    build: common::BuildOptions,
    #[command(flatten)]
    device: common::DeviceId,
}

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Exit> {
    let snapshot = arguments.build.snapshot()?;
    let folder = env::current_dir()?;
    let (manifest, index) = runs::find(&snapshot, &folder, &arguments.name)?;
    let runtime = runtime::start(1)?;
    let build_limits =
        runtime::limits(&Settings { build_timeout: BUILD_SECONDS, ..Settings::default() });
    let (mode, target) = if arguments.sanitize {
        (Mode::Sanitize, Err(String::new()))
    } else {
        let catalog = runtime.block_on(driver::Session::of_this_program().list(build_limits));
        let target = arguments.device.target(&catalog)?.clone();
        (if arguments.tune { Mode::Tune } else { Mode::Run }, Ok(target))
    };

    let run_request = RunRequest { permit: common::permit(), snapshot, mode, target, build_limits };
    let handle = runtime.handle().clone();
    // On one of the runtime's threads, which have the large stack that the front end needs.
    let report = runtime.block_on(runtime.spawn_blocking(move || {
        let entry = Entry { manifest: &manifest, index };
        let (results, _) =
            handle.block_on(run_request.perform(entry, &show_progress, future::pending()));
        show_progress("", None);
        results.report
    }))?;

    if arguments.json {
        common::print_json(&report, false)?;
    } else {
        io::stdout().write_all(report::render(&report, &folder).as_bytes())?;
    }
    match report.outcome {
        Outcome::Passed => Ok(Exit::Success),
        Outcome::Failed => Ok(Exit::Failed),
        Outcome::Error | Outcome::Stopped => {
            let reason = report.problems.first().map_or(&report.summary, |it| &it.message);
            anyhow::bail!("{:?} could not be run: {reason}", report.name)
        }
    }
}

fn show_progress(words: &str, _: Option<f64>) {
    if io::stderr().is_terminal() {
        eprint!("{CLEAR_LINE}{words}");
    }
}
