//! Chooses the kernel through which a header is seen.
//!
//! A header often makes no sense alone: it uses what its includer defined or included before it.

use std::path::PathBuf;

use project::Choice;
use sema::FileId;

use super::Unit;
use crate::Snapshot;

/// How many kernels are analysed, and how many of those that reach the header are compared.
const MAX_TRIED: usize = 32;
const MAX_COMPARED: usize = 8;

impl Unit {
    /// The kernel through which the unit's file makes most sense, unless it does alone. It depends on the texts and
    /// not on how this unit sees the file, and it may search the whole workspace folder.
    pub fn best_includer(&self, choice: &Choice, snapshot: &Snapshot) -> Option<PathBuf> {
        let alone = self.is_included().then(|| {
            Unit::analyze(self.file.clone(), choice, snapshot, |it| snapshot.analyzer.analyze(it))
        });
        find(alone.as_ref().unwrap_or(self), choice, snapshot)
    }

    pub(super) fn defines_kernel(&self) -> bool {
        let model = self.analysis.model();
        let mut kernels = model.functions().filter(|it| it.is_kernel && it.body.is_some());
        project::is_opencl_path(self.file.path())
            && kernels.any(|it| self.analysis.source().display(it.name_token).file == FileId::MAIN)
    }
}

fn find(alone: &Unit, choice: &Choice, snapshot: &Snapshot) -> Option<PathBuf> {
    // A file with kernels of its own stands alone, unless it is a template that fails that way.
    let to_beat = if alone.defines_kernel() { alone.error_count() } else { usize::MAX };
    if to_beat == 0 {
        return None;
    }
    let (file, project) = (&alone.file, &snapshot.project);
    let folder = project.folder_of(file.path()).map_or(file.directory(), |it| &it.path);
    let mut candidates = project.includes.includers(file.path(), folder, &snapshot.files);
    if alone.error_count() > 0 || !project::is_opencl_path(file.path()) {
        candidates.extend(kernels_with_prelude(alone, snapshot));
    }
    let reaching = candidates.into_iter().take(MAX_TRIED).filter_map(|kernel| {
        let unit =
            Unit::included(file, &kernel, choice, snapshot, |it| snapshot.analyzer.analyze(it))?;
        // Errors around the header count for less, but such a kernel may lack its options.
        Some(((unit.error_count(), unit.analysis.diagnostics().len()), kernel))
    });
    let mut best = None;
    for (errors, kernel) in reaching.take(MAX_COMPARED).filter(|((own, _), _)| *own < to_beat) {
        if errors == (0, 0) {
            return Some(kernel);
        }
        if best.as_ref().is_none_or(|(fewest, _)| errors < *fewest) {
            best = Some((errors, kernel));
        }
    }
    best.map(|(_, kernel)| kernel)
}

/// The kernels that have the unit's file as a prelude unless another configuration is chosen.
fn kernels_with_prelude(unit: &Unit, snapshot: &Snapshot) -> Vec<PathBuf> {
    let Some(manifest) = unit.context.manifest.as_ref().and_then(|it| it.manifest.as_ref()) else {
        return Vec::new();
    };
    let configurations = &manifest.contents.configurations;
    let has_it = |index: &usize| {
        configurations[*index].prelude.iter().any(|it| manifest.resolve(it) == unit.file.path())
    };
    if !(0..configurations.len()).any(|it| has_it(&it)) {
        return Vec::new();
    }
    snapshot.files.find(manifest.directory(), |path| {
        project::is_opencl_path(path)
            && path != unit.file.path()
            && manifest.configurations_of(path).first().is_some_and(has_it)
    })
}
