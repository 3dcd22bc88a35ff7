//! An entry of `configurations`.

use std::{cmp::Reverse, path::Path};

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
    /// The name of another configuration, whose options and prelude come before this one's.
    pub extends: Option<String>,
    /// The files that it is for: patterns such as `kernels/**` or `*.{cl,clh}`, or folders. One that
    /// begins with `!` leaves files out. Without this, it is for every file.
    pub(super) files: Vec<String>,
    /// Build options, such as `-DREAL=float` or `-I include`.
    pub options: Vec<String>,
    /// Files that the host program pastes in front of the kernel, in order.
    pub prelude: Vec<String>,
    /// Checks the files for a device that is not installed, and keeps the local driver out: `nvidia`, `amd`, `intel`,
    /// `apple`, `adreno`, `mali`, or the path of a file with the output of `clinfo`.
    pub target: Option<String>,
    /// With `false`, no options are taken from the host code.
    pub infer: Option<bool>,
    /// The recording that it is from.
    #[cfg_attr(test, schemars(skip))]
    pub recording: Option<String>,
}

impl Manifest {
    /// The indices of the configurations that are for a file, with its default first.
    ///
    /// They keep their order, except that one goes before those that it extends. Recorded ones go first, unless the
    /// first written one names the file itself.
    pub fn configurations_of(&self, file: &Path) -> Vec<usize> {
        let (all, relative) = (&self.contents.configurations, self.relative(file));
        let is_written_for =
            |index: &usize| relative.as_ref().is_some_and(|it| all[*index].matches(it));
        let names_it = |index: &usize| all[*index].files.iter().any(|it| self.resolve(it) == file);
        let mut written: Vec<usize> =
            (0..self.written.configurations).filter(is_written_for).collect();
        let matching = written.clone();
        written.sort_by_cached_key(|index| {
            let lineage = self.lineage(*index);
            let first = lineage.iter().copied().filter(|it| matching.contains(it)).min();
            (first, Reverse(lineage.len()))
        });
        let recorded = (self.written.configurations..all.len()).filter(names_it);
        let extends_recorded =
            |index: &usize| self.lineage(*index).iter().any(|it| self.is_recorded(*it));
        let specific = written.iter().take_while(|it| names_it(it) || extends_recorded(it)).count();
        written.splice(specific..specific, recorded);
        written
    }

    pub fn is_recorded(&self, configuration: usize) -> bool {
        configuration >= self.written.configurations
    }

    /// A configuration and all that it extends, in the order in which their options apply. It ends at a name that is
    /// unknown, or that would close a circle.
    pub fn lineage(&self, index: usize) -> Vec<usize> {
        let mut lineage = vec![index];
        while let Some(base) = self.base_of(lineage[0]).filter(|it| !lineage.contains(it)) {
            lineage.insert(0, base);
        }
        lineage
    }

    fn base_of(&self, index: usize) -> Option<usize> {
        let all = &self.contents.configurations;
        all.iter().position(|it| Some(&it.name) == all[index].extends.as_ref())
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
    let all = &manifest.contents.configurations[..manifest.written.configurations];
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
