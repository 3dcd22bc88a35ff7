//! One revision of an open file, analysed no further than the questions about it need.
//!
//! After an edit inside a function, diagnostics and completion come from that function alone. The whole file is
//! analysed when something else is asked, and that analysis is the base for the next edits.

use std::sync::{
    Arc, Mutex, OnceLock, Weak,
    atomic::{AtomicU64, Ordering},
};

use project::{Choice, SourceFile};

use crate::{AnalysisCache, Snapshot, Summary, Unit, unit::cache::lock};

pub struct Revision {
    /// Later revisions have greater numbers.
    number: u64,
    file: Arc<SourceFile>,
    snapshot: Snapshot,
    cache: Arc<AnalysisCache>,
    summary: OnceLock<Summary>,
    // The cache owns the units, and may drop them. Each lock is held while its unit is made.
    whole: Mutex<Weak<Unit>>,
    /// The unit of the edited function. `None` once the edit has turned out to need the whole analysis.
    edited: Mutex<Option<Weak<Unit>>>,
}

impl Revision {
    /// Analyses nothing yet.
    pub fn new(file: Arc<SourceFile>, snapshot: Snapshot, cache: Arc<AnalysisCache>) -> Revision {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        Revision {
            number,
            file,
            snapshot,
            cache,
            summary: OnceLock::new(),
            whole: Mutex::default(),
            edited: Mutex::new(Some(Weak::new())),
        }
    }

    pub fn summary(&self) -> &Summary {
        self.quick_summary().unwrap_or_else(|| self.summary.get_or_init(|| self.unit().summary()))
    }

    /// The [`summary`](Self::summary), unless it takes an analysis of more than one function.
    pub fn quick_summary(&self) -> Option<&Summary> {
        if self.summary.get().is_none() {
            let unit = self.edited()?;
            if unit.is_outdated() {
                *lock(&self.edited) = None;
                return None;
            }
            _ = self.summary.set(unit.summary_after_edit(&self.snapshot, &self.cache)?);
        }
        self.summary.get()
    }

    /// Does the part of the work that diagnostics and completion share, if the edit is inside one function.
    pub fn analyze_edit(&self) {
        self.edited();
    }

    /// `None` until some thread has asked for the [`summary`](Self::summary) and got it.
    pub fn finished_summary(&self) -> Option<&Summary> {
        self.summary.get()
    }

    /// The analysis of the whole file, with its lints.
    pub fn unit(&self) -> Arc<Unit> {
        self.cached(&mut lock(&self.whole), || {
            let unit = Unit::in_context(
                self.file.clone(),
                &Choice::default(),
                &self.snapshot,
                &self.cache,
            );
            Some(unit.linted(&self.snapshot, &self.cache))
        })
        .expect("the whole file can always be analysed")
    }

    /// A unit that knows the function around `offset` and all that precedes it, if that is the function which was
    /// edited. Until the summary is made, it may miss a change of a header on the disk.
    pub fn unit_for_completion(&self, offset: usize) -> Option<Arc<Unit>> {
        self.edited().filter(|unit| unit.covers(offset))
    }

    fn edited(&self) -> Option<Arc<Unit>> {
        let mut slot = lock(&self.edited);
        let edit = || {
            self.cache
                .whole()
                .filter(|_| self.cache.includer().flatten().is_none())?
                .edit_body(&self.file, &self.snapshot)
        };
        let unit = self.cached(slot.as_mut()?, edit);
        if unit.is_none() {
            *slot = None;
        }
        unit
    }

    fn cached(
        &self,
        slot: &mut Weak<Unit>,
        make: impl FnOnce() -> Option<Unit>,
    ) -> Option<Arc<Unit>> {
        let unit = slot.upgrade().or_else(|| make().map(Arc::new))?;
        *slot = Arc::downgrade(&unit);
        self.cache.keep(self.number, &unit);
        self.snapshot.recent_files.touch(&self.cache);
        Some(unit)
    }
}
