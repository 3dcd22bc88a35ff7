//! The values that one function stores in a global or a member, for another to read.
//!
//! We do not know in which order functions run, nor which object a pointer leads to. So a read gets all that was ever
//! stored under the same names: `s->blur` matches `state.blur`, but `a.kernel` does not match `b.kernel`. Stores in the
//! reader's own class outrank those in its file, and those outrank the rest, as many programs in one project reuse
//! names such as `kernel`.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    ast::Name,
    symbols::{FileIndex, Symbols},
    value::{Place, Root, Step, Value},
};

/// A place with more stores than this holds anything.
const MAX_VALUES: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Write {
    pub(crate) key: Key,
    /// The class whose method stored it.
    pub(crate) class: Option<Name>,
    pub(crate) value: Value,
}

/// A place without its local root. It has at least one field.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(Vec<Step>);

impl Key {
    /// `None` for a local variable or one of its elements.
    pub(crate) fn of(place: &Place) -> Option<Key> {
        let steps = match &place.root {
            Root::Global(name) => {
                [Step::Field(name.clone())].into_iter().chain(place.path.clone()).collect()
            }
            Root::Local(_) => place.path.clone(),
        };
        steps.iter().any(|it| matches!(it, Step::Field(_))).then_some(Key(steps))
    }

    pub(crate) fn last_name(&self) -> &Name {
        let mut names = self
            .0
            .iter()
            .filter_map(|it| if let Step::Field(name) = it { Some(name) } else { None });
        names.next_back().expect("a key has a field")
    }

    fn may_alias(&self, other: &Key) -> bool {
        let mut has_name = false;
        for pair in self.0.iter().rev().zip(other.0.iter().rev()) {
            match pair {
                (Step::Field(a), Step::Field(b)) if a == b => has_name = true,
                (Step::Index(a), Step::Index(b)) if a == b || a.is_none() || b.is_none() => {}
                (Step::Field(_), Step::Field(_)) | (Step::Index(_), Step::Index(_)) => {
                    return false;
                }
                // One of them may go through a pointer to an element.
                _ => return has_name,
            }
        }
        has_name
    }
}

/// By the last name of each key, with the file whose function stored it.
#[derive(Default)]
pub(crate) struct Shared(FxHashMap<Name, Vec<(FileIndex, Write)>>);

/// Who reads.
pub(crate) struct Reader<'a> {
    pub(crate) file: FileIndex,
    pub(crate) class: Option<&'a Name>,
    /// Whether stores in other files count.
    pub(crate) sees_other_files: bool,
}

impl Shared {
    pub(crate) fn new<'a>(writes: impl Iterator<Item = (FileIndex, &'a Write)> + Clone) -> Shared {
        // Most names only ever hold what we do not follow.
        let followed =
            writes.clone().filter(|it| !matches!(it.1.value, Value::Unknown | Value::Parameter));
        let names: FxHashSet<&Name> = followed.map(|it| it.1.key.last_name()).collect();
        let mut shared = Shared::default();
        for (file, write) in writes.filter(|it| names.contains(it.1.key.last_name())) {
            shared.0.entry(write.key.last_name().clone()).or_default().push((file, write.clone()));
        }
        shared
    }

    /// Whether a program or a kernel is stored under this name.
    pub(crate) fn has_handle(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|all| all.iter().any(|it| it.1.value.is_handle()))
    }

    /// Whether a function of this file stores there, so that no other file counts.
    pub(crate) fn is_stored_in(&self, key: &Key, file: FileIndex) -> bool {
        self.0
            .get(key.last_name())
            .into_iter()
            .flatten()
            .any(|it| it.0 == file && it.1.key.may_alias(key))
    }

    /// The names under which the two differ, each with a file that stores otherwise.
    pub(crate) fn changes<'a>(
        &'a self,
        other: &'a Shared,
    ) -> impl Iterator<Item = (Name, FileIndex)> + 'a {
        let missing = |from: &'a Shared, to: &'a Shared| {
            from.0.iter().filter(|(name, writes)| to.0.get(*name) != Some(writes)).flat_map(
                |(name, writes)| {
                    let others: FxHashSet<_> = to.0.get(name).into_iter().flatten().collect();
                    writes
                        .iter()
                        .filter(move |it| !others.contains(it))
                        .map(|it| (name.clone(), it.0))
                },
            )
        };
        missing(self, other).chain(missing(other, self))
    }

    /// `None` if nothing was stored there.
    pub(crate) fn read(&self, key: &Key, reader: &Reader<'_>, symbols: &Symbols) -> Option<Value> {
        let rank = |(file, write): &(FileIndex, Write)| {
            let is_own_class = reader.class.is_some() && write.class.as_ref() == reader.class;
            let is_own_file = *file == reader.file;
            let is_seen = is_own_file
                || reader.sees_other_files && symbols.is_same_language(*file, reader.file);
            (is_seen && write.key.may_alias(key))
                .then(|| (is_own_file, is_own_class, symbols.nearness(*file, reader.file)))
        };
        let writes = self.0.get(key.last_name())?;
        let best = writes.iter().filter_map(rank).max()?;
        let values = writes.iter().filter(|it| rank(it) == Some(best)).map(|it| &it.1.value);
        let known: Vec<&Value> =
            values.filter(|it| **it != Value::Parameter).take(MAX_VALUES + 1).collect();
        let joined = known
            .iter()
            .filter(|_| known.len() <= MAX_VALUES)
            .map(|it| (*it).clone())
            .reduce(|a, b| a.join(&b));
        Some(joined.unwrap_or_default())
    }
}
