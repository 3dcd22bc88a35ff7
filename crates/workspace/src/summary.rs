//! The results of a unit that are kept after its analysis is freed.

use std::sync::Arc;

use project::{BuildContext, Diagnostic, FileRange, Inputs, SourceFile};

use crate::{BuildOutcome, diagnostics};

/// The fields are those of [`Unit`](crate::Unit).
pub struct Summary {
    pub file: Arc<SourceFile>,
    /// The kernel through which a header is seen.
    pub includer: Option<Arc<SourceFile>>,
    pub context: Arc<BuildContext>,
    pub diagnostics: Vec<Diagnostic>,
    pub inputs: Arc<Inputs>,
    /// The whole lines that the preprocessor skipped, without the last one's ending.
    pub inactive_ranges: Vec<FileRange>,
    pub(crate) is_explained: Option<Explanation>,
}

/// Tells whether a compiler's diagnostic may follow from a value that the host does not really give.
pub(crate) type Explanation = Box<dyn Fn(&Diagnostic) -> bool + Send + Sync>;

impl Summary {
    /// The diagnostics, merged with those that a compiler gave for the same text.
    pub fn merged_with(
        &self,
        compiler: &str,
        theirs: &[Diagnostic],
        outcome: BuildOutcome,
    ) -> Vec<Diagnostic> {
        // A header is not blamed for the errors of the kernel that it is seen through.
        let concerning = |diagnostic: &Diagnostic| match self.includer {
            None => Some(diagnostic.clone()),
            Some(_) if outcome == BuildOutcome::Faulted => {
                Some(Diagnostic::error(FileRange::top(&self.file), &diagnostic.message))
            }
            Some(_) => (diagnostic.span.file == self.file)
                .then(|| Diagnostic { included_at: None, ..diagnostic.clone() }),
        };
        diagnostics::merge(
            &self.diagnostics,
            theirs.iter().filter(|it| !self.explains(it)).filter_map(concerning),
            compiler,
            outcome,
        )
    }

    /// Whether a compiler's diagnostic is left out, as it may follow from a stand-in for a value of the host's.
    pub fn explains(&self, diagnostic: &Diagnostic) -> bool {
        self.is_explained.as_ref().is_some_and(|it| it(diagnostic))
    }

    /// Whether there is an error other than a lint, which may mean that the file is seen in the wrong context.
    pub fn has_error(&self) -> bool {
        self.diagnostics.iter().any(|it| it.is_error() && it.rule().is_none())
    }
}
