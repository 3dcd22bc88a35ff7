//! The cache of leading includes.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use syntax::preprocess;

use super::prefix::Prefix;
use super::{Analysis, Request};

/// The most tokens to keep in prefixes that no analysis uses. A token takes some 25 bytes.
const UNUSED_TOKENS: usize = 2_000_000;
/// What a prefix's tables of names take, in the same unit.
const TABLE_TOKENS: usize = 30_000;

/// Analyses any number of files, on any thread, and caches the state after their leading includes. Clones share the
/// cache.
#[derive(Clone, Default)]
pub struct Analyzer {
    /// The most recently used comes last.
    prefixes: Arc<Mutex<Vec<Arc<Prefix>>>>,
}

impl Analyzer {
    pub fn analyze(&self, request: &Request<'_>) -> Analysis {
        let includes = preprocess::leading_includes(&request.text);
        let prefix =
            Prefix::build(request, &includes, None, self.longest_prefix(request, &includes));
        self.keep(&prefix);
        prefix.finish(request, None)
    }

    /// Frees the prefixes that no analysis uses.
    pub fn trim(&self) {
        drop_unused(&mut self.prefixes(), 0);
    }

    fn longest_prefix(&self, request: &Request<'_>, includes: &[usize]) -> Option<Arc<Prefix>> {
        let mut fitting: Vec<Arc<Prefix>> =
            self.prefixes().iter().filter(|it| it.fits(request, includes)).cloned().collect();
        fitting.sort_by_key(|prefix| prefix.end);
        // The lock is not held while the loader looks at the disk.
        fitting.into_iter().rfind(|prefix| {
            let is_current = prefix.stage.model.source.headers_are_current(request.loader);
            if !is_current {
                self.prefixes().retain(|other| !Arc::ptr_eq(other, prefix));
            }
            is_current
        })
    }

    fn keep(&self, prefix: &Arc<Prefix>) {
        let mut prefixes = self.prefixes();
        for used in std::iter::successors(Some(prefix), |it| it.parent.as_ref()) {
            prefixes.retain(|other| !Arc::ptr_eq(other, used));
            prefixes.push(used.clone());
        }
        drop_unused(&mut prefixes, UNUSED_TOKENS);
    }

    fn prefixes(&self) -> MutexGuard<'_, Vec<Arc<Prefix>>> {
        self.prefixes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Drops the least recently used prefixes that nothing else holds, until the rest have at most `budget` tokens.
fn drop_unused(prefixes: &mut Vec<Arc<Prefix>>, budget: usize) {
    // A parent counts as unused if only unused prefixes hold it, and so must be dropped after them.
    loop {
        let holders = |prefix: &Arc<Prefix>| {
            1 + prefixes
                .iter()
                .filter(|it| it.parent.as_ref().is_some_and(|parent| Arc::ptr_eq(parent, prefix)))
                .count()
        };
        let unused = prefixes.iter().filter(|prefix| Arc::strong_count(prefix) == holders(prefix));
        let tokens: usize = unused.map(|prefix| prefix.own_tokens() + TABLE_TOKENS).sum();
        match prefixes.iter().position(|prefix| Arc::strong_count(prefix) == 1) {
            Some(oldest) if tokens > budget => drop(prefixes.remove(oldest)),
            _ => return,
        }
    }
}
