//! Notices when an open file should be seen through another kernel than before, or through none.

use std::{sync::Arc, time::Duration};

use gen_lsp_types::Uri;
use project::Choice;
use rustc_hash::FxHashSet;

use super::{Check, Event};
use crate::lsp::server::{self, Server};

#[derive(Default)]
pub(super) struct Includers {
    /// The kernels with errors for which an includer was looked for.
    searched: FxHashSet<Uri>,
    /// Each open header that stood alone, with the kernels that were then seen to read it.
    readers: FxHashSet<(Uri, Uri)>,
}

impl Includers {
    pub(super) fn close(&mut self, uri: &Uri) {
        self.searched.remove(uri);
        self.readers.retain(|(header, kernel)| header != uri && kernel != uri);
    }
}

impl Server {
    pub(super) fn choose_includer_again(&mut self, uri: &Uri) {
        self.checks.memories.remove(uri);
        // What the last search found is forgotten with the memory.
        self.checks.includers.searched.remove(uri);
        self.check(uri, Duration::ZERO);
    }

    /// A kernel with errors may be a template that another one includes, and an open header that
    /// stood alone may just have been included.
    pub(super) fn review_includers(&mut self, check: &Arc<Check>) {
        let unit = check.unit();
        if !check.memory.is_decided()
            && unit.error_count() > 0
            && self.checks.includers.searched.insert(check.uri.clone())
        {
            let (check, events) = (check.clone(), self.events.clone());
            self.runtime.spawn_blocking(move || {
                if check.memory.decide(check.unit(), &Choice::default(), &check.world).is_some() {
                    _ = events.send(server::Event::Check(Event::FoundIncluder(check.uri.clone())));
                }
            });
        }
        let is_read =
            |uri: &Uri| self.documents.get(uri).is_some_and(|it| unit.file_id(&it.file).is_some());
        let alone =
            self.checks.memories.iter().filter(|(uri, it)| **uri != check.uri && it.stands_alone());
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
