//! The files that `save` must not replace.

use std::path::Path;

use project::{
    Inputs,
    manifest::{FILE_NAME, Manifest, recorded},
};
use workspace::Snapshot;

/// What an existing file is, if a run must not save over it. `inputs` are the run's own sources.
pub(super) fn hazard(
    path: &Path,
    own: &Manifest,
    snapshot: &Snapshot,
    inputs: &Inputs,
) -> Option<String> {
    let file = snapshot.files.with_text(path.to_owned(), "");
    let is_it = |other: &Path| snapshot.files.identity(other) == file.identity();
    // The file may lie in another project.
    let nearest = snapshot.manifest(file.identity().parent()?).ok().flatten();
    for manifest in [own].into_iter().chain(nearest.as_deref()) {
        let is_named = |name: &str| is_it(&manifest.resolve(name));
        let preludes = manifest.contents.configurations.iter().flat_map(|it| &it.prelude);
        if manifest
            .contents
            .runs
            .iter()
            .flat_map(|it| it.files())
            .chain(preludes)
            .any(|it| is_named(it))
        {
            return Some("a source file".to_owned());
        }
        for run in &manifest.contents.runs {
            if run
                .all_arguments()
                .iter()
                .filter_map(|it| it["expect"]["file"].as_str())
                .any(is_named)
            {
                return Some(format!("what the run {:?} expects", run.name));
            }
        }
    }
    if file.identity().iter().any(|it| it == recorded::FOLDER) {
        return Some("part of a recording".to_owned());
    }
    let has_source_name = |path: &Path| {
        project::is_opencl_path(path)
            || project::is_c_header_path(path)
            || host::Language::from_path(path).is_some()
            || path.ends_with(FILE_NAME)
            || path.ends_with(project::compile_flags::FILE_NAME)
    };
    let is_source = has_source_name(path)
        || has_source_name(file.identity())
        || inputs.files().any(|it| it.identity() == file.identity())
        || !snapshot.project.includes.includers(path, own.directory(), &snapshot.files).is_empty();
    is_source.then(|| "a source file".to_owned())
}
