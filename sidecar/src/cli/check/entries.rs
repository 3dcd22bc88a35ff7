//! `check` on the runs of `opencl.json`.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use project::{Diagnostic, manifest::FILE_NAME};
use workspace::Snapshot;

/// The diagnostics of the runs whose manifest or kernel file lies below one of the given paths.
pub(super) fn check(
    given: &[PathBuf],
    kernels: &[PathBuf],
    snapshot: &Snapshot,
) -> anyhow::Result<Vec<Diagnostic>> {
    let below = given
        .iter()
        .flat_map(|folder| snapshot.files.find(folder, |path| path.ends_with(FILE_NAME)));
    let folders: BTreeSet<PathBuf> = below
        .chain(kernels.iter().cloned())
        .filter_map(|it| Some(it.parent()?.to_owned()))
        .collect();
    let is_given = |path: &Path| given.iter().any(|it| path.starts_with(it));
    let (mut diagnostics, mut seen) = (Vec::new(), BTreeSet::new());
    for folder in folders {
        let Some(manifest) = snapshot
            .manifest(&folder)
            .map_err(anyhow::Error::msg)?
            .filter(|it| seen.insert(it.file.path().to_owned()))
        else {
            continue;
        };
        let runs = manifest.contents.runs.iter().enumerate();
        let given = runs.filter(|(_, run)| {
            is_given(manifest.file.path()) || is_given(&manifest.resolve(&run.file))
        });
        let indices = given.map(|(index, _)| index).collect();
        // On the rayon pool, whose threads have the large stack that the front end needs.
        diagnostics.extend(rayon::scope(|_| runs::check_entries(&manifest, indices, snapshot).0));
    }
    Ok(diagnostics)
}
