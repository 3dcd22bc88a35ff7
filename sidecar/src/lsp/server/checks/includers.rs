//! Notices when an open file should be analysed in the context of a different including kernel, or of none.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use gen_lsp_types::Uri;
use project::Choice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Check, Event};
use crate::lsp::{panic_boundary::catch_panic, server::Server};

const SEARCH_DELAY: Duration = Duration::from_millis(150);

#[derive(Default)]
pub(super) struct Includers {
    /// Pairs of an open header that was analysed standalone and a kernel that was later found to include it.
    readers: FxHashSet<(Uri, Uri)>,
    /// When to search for a better includer of each file that has errors. An edit puts the search off.
    searches_due: FxHashMap<Uri, Instant>,
}

impl Includers {
    pub(super) fn cancel_search(&mut self, uri: &Uri) {
        self.searches_due.remove(uri);
    }

    pub(super) fn close(&mut self, uri: &Uri) {
        self.cancel_search(uri);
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
    /// Starts the searches that are due. Returns when to call again.
    pub(in crate::lsp::server) fn start_due_includer_searches(&mut self) -> Option<Instant> {
        let now = Instant::now();
        let due: Vec<_> =
            self.checks.includers.searches_due.extract_if(|_, due| *due <= now).collect();
        for check in due.iter().filter_map(|(uri, _)| self.checks.current.get(uri)).cloned() {
            self.in_background(move || {
                let search = || check.unit().best_includer(&Choice::default(), &check.workspace);
                let includer = catch_panic("the search for an includer", search)
                    .unwrap_or_else(|_| check.cache.includer().flatten());
                Event::ChoseIncluder(check, includer)
            });
        }
        self.checks.includers.searches_due.values().min().copied()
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
            self.checks
                .includers
                .searches_due
                .insert(check.uri.clone(), Instant::now() + SEARCH_DELAY);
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
