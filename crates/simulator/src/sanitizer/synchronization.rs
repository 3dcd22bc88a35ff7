//! What orders the accesses of different work-items: barriers, fences, and atomics that release and acquire.
//!
//! The clock ticks at each of them. A release marks what its work-item did before as released. An acquire of the same
//! location then orders it after all that was released up to then, on any location. That stands in for vector clocks,
//! and misses a race between work-items that hold different locks.
//!
//! The atomics of OpenCL C 1.x have no order. They release what came before a fence or a barrier, and always acquire.

use rustc_hash::FxHashMap;

use super::race::{COPY_LANE, IN_FLIGHT, Record, Space};
use crate::registers::Lane;

/// The ticks that one group may have. A machine's clock starts anew when fewer are left.
const MAX_TICKS: u32 = IN_FLIGHT / 2;

/// A time for each [`Space`].
type Times = [u32; 2];

#[derive(Clone, Default)]
pub(crate) struct Clocks {
    pub(crate) now: u32,
    start: u32,
    barriers: Times,
    /// Whatever its flags.
    pub(crate) last_barrier: u32,
    sub_group_size: usize,
    lanes: usize,
    /// Empty until the group uses more than work-group barriers.
    items: Vec<ItemClocks>,
    /// The last release on each atomic, by its pointer.
    releases: FxHashMap<u64, u32>,
    /// Whether all work-items come after an acquire from another group.
    has_acquired_device: bool,
    /// The last global barrier, and the last of any kind, before a release to other groups.
    device_release: Option<Times>,
}

#[derive(Clone, Copy, Default)]
struct ItemClocks {
    sub_group_barrier: Times,
    fenced: Times,
    released: Times,
    /// The latest release that an atomic read has seen, and that an acquire has made count.
    seen: u32,
    acquired: u32,
    // The same toward other groups.
    fenced_device: u32,
    released_device: u32,
    has_seen_device: bool,
    has_acquired_device: bool,
}

/// The `CLK_..._MEM_FENCE` bits.
#[derive(Clone, Copy)]
pub(crate) struct FenceFlags(pub(crate) u64);

/// A `memory_order` with a `memory_scope`.
#[derive(Clone, Copy)]
pub(crate) struct Ordering {
    /// `None` for an atomic of OpenCL C 1.x.
    pub(crate) order: Option<u64>,
    pub(crate) scope: u64,
}

impl FenceFlags {
    fn spaces(self) -> impl Iterator<Item = usize> + Clone {
        const LOCAL: u64 = 1;
        const GLOBAL_OR_IMAGE: u64 = 2 | 4;
        [(Space::Local, LOCAL), (Space::Global, GLOBAL_OR_IMAGE)]
            .into_iter()
            .filter(move |it| self.0 & it.1 != 0)
            .map(|it| it.0 as usize)
    }
}

// The numbers are those of the enumerators in the reference.
impl Ordering {
    fn acquires(self) -> bool {
        self.order.is_none_or(|it| matches!(it, 2 | 4 | 5))
    }

    fn releases(self) -> bool {
        matches!(self.order, Some(3..=5))
    }

    pub(crate) fn reaches_device(self) -> bool {
        matches!(self.scope, 2 | 3)
    }
}

impl Clocks {
    /// Returns whether the clock has started anew, so that the cells of local memory must be cleared.
    pub(crate) fn begin_group(&mut self, lanes: usize, sub_group_size: usize) -> bool {
        let is_anew = self.now >= MAX_TICKS;
        let now = if is_anew { 1 } else { self.now + 1 };
        *self = Clocks {
            now,
            start: now,
            barriers: [now; 2],
            last_barrier: now,
            sub_group_size,
            lanes,
            ..Clocks::default()
        };
        is_anew
    }

    /// Whether the group has had too many ticks. Nothing races from then on.
    pub(crate) fn is_exhausted(&self) -> bool {
        self.now - self.start >= MAX_TICKS
    }

    pub(crate) fn tick(&mut self) {
        self.now += u32::from(!self.is_exhausted());
    }

    /// Accesses before this time are ordered before all later ones.
    #[inline]
    pub(crate) fn barrier(&self, space: Space) -> u32 {
        self.barriers[space as usize]
    }

    /// Whether anything but a work-group barrier orders an access before what `lane` does now.
    #[cold]
    pub(crate) fn orders(&self, earlier: Record, lane: Lane, space: Space) -> bool {
        let (time, space) = (earlier.time(), space as usize);
        let [first, second] = [earlier.lane(), lane].map(|it| it as usize);
        self.is_exhausted()
            || self.items.get(first).zip(self.items.get(second)).is_some_and(|(theirs, own)| {
                first / self.sub_group_size == second / self.sub_group_size
                    && time < own.sub_group_barrier[space]
                    || time < theirs.released[space] && time < own.acquired
            })
    }

    #[inline]
    pub(crate) fn has_acquired_device(&self, lane: Lane) -> bool {
        self.has_acquired_device
            || self.items.get(lane as usize).is_some_and(|it| it.has_acquired_device)
    }

    pub(crate) fn has_released_to_device(&self) -> bool {
        self.device_release.is_some()
    }

    /// Whether an access to global memory came before a release to other groups.
    pub(crate) fn is_released_to_device(&self, access: Record) -> bool {
        let item = self.items.get(access.lane() as usize).copied().unwrap_or_default();
        self.device_release.is_some_and(|[global_barrier, any_barrier]| {
            access.time()
                < item.released_device.max(global_barrier).max(item.fenced_device.min(any_barrier))
                || access.lane() == COPY_LANE
        })
    }

    pub(crate) fn work_group_barrier(&mut self, flags: FenceFlags) {
        self.tick();
        flags.spaces().for_each(|space| self.barriers[space] = self.now);
        self.last_barrier = self.now;
        self.has_acquired_device |= self.items.iter().any(|it| it.has_acquired_device);
    }

    pub(crate) fn sub_group_barrier(&mut self, lanes: &[Lane], flags: FenceFlags) {
        self.tick();
        let now = self.now;
        for &lane in lanes {
            flags.spaces().for_each(|space| self.item(lane).sub_group_barrier[space] = now);
        }
    }

    /// Call [`Clocks::tick`] first.
    pub(crate) fn fence(&mut self, lane: Lane, flags: FenceFlags, ordering: Ordering) {
        let now = self.now;
        let item = self.item(lane);
        for space in flags.spaces().filter(|_| ordering.releases()) {
            item.fenced[space] = now;
            if space == Space::Global as usize && ordering.reaches_device() {
                item.fenced_device = now;
            }
        }
        if ordering.acquires() {
            item.acquired = item.acquired.max(item.seen);
            item.has_acquired_device |= item.has_seen_device && ordering.reaches_device();
        }
    }

    /// Whether an atomic with this ordering can release anything, and so needs a [`Clocks::tick`] first.
    pub(crate) fn may_release(&self, ordering: Ordering) -> bool {
        ordering.releases() || !self.items.is_empty()
    }

    /// An atomic reads a location. `is_released` if another group has released on it.
    pub(crate) fn atomic_read(
        &mut self,
        lane: Lane,
        location: u64,
        ordering: Ordering,
        is_released: bool,
    ) {
        let release =
            if self.releases.is_empty() { None } else { self.releases.get(&location).copied() };
        if release.is_none() && !is_released {
            return;
        }
        let item = self.item(lane);
        item.seen = item.seen.max(release.unwrap_or(0));
        item.has_seen_device |= is_released && ordering.reaches_device();
        if ordering.acquires() {
            self.fence(lane, FenceFlags(0), ordering);
        }
    }

    /// An atomic writes a location. Returns whether that releases anything to other groups.
    pub(crate) fn atomic_write(
        &mut self,
        lane: Lane,
        location: u64,
        ordering: Ordering,
        space: Space,
    ) -> bool {
        let (now, global_barrier) = (self.now, self.barrier(Space::Global));
        let is_after_barrier = ordering.order.is_none() && global_barrier > self.start;
        if !self.may_release(ordering) && !is_after_barrier {
            return false;
        }
        let item = self.item(lane);
        let (fenced, fenced_device) =
            if ordering.releases() { ([now; 2], now) } else { (item.fenced, item.fenced_device) };
        item.released = [0, 1].map(|it| item.released[it].max(fenced[it]));
        let is_to_device = space == Space::Global
            && ordering.reaches_device()
            && (fenced_device > 0 || is_after_barrier);
        if is_to_device {
            item.released_device = item.released_device.max(fenced_device);
            self.device_release = Some([global_barrier, self.last_barrier]);
        }
        if fenced != [0; 2] {
            self.releases.insert(location, now);
        }
        is_to_device
    }

    fn item(&mut self, lane: Lane) -> &mut ItemClocks {
        self.items.resize(self.lanes, ItemClocks::default());
        &mut self.items[lane as usize]
    }
}
