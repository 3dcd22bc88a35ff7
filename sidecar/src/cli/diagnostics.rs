//! `diagnostics`: one kernel's build log, or its diagnostics as an editor would get them.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use project::Choice;
use protocol::settings::Settings;
use workspace::Unit;

use super::{Exit, common};
use crate::{lsp, runtime};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The kernel
    #[arg(short, long, value_name = "FILE")]
    kernel: PathBuf,
    /// Print an array of LSP diagnostics
    #[arg(short, long)]
    json: bool,
    #[command(flatten)]
    build: common::BuildOptions,
    #[command(flatten)]
    device: common::DeviceId,
    /// The most diagnostics to print
    #[arg(long, value_name = "N", default_value_t = 100)]
    error_limit: u32,
}

/// Exits with 0 whatever the kernel's state, as scripts written for the older server expect.
pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Exit> {
    let snapshot = arguments.build.snapshot(&arguments.kernel)?;
    let file = common::read(&snapshot.files, &arguments.kernel)?;
    let (runtime, mut session) = (runtime::start(1)?, driver::Session::of_this_program());
    let limits = runtime::limits(&Settings::default());
    let catalog = runtime.block_on(session.list(limits));
    let snapshot =
        snapshot.for_build(catalog.select(arguments.device.device_id).map(|it| &it.info));
    let unit = Unit::new(file, &Choice::default(), &snapshot);
    let target = match arguments.device.target(&catalog) {
        Err(_) if arguments.device.device_id == 0 && unit.context.options.is_cpp() => None,
        target => Some(target?),
    };

    let (source, _) = driver::flatten_unit(common::permit(), &unit, &snapshot.files);
    let built = runtime.block_on(offline::build(&mut session, target, &source, limits))?;
    let diagnostics = built.diagnostics(&unit.summary());
    let verdict = built.verdict;
    if arguments.json {
        let diagnostics = lsp::diagnostics_of(&unit.file, &diagnostics, arguments.error_limit);
        common::print_json(&diagnostics, false)?;
        return Ok(Exit::Success);
    }
    write!(io::stdout(), "{}", verdict.log)?;
    // The log is silent on a bad option, and on a driver that was stopped.
    let unlogged = verdict.problems.iter().filter(|it| !verdict.log.contains(&it.message));
    for diagnostic in unit
        .context
        .problems
        .iter()
        .chain(unlogged.filter(|_| verdict.outcome != driver::Outcome::Passed))
    {
        eprintln!("{}: {}", diagnostic.span, diagnostic.message);
    }
    Ok(Exit::Success)
}
