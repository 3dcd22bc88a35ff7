//! `opencl.json`: what a project's kernels are built and run with.
//!
//! The doc comments of [`Contents`] and its parts are the descriptions in
//! `schemas/opencl.schema.json`, which a test keeps fresh. Users have these files stored: a field
//! may be added, but none is ever renamed or given another meaning.

mod configuration;
pub mod edit;
mod json;
pub mod lints;
pub mod run;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

pub use configuration::Configuration;
pub use json::Text;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::{Diagnostic, FileRange, Reader, Severity, SourceFile};

pub const FILE_NAME: &str = "opencl.json";

#[derive(Debug)]
pub struct Manifest {
    pub file: Arc<SourceFile>,
    pub contents: Contents,
    root: OnceLock<Option<json::Node>>,
}

/// What the OpenCL kernels in this folder and below it are built and run with.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = "opencl.json"))]
#[serde(default, expecting = "an object with \"configurations\" or \"runs\"")]
pub struct Contents {
    /// The schema of this file, for editors that do not know it by name.
    #[serde(rename = "$schema")]
    _schema: String,
    /// The ways in which kernels are built. The first that matches a file is its default.
    pub configurations: Vec<Configuration>,
    /// Launches of kernels, for Run, Tune and Sanitize in the editor and for the `run` command.
    pub runs: Vec<run::Run>,
    /// The level of each lint that is not to have its default.
    pub lints: lints::Lints,
}

/// The `opencl.json` that governs a file.
#[derive(Debug, Clone)]
pub struct Found {
    pub path: PathBuf,
    /// The newest revision that had no error, if there ever was one.
    pub manifest: Option<Arc<Manifest>>,
    /// The diagnostics of the current revision.
    pub problems: Vec<Diagnostic>,
}

/// Caches the last valid revision of each `opencl.json`, so that one which is being edited leaves its kernels as they
/// were. Clones share the cache.
#[derive(Debug, Clone, Default)]
pub struct Manifests(Arc<Mutex<FxHashMap<PathBuf, (u64, Found)>>>);

impl Manifests {
    /// Looks in the folder, then upward.
    pub fn find(&self, folder: &Path, reader: &Reader<'_>) -> Option<Found> {
        let file = match reader.find_upward(folder, FILE_NAME)? {
            Ok(file) => file,
            Err(diagnostic) => {
                let path = diagnostic.span.file.path().to_owned();
                return Some(Found { path, manifest: None, problems: vec![diagnostic] });
            }
        };
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let last = known.get(file.path());
        if let Some((_, found)) = last.filter(|(revision, _)| *revision == file.revision()) {
            return Some(found.clone());
        }
        let (manifest, problems) = Manifest::parse(&file);
        let manifest = manifest.map(Arc::new).or_else(|| last?.1.manifest.clone());
        let found = Found { path: file.path().to_owned(), manifest, problems };
        known.insert(found.path.clone(), (file.revision(), found.clone()));
        Some(found)
    }
}

impl Manifest {
    /// Gives no manifest if any diagnostic is an error.
    pub fn parse(file: &Arc<SourceFile>) -> (Option<Manifest>, Vec<Diagnostic>) {
        let (contents, mut problems) = json::read(file);
        let manifest = contents.map(|contents| Manifest {
            file: file.clone(),
            contents,
            root: OnceLock::new(),
        });
        problems.extend(manifest.iter().flat_map(configuration::check));
        problems.extend(manifest.iter().flat_map(run::check));
        let is_good = problems.iter().all(|it| it.severity != Severity::Error);
        (manifest.filter(|_| is_good), problems)
    }

    /// The folder that its paths are relative to.
    pub fn directory(&self) -> &Path {
        self.file.directory()
    }

    /// The keys and strings at a path and below it, in order.
    pub fn texts(&self, path: &[&str]) -> impl Iterator<Item = Text> + use<> {
        self.root().map(|root| root.texts(path)).unwrap_or_default().into_iter()
    }

    /// The range of the value at a path such as `["runs", "0", "name"]`, or the nearest one around it.
    pub fn place(&self, path: &[&str]) -> FileRange {
        self.root().map_or_else(|| FileRange::top(&self.file), |root| root.place(&self.file, path))
    }

    fn root(&self) -> Option<&json::Node> {
        self.root.get_or_init(|| json::Node::root(&self.file)).as_ref()
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect_file;
    use schemars::{Schema, generate::SchemaSettings, transform::RecursiveTransform};

    use super::*;

    /// `$0` marks where the one problem begins.
    #[track_caller]
    fn check(marked: &str, severity: Severity, says: &str) {
        let file = Arc::new(SourceFile::new("/opencl.json".into(), &marked.replace("$0", "")));
        let (manifest, problems) = Manifest::parse(&file);
        let [diagnostic] = &problems[..] else { panic!("{problems:#?}") };
        assert_eq!(
            (diagnostic.severity, Some(diagnostic.span.range.start)),
            (severity, marked.find("$0"))
        );
        assert!(diagnostic.message.contains(says), "{}", diagnostic.message);
        assert_eq!(manifest.is_some(), severity != Severity::Error);
    }

    #[test]
    fn a_mistake_shows_at_its_place() {
        check(
            r#"{ "configurations": [{ "name": "a"$0 "options": [] }] }"#,
            Severity::Error,
            "comma",
        );
        check(
            r#"{ "configurations": [{}, { "options": $0"-DA" }] }"#,
            Severity::Error,
            "expected a list",
        );
        check(r#"{ "configurations": [{ "files": ["a", $0"{b"] }] }"#, Severity::Error, "pattern");
        check(
            r#"{ "configurations": [{ "name": "a" }, { "name": $0"a" }] }"#,
            Severity::Error,
            "twice",
        );
        check("$0[]", Severity::Error, "an object");
    }

    #[test]
    fn an_unknown_key_is_only_a_warning() {
        check(r#"{ "configurations": [{ $0"option": [] }] }"#, Severity::Warning, "\"option\"");
    }

    #[test]
    fn comments_trailing_commas_and_an_empty_file_are_fine() {
        for text in ["", "// nothing yet", "{ /* a */ \"configurations\": [{},], }"] {
            let (manifest, problems) =
                Manifest::parse(&Arc::new(SourceFile::new("/o".into(), text)));
            assert!(manifest.is_some() && problems.is_empty(), "{text}: {problems:?}");
        }
    }

    #[test]
    fn what_users_of_each_release_have_stored_opens_whole() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("test-data");
        for entry in folder.read_dir().unwrap() {
            let file = crate::Files::new(disk::Disk).read(&entry.unwrap().path()).unwrap();
            let (manifest, problems) = Manifest::parse(&file);
            assert!(manifest.is_some() && problems.is_empty(), "{problems:#?}");
        }
    }

    #[test]
    fn the_schema_is_fresh() {
        let close = RecursiveTransform(|schema: &mut Schema| {
            if schema.get("properties").is_some() {
                schema.insert("additionalProperties".to_owned(), false.into());
            }
            if let Some(serde_json::Value::String(text)) = schema.get_mut("description") {
                *text = text.replace('\n', " ");
            }
        });
        let generator = SchemaSettings::draft07().with_transform(close).into_generator();
        let mut schema = generator.into_root_schema_for::<Contents>();
        schema.insert("allowComments".to_owned(), true.into());
        schema.insert("allowTrailingCommas".to_owned(), true.into());
        let text = serde_json::to_string_pretty(&schema).unwrap() + "\n";
        expect_file!["../../../schemas/opencl.schema.json"].assert_eq(&text);
    }
}
