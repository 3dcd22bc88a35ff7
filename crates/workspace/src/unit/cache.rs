//! The analyses and the linter state of an open file, cached from one edit to the next.

use std::{
    collections::VecDeque,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use super::{Unit, strings::AnalyzedString};

/// How many files keep their analyses. An analysis takes some fifty times the memory of its text, and making one again
/// takes milliseconds, as the leading includes are cached apart.
const RECENT_FILES: usize = 6;

#[derive(Default)]
pub struct AnalysisCache {
    units: Mutex<Units>,
    linter: Mutex<lints::Linter>,
    /// For a host file, the results for each kernel string.
    strings: Mutex<Vec<AnalyzedString>>,
    /// The kernel through which the file is seen, once that is decided.
    includer: Mutex<Option<Option<PathBuf>>>,
}

/// The latest whole-file and single-function analyses, each with the number of its [`Revision`](crate::Revision).
#[derive(Default)]
struct Units {
    whole: Option<(u64, Arc<Unit>)>,
    edited: Option<(u64, Arc<Unit>)>,
    /// The unit that `edited` replaced. Freeing it waits until the user has the new one's results.
    outdated: Option<Arc<Unit>>,
}

/// The caches that hold analyses, the most recently used first. Clones share the list.
#[derive(Clone, Default)]
pub(crate) struct RecentFiles(Arc<Mutex<VecDeque<Weak<AnalysisCache>>>>);

impl AnalysisCache {
    /// `None` while it is undecided whether the file is seen through a kernel.
    pub fn includer(&self) -> Option<Option<PathBuf>> {
        lock(&self.includer).clone()
    }

    pub fn set_includer(&self, includer: Option<PathBuf>) {
        *lock(&self.includer) = Some(includer);
    }

    pub fn stands_alone(&self) -> bool {
        self.includer() == Some(None)
    }

    pub(crate) fn linter(&self) -> MutexGuard<'_, lints::Linter> {
        lock(&self.linter)
    }

    pub(crate) fn strings(&self) -> MutexGuard<'_, Vec<AnalyzedString>> {
        lock(&self.strings)
    }

    pub(crate) fn idle_linter(&self) -> Option<MutexGuard<'_, lints::Linter>> {
        self.linter.try_lock().ok()
    }

    /// The newest analysis of the whole file.
    pub(crate) fn whole(&self) -> Option<Arc<Unit>> {
        lock(&self.units).whole.as_ref().map(|(_, unit)| unit.clone())
    }

    /// Caches the unit, unless that of a later revision is cached.
    pub(crate) fn keep(&self, revision: u64, unit: &Arc<Unit>) {
        let mut units = lock(&self.units);
        // The old ones are freed after the lock is released.
        let older = units.edited.take_if(|(kept, _)| *kept <= revision);
        let outdated = match &older {
            Some((kept, _)) if unit.is_partial() && *kept == revision => None,
            Some((_, older)) if unit.is_partial() => units.outdated.replace(older.clone()),
            _ => units.outdated.take(),
        };
        let slot = if unit.is_partial() { &mut units.edited } else { &mut units.whole };
        let replaced = slot
            .as_ref()
            .is_none_or(|(kept, _)| *kept <= revision)
            .then(|| slot.replace((revision, unit.clone())));
        drop(units);
        drop((older, outdated, replaced));
    }

    /// Frees the analysis of the edit before the last.
    pub fn free_outdated(&self) {
        let outdated = lock(&self.units).outdated.take();
        drop(outdated);
    }
}

impl RecentFiles {
    /// Moves a file to the front, and frees the analyses of the one that drops out.
    pub(crate) fn touch(&self, cache: &Arc<AnalysisCache>) {
        let mut recent = lock(&self.0);
        recent.retain(|other| other.strong_count() > 0 && other.as_ptr() != Arc::as_ptr(cache));
        recent.push_front(Arc::downgrade(cache));
        let oldest = (recent.len() > RECENT_FILES).then(|| recent.pop_back()).flatten();
        drop(recent);
        if let Some(oldest) = oldest.and_then(|it| it.upgrade()) {
            *lock(&oldest.units) = Units::default();
            *oldest.linter() = lints::Linter::default();
        }
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
