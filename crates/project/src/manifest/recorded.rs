//! The configurations and runs that `record` has written.
//!
//! They stand in a file of their own, in the format of `opencl.json` with a `version`, so that recording again touches
//! nothing that the user wrote. Its paths start at the project's folder.

use std::{path::Path, sync::Arc};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Configuration, Contents, run::Run};
use crate::{Diagnostic, FileRange, Severity, SourceFile, relative_path};

/// The folder of a project's recordings.
pub const FOLDER: &str = ".opencl";
pub const FILE_PATH: &str = ".opencl/recorded.json";

/// Rises when an earlier release could misread the folder. Every later release must still read this one.
pub const VERSION: u64 = 1;

/// What a recorded run knows beyond a written one.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Recorded {
    /// The name of the recording.
    pub recording: String,
    pub device: String,
    /// Which of the kernel's launches it was, from 1.
    pub launch: u64,
    /// The file that defines the kernel. The run's `file` is the last of the program's.
    pub defined_in: String,
    /// A copy of the program as it was, with its headers and macros written in.
    pub source: String,
    /// The type and layout of each parameter, in the order of the run's `args`.
    pub types: Vec<String>,
}

#[derive(Deserialize)]
struct Entries {
    configurations: Vec<Configuration>,
    runs: Vec<Run>,
}

pub(super) fn project_folder(file: &SourceFile) -> &Path {
    file.directory().parent().unwrap_or(file.directory())
}

/// Reads the file, if it is of a version that this release knows. An error continues a sentence that names it.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let value: serde_json::Value = serde_json::from_str(text).map_err(damaged)?;
    match value["version"].as_u64() {
        Some(VERSION) => T::deserialize(value).map_err(damaged),
        Some(_) => Err("is from a later release. Update OpenCL Workbench".to_owned()),
        None => Err(damaged("it has no version")),
    }
}

fn damaged(reason: impl std::fmt::Display) -> String {
    format!("is damaged ({reason}). Delete it and record again")
}

/// Adds the file's entries to those of a manifest in `folder`. Fails with a warning, as the manifest's own still hold.
pub(super) fn append(
    contents: &mut Contents,
    folder: &Path,
    file: &Arc<SourceFile>,
) -> Result<(), Diagnostic> {
    let mut entries = parse::<Entries>(file.text()).map_err(|reason| {
        Diagnostic::new(Severity::Warning, FileRange::top(file), format!("{FILE_PATH} {reason}."))
    })?;
    if folder != project_folder(file) {
        entries.change_paths(|path| {
            *path = relative_path(folder, &crate::normalize(&project_folder(file).join(&*path)))
        });
    }
    for run in &mut entries.runs {
        // A run that the user wrote keeps its name.
        if contents.runs.iter().any(|it| it.name == run.name) {
            run.name += "-recorded";
        }
    }
    contents.configurations.extend(entries.configurations);
    contents.runs.extend(entries.runs);
    Ok(())
}

impl Entries {
    fn change_paths(&mut self, change: impl Fn(&mut String)) {
        for Configuration { files, prelude, options, .. } in &mut self.configurations {
            files.iter_mut().chain(prelude).for_each(&change);
            // `record` writes each folder as an item of its own.
            for index in 1..options.len() {
                if options[index - 1] == "-I" {
                    change(&mut options[index]);
                }
            }
        }
        for Run { file, args, buffers, recorded, .. } in &mut self.runs {
            change(file);
            recorded
                .iter_mut()
                .flat_map(|it| [&mut it.defined_in, &mut it.source])
                .for_each(&change);
            for argument in args.values_mut().chain(buffers.values_mut()) {
                for pointer in ["/file", "/expect/file"] {
                    if let Some(serde_json::Value::String(path)) = argument.pointer_mut(pointer) {
                        change(path);
                    }
                }
            }
        }
    }
}
