//! `check`: does this build? The front end, the lints and the driver, on files and folders.

mod entries;
mod host_source;
mod jobs;
mod report;

use std::{
    io::{self, IsTerminal, Write},
    num::NonZeroUsize,
    path::{self, PathBuf},
};

use anyhow::{Context, anyhow, bail, ensure};
use driver::{Catalog, devices::Target, scratch};
use project::Severity;
use protocol::settings::Settings;

use super::{Exit, common};
use crate::{host_code, runtime};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Kernels, host source files, or folders to search for both
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value = "text")]
    format: report::Format,
    #[command(flatten)]
    build: common::BuildOptions,
    /// Use this configuration of opencl.json for the files that it matches
    #[arg(long, value_name = "NAME")]
    configuration: Option<String>,
    /// Check each file in every configuration that matches it
    #[arg(long, conflicts_with = "configuration")]
    all_configurations: bool,
    #[command(flatten)]
    device: common::DeviceId,
    /// Build on every device
    #[arg(long, conflicts_with = "device_id")]
    all_devices: bool,
    /// Use only the front end and the lints, and load no driver
    #[arg(long, conflicts_with_all = ["device_id", "all_devices"])]
    no_driver: bool,
    /// Exit with 1 on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// The seconds that a driver may take for one build
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// How many files to check at once [default: the number of processors]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Exit> {
    let mut snapshot = common::snapshot(arguments.build.build_options.clone())?;
    let given: Vec<PathBuf> = arguments
        .paths
        .iter()
        .filter_map(|it| Some(project::normalize(&path::absolute(it).ok()?)))
        .collect();
    let index = host_code::read(&mut snapshot, &given);
    let paths = files(&arguments.paths, &index.files_to_check(&snapshot.hosts))?;
    let builds = jobs::plan(&paths, arguments, &snapshot)?;

    let runtime = runtime::start(arguments.jobs.map_or_else(runtime::cores, usize::from))?;
    let settings = Settings { build_timeout: arguments.timeout.into(), ..Settings::default() };
    let limits = runtime::limits(&settings);
    let catalog = (!arguments.no_driver)
        .then(|| runtime.block_on(driver::Session::of_this_program().list(limits)));
    let targets = targets(catalog.as_ref(), arguments)?;

    let shows_progress = io::stderr().is_terminal();
    let targets: Vec<_> = targets
        .into_iter()
        .map(|device| (device, snapshot.for_device(device.map(|target| &target.info))))
        .collect();
    let pool = jobs::Pool {
        runtime: runtime.handle(),
        limits,
        may_compile: !arguments.no_driver,
        shows_progress,
        hosts: host_source::Hosts::new(&index, &snapshot, &given),
    };
    let results = pool.run(&builds, &targets)?;

    let entries = entries::check(&given, &paths, &targets[0].1)?;
    let report = report::Report::new(&results, &entries, &snapshot);
    io::stdout().write_all(report.render(arguments.format).as_bytes())?;
    if let Some(unchecked) = results.iter().find(|it| it.is_unchecked) {
        bail!("{} could not be checked", unchecked.build.path.display());
    }
    let denied = if arguments.deny_warnings { report.count(Severity::Warning) } else { 0 };
    Ok(if report.count(Severity::Error) + denied == 0 { Exit::Success } else { Exit::Failed })
}

/// `hosts` are the host files that use kernels.
fn files(paths: &[PathBuf], hosts: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for given in paths {
        let shown = given.display();
        let metadata = given.metadata().with_context(|| format!("cannot read {shown}"))?;
        let path = project::normalize(&path::absolute(given)?);
        let extensions = project::EXTENSIONS.map(|it| format!(".{it}")).join(", ");
        if metadata.is_dir() {
            let mut below = disk::walk_all(&path, project::is_opencl_path)
                .map_err(|error| anyhow!("cannot search all of {shown}: {error}"))?;
            below.extend(hosts.iter().filter(|it| it.starts_with(&path)).cloned());
            ensure!(
                !below.is_empty(),
                "{shown} holds no kernel: no file in it ends in {extensions}, and no host code in it uses one"
            );
            found.extend(below);
        } else if project::is_opencl_path(&path)
            || project::is_c_header_path(&path)
            || host::Language::from_path(&path).is_some()
        {
            found.push(path);
        } else {
            bail!("{shown} is not a kernel: its name does not end in {extensions}");
        }
    }
    found.sort();
    found.dedup();
    Ok(found)
}

/// The devices to build on; one `None` if there is to be no driver.
fn targets<'a>(
    catalog: Option<&'a Catalog>,
    arguments: &Arguments,
) -> anyhow::Result<Vec<Option<&'a Target>>> {
    let Some(catalog) = catalog else { return Ok(vec![None]) };
    match arguments.device.target(catalog) {
        Ok(_) if arguments.all_devices => {
            // "Everywhere" must not quietly mean the drivers that happened to load.
            for problem in &catalog.inventory().problems {
                eprintln!("warning: {}. {}", problem.summary, problem.advice);
            }
            Ok(catalog.targets().iter().map(Some).collect())
        }
        Ok(target) => Ok(vec![Some(target)]),
        Err(_) if scratch::is_full() => {
            bail!("no driver can be started. {}", scratch::full_advice())
        }
        Err(error) if arguments.all_devices || arguments.device.device_id != 0 => Err(error),
        Err(error) => {
            eprintln!("warning: checking without a driver. {error}");
            Ok(vec![None])
        }
    }
}
