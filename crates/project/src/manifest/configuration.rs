//! An entry of `configurations`.

use std::path::Path;

use serde::Deserialize;

use super::Manifest;
use crate::Diagnostic;

/// One way to build some of the project's files.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, expecting = "an object with \"files\" and \"options\"")]
pub struct Configuration {
    /// Shown in the status bar, and given to `--configuration`.
    pub(super) name: String,
    /// The files that it is for: patterns such as `kernels/**` or `*.{cl,clh}`, or folders. One that
    /// begins with `!` leaves files out. Without this, it is for every file.
    files: Vec<String>,
    /// Build options, such as `-DREAL=float` or `-I include`.
    pub options: Vec<String>,
    /// Files that the host program pastes in front of the kernel, in order.
    pub prelude: Vec<String>,
}

impl Manifest {
    /// The indices of the configurations that are for a file.
    pub fn configurations_of(&self, file: &Path) -> Vec<usize> {
        let Some(relative) = self.relative(file) else { return Vec::new() };
        let all = self.contents.configurations.iter().enumerate();
        all.filter(|(_, it)| it.matches(&relative)).map(|(index, _)| index).collect()
    }

    /// One without a name goes by its number.
    pub fn configuration_name(&self, index: usize) -> String {
        match self.contents.configurations[index].name.as_str() {
            "" => format!("#{}", index + 1),
            name => name.to_owned(),
        }
    }

    /// A path below the manifest's folder, as the manifest would write it.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let parts = path.strip_prefix(self.directory()).ok()?.iter().map(|it| it.to_string_lossy());
        Some(parts.collect::<Vec<_>>().join("/"))
    }
}

impl Configuration {
    /// Whether it names this file and no other.
    pub fn is_only_for(&self, relative: &str) -> bool {
        matches!(&self.files[..], [only] if tidy(only) == relative)
    }

    fn matches(&self, relative: &str) -> bool {
        let excluded = self.files.iter().filter_map(|it| it.strip_prefix('!'));
        let mut included = self.files.iter().filter(|it| !it.starts_with('!')).peekable();
        (included.peek().is_none() || included.any(|it| matches(it, relative)))
            && !excluded.into_iter().any(|it| matches(it, relative))
    }
}

fn matches(pattern: &str, relative: &str) -> bool {
    let pattern = tidy(pattern);
    let as_folder =
        relative.strip_prefix(&pattern).is_some_and(|it| it.is_empty() || it.starts_with('/'));
    pattern == "." || as_folder || fast_glob::glob_match(&pattern, relative)
}

fn tidy(pattern: &str) -> String {
    let pattern = pattern.replace('\\', "/");
    pattern.trim_end_matches('/').trim_start_matches("./").to_owned()
}

pub(super) fn check(manifest: &Manifest) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    let all = &manifest.contents.configurations;
    for (index, configuration) in all.iter().enumerate() {
        let place = |rest: &[&str]| {
            manifest.place(&[&["configurations", &index.to_string()], rest].concat())
        };
        let name = &configuration.name;
        if !name.is_empty() && all[..index].iter().any(|it| it.name == *name) {
            let message =
                format!("The name {name:?} is used twice. Give this configuration another.");
            diagnostics.push(Diagnostic::error(place(&["name"]), message));
        }
        for (number, pattern) in configuration.files.iter().enumerate() {
            if let Err(error) = fast_glob::validate(tidy(pattern)) {
                let message = format!("This is not a pattern for files: {error}.");
                diagnostics
                    .push(Diagnostic::error(place(&["files", &number.to_string()]), message));
            }
        }
    }
    diagnostics
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_folders_and_exclusions() {
        let matching = |files: &[&str]| {
            let files = files.iter().map(|it| it.to_string()).collect();
            let configuration = Configuration { files, ..Configuration::default() };
            ["a.cl", "k/b.cl", "k/old/c.cl", "kk/d.cl"]
                .map(|it| u8::from(configuration.matches(it)))
        };
        assert_eq!(matching(&[]), [1, 1, 1, 1]);
        assert_eq!(matching(&["*.cl"]), [1, 0, 0, 0]);
        assert_eq!(matching(&["**/{a,c}.cl"]), [1, 0, 1, 0]);
        for folder in ["k", "./k/", "k/**", r"k\**"] {
            assert_eq!(matching(&[folder]), [0, 1, 1, 0], "{folder}");
        }
        assert_eq!(matching(&["!k/old"]), [1, 1, 0, 1]);
    }
}
