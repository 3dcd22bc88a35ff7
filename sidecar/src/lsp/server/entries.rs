//! Marks the entries of `opencl.json` whose file, kernel or parameters are gone.
//!
//! An entry's kernel need not be open, so this goes by looking at the files now and then, and not by edits.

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

/// By the manifest's path.
type Answers = FxHashMap<PathBuf, (Vec<Diagnostic>, Inputs)>;

#[derive(Default)]
pub(super) struct Entries {
    /// The device that the answers were found for.
    device: Arc<workspace::Device>,
    answers: Answers,
    shown: Vec<Diagnostic>,
    is_looking: bool,
    last_look: Option<Instant>,
}

pub(super) struct Done(Answers);

impl Server {
    /// Starts a look at the manifests that are open or govern an open file, if one is due. Returns when to call again.
    pub(super) fn drive_entries(&mut self) -> Option<Instant> {
        if self.entries.is_looking || self.phase != Phase::Serving {
            return None;
        }
        let due = self.entries.last_look.map(|it| it + INTERVAL);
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
        if folders.is_empty() && self.entries.shown.is_empty() {
            return None;
        }
        let (workspace, events) = (self.workspace.clone(), self.events.clone());
        let old = std::mem::replace(&mut self.entries.device, workspace.device.clone());
        let mut known = std::mem::take(&mut self.entries.answers);
        if !Arc::ptr_eq(&old, &workspace.device) {
            known.clear();
        }
        self.entries.is_looking = true;
        rayon::spawn(move || {
            let answers =
                catch_panic("the check of opencl.json", || look(&folders, &workspace, known));
            _ = events.send(Event::Entries(Done(answers.unwrap_or_default())));
        });
        None
    }

    pub(super) fn on_entries_done(&mut self, Done(answers): Done) {
        let mut problems: Vec<Diagnostic> = answers.values().flat_map(|it| it.0.clone()).collect();
        problems.sort_by_cached_key(|it| (it.span.file.path().to_owned(), it.span.range.start));
        self.entries.answers = answers;
        (self.entries.is_looking, self.entries.last_look) = (false, Some(Instant::now()));
        if problems != self.entries.shown {
            self.entries.shown.clone_from(&problems);

            self.publish(&"opencl:entries".to_owned().into(), problems);
        }
    }
}

fn look(folders: &[PathBuf], workspace: &Snapshot, mut known: Answers) -> Answers {
    let mut answers = Answers::default();
    for manifest in folders.iter().filter_map(|it| workspace.manifest(it).ok()?) {
        answers.entry(manifest.file.path().to_owned()).or_insert_with_key(|key| {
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
    answers
}
