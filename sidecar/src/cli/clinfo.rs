//! `clinfo`: the platforms and devices as JSON.

use protocol::settings::Settings;

use super::{Exit, common};
use crate::runtime;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Indent the JSON
    #[arg(short, long)]
    pretty_print: bool,
}

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Exit> {
    let limits = runtime::limits(&Settings::default());
    let catalog = runtime::start(1)?.block_on(driver::Session::of_this_program().list(limits));
    for problem in &catalog.inventory().problems {
        eprintln!("{}. {}", problem.summary, problem.advice);
    }
    common::print_json(&catalog.to_json(), arguments.pretty_print)?;
    Ok(Exit::Success)
}
