//! Notices when an open file should be analysed in the context of a different including kernel, or of none.

use std::{path::PathBuf, sync::Arc, time::Duration};

use gen_lsp_types::Uri;
use project::Choice;
use rustc_hash::FxHashSet;

use super::{Check, Event};
use crate::lsp::{
    panic_boundary::catch_panic,
    server::{self, Server},
};

const SEARCH_DELAY: Duration = Duration::from_millis(150);

#[derive(Default)]
pub(super) struct Includers {
    /// Pairs of an open header that was analysed standalone and a kernel that was later found to include it.
    readers: FxHashSet<(Uri, Uri)>,
}

impl Includers {
    pub(super) fn close(&mut self, uri: &Uri) {
        self.readers.retain(|(header, kernel)| header != uri && kernel != uri);
    }
}

impl Server {
    pub(super) fn on_includer_chosen(&mut self, check: &Arc<Check>, includer: Option<PathBuf>) {
        if self.checks.is_current(check) && check.cache.includer().flatten() != includer {
            check.cache.set_includer(includer);
            self.check(&check.uri, Duration::ZERO);
        }
    }
    pub(super) fn choose_includer_again(&mut self, uri: &Uri) {
        self.checks.caches.remove(uri);
        self.check(uri, Duration::ZERO);
    }

    /// A file with errors may have fewer as another kernel includes it, and an open header that was analysed standalone
    /// may just have been included.
    pub(super) fn review_includers(&mut self, check: &Arc<Check>) {
        let summary = check.revision.summary();
        if summary.has_error() {
            let (check, events) = (Arc::downgrade(check), self.events.clone());
            self.runtime.spawn(async move {
                tokio::time::sleep(SEARCH_DELAY).await;
                // A check that the next keystroke has replaced is gone by now.
                let Some(check) = check.upgrade() else { return };
                rayon::spawn(move || {
                    let search =
                        || check.unit().best_includer(&Choice::default(), &check.workspace);
                    if let Ok(includer) = catch_panic("the search for an includer", search) {
                        _ = events
                            .send(server::Event::Check(Event::ChoseIncluder(check, includer)));
                    }
                });
            });
        }
        let is_read = |uri: &Uri| {
            let is_input = |open: &project::SourceFile| {
                summary.inputs.files().any(|it| it.identity() == open.identity())
            };
            self.documents.get(uri).is_some_and(|document| is_input(&document.file))
        };
        let alone =
            self.checks.caches.iter().filter(|(uri, it)| **uri != check.uri && it.stands_alone());
        let headers: Vec<Uri> =
            alone.map(|(uri, _)| uri).filter(|it| is_read(it)).cloned().collect();
        self.checks
            .includers
            .readers
            .retain(|(header, kernel)| *kernel != check.uri || is_read(header));
        for header in headers {
            if self.checks.includers.readers.insert((header.clone(), check.uri.clone())) {
                self.choose_includer_again(&header);
            }
        }
    }
}
