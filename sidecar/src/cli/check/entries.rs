//! `check` on the runs of `opencl.json`.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use project::{Diagnostic, manifest::FILE_NAME};
use runs::Entry;

use crate::{run, unit::Snapshot};

/// The problems of the entries that lie below one of the given paths, or whose file does.
pub(super) fn check(
    given: &[PathBuf],
    kernels: &[PathBuf],
    snapshot: &Snapshot,
) -> anyhow::Result<Vec<Diagnostic>> {
    let below = given.iter().flat_map(|it| project::files_where(it, |it| it.ends_with(FILE_NAME)));
    let folders: BTreeSet<PathBuf> = below
        .chain(kernels.iter().cloned())
        .filter_map(|it| Some(it.parent()?.to_owned()))
        .collect();
    let is_given = |path: &Path| given.iter().any(|it| path.starts_with(it));
    let (mut problems, mut seen) = (Vec::new(), BTreeSet::new());
    for folder in folders {
        let Some(manifest) =
            run::manifest(snapshot, &folder)?.filter(|it| seen.insert(it.file.path().to_owned()))
        else {
            continue;
        };
        for (index, run) in manifest.contents.runs.iter().enumerate() {
            if is_given(manifest.file.path()) || is_given(&manifest.resolve(&run.file)) {
                problems.extend(run::check_entry(Entry { manifest: &manifest, index }, snapshot).0);
            }
        }
    }
    Ok(problems)
}
