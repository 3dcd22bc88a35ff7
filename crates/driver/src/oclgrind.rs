//! Oclgrind, a simulated device that reports what real ones let pass.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use project::FileRange;
use protocol::devices::Platform;

use crate::{
    Catalog, Fault, FlatSource, Limits,
    launch::Launcher,
    worker::{Request, Worker},
};

const LOG_FILE: &str = "oclgrind.log";
/// One defect gives a report for each work-item, so the default of 1000 would hide all later defects.
const MAX_REPORTS: usize = 50_000;

/// Its defaults would refuse what real devices run. Only global memory is small, because finding
/// races takes some 50 bytes of the host's for each byte of it.
const DEVICE: [(&str, &str); 4] = [
    ("OCLGRIND_GLOBAL_MEM_SIZE", "67108864"),
    ("OCLGRIND_CONSTANT_MEM_SIZE", "16777216"),
    ("OCLGRIND_LOCAL_MEM_SIZE", "2097152"),
    ("OCLGRIND_MAX_WGSIZE", "8192"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Checks {
    pub uninitialized: bool,
    /// False runs the first and the last work-group only.
    pub every_group: bool,
}

/// One message of Oclgrind's log.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Report {
    /// The message's first line.
    pub headline: String,
    /// The name of the kernel that was running.
    pub kernel: String,
    /// The source locations. A race has two, and so do work-items that wait at different barriers.
    pub sites: Vec<Site>,
    /// The work-group, if the report is about one as a whole.
    pub group: Option<[u64; 3]>,
    /// The lines that are neither of these nor the simulator's instructions.
    pub details: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Site {
    /// The global ID.
    pub work_item: Option<[u64; 3]>,
    pub is_store: bool,
    pub place: Option<FileRange>,
}

/// The library of the `oclgrind` on PATH. That program only preloads it, which does not reach an
/// OpenCL library that is loaded by hand.
pub fn find_library() -> Option<PathBuf> {
    const FOLDERS: [&str; 4] = ["lib/oclgrind", "lib", "lib64/oclgrind", "lib64"];
    let program = format!("oclgrind{}", env::consts::EXE_SUFFIX);
    let library = format!("{}oclgrind-rt{}", env::consts::DLL_PREFIX, env::consts::DLL_SUFFIX);
    let path = env::var_os("PATH")?;
    let programs =
        env::split_paths(&path).filter(|it| it.is_absolute()).map(|it| it.join(&program));
    programs.filter_map(|it| it.canonicalize().ok()).find_map(|program| {
        let prefix = program.parent()?.parent()?;
        FOLDERS.iter().map(|it| prefix.join(it).join(&library)).find(|it| it.is_file())
    })
}

pub async fn start(
    program: &Path,
    library: &Path,
    checks: Checks,
    limits: Limits,
) -> Result<Launcher, Fault> {
    let flag = |is_on: bool| if is_on { "1" } else { "0" };
    let mut worker = Worker::start_with(program, None, |command, scratch| {
        command
            .env("OPENCL_DYLIB_PATH", library)
            .env("OCLGRIND_LOG", scratch.join(LOG_FILE))
            .env("OCLGRIND_MAX_ERRORS", MAX_REPORTS.to_string())
            .env("OCLGRIND_DATA_RACES", "1")
            .env("OCLGRIND_UNINITIALIZED", flag(checks.uninitialized))
            .env("OCLGRIND_QUICK", flag(!checks.every_group))
            .env("OCLGRIND_INTERACTIVE", "0")
            // The optimiser removes uninitialised reads and merges lines.
            .env("OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable")
            .envs(DEVICE);
    })
    .await?;
    let mut catalog = Catalog::default();
    let (platform, _): (Result<Platform, i32>, _) =
        worker.call(Request::DescribePlatform(0), &[], limits).await?;
    platform.into_iter().for_each(|it| catalog.add(it, None, 0));
    let no_device = || Fault::NotStarted(format!("{} offers no device", library.display()));
    let target = catalog.select(0).ok_or_else(no_device)?.clone();
    Ok(Launcher { worker, target })
}

/// All that a launcher from [`start`] has reported so far, even if it has crashed or hangs. `sources` has
/// each kernel's name and program.
pub fn reports(launcher: &Launcher, sources: &[(&str, &FlatSource)]) -> Vec<Report> {
    let log = fs::read(launcher.worker.scratch().join(LOG_FILE)).unwrap_or_default();
    let locators: Vec<_> = sources.iter().map(|it| it.1.locator()).collect();
    let mut reports: Vec<Report> = Vec::new();
    let log = String::from_utf8_lossy(&log);
    let mut lines = log.lines().filter(|it| !it.trim().is_empty()).peekable();
    while let Some(line) = lines.next() {
        let Some((report, line)) = reports.last_mut().zip(line.strip_prefix('\t')) else {
            let (kernel, sites, details) = Default::default();
            reports.push(Report {
                headline: line.trim().to_owned(),
                kernel,
                sites,
                group: None,
                details,
            });
            continue;
        };
        if let Some((_, id)) = line.split_once(" Global") {
            report.sites.push(Site { work_item: parse_id(id), ..Site::default() });
        } else if let Some(kernel) = line.strip_prefix("Kernel:") {
            kernel.trim().clone_into(&mut report.kernel);
        } else if let Some(id) = line.strip_prefix("Work-group:") {
            report.group = parse_id(id);
        } else if let Some(position) = line.strip_prefix("At line ") {
            let mut numbers = position.split([' ', ')']).filter_map(|it| it.parse().ok());
            let (line, column) = (numbers.next().unwrap_or(0), numbers.next().filter(|it| *it > 0));
            let is_ours = line > 0 && position.ends_with(" input.cl:");
            if report.sites.last().is_none_or(|it| it.place.is_some()) {
                report.sites.push(Site::default());
            }
            if let Some(site) = report.sites.last_mut().filter(|_| is_ours) {
                // Kernels of two programs may have one name. The log quotes the line next.
                let quotes = |index: &usize| {
                    sources[*index].1.text().lines().nth(line as usize - 1).map(str::trim)
                        == lines.peek().map(|it| it.trim())
                };
                let mut named = (0..sources.len()).filter(|it| sources[*it].0 == report.kernel);
                let (first, is_ambiguous) = (named.clone().next(), named.clone().count() > 1);
                let locator = &locators
                    [is_ambiguous.then(|| named.find(quotes)).flatten().or(first).unwrap_or(0)];
                site.place = Some(locator.origin(line, column).place);
            }
        } else if line.starts_with("  store ") && line.contains("!dbg") {
            report.sites.last_mut().into_iter().for_each(|it| it.is_store = true);
        } else if !line.starts_with([' ', '\t']) {
            report.details.push(line.to_owned());
        }
    }
    reports
}

/// From text that begins `(1,2,3)`.
fn parse_id(text: &str) -> Option<[u64; 3]> {
    let numbers = text.trim_start().strip_prefix('(')?.split_once(')')?.0.split(',');
    numbers.map(|it| it.parse().ok()).collect::<Option<Vec<u64>>>()?.try_into().ok()
}
