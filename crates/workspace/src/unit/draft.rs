//! A quick, partial analysis, for a completion that comes before the edit's full one is done.

use std::sync::{Arc, PoisonError};

use project::{Choice, SourceFile};
use sema::{Analysis, Analyzer, Request};

use super::{AnalysisCache, Snapshot, Unit};

impl Unit {
    /// Knows the function around the offset and what precedes it, of a kernel that stands alone. It
    /// has no diagnostics.
    pub fn for_completion(
        file: &Arc<SourceFile>,
        offset: usize,
        snapshot: &Snapshot,
        cache: &AnalysisCache,
    ) -> Option<Unit> {
        let around =
            |request: &Request<'_>| cache.analyzer().analyze_around(request, offset as u32);
        let unit = Unit::without_diagnostics(file.clone(), &Choice::default(), snapshot, around);
        (!unit.document().is_inactive(offset)).then_some(unit)
    }
}

impl AnalysisCache {
    /// Holds no lock meanwhile, so that a draft need not wait for it.
    pub(super) fn analyze(&self, request: &Request<'_>) -> Analysis {
        let mut analyzer = self.analyzer();
        let analysis = analyzer.analyze(request);
        *self.analyzer.lock().unwrap_or_else(PoisonError::into_inner) = analyzer;
        analysis
    }

    fn analyzer(&self) -> Analyzer {
        self.analyzer.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
