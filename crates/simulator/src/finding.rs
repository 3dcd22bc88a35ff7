//! What the checks have found, each mistake once.

use base::{Check, Scalar};
use ir::TokenRange;
use rustc_hash::FxHashMap;

use crate::{Lane, Site, Watch, sanitizer::race::COPY_LANE};

/// One mistake, as it happened the first time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub check: Check,
    pub range: TokenRange,
    pub message: String,
    /// The other places of the mistake, and then the calls that led to it, innermost first.
    pub notes: Vec<(TokenRange, String)>,
    /// How often it happened.
    pub count: u64,
    /// For a race between groups, the earlier access. Only a second run that watches for it can tell who made it.
    pub earlier_access: Option<Watch>,
    /// `None` for a finding about the launch as a whole.
    pub culprit: Option<Culprit>,
    pub(crate) condition: Option<Condition>,
}

/// The work-item that made a mistake first, and when.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Culprit {
    /// Which of the memory's launches, from 1.
    pub launch: u64,
    pub group: u64,
    pub lane: Lane,
    pub site: Site,
    /// The group's steps before the operation. `None` for a mistake that shows only at the group's end.
    pub tick: Option<u64>,
}

/// What must be true of memory in the end, for a finding to be worth telling. Each names a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Condition {
    IsWritten(usize),
    /// With the offset and the type of a real.
    IsNonFinite(usize, usize, Scalar),
}

/// Findings with the same key are one mistake.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Key(Check, [TokenRange; 2]);

#[derive(Clone, Default)]
pub struct Findings {
    list: Vec<(Key, Finding)>,
    positions: FxHashMap<Key, usize>,
}

impl Culprit {
    pub(crate) fn new(launch: u64, group: u64, lane: Lane, site: Site) -> Culprit {
        // The first work-item stands for an asynchronous copy, which the whole group makes.
        let lane = if lane == COPY_LANE { 0 } else { lane };
        Culprit { launch, group, lane, site, tick: None }
    }
}

impl Finding {
    pub(crate) fn new(check: Check, range: TokenRange, message: String) -> Finding {
        Finding {
            check,
            range,
            message,
            notes: Vec::new(),
            count: 1,
            earlier_access: None,
            culprit: None,
            condition: None,
        }
    }

    pub(crate) fn with_note(mut self, range: TokenRange, note: String) -> Finding {
        self.notes.push((range, note));
        self
    }
}

impl Key {
    pub(crate) fn at(check: Check, range: TokenRange) -> Key {
        Key(check, [range; 2])
    }

    /// Whichever of the two comes first.
    pub(crate) fn between(check: Check, mut ranges: [TokenRange; 2]) -> Key {
        ranges.sort_by_key(|it| (it.first, it.last));
        Key(check, ranges)
    }
}

impl Findings {
    /// In the order in which they first happened.
    pub fn iter(&self) -> impl Iterator<Item = &Finding> {
        self.list.iter().map(|it| &it.1)
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.list.len()
    }

    /// Counts a known finding again. Returns whether it was known.
    pub(crate) fn repeat(&mut self, key: Key, count: u64) -> bool {
        self.positions.get(&key).map(|it| self.list[*it].1.count += count).is_some()
    }

    pub(crate) fn add(&mut self, key: Key, finding: Finding) {
        if !self.repeat(key, finding.count) {
            self.positions.insert(key, self.list.len());
            self.list.push((key, finding));
        }
    }

    pub(crate) fn append(&mut self, later: Findings) {
        later.list.into_iter().for_each(|(key, finding)| self.add(key, finding));
    }
}
