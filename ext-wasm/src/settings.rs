//! From the user's settings to the server's.
//!
//! VS Code underlines a value of the wrong type, but passes it on. Such a value costs only its own
//! setting, which keeps its default, and the user is told.

use protocol::settings::{FolderSettings, Settings};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) const ENABLE: &str = "OpenCL.server.enable";
pub(crate) const SERVER_PATH: &str = "OpenCL.server.path";
pub(crate) const DOWNLOAD_MIRROR: &str = "OpenCL.server.downloadMirror";
pub(crate) const DEVICE_ID: &str = "OpenCL.server.deviceID";
pub(crate) const HOST_SOURCE: &str = "OpenCL.server.hostSource";
const BUILD_OPTIONS: &str = "OpenCL.server.buildOptions";

/// The editor's state, as far as the server's settings depend on it.
pub(crate) trait Source {
    /// The setting's value, for the workspace folder with this index or for the whole window.
    fn get(&self, name: &str, folder: Option<usize>) -> Value;
    fn folder_uris(&self) -> Vec<String>;
    fn is_trusted(&self) -> bool;
    fn preferred_configurations(&self) -> Vec<String>;
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Snapshot {
    /// The settings whose change restarts the server.
    pub(crate) launch: Launch,
    /// The settings whose change is sent to the running server.
    pub(crate) server: Settings,
    /// A message for each value that could not be used.
    pub(crate) warnings: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Launch {
    pub(crate) enabled: bool,
    /// Empty for the extension's own server.
    pub(crate) path: String,
    /// Empty for the release's own address.
    pub(crate) mirror: String,
    /// `None` without file logging.
    pub(crate) log_level: Option<u8>,
}

impl Launch {
    pub(crate) fn arguments(&self, log_file: &str) -> Vec<String> {
        let Some(level) = self.log_level else { return Vec::new() };
        ["--enable-file-logging", "--log-file", log_file, "--log-level", &level.to_string()]
            .map(String::from)
            .into()
    }
}

pub(crate) fn read(source: &impl Source) -> Snapshot {
    let mut reader = Reader { source, warnings: Vec::new() };
    let launch = reader.launch();
    let server = reader.server();
    Snapshot { launch, server, warnings: reader.warnings }
}

struct Reader<'a, S> {
    source: &'a S,
    warnings: Vec<String>,
}

impl<S: Source> Reader<'_, S> {
    fn launch(&mut self) -> Launch {
        let logs = self.value("OpenCL.server.debug.enableFileLogging", "true or false", false);
        let level =
            self.checked("OpenCL.server.debug.logLevel", None, "0, 1, 2, 3 or 4", |it| *it <= 4);
        Launch {
            enabled: self.value(ENABLE, "true or false", true),
            path: self.value(SERVER_PATH, "a path", String::new()).trim().to_owned(),
            mirror: self.value(DOWNLOAD_MIRROR, "a URL", String::new()).trim().to_owned(),
            log_level: logs.then_some(level.unwrap_or(2)),
        }
    }

    fn server(&mut self) -> Settings {
        const WHOLE: &str = "a whole number, 0 or more";
        let defaults = Settings::default();
        let build_options = self.build_options(None);
        let folders = (self.source.folder_uris().into_iter().enumerate())
            .map(|(index, uri)| FolderSettings {
                uri,
                build_options: self.build_options(Some(index)),
            })
            .filter(|folder| folder.build_options != build_options)
            .collect();
        Settings {
            build_options,
            folders,
            preferred_configurations: self.source.preferred_configurations(),
            device_id: self.value(DEVICE_ID, "a device's ID, or 0", defaults.device_id),
            max_number_of_problems: self.value(
                "OpenCL.server.maxNumberOfProblems",
                WHOLE,
                defaults.max_number_of_problems,
            ),
            build_timeout: self
                .checked("OpenCL.server.buildTimeout", None, "a number above 0", |it| *it > 0.0)
                .unwrap_or(defaults.build_timeout),
            build_memory_limit: self
                .checked("OpenCL.server.buildMemoryLimit", None, "a whole number above 0", |it| {
                    *it > 0
                })
                .unwrap_or(defaults.build_memory_limit),
            build_delay: self.value("OpenCL.server.buildDelay", WHOLE, defaults.build_delay),
            // The extension formats by itself, and VS Code would ask which of two to use.
            formatter: String::new(),
            host_source: self.value(HOST_SOURCE, "true or false", defaults.host_source),
            simulate_edits: self.value(
                "OpenCL.server.simulateEdits",
                "true or false",
                defaults.simulate_edits,
            ),
            client_commands: true,
            trusted: Some(self.source.is_trusted()),
        }
    }

    fn build_options(&mut self, folder: Option<usize>) -> Vec<String> {
        self.checked(BUILD_OPTIONS, folder, r#"a list of strings, such as ["-DN=4"]"#, |_| true)
            .unwrap_or_default()
    }

    fn value<T: DeserializeOwned>(&mut self, name: &str, expected: &str, default: T) -> T {
        self.checked(name, None, expected, |_| true).unwrap_or(default)
    }

    fn checked<T: DeserializeOwned>(
        &mut self,
        name: &str,
        folder: Option<usize>,
        expected: &str,
        is_valid: fn(&T) -> bool,
    ) -> Option<T> {
        let value = self.source.get(name, folder);
        let valid = T::deserialize(&value).ok().filter(is_valid);
        if valid.is_none() && !value.is_null() {
            let warning = format!("{name} is {value}, and is ignored. It must be {expected}.");
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
        valid
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The window's settings, then each folder's.
    struct Fixture(Vec<Value>);

    impl Source for Fixture {
        fn get(&self, name: &str, folder: Option<usize>) -> Value {
            let own = folder.and_then(|index| self.0[index + 1].get(name));
            own.unwrap_or(&self.0[0][name]).clone()
        }
        fn folder_uris(&self) -> Vec<String> {
            (1..self.0.len()).map(|it| format!("file:///{it}")).collect()
        }
        fn is_trusted(&self) -> bool {
            true
        }
        fn preferred_configurations(&self) -> Vec<String> {
            Vec::new()
        }
    }

    #[test]
    fn the_manifest_has_the_servers_defaults() {
        let manifest: Value = serde_json::from_str(include_str!("../../package.json")).unwrap();
        let declared = manifest["contributes"]["configuration"]["properties"].as_object().unwrap();
        let defaults = declared.iter().map(|(name, it)| (name.clone(), it["default"].clone()));
        let launch = Launch { enabled: true, ..Launch::default() };
        let server = Settings {
            formatter: String::new(),
            client_commands: true,
            trusted: Some(true),
            ..Settings::default()
        };
        assert_eq!(
            read(&Fixture(vec![defaults.collect()])),
            Snapshot { launch, server, ..Snapshot::default() }
        );
    }

    #[test]
    fn only_folders_that_differ_are_listed() {
        let window = json!({ BUILD_OPTIONS: ["-DA"] });
        let settings = read(&Fixture(vec![window, json!({}), json!({ BUILD_OPTIONS: [] })])).server;
        assert_eq!(settings.build_options, ["-DA"]);
        assert_eq!(
            settings.folders,
            [FolderSettings { uri: "file:///2".into(), build_options: vec![] }]
        );
    }

    #[test]
    fn a_bad_value_costs_only_its_own_setting() {
        let window = json!({
            BUILD_OPTIONS: "-DA",
            DEVICE_ID: -1,
            "OpenCL.server.buildTimeout": 0,
            "OpenCL.server.buildDelay": 5,
        });
        let snapshot = read(&Fixture(vec![window, json!({})]));
        assert_eq!(
            snapshot.server,
            Settings {
                build_delay: 5,
                trusted: Some(true),
                formatter: String::new(),
                client_commands: true,
                ..Settings::default()
            }
        );
        assert_eq!(
            snapshot.warnings,
            [
                r#"OpenCL.server.buildOptions is "-DA", and is ignored. It must be a list of strings, such as ["-DN=4"]."#,
                "OpenCL.server.deviceID is -1, and is ignored. It must be a device's ID, or 0.",
                "OpenCL.server.buildTimeout is 0, and is ignored. It must be a number above 0.",
            ]
        );
    }

    #[test]
    fn the_log_level_matters_only_with_file_logging() {
        let arguments = |logs: bool| {
            let window = json!({ "OpenCL.server.debug.enableFileLogging": logs, "OpenCL.server.debug.logLevel": 0 });
            read(&Fixture(vec![window])).launch.arguments("/a b/log")
        };
        assert!(arguments(false).is_empty());
        assert_eq!(
            arguments(true),
            ["--enable-file-logging", "--log-file", "/a b/log", "--log-level", "0"]
        );
    }
}
