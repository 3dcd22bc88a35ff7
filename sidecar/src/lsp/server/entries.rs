//! Marks the entries of `opencl.json` whose file, kernel or parameters are gone.
//!
//! An entry's kernel need not be open, so the files are polled instead of following edits.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use project::{Diagnostic, Inputs, manifest::FILE_NAME};
use rustc_hash::FxHashMap;
use workspace::Snapshot;

use super::{Event, Phase, Server};
use crate::lsp::panic_boundary::catch_panic;

const INTERVAL: Duration = Duration::from_millis(500);

/// Each manifest's diagnostics and the files that they depend on, by the manifest's path.
type ByManifest = FxHashMap<PathBuf, (Vec<Diagnostic>, Inputs)>;

#[derive(Default)]
pub(super) struct Entries {
    /// The device that the cached diagnostics are valid for.
    device: Arc<workspace::Device>,
    cache: ByManifest,
    published: Vec<Diagnostic>,
    is_checking: bool,
    last_check: Option<Instant>,
}

pub(super) struct Done(ByManifest);

impl Server {
    /// Starts a check of the manifests that are open or govern an open file, if one is due. Returns when to call again.
    pub(super) fn start_due_entry_check(&mut self) -> Option<Instant> {
        if self.entries.is_checking || self.phase != Phase::Serving {
            return None;
        }
        let due = self.entries.last_check.map(|it| it + INTERVAL);
        if due.is_some_and(|it| it > Instant::now()) {
            return due;
        }
        let open = self.documents.files().filter(|it| it.path().ends_with(FILE_NAME));
        let mut folders: Vec<PathBuf> = open
            .chain(self.checks.iter().map(|it| &it.file))
            .map(|it| it.directory().to_owned())
            .collect();
        folders.sort();
        folders.dedup();
        if folders.is_empty() && self.entries.published.is_empty() {
            return None;
        }
        let (workspace, events) = (self.workspace.clone(), self.events.clone());
        let old = std::mem::replace(&mut self.entries.device, workspace.device.clone());
        let mut known = std::mem::take(&mut self.entries.cache);
        if !Arc::ptr_eq(&old, &workspace.device) {
            known.clear();
        }
        self.entries.is_checking = true;
        rayon::spawn(move || {
            let cache = catch_panic("the check of opencl.json", || {
                check_manifests(&folders, &workspace, known)
            });
            _ = events.send(Event::Entries(Done(cache.unwrap_or_default())));
        });
        None
    }

    pub(super) fn on_entries_done(&mut self, Done(cache): Done) {
        let mut diagnostics: Vec<Diagnostic> = cache.values().flat_map(|it| it.0.clone()).collect();
        diagnostics.sort_by_cached_key(|it| (it.span.file.path().to_owned(), it.span.range.start));
        self.entries.cache = cache;
        (self.entries.is_checking, self.entries.last_check) = (false, Some(Instant::now()));
        if diagnostics != self.entries.published {
            self.entries.published.clone_from(&diagnostics);

            self.publish(&"opencl:entries".to_owned().into(), diagnostics);
        }
    }
}

fn check_manifests(folders: &[PathBuf], workspace: &Snapshot, mut known: ByManifest) -> ByManifest {
    let mut cache = ByManifest::default();
    for manifest in folders.iter().filter_map(|it| workspace.manifest(it).ok()?) {
        cache.entry(manifest.file.path().to_owned()).or_insert_with_key(|key| {
            let fresh =
                known.remove(key).filter(|(_, inputs)| !inputs.is_outdated(&workspace.files));
            fresh.unwrap_or_else(|| {
                runs::check_entries(
                    &manifest,
                    (0..manifest.contents.runs.len()).collect(),
                    workspace,
                )
            })
        });
    }
    cache
}
