//! Data races within a work-group.
//!
//! Each word of shared memory has a cell with its last write and its last two readers, each stamped with the group's
//! clock. An access races with one of them if another work-item made it and [`Clocks`] has nothing that orders the two.
//! So a race never depends on the order in which the work-items happened to run.
//!
//! Two stores are no race if their value is the same in all work-items whatever the data, as in `*found = 1`.
//!
//! A third reader replaces the second. That can hide a race only where sub-group barriers or atomics order the others.

use base::Check;

use super::{capitalized, synchronization::Clocks};
use crate::{
    Finding, Site,
    finding::Key,
    launch::{Allocation, Home},
    machine::Executor,
    registers::Lane,
};

const LANE_BITS: u32 = 14;
const SITE_BITS: u32 = 22;
const TIME_SHIFT: u32 = 3 + LANE_BITS + SITE_BITS;

pub(crate) const MAX_SITES: usize = 1 << SITE_BITS;
/// Stands for an asynchronous copy, which is no work-item's own.
pub(crate) const COPY_LANE: Lane = (1 << LANE_BITS) - 1;
/// The time of a copy until it is waited for. No barrier comes after it.
pub(crate) const IN_FLIGHT: u32 = (1 << (64 - TIME_SHIFT)) - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AccessKind {
    Read,
    /// A `volatile` read counts too, as loops around a compare-exchange begin with one.
    AtomicRead,
    Write,
    /// Of a value that does not depend on the work-item.
    UniformWrite,
    AtomicWrite,
}

/// The time, the site, the lane and the kind of an access. The default is older than every barrier.
#[derive(Clone, Copy, Default)]
pub(crate) struct Record(u64);

#[derive(Clone, Copy, Default)]
pub(crate) struct Cell {
    pub(crate) write: Record,
    /// By different work-items.
    pub(crate) reads: [Record; 2],
}

/// Which barrier flag orders the accesses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Space {
    Local,
    Global,
}

impl AccessKind {
    pub(crate) const ALL: [AccessKind; 5] =
        [Self::Read, Self::AtomicRead, Self::Write, Self::UniformWrite, Self::AtomicWrite];

    #[inline]
    pub(crate) fn is_write(self) -> bool {
        self as u8 >= AccessKind::Write as u8
    }

    #[inline]
    pub(crate) fn is_atomic(self) -> bool {
        matches!(self, AccessKind::AtomicRead | AccessKind::AtomicWrite)
    }

    /// Whether two such accesses race if nothing orders them. Uniform writes do if their values differ.
    #[inline]
    pub(crate) fn conflicts_with(self, other: AccessKind, is_same_value: bool) -> bool {
        (self.is_write() || other.is_write())
            && !(self.is_atomic() && other.is_atomic())
            && !(self == AccessKind::UniformWrite && other == self && is_same_value)
    }

    pub(crate) fn verb(self) -> &'static str {
        match self {
            AccessKind::AtomicWrite => "atomically updates",
            _ if self.is_write() => "writes",
            _ => "reads",
        }
    }
}

impl Record {
    #[inline]
    pub(crate) fn new(time: u32, site: Site, lane: Lane, kind: AccessKind) -> Record {
        Record(
            u64::from(time) << TIME_SHIFT
                | u64::from(site) << (3 + LANE_BITS)
                | u64::from(lane) << 3
                | kind as u64,
        )
    }

    #[inline]
    pub(crate) fn time(self) -> u32 {
        (self.0 >> TIME_SHIFT) as u32
    }

    pub(crate) fn site(self) -> Site {
        (self.0 >> (3 + LANE_BITS)) as Site % MAX_SITES as Site
    }

    #[inline]
    pub(crate) fn lane(self) -> Lane {
        (self.0 >> 3) as Lane & COPY_LANE
    }

    #[inline]
    pub(crate) fn kind(self) -> AccessKind {
        AccessKind::ALL[(self.0 as usize & 7).min(4)]
    }
}

impl Cell {
    /// Enters an access, and returns an earlier one that it races with.
    #[inline(always)]
    pub(crate) fn enter(
        &mut self,
        access: Record,
        kind: AccessKind,
        is_same_value: bool,
        clocks: &Clocks,
        space: Space,
    ) -> Option<Record> {
        let (barrier, lane) = (clocks.barrier(space), access.lane());
        let races = |earlier: &Record| {
            earlier.time() >= barrier
                && (earlier.lane() != lane || lane == COPY_LANE)
                && kind.conflicts_with(earlier.kind(), is_same_value)
                && !clocks.orders(*earlier, lane, space)
        };
        let mut race = Some(self.write).filter(races);
        if kind.is_write() {
            race = race.or_else(|| self.reads.into_iter().find(races));
            // A work-item's own plain write must stay visible behind its atomic one.
            let hides_plain = kind.is_atomic()
                && self.write.time() >= barrier
                && self.write.lane() == lane
                && !self.write.kind().is_atomic();
            if !hides_plain {
                self.write = access;
            }
        } else {
            self.enter_read(access, kind, barrier);
        }
        race
    }

    #[inline(always)]
    pub(crate) fn enter_read(&mut self, access: Record, kind: AccessKind, barrier: u32) {
        let first = self.reads[0];
        let slot =
            &mut self.reads[usize::from(first.time() >= barrier && first.lane() != access.lane())];
        // A plain read conflicts with more than an atomic one does.
        if !(kind.is_atomic() && slot.time() >= barrier && !slot.kind().is_atomic()) {
            *slot = access;
        }
    }

    /// Orders the accesses of a finished copy before all that follows. Their sites stay.
    pub(crate) fn land_copies(&mut self) {
        for record in
            self.reads.iter_mut().chain([&mut self.write]).filter(|it| it.time() == IN_FLIGHT)
        {
            *record = Record::new(0, record.site(), COPY_LANE, record.kind());
        }
    }
}

impl Executor<'_> {
    #[cold]
    pub(crate) fn race(
        &mut self,
        allocation: &Allocation,
        offset: u64,
        size: usize,
        [earlier, later]: [Record; 2],
    ) {
        let there = self.launch.module.range(earlier.site());
        self.report(Key::between(Check::DataRace, [there, self.here()]), later.lane(), |this| {
            let part = this.name_part(allocation, offset, size as u64);
            let [other, own] = [earlier, later].map(|it| this.who(it.lane()));
            let message = format!(
                "Data race: {own} {} `{part}`, which {other} of the same work-group {} too. {}",
                later.kind().verb(),
                earlier.kind().verb(),
                this.race_remedy(allocation, [earlier, later])
            );
            let message = if earlier.kind().verb() == later.kind().verb() {
                message
            } else {
                message.replacen(" too.", ".", 1)
            };
            let note = format!("{} {} it here", capitalized(other), earlier.kind().verb());
            Finding::new(Check::DataRace, this.here(), message).with_note(there, note)
        });
    }

    fn race_remedy(&self, allocation: &Allocation, [earlier, later]: [Record; 2]) -> String {
        let flag = match allocation.home {
            Home::Local => "CLK_LOCAL_MEM_FENCE",
            _ if self.image_of(allocation).is_some() => "CLK_IMAGE_MEM_FENCE",
            _ => "CLK_GLOBAL_MEM_FENCE",
        };
        if earlier.time() == IN_FLIGHT {
            "Call `wait_group_events` between them.".to_owned()
        } else if earlier.time() < self.group.clocks.last_barrier {
            format!("The barrier between them lacks `{flag}`.")
        } else if self.launch.module.range(earlier.site()) == self.here()
            && earlier.kind().is_write()
            && later.kind().is_write()
        {
            "Give each work-item an element of its own, or use an atomic function.".to_owned()
        } else if earlier.kind().is_atomic() != later.kind().is_atomic() {
            format!("Make both atomic, or put `barrier({flag})` between them.")
        } else {
            format!("Put `barrier({flag})` between them.")
        }
    }
}
