//! `opencl.json`: what a project's kernels are built and run with.
//!
//! The doc comments of [`Contents`] and its parts are the descriptions in
//! `schemas/opencl.schema.json`, which a test keeps fresh. Users have these files stored: a field
//! may be added, but none is ever renamed or given another meaning.

mod configuration;
pub mod edit;
mod json;
pub mod lints;
pub mod recorded;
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

/// An `opencl.json`, with the recorded configurations and runs after its own.
#[derive(Debug)]
pub struct Manifest {
    /// Empty unless it `exists`.
    pub file: Arc<SourceFile>,
    /// False for a project that has only recordings.
    pub exists: bool,
    pub contents: Contents,
    /// A warning for each key that has no meaning.
    pub unknown_keys: Vec<Diagnostic>,
    /// How many of the contents stand in `file`.
    written: Counts,
    root: OnceLock<Option<json::Node>>,
    /// The file that the rest stand in.
    recorded: Option<(Arc<SourceFile>, OnceLock<Option<json::Node>>)>,
}

#[derive(Debug)]
struct Counts {
    configurations: usize,
    runs: usize,
}

/// What the OpenCL kernels in this folder and below it are built and run with.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = "opencl.json"))]
#[serde(default, expecting = "an object with \"configurations\" or \"runs\"")]
pub struct Contents {
    /// The schema of this file, for editors that do not know it by name.
    #[serde(rename = "$schema")]
    _schema: String,
    /// The ways in which kernels are built. The first that matches a file is its default, or one that extends it.
    pub configurations: Vec<Configuration>,
    /// Launches of kernels, for Run, Debug, Profile, Tune and Sanitize in the editor and for the `run` command.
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
pub struct Manifests(Arc<Mutex<FxHashMap<PathBuf, (Revisions, Found)>>>);

/// Those of an `opencl.json` and of the recorded entries.
type Revisions = [Option<u64>; 2];

/// `wanted`, or that with the lowest number that makes it a name which is not taken.
pub fn free_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut names = [wanted.to_owned()].into_iter().chain((2..).map(|it| format!("{wanted}-{it}")));
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

impl Manifests {
    /// Looks in the folder, then upward.
    pub fn find(&self, folder: &Path, reader: &Reader<'_>) -> Option<Found> {
        let written = match reader.find_upward(folder, FILE_NAME).transpose() {
            Ok(file) => file,
            Err(diagnostic) => {
                let path = diagnostic.span.file.path().to_owned();
                return Some(Found { path, manifest: None, problems: vec![diagnostic] });
            }
        };
        let recorded = reader.find_upward(folder, recorded::FILE_PATH).and_then(Result::ok);
        let path = match &written {
            Some(file) => file.path().to_owned(),
            None => recorded::project_folder(recorded.as_ref()?).join(FILE_NAME),
        };
        let revisions = [&written, &recorded].map(|it| it.as_ref().map(|file| file.revision()));
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let last = known.get(&path);
        if let Some((_, found)) = last.filter(|it| it.0 == revisions) {
            return Some(found.clone());
        }
        let exists = written.is_some();
        let file = written.unwrap_or_else(|| reader.files().with_text(path.clone(), ""));
        let (manifest, problems) = Manifest::with_recorded(&file, recorded);
        let manifest = manifest.map(|it| Arc::new(Manifest { exists, ..it }));
        let found =
            Found { path, manifest: manifest.or_else(|| last?.1.manifest.clone()), problems };
        known.insert(found.path.clone(), (revisions, found.clone()));
        Some(found)
    }
}

impl Manifest {
    /// Gives no manifest if any diagnostic is an error.
    pub fn parse(file: &Arc<SourceFile>) -> (Option<Manifest>, Vec<Diagnostic>) {
        Manifest::with_recorded(file, None)
    }

    fn with_recorded(
        file: &Arc<SourceFile>,
        recorded: Option<Arc<SourceFile>>,
    ) -> (Option<Manifest>, Vec<Diagnostic>) {
        let (contents, mut problems) = json::read::<Contents>(file);
        let Some(mut contents) = contents else { return (None, problems) };
        let unknown_keys = problems.clone();
        let written =
            Counts { configurations: contents.configurations.len(), runs: contents.runs.len() };
        if let Some(recorded) = &recorded {
            problems.extend(recorded::append(&mut contents, file.directory(), recorded).err());
        }
        let mut manifest = Manifest {
            file: file.clone(),
            exists: true,
            contents,
            unknown_keys,
            written,
            root: OnceLock::new(),
            recorded: recorded.map(|it| (it, OnceLock::new())),
        };
        run::apply_extends(&mut manifest);
        problems.extend(configuration::check(&manifest));
        problems.extend(run::check(&manifest));
        let is_good = problems.iter().all(|it| it.severity != Severity::Error);
        (is_good.then_some(manifest), problems)
    }

    /// The folder that its paths are relative to.
    pub fn directory(&self) -> &Path {
        self.file.directory()
    }

    /// The files that it was read from.
    pub fn files(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        self.exists.then_some(&self.file).into_iter().chain(self.recorded.as_ref().map(|it| &it.0))
    }

    /// The file that holds the value at a path, and the keys and strings in that value, in order.
    pub fn texts(&self, path: &[impl AsRef<str>]) -> (&Arc<SourceFile>, Vec<Text>) {
        let (file, root, path) = self.locate(path);
        (file, root.map(|root| root.texts(&path)).unwrap_or_default())
    }

    /// The range of the value at a path such as `["runs", "0", "name"]`, or the nearest one around it.
    pub fn place(&self, path: &[impl AsRef<str>]) -> FileRange {
        let (file, root, path) = self.locate(path);
        root.map_or_else(|| FileRange::top(file), |root| root.place(file, &path))
    }

    /// The file that holds the value at a path of the contents, its tree, and the path in that tree.
    fn locate(
        &self,
        path: &[impl AsRef<str>],
    ) -> (&Arc<SourceFile>, Option<&json::Node>, Vec<String>) {
        let mut path: Vec<String> = path.iter().map(|it| it.as_ref().to_owned()).collect();
        let written = match path.first().map(String::as_str) {
            Some("configurations") => self.written.configurations,
            Some("runs") => self.written.runs,
            _ => usize::MAX,
        };
        let index = path.get(1).and_then(|it| it.parse::<usize>().ok()?.checked_sub(written));
        let (file, root) = match self.recorded.as_ref().zip(index) {
            Some(((file, root), index)) => {
                path[1] = index.to_string();
                (file, root)
            }
            None => (&self.file, &self.root),
        };
        (file, root.get_or_init(|| json::Node::root(file)).as_ref(), path)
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
