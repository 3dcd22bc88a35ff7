//! What the subcommands share: reading a kernel, choosing a device, printing.

use std::{
    env,
    io::{self, Write},
    path::{self, Path},
    sync::Arc,
};

use anyhow::{Context, anyhow, bail, ensure};
use driver::{Catalog, devices::Target};
use project::{Files, Folder, Project, SourceFile};
use protocol::{
    devices::{SIMULATOR_ID, SIMULATOR_NAME},
    runs::Location,
};
use serde::Serialize;
use workspace::Snapshot;

use crate::host_code;

/// As with `make`, running a command in a project is the user's own decision.
const TRUST: base::Trust = base::Trust::Trusted;

pub(super) fn permit() -> base::Permit {
    TRUST.permit().expect("the command line is trusted")
}

#[derive(clap::Args)]
pub(super) struct BuildOptions {
    /// Options for the build, before those of opencl.json
    #[arg(short, long, value_name = "OPTIONS", allow_hyphen_values = true)]
    pub(super) build_options: Vec<String>,
}

impl BuildOptions {
    /// With the options of the host code around a file or a folder.
    pub(super) fn snapshot(&self, path: &Path) -> anyhow::Result<Snapshot> {
        let mut snapshot = snapshot(self.build_options.clone())?;
        host_code::read(&mut snapshot, &[project::normalize(&path::absolute(path)?)]);
        Ok(snapshot)
    }
}

/// The current folder is the workspace folder.
pub(super) fn snapshot(options: Vec<String>) -> anyhow::Result<Snapshot> {
    let path = env::current_dir().context("the current folder is gone")?;
    let folders = vec![Folder::at(path)];
    let project = Project { folders, options, trust: TRUST, ..Project::default() };
    Ok(Snapshot::new(Files::new(disk::Disk), project))
}

/// A path as it is shown from a folder.
pub(super) fn relative(path: &str, folder: &Path) -> String {
    Path::new(path).strip_prefix(folder).map_or(path.to_owned(), |it| it.display().to_string())
}

pub(super) fn relative_location(location: &Location, folder: &Path) -> Location {
    Location { file: relative(&location.file, folder), ..location.clone() }
}

#[derive(clap::Args)]
pub(super) struct DeviceId {
    /// A DEVICE_ID from `clinfo`, or `simulator`; 0 chooses automatically
    #[arg(short, long, value_name = "ID", default_value_t = 0, value_parser = parse_device_id)]
    pub(super) device_id: u32,
}

fn parse_device_id(text: &str) -> Result<u32, std::num::ParseIntError> {
    if text == SIMULATOR_NAME { Ok(SIMULATOR_ID) } else { text.parse() }
}

impl DeviceId {
    /// A script that names a device must not get another one's answer.
    pub(super) fn target<'a>(&self, catalog: &'a Catalog) -> anyhow::Result<&'a Target> {
        let id = self.device_id;
        ensure!(
            id != SIMULATOR_ID,
            "the simulator has no compiler, and is only for `run`. Give another device."
        );
        let Some(target) = catalog.select(id) else {
            let problems = catalog.inventory().problems.iter();
            let advice: Vec<String> =
                problems.map(|it| format!("{}. {}", it.summary, it.advice)).collect();
            bail!("{}", advice.join("\n"));
        };
        if id != 0 && target.device.id != id {
            let known = catalog
                .targets()
                .iter()
                .map(|it| format!("\n  {} {}", it.device.id, it.device.name));
            bail!("no usable device has the ID {id}. These do:{}", known.collect::<String>());
        }
        Ok(target)
    }
}

pub(super) fn read(files: &Files, path: &Path) -> anyhow::Result<Arc<SourceFile>> {
    let file = files.read(&path::absolute(path)?);
    file.map_err(|error| anyhow!("cannot read {}: {error}", path.display()))
}

pub(super) fn print_json(value: &impl Serialize, pretty: bool) -> anyhow::Result<()> {
    let text =
        if pretty { serde_json::to_string_pretty(value) } else { serde_json::to_string(value) };
    Ok(writeln!(io::stdout(), "{}", text?)?)
}
