//! Recording a program, and the summary of a recording. `recording --json` prints the same.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::runs::{Location, text};

/// Runs a command and records its OpenCL calls. When it is cancelled, the program is stopped, and the answer has what
/// was recorded so far.
pub enum Record {}

impl crate::Request for Record {
    const METHOD: &'static str = "opencl/record";
    type Params = RecordParams;
    type Result = Summary;
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RecordParams {
    /// The URI of the folder to run it in.
    pub folder: String,
    /// A command line for the shell.
    pub command: String,
    /// The kernels whose launches are captured. Empty means all.
    pub kernels: Vec<String>,
    /// The first and the last launch of each to capture, from 1. Without this, only the first.
    pub launches: Option<[u64; 2]>,
    pub work_done_token: Option<Value>,
}

/// A piece of what the program that is being recorded has printed.
pub enum ProgramOutput {}

impl crate::Notification for ProgramOutput {
    const METHOD: &'static str = "opencl/programOutput";
    type Params = Output;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Output {
    pub text: String,
}

/// The newest recording of the project that holds a folder, if there is one.
pub enum LastRecording {}

impl crate::Request for LastRecording {
    const METHOD: &'static str = "opencl/lastRecording";
    type Params = Folder;
    type Result = Option<Summary>;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Folder {
    /// A URI.
    pub folder: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Summary {
    pub name: String,
    /// False if nothing could be recorded. Then `summary` says why, and earlier recordings are as they were.
    pub recorded: bool,
    /// The outcome in a sentence or two.
    pub summary: String,
    /// The program's exit status, or 128 plus the signal that ended it.
    pub status: i32,
    /// The path of the `opencl.json` whose runs include the recording's. That file need not exist.
    pub manifest: String,
    /// The most time first.
    pub kernels: Vec<KernelTimes>,
    pub builds: Vec<BuildTimes>,
    pub transfers: Vec<TransferTimes>,
    pub timeline: Timeline,
    /// The commands alone, with the time in which none ran taken out.
    pub busy_timeline: Timeline,
    /// The calls that failed in the program.
    pub failures: Vec<FailedCall>,
    /// A sentence for each launch that has no run, though it was asked for.
    pub left_out: Vec<String>,
}

/// One kernel of one build.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KernelTimes {
    pub name: String,
    /// The index of its build.
    pub build: Option<usize>,
    pub location: Option<Location>,
    pub launches: u64,
    /// The launches that the times are of. The program may end before it has waited for the last ones.
    pub timed: u64,
    /// Those among them whose time is taken from a like launch. Of many short ones only a sample is measured.
    pub estimated: u64,
    pub total_ms: f64,
    pub median_ms: f64,
    /// Of all kernels' time, from 0 to 1.
    pub share: f64,
    /// The names of the runs that replay it.
    pub runs: Vec<String>,
}

/// One source with one set of options.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BuildTimes {
    /// The name of its configuration. `None` for a program that was loaded as a binary.
    pub configuration: Option<String>,
    /// The start of the last of its files.
    pub location: Option<Location>,
    pub options: String,
    pub count: u64,
    /// By the host's clock.
    pub total_ms: f64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TransferTimes {
    /// `upload`, `download`, `copy`, `fill` or `map`.
    pub kind: String,
    pub count: u64,
    pub bytes: u64,
    /// As [`KernelTimes::estimated`].
    pub estimated: u64,
    pub total_ms: f64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Timeline {
    /// From the start of the first build or command to the end of the last.
    pub length_ms: f64,
    pub lanes: Vec<Lane>,
}

/// The builds, a kernel, or a kind of transfer.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lane {
    pub name: String,
    /// The index of its kernel, if it is one's.
    pub kernel: Option<usize>,
    /// The starts and ends in milliseconds. Those less than a thousandth of the timeline apart are joined.
    pub spans: Vec<[f64; 2]>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FailedCall {
    pub message: String,
    pub location: Option<Location>,
}

/// Reads a launch's number such as `5`, or a range such as `3-8`, as the first and the last launch.
pub fn parse_launches(text: &str) -> Result<[u64; 2], String> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match [first, last].map(|it| it.trim().parse()) {
        [Ok(first @ 1..), Ok(last)] if first <= last => Ok([first, last]),
        _ => Err("Write a launch's number from 1, such as 5, or a range, such as 3-8".to_owned()),
    }
}

impl Summary {
    /// Calls `change` with each path in it.
    pub fn change_paths(&mut self, change: impl Fn(&mut String)) {
        let kernels = self.kernels.iter_mut().map(|it| &mut it.location);
        let builds = self.builds.iter_mut().map(|it| &mut it.location);
        let failures = self.failures.iter_mut().map(|it| &mut it.location);
        kernels.chain(builds).chain(failures).flatten().for_each(|it| change(&mut it.file));
        change(&mut self.manifest);
    }
}

impl BuildTimes {
    pub fn name(&self) -> &str {
        self.configuration.as_deref().unwrap_or("a binary")
    }
}

impl TransferTimes {
    pub const HEADINGS: [&str; 3] = ["Times", "Size", "Total"];

    /// One for each of [`TransferTimes::HEADINGS`].
    pub fn cells(&self) -> [String; 3] {
        [text::count(self.count), text::bytes(self.bytes), total(self.total_ms, self.estimated)]
    }
}

fn total(milliseconds: f64, estimated: u64) -> String {
    format!("{}{}", if estimated > 0 { "≈ " } else { "" }, text::milliseconds(milliseconds))
}

impl KernelTimes {
    pub const HEADINGS: [&str; 4] = ["Launches", "Total", "Median", "Share"];

    /// One for each of [`KernelTimes::HEADINGS`].
    pub fn cells(&self) -> [String; 4] {
        let untimed = self.launches - self.timed;
        let remark = if untimed == 0 {
            String::new()
        } else {
            format!(" ({} untimed)", text::count(untimed))
        };
        let figure = |text: String| if self.timed == 0 { "-".to_owned() } else { text };
        [
            text::count(self.launches) + &remark,
            figure(total(self.total_ms, self.estimated)),
            figure(text::milliseconds(self.median_ms)),
            figure(format!("{:.1}%", 100.0 * self.share)),
        ]
    }
}
