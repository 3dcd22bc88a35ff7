//! The report of a run. `run --json` prints the same.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Mode, Profile, Tuning};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Report {
    pub name: String,
    pub mode: Mode,
    pub outcome: Outcome,
    /// The outcome in a sentence.
    pub summary: String,
    pub kernel: String,
    /// Where the entry stands in `opencl.json`.
    pub entry: Option<Location>,
    pub device: String,
    pub global: Vec<u64>,
    /// `None` if the driver chose.
    pub local: Option<Vec<u64>>,
    pub resources: Option<Resources>,
    pub timing: Option<Timing>,
    /// Each of the entry's `steps` that names a kernel.
    pub steps: Vec<Step>,
    /// For a recorded run whose kernel was edited, its time against that of the recorded text.
    pub speedup: Option<Speedup>,
    /// Its time against that of the entry's last run on this device with the same data.
    pub change: Option<Change>,
    pub profile: Option<Profile>,
    pub overhead: Option<Overhead>,
    /// The start of what the kernel's `printf` wrote in one launch.
    pub printed: String,
    /// The number of further bytes that it wrote.
    pub printed_omitted: u64,
    /// The buffers and images after one launch, in the order of the parameters.
    pub buffers: Vec<Buffer>,
    /// What Tune tried. The first is the entry as it stands.
    pub variants: Vec<Variant>,
    /// The index of the variant to use: the fastest whose output is right, or the entry unless one is faster beyond
    /// the noise. `None` if the tune did not finish.
    pub best: Option<usize>,
    /// The variants that are too close to the best to call.
    pub tied: Vec<usize>,
    pub tuning: Option<Tuning>,
    /// What Compare tried.
    pub trials: Vec<Trial>,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Step {
    pub kernel: String,
    pub global: Vec<u64>,
    pub local: Option<Vec<u64>>,
    /// How often it is launched in one pass through the steps.
    pub times: u64,
    /// The median of its time in one pass. `None` if the device's clock cannot be believed.
    pub median_ms: Option<f64>,
}

/// Both texts are timed in turns, on the same data.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Speedup {
    pub recorded_ms: f64,
    pub present_ms: f64,
    /// False if they are too close to call.
    pub is_clear: bool,
}

/// If the program or its sizes were edited, both versions are timed in turns.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Change {
    pub is_edited: bool,
    pub last_ms: f64,
    pub present_ms: f64,
    /// False if they are too close to call, or nothing was edited.
    pub is_clear: bool,
}

/// One device, with or without optimisation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Trial {
    pub device: String,
    pub optimized: bool,
    /// Trials with the same outputs have the same number, from 1. `None` if it gave no outputs.
    pub result: Option<usize>,
    /// Whether it meets the entry's `expect`, if there is one.
    pub as_expected: Option<bool>,
    /// Where it first differs from result 1, or why it gave no outputs.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Passed,
    /// The kernel has errors, crashed or never ended, or its output is wrong.
    Failed,
    /// The work could not be done: the entry is invalid, or the device refuses it.
    Error,
    /// The user stopped it.
    #[default]
    Stopped,
}

/// A kernel's resource usage on a device.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Resources {
    pub largest_work_group: u64,
    pub preferred_multiple: u64,
    /// From `reqd_work_group_size`.
    pub required_work_group: Option<[u64; 3]>,
    /// Bytes for each work-group, without those of its arguments.
    pub local_memory: u64,
    /// Bytes for each work-item.
    pub private_memory: u64,
    /// Only NVIDIA's driver tells this and the spills.
    pub registers: Option<u64>,
    /// The bytes of register spills that are stored.
    pub spill_stores: Option<u64>,
    pub spill_loads: Option<u64>,
}

/// Where times come from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Clock {
    /// The driver's profiling events.
    #[default]
    Device,
    /// The events, scaled because the device's clock runs at the wrong rate.
    Corrected,
    /// The host's clock, because the events cannot be true. The times include the cost of a launch.
    Wall,
}

/// The kernel's time on the device.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Timing {
    /// The number of launches that were timed, after the warm-up.
    pub launches: u32,
    pub median_ms: f64,
    pub minimum_ms: f64,
    pub maximum_ms: f64,
    /// The interquartile range.
    pub spread_ms: f64,
    pub clock: Clock,
}

/// The time that is not the kernel's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Overhead {
    pub build_ms: f64,
    pub upload_ms: f64,
    pub upload_bytes: u64,
    pub download_ms: f64,
    pub download_bytes: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Buffer {
    pub name: String,
    /// The type of one element or pixel.
    #[serde(rename = "type")]
    pub element: String,
    pub count: u64,
    /// The elements in a row, if the data has two dimensions.
    pub width: Option<u64>,
    /// Whether the kernel may write to it.
    pub writable: bool,
    /// Whether it holds anything else than before the launch.
    pub changed: bool,
    pub statistics: Statistics,
    /// The statistics of each component, for vectors and small structs.
    pub components: Vec<Component>,
    /// The result of comparing the buffer with the entry's `expect`.
    pub comparison: Option<Comparison>,
    /// The path that it was saved to.
    pub saved: Option<String>,
}

/// The minimum, the maximum and the mean are those of the finite numbers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Statistics {
    pub minimum: Option<f64>,
    pub maximum: Option<f64>,
    pub mean: Option<f64>,
    pub nans: u64,
    pub infinities: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Component {
    pub name: String,
    pub statistics: Statistics,
}

/// An output against its expected values. The counts are of scalars, of which a vector has several.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub compared: u64,
    pub tolerance: f64,
    pub mismatches: u64,
    pub first: Vec<Mismatch>,
}

/// The numbers are text, because JSON's cannot hold NaN or every `ulong`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mismatch {
    pub index: u64,
    /// Such as `.position.x`; empty for a scalar.
    pub component: String,
    pub actual: String,
    pub expected: String,
}

/// What Tune varies.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    /// `None` leaves the choice to the driver.
    pub local: Option<Vec<u64>>,
    pub defines: Vec<Define>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Define {
    pub name: String,
    pub value: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    #[serde(flatten)]
    pub setup: Setup,
    /// The defines again, by name.
    #[serde(default)]
    pub values: BTreeMap<String, String>,
    pub state: VariantState,
    pub timing: Option<Timing>,
    /// Why it was not timed.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum VariantState {
    Timed,
    /// It does not build, the device refuses it, or it is the same as an earlier one.
    Skipped,
    /// Its output differs, or it crashed or never ended.
    Rejected,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub severity: Severity,
    /// What kind of problem it is, such as `data-race`.
    pub code: String,
    pub message: String,
    pub location: Location,
    pub notes: Vec<Note>,
    /// For a finding of the simulator, who made the mistake first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub culprit: Option<Culprit>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Culprit {
    /// Another than the report's, if the mistake is in a run whose output is expected.
    pub run: String,
    /// Which of the run's launches, from 1.
    pub launch: usize,
    /// Its global ids.
    pub work_item: Vec<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub message: String,
    pub location: Location,
}

/// The line and the column count from 1.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// An absolute path.
    pub file: String,
    pub line: u32,
    pub column: u32,
}
