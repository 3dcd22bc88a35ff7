//! The server's settings.

use serde::{Deserialize, Serialize};

/// `initializationOptions` of `initialize`. A client may send none.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct InitializationOptions {
    pub configuration: Settings,
}

/// `settings` of `workspace/didChangeConfiguration` has the same shape, and replaces all settings.
pub type ChangedSettings = InitializationOptions;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    /// The build options as the user wrote them: the server splits the items and expands `${workspaceFolder}` and its
    /// kin. `["-DN=4 -I", "include"]` is two options: an item may hold several, and an option may span two items.
    pub build_options: Vec<String>,
    /// Workspace folders with options of their own, which replace `build_options` there.
    pub folders: Vec<FolderSettings>,
    /// Names of configurations in `opencl.json`. Of those that match a file, the one that comes first
    /// here is used.
    pub preferred_configurations: Vec<String>,
    /// A [`crate::devices::Device::id`], or 0 to choose automatically.
    #[serde(rename = "deviceID")]
    pub device_id: u32,
    pub max_number_of_problems: u32,
    /// Seconds that the driver may take for one build.
    pub build_timeout: f64,
    /// Megabytes that the driver may add to its process during builds.
    pub build_memory_limit: u64,
    /// Milliseconds without an edit before the driver builds.
    pub build_delay: u64,
    /// The formatter's name or absolute path. Empty at the start, the server offers no formatting.
    pub formatter: String,
    /// Whether kernels in the strings of host files are served.
    pub host_source: bool,
    /// Whether a kernel's runs are simulated after each edit.
    pub simulate_edits: bool,
    /// Whether the client has the [`crate::commands`].
    pub client_commands: bool,
    /// False in an untrusted workspace: nothing is built or run. Until a client says either, the workspace's files
    /// may give a compiler only harmless options. A message without it leaves it as it was.
    pub trusted: Option<bool>,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            build_options: Vec::new(),
            folders: Vec::new(),
            preferred_configurations: Vec::new(),
            device_id: 0,
            max_number_of_problems: 100,
            build_timeout: 30.0,
            build_memory_limit: 4096,
            build_delay: 200,
            formatter: "clang-format".to_owned(),
            host_source: true,
            simulate_edits: true,
            client_commands: false,
            trusted: None,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FolderSettings {
    pub uri: String,
    pub build_options: Vec<String>,
}
