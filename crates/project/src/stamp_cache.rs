//! Values made from files, each kept for as long as its file has the same time stamp.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use base::Stamp;
use rustc_hash::FxHashMap;

type Entries<T> = FxHashMap<PathBuf, (Option<Stamp>, T)>;

/// Clones share the entries. A file without a stamp is never taken from the cache.
#[derive(Debug, Clone)]
pub struct StampCache<T>(Arc<Mutex<Entries<T>>>);

impl<T> Default for StampCache<T> {
    fn default() -> Self {
        StampCache(Arc::default())
    }
}

impl<T: Clone> StampCache<T> {
    pub fn get(&self, path: &Path, stamp: Option<Stamp>) -> Option<T> {
        let entries = self.entries();
        entries
            .get(path)
            .filter(|entry| stamp.is_some() && entry.0 == stamp)
            .map(|entry| entry.1.clone())
    }

    /// No lock is held during `make`.
    pub fn get_or_make(&self, path: &Path, stamp: Option<Stamp>, make: impl FnOnce() -> T) -> T {
        self.get(path, stamp).unwrap_or_else(|| {
            let value = make();
            self.insert(path, stamp, value.clone());
            value
        })
    }

    /// The last value for the path, even if the file has changed since.
    pub(crate) fn last(&self, path: &Path) -> Option<T> {
        self.entries().get(path).map(|entry| entry.1.clone())
    }

    pub(crate) fn insert(&self, path: &Path, stamp: Option<Stamp>, value: T) {
        self.entries().insert(path.to_owned(), (stamp, value));
    }

    pub fn retain(&self, keep: impl Fn(&Path, &T) -> bool) {
        self.entries().retain(|path, entry| keep(path, &entry.1));
    }

    fn entries(&self) -> MutexGuard<'_, Entries<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
