//! Reads the client's settings and applies them at once.

use std::sync::Arc;

use base::Trust;
use gen_lsp_types as lsp;
use project::Folder;
use protocol::settings::Settings;
use serde_json::{Map, Value};

use super::Server;
use crate::lsp::from_proto;

impl Server {
    /// Takes `{"configuration": {...}}`. Anything else is not meant for us: clients send
    /// `didChangeConfiguration` with empty settings unasked.
    pub(super) fn apply_settings(&mut self, options: &Value) {
        let Some(fields) = options.get("configuration").and_then(Value::as_object) else { return };
        let (mut settings, warnings) = read(fields);
        settings.trusted = match fields.get("trusted") {
            None | Some(Value::Null) => self.settings.trusted,
            Some(value) => Some(*value == true),
        };
        if !warnings.is_empty() {
            self.client.show(lsp::MessageType::Warning, warnings.join(" "));
        }
        let old = std::mem::replace(&mut self.settings, settings);
        if old == self.settings {
            return;
        }
        self.set_folders(self.workspace.project.folders.clone());
        if old.device_id != self.settings.device_id {
            self.on_device_changed();
        }
    }

    /// Gives each folder its options, and checks every kernel again.
    pub(super) fn set_folders(&mut self, mut folders: Vec<Folder>) {
        for folder in &mut folders {
            folder.options = from_proto::options_of_folder(&self.settings, &folder.path);
        }
        let trust = match self.settings.trusted {
            Some(true) => Trust::Trusted,
            Some(false) => Trust::Untrusted,
            None => Trust::Unstated,
        };
        self.workspace
            .files
            .limit_network((trust != Trust::Trusted).then(|| folders.iter().map(|it| &*it.path)));
        let project = Arc::make_mut(&mut self.workspace.project);
        project.trust = trust;
        project.folders = folders;
        project.options.clone_from(&self.settings.build_options);
        project.preferred_configurations.clone_from(&self.settings.preferred_configurations);
        self.hosts.read_soon();
        self.check_all();
    }
}

/// A setting with a bad value keeps its default and gets a message; the others hold.
fn read(fields: &Map<String, Value>) -> (Settings, Vec<String>) {
    let mut settings = Settings::default();
    let mut accepted = Map::new();
    let mut warnings = Vec::new();
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
        let value = match (name.as_str(), value) {
            ("buildOptions", Value::String(_)) => Value::Array(vec![value.clone()]),
            // Lua has one empty table for both.
            (_, Value::Object(it)) if it.is_empty() => continue,
            _ => value.clone(),
        };
        accepted.insert(name.clone(), value);
        let result = serde_json::from_value::<Settings>(Value::Object(accepted.clone()));
        match result.map_err(|it| it.to_string()).and_then(positive_limits) {
            Ok(better) => settings = better,
            Err(_) if name == "trusted" => {
                let warning = "The OpenCL setting trusted must be true or false. \
                               Nothing is built until it is true.";
                warnings.push(warning.to_owned());
                accepted.remove(name);
            }
            Err(error) => {
                warnings.push(format!(
                    "The OpenCL setting {name} is ignored until it is corrected: {error}."
                ));
                accepted.remove(name);
            }
        }
    }
    (settings, warnings)
}

fn positive_limits(settings: Settings) -> Result<Settings, String> {
    let is_fine = settings.build_timeout > 0.0 && settings.build_memory_limit > 0;
    is_fine.then_some(settings).ok_or_else(|| "it must be more than 0".to_owned())
}
