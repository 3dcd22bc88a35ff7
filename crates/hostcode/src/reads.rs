//! What an evaluation depended on, and whether a change outdates it.
//!
//! Programs in one project reuse names such as `init` and `kernel`. A name that a function found in its own file does
//! not depend on what other files mean by it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{ast::Name, symbols::FileIndex};

/// Each name with whether it was found in the function's own file.
#[derive(Default)]
pub(crate) struct Reads(FxHashMap<Name, bool>);

/// Each name with the files in which its meaning changed.
#[derive(Default)]
pub(crate) struct Changes(FxHashMap<Name, FxHashSet<FileIndex>>);

impl Reads {
    pub(crate) fn add(&mut self, name: &Name, is_own: bool) {
        *self.0.entry(name.clone()).or_insert(true) &= is_own;
    }

    /// `is_own` tells whether a file counts as the function's own.
    pub(crate) fn is_outdated(
        &self,
        changes: &Changes,
        is_own: impl Fn(FileIndex) -> bool,
    ) -> bool {
        let matters = |was_own: bool, files: &FxHashSet<FileIndex>| {
            !was_own || files.iter().any(|it| is_own(*it))
        };
        match changes.0.len() < self.0.len() {
            true => changes
                .0
                .iter()
                .any(|(name, files)| self.0.get(name).is_some_and(|it| matters(*it, files))),
            false => self
                .0
                .iter()
                .any(|(name, was_own)| changes.0.get(name).is_some_and(|it| matters(*was_own, it))),
        }
    }
}

impl Changes {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &Name> {
        self.0.keys()
    }
}

impl Extend<(Name, FileIndex)> for Changes {
    fn extend<T: IntoIterator<Item = (Name, FileIndex)>>(&mut self, changes: T) {
        changes
            .into_iter()
            .for_each(|(name, file)| _ = self.0.entry(name).or_default().insert(file));
    }
}
