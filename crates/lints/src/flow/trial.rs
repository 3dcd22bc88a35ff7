//! One launch of a kernel in the interpreter, and which of several launches' findings are believed.
//!
//! Most kernels do not state their group's size, and some are right for only one. So each usual size is tried, and the
//! findings come from those that fit the kernel best: with which it stays in its arrays, writes no place twice, and reads
//! only what it has written.

use std::rc::Rc;

use base::AddressSpace;
use reference::Scope;
use rustc_hash::FxHashSet;

use super::{
    Kernel, Site,
    launch::{Arguments, Launch},
    log::{AccessKind, Log},
    machine::Machine,
    path::Split,
    race::{Race, RaceKind},
    value::Lane,
};

/// A race that needs this many work-items is believed, unless a smaller group fits the kernel better.
const ORDINARY_GROUP_SIZE: u64 = 64;

pub(crate) struct Trial {
    pub(crate) launch: Launch,
    pub(crate) log: Log,
    /// The most that a group has met.
    pub(super) forks: usize,
    /// Each list has the first at each site.
    pub(crate) overruns: Vec<Overrun>,
    pub(crate) divergences: Vec<Divergence>,
    pub(crate) misalignments: Vec<Misalignment>,
    pub(crate) image_reads: Vec<ImageRead>,
}

/// A vector at an address that is no multiple of its size.
pub(crate) struct Misalignment {
    pub(crate) site: Site,
    pub(crate) ty: ir::Type,
    pub(crate) object: String,
    /// In bytes, from the start of the object.
    pub(crate) offset: i64,
}

/// One with a sampler that is known.
pub(crate) struct ImageRead {
    pub(crate) site: Site,
    /// Its `CLK_` flags.
    pub(crate) sampler: u64,
    pub(crate) has_integer_coordinates: bool,
    pub(crate) has_integer_pixels: bool,
}

pub(crate) struct Overrun {
    pub(crate) site: Site,
    pub(crate) array: String,
    pub(crate) index: i64,
    pub(crate) length: u64,
    /// `None` if the index does not depend on the ids.
    pub(crate) work_item: Option<[u64; 3]>,
    /// False if it may come only from an unknown condition, or from too large a group.
    pub(super) is_certain: bool,
}

/// A barrier, or another call that work-items must reach together, that only some do.
pub(crate) struct Divergence {
    pub(crate) site: Site,
    pub(crate) scope: Scope,
    pub(crate) split: Rc<Split>,
    /// A lane that reaches it and one that does not, if that depends on the ids alone.
    pub(crate) witness: Option<[Lane; 2]>,
}

impl Trial {
    fn of(kernel: &Kernel<'_>, launch: Launch, arguments: Arguments) -> Trial {
        let mut trial = Trial {
            launch,
            log: Log::default(),
            forks: 0,
            overruns: Vec::new(),
            divergences: Vec::new(),
            misalignments: Vec::new(),
            image_reads: Vec::new(),
        };
        for group in
            launch.sample().take(if arguments == Arguments::Unknown { 1 } else { usize::MAX })
        {
            trial.log.begin_group(group);
            Machine::run(kernel, launch, arguments, group, &mut trial);
        }
        trial.log.shrink();
        trial
    }

    /// The divergences and the overruns, for which the arguments stay unknown.
    pub(super) fn for_any_arguments(kernel: &Kernel<'_>, launches: &[Launch]) -> Trial {
        let smaller = launches.iter().filter(|it| it.size() <= launches[0].size());
        let mut trials = smaller.map(|it| Trial::of(kernel, *it, Arguments::Unknown));
        let mut best = trials.next().expect("there is a launch");
        // The usual group may be too large for its arrays.
        while let Some(next) = (!best.overruns.is_empty()).then(|| trials.next()).flatten() {
            let is_certain =
                |site: Site| next.overruns.iter().any(|it| it.site == site && it.is_certain);
            best.overruns.iter_mut().for_each(|it| it.is_certain &= is_certain(it.site));
            if next.overruns.len() < best.overruns.len() {
                best = Trial {
                    overruns: best
                        .overruns
                        .into_iter()
                        .filter(|own| next.overruns.iter().any(|it| it.site == own.site))
                        .collect(),
                    ..next
                };
            }
        }
        best.overruns.retain(|it| it.is_certain);
        best
    }

    /// A trial with the races that hold for two different sets of arguments.
    pub(super) fn for_races(kernel: &Kernel<'_>, launches: &[Launch]) -> Trial {
        let mut trial = Trial::best_fit(kernel, launches, Arguments::PowersOfTwo);
        // A detour may join ways that no work-item takes together, but one statement is a race by itself.
        trial.log.races.retain(|it| launches[0].detour.is_none() || it.kind == RaceKind::SameWrite);
        if !trial.log.races.is_empty() {
            let confirmed = Trial::best_fit(kernel, launches, Arguments::Unrelated).keys();
            trial.keep_races(|_, key| confirmed.contains(&key));
        }
        trial
    }

    fn best_fit(kernel: &Kernel<'_>, launches: &[Launch], arguments: Arguments) -> Trial {
        let usual = Trial::of(kernel, launches[0], arguments);
        if usual.log.races.is_empty() && usual.log.blind_reads.is_empty() {
            return usual;
        }
        let is_possible = |launch: &&Launch| {
            !launch.is_column() || launches[0].is_column() || usual.has_write_by_a_whole_row()
        };
        let others = Vec::from_iter(
            launches[1..].iter().filter(is_possible).map(|it| Trial::of(kernel, *it, arguments)),
        );
        let mut trials = Vec::from_iter([usual].into_iter().chain(others));
        let fewest = trials.iter().map(|it| it.overruns.len()).min();
        trials.retain(|it| Some(it.overruns.len()) == fewest);
        let in_all = Trial::common_keys(
            trials.iter().filter(|it| it.launch.is_column() == trials[0].launch.is_column()),
        );

        let rank = |it: &Trial| {
            (
                it.double_writes(),
                it.log.blind_reads.len(),
                it.launch.is_column(),
                it.launch.size() < ORDINARY_GROUP_SIZE,
            )
        };
        let best = trials.iter().map(rank).min();
        trials.retain(|it| Some(rank(it)) == best);
        let in_best = Trial::common_keys(trials.iter());
        let mut trial = trials.swap_remove(0);
        trial.keep_races(|space, key| {
            if space == AddressSpace::Local {
                in_best.contains(&key)
            } else {
                in_all.contains(&key)
            }
        });
        trial
    }

    /// Whether a store ignores the first dimension of a group, which may then be one wide.
    fn has_write_by_a_whole_row(&self) -> bool {
        let stores = self
            .log
            .races
            .iter()
            .filter(|it| matches!(it.kind, RaceKind::SameWrite | RaceKind::Update));
        stores
            .map(|it| &self.log.entries[it.parties[0].0].access.address)
            .any(|it| !it.is_uniform() && it.at(0).bits == it.at(3).bits)
    }

    fn double_writes(&self) -> usize {
        let is_write = |(entry, _): &(usize, Lane)| {
            matches!(self.log.entries[*entry].access.kind, AccessKind::Write(_))
        };
        self.log.races.iter().filter(|it| it.parties.iter().all(is_write)).count()
    }

    /// Races in different trials count as the same if they are at the same place.
    fn key(&self, race: &Race) -> (Site, bool) {
        (self.log.entries[race.parties[1].0].access.site, race.kind == RaceKind::BetweenGroups)
    }

    fn keys(&self) -> FxHashSet<(Site, bool)> {
        self.log.races.iter().map(|it| self.key(it)).collect()
    }

    fn common_keys<'t>(trials: impl Iterator<Item = &'t Trial>) -> FxHashSet<(Site, bool)> {
        trials.map(Trial::keys).reduce(|a, b| &a & &b).unwrap_or_default()
    }

    fn keep_races(&mut self, is_kept: impl Fn(AddressSpace, (Site, bool)) -> bool) {
        let races = std::mem::take(&mut self.log.races);
        self.log.races = races
            .into_iter()
            .filter(|it| is_kept(self.log.entries[it.parties[1].0].access.space, self.key(it)))
            .collect();
    }

    pub(super) fn add_overrun(&mut self, overrun: Overrun) {
        if self.overruns.iter().all(|it| it.site != overrun.site) {
            self.overruns.push(overrun);
        }
    }

    /// `parted` are two lanes that the split sends different ways, and `present` those at the site.
    pub(super) fn add_divergence(
        &mut self,
        site: Site,
        scope: Scope,
        split: &Rc<Split>,
        parted: [Lane; 2],
        present: &[Lane],
    ) {
        let witness = [parted, [parted[1], parted[0]]]
            .into_iter()
            .find(|[a, b]| present.contains(a) && !present.contains(b));
        if self.divergences.iter().all(|it| it.site != site) {
            self.divergences.push(Divergence {
                site,
                scope,
                split: split.clone(),
                witness: witness.filter(|_| split.origin.is_none()),
            });
        }
    }
}
