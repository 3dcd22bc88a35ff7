//! What the driver is doing, and what it last said.

use serde::{Deserialize, Serialize};

/// Sent when the drivers were listed or another device was selected.
pub enum DevicesChanged {}

impl crate::Notification for DevicesChanged {
    const METHOD: &'static str = "opencl/devicesChanged";
    type Params = crate::devices::DeviceList;
}

/// Sent whenever the driver's state for an open document changes.
pub enum BuildStatus {}

impl crate::Notification for BuildStatus {
    const METHOD: &'static str = "opencl/buildStatus";
    type Params = BuildStatusParams;
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuildStatusParams {
    pub uri: String,
    /// The document version that the state is about.
    pub version: i32,
    pub state: BuildState,
    /// A sentence for a tooltip: how long the build took, or why there was none.
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BuildState {
    /// A build is waiting or under way.
    Building,
    /// The driver accepted the text.
    Passed,
    /// The driver rejected the text.
    Failed,
    /// The driver crashed, or was stopped for its time or memory.
    Faulted,
    /// No build is made: there is no device, or the workspace is not trusted.
    Skipped,
}

/// Sent when a kernel is opened, and whenever what it is built with changes.
pub enum BuildContext {}

impl crate::Notification for BuildContext {
    const METHOD: &'static str = "opencl/buildContext";
    type Params = BuildContextParams;
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BuildContextParams {
    pub uri: String,
    /// The URI of the `opencl.json` that governs the file.
    pub manifest: Option<String>,
    /// The names of the configurations that match the file.
    pub configurations: Vec<String>,
    /// The configuration in use. [`crate::settings::Settings::preferred_configurations`] switches it.
    pub configuration: Option<String>,
    /// For a header, the URI of the kernel in whose context it is analysed.
    pub included_by: Option<String>,
    /// What gave it options, such as `opencl.json` or `a recording`. Host code is in `host`.
    #[serde(default)]
    pub origins: Vec<String>,
    /// The name of the device that its configuration's `target` stands for.
    pub target: Option<String>,
    pub host: Option<HostOrigin>,
}

/// What a file takes from the host code that builds it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostOrigin {
    pub uri: String,
    /// From 0.
    pub line: u32,
    /// With `-include` before each file of the prelude.
    pub options: Vec<String>,
    /// The macros whose values are known only when the program runs.
    pub unknown: Vec<String>,
}

/// An edit that writes what an open file takes from its host code into `opencl.json`.
pub enum SaveInferredOptions {}

impl crate::Request for SaveInferredOptions {
    const METHOD: &'static str = "opencl/saveInferredOptions";
    type Params = SaveInferredParams;
    type Result = SavedInference;
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SaveInferredParams {
    pub uri: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedInference {
    /// The URI of the `opencl.json`.
    pub manifest: String,
    /// A `WorkspaceEdit`, which the client applies.
    pub edit: serde_json::Value,
}

/// The driver's last log for an open document; `null` if it was not built yet.
pub enum BuildLog {}

impl crate::Request for BuildLog {
    const METHOD: &'static str = "opencl/buildLog";
    type Params = BuildLogParams;
    type Result = Option<BuildLogResult>;
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuildLogParams {
    pub uri: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuildLogResult {
    pub device: String,
    pub options: Vec<String>,
    /// The name of the driver's status, such as `CL_SUCCESS`, or what happened in its place.
    pub status: String,
    /// The build log, with its locations mapped to the user's files and lines.
    pub log: String,
}
