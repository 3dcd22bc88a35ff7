//! Diagnostics that are reported only at their first occurrence in each file.

use rustc_hash::FxHashMap;
use syntax::{FileId, Name, TokenId, TokenRange};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    /// A name that is not declared.
    Name(Name),
    /// As in [`Diagnostic::once_key`](syntax::Diagnostic::once_key).
    Reported(Box<str>),
}

/// The first and the last occurrence of each subject.
#[derive(Clone, Default)]
pub(crate) struct Repeats(FxHashMap<(FileId, Subject), TokenRange>);

impl Repeats {
    /// Records an occurrence. Returns whether there was one before.
    pub(super) fn is_repeat(&mut self, file: FileId, subject: Subject, at: TokenId) -> bool {
        let mut is_repeat = false;
        let extend = |occurrences: &mut TokenRange| {
            (is_repeat, occurrences.last) = (true, at.max(occurrences.last))
        };
        self.0.entry((file, subject)).and_modify(extend).or_insert(at.into());
        is_repeat
    }

    /// The subjects that first occur before the token.
    pub(crate) fn before(&self, token: TokenId) -> Repeats {
        Repeats(
            self.0
                .iter()
                .filter(|(_, it)| it.first < token)
                .map(|(key, it)| (key.clone(), *it))
                .collect(),
        )
    }

    /// Whether an edit of `function` moves a first occurrence between it and the code after it. `edited` is the
    /// state after the new function.
    pub(crate) fn is_moved_by(&self, function: TokenRange, edited: &Repeats) -> bool {
        let mut recurring =
            self.0.iter().filter(|(_, it)| it.first >= function.first && it.last > function.last);
        recurring.any(|(key, occurrences)| {
            function.contains(occurrences.first) != edited.0.contains_key(key)
        })
    }
}
