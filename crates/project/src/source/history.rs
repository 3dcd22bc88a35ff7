//! How much of a text is unchanged since each of its recent revisions, so that an edit need not be found by comparing.

use std::sync::atomic::{AtomicU64, Ordering};

/// Older revisions are forgotten.
const MAX_ANCESTORS: usize = 128;

pub(super) struct History {
    /// Unique to this revision.
    id: u64,
    /// The newest first.
    ancestors: Vec<Ancestor>,
}

/// An earlier revision, and how many bytes at each end of it no edit has touched since.
struct Ancestor {
    id: u64,
    prefix: usize,
    suffix: usize,
}

impl History {
    pub(super) fn new() -> History {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        History { id: NEXT.fetch_add(1, Ordering::Relaxed), ancestors: Vec::new() }
    }

    /// The history after an edit that keeps the first `prefix` and the last `suffix` bytes.
    pub(super) fn edited(&self, prefix: usize, suffix: usize) -> History {
        let older = self.ancestors.iter().take(MAX_ANCESTORS - 1).map(|it| Ancestor {
            id: it.id,
            prefix: it.prefix.min(prefix),
            suffix: it.suffix.min(suffix),
        });
        let parent = Ancestor { id: self.id, prefix, suffix };
        History { ancestors: [parent].into_iter().chain(older).collect(), ..History::new() }
    }

    /// The lengths of the untouched prefix and suffix, if `earlier` is an ancestor.
    pub(super) fn shared_with(&self, earlier: &History) -> Option<(usize, usize)> {
        self.ancestors.iter().find(|it| it.id == earlier.id).map(|it| (it.prefix, it.suffix))
    }
}
