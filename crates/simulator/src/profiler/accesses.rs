//! The transactions that a warp's accesses take: sectors of global memory, and passes through local memory's banks.

use rustc_hash::FxHashMap;

use super::{Counts, GpuModel};
use crate::{
    Launch, LoggedAccess, Site,
    launch::{Allocation, Home},
    machine::Executor,
    module::Op,
    pointer,
    sanitizer::race::COPY_LANE,
};

const BANK_BYTES: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AccessKey {
    pub site: Site,
    allocation: usize,
    pub is_write: bool,
    pub kind: MemoryKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum MemoryKind {
    Global,
    Local,
}

#[derive(Clone, Default)]
pub struct AccessCounts {
    /// That the work-items ask for.
    pub bytes: u64,
    /// One for each warp that runs it.
    pub requests: u64,
    pub transactions: u64,
    /// The fewest that could have brought the same bytes.
    pub fewest: u64,
    /// The bytes of the sectors of its buffer that a group has touched in the same direction, and those of them that it
    /// has used.
    pub touched_bytes: u64,
    pub used_bytes: u64,
    /// The first request that took the most transactions beyond the fewest.
    pub worst: Option<Request>,
}

/// The accesses of one warp at one moment.
#[derive(Clone)]
pub struct Request {
    /// For each active work-item, its position in its group, and the offset of its access in the allocation.
    pub offsets: Vec<(u64, u64)>,
    /// Of each access, in bytes.
    pub size: u64,
    pub transactions: u64,
    pub fewest: u64,
}

/// For each allocation, direction and sector that a group has touched, a bit for each byte that it has used.
#[derive(Default)]
pub(super) struct Footprint(FxHashMap<(usize, bool, u64), u64>);

impl AccessKey {
    /// The name and the size of the buffer or array, and the bytes of a row if it is an array of arrays.
    pub fn describe<'a>(&self, launch: &'a Launch) -> (&'a str, u64, Option<u64>) {
        let Allocation { name, size, layout, .. } = &launch.allocations[self.allocation];
        let row = layout.as_ref().filter(|it| matches!(it.kind, ir::LayoutKind::Array(..)));
        (name, *size, row.map(|it| it.size))
    }
}

impl AccessCounts {
    pub fn add(&mut self, other: AccessCounts) {
        self.bytes += other.bytes;
        self.requests += other.requests;
        self.transactions += other.transactions;
        self.fewest += other.fewest;
        self.touched_bytes += other.touched_bytes;
        self.used_bytes += other.used_bytes;
        if other.excess_of_worst() > self.excess_of_worst() {
            self.worst = other.worst;
        }
    }

    fn excess_of_worst(&self) -> u64 {
        self.worst.as_ref().map_or(0, |it| it.transactions - it.fewest)
    }
}

impl Footprint {
    pub(super) fn add_to(self, counts: &mut Counts, model: GpuModel) {
        counts.distinct_sectors += self.0.len() as u64;
        let mut usage: FxHashMap<(usize, bool), (u64, u64)> = FxHashMap::default();
        for ((allocation, is_write, _), bytes) in self.0 {
            let (touched, used) = usage.entry((allocation, is_write)).or_default();
            (*touched, *used) =
                (*touched + model.sector_bytes, *used + u64::from(bytes.count_ones()));
        }
        for (key, it) in &mut counts.accesses {
            (it.touched_bytes, it.used_bytes) =
                usage.get(&(key.allocation, key.is_write)).copied().unwrap_or_default();
        }
    }
}

/// `accesses` are those of one operation.
pub(super) fn observe(
    executor: &Executor<'_>,
    accesses: &[LoggedAccess],
    model: GpuModel,
    counts: &mut Counts,
    footprint: &mut Footprint,
) {
    let (launch, site) = (executor.launch, executor.group.site);
    let op = &launch.module.ops[site as usize];
    let request_of = |it: &LoggedAccess| {
        (pointer::allocation(it.pointer), it.is_write, u64::from(it.lane) / model.warp_width)
    };
    let is_shared = |it: &&LoggedAccess| kind(launch.allocation(it.pointer)).is_some();
    let mut sorted = Vec::from_iter(accesses.iter().filter(is_shared).copied());
    sorted.sort_by_key(request_of);
    for request in sorted.chunk_by(|a, b| request_of(a) == request_of(b)) {
        let ((number, is_write, _), allocation) =
            (request_of(&request[0]), launch.allocation(request[0].pointer));
        let Some(kind) = kind(allocation) else { continue };
        let offset = |it: &LoggedAccess| pointer::offset(it.pointer) as u64;
        let ranges = request.iter().map(|it| (allocation.start + offset(it), it.size));
        let (mut transactions, mut fewest) = match kind {
            MemoryKind::Local => passes(ranges, model.banks),
            MemoryKind::Global => {
                let sectors = sectors(ranges, model.sector_bytes);
                for (sector, bytes) in &sectors {
                    *footprint.0.entry((number, is_write, *sector)).or_default() |= bytes;
                }
                let used: u64 = sectors.iter().map(|it| u64::from(it.1.count_ones())).sum();
                (sectors.len() as u64, used.div_ceil(model.sector_bytes))
            }
        };
        // An image has a layout of the driver's, and the driver shares out a copy. Atomics take turns wherever they are.
        if matches!(op, Op::BuiltIn(_)) || request[0].lane == COPY_LANE {
            transactions = fewest;
        } else if matches!(op, Op::Atomic(_)) {
            (transactions, fewest) = (request.len() as u64, request.len() as u64);
        }
        let bytes = request.iter().map(|it| it.size).sum();
        let key = AccessKey { site, allocation: number, is_write, kind };
        if is_write && matches!(op, Op::Atomic(atomic) if atomic.op != ir::AtomicOp::Store) {
            counts.accesses.entry(AccessKey { is_write: false, ..key }).or_default().bytes += bytes;
        }
        let all = counts.accesses.entry(key).or_default();
        let worst = (transactions - fewest > all.excess_of_worst()).then(|| Request {
            offsets: request.iter().map(|it| (it.lane.into(), offset(it))).collect(),
            size: request[0].size,
            transactions,
            fewest,
        });
        all.add(AccessCounts {
            bytes,
            requests: 1,
            transactions,
            fewest,
            worst,
            ..AccessCounts::default()
        });
    }
}

/// `None` for private memory, and for a struct that is passed by value.
fn kind(allocation: &Allocation) -> Option<MemoryKind> {
    match allocation.home {
        Home::Local => Some(MemoryKind::Local),
        Home::Global(_) | Home::ReadOnly(_)
            if allocation.is_array || allocation.parameter.is_none() =>
        {
            Some(MemoryKind::Global)
        }
        _ => None,
    }
}

/// The sectors that some starts and sizes touch, each with a bit for each of its bytes that they use.
fn sectors(ranges: impl Iterator<Item = (u64, u64)>, sector_bytes: u64) -> Vec<(u64, u64)> {
    let mut sectors: Vec<(u64, u64)> = Vec::new();
    for (start, size) in ranges.filter(|it| it.1 > 0) {
        for sector in start / sector_bytes..=(start + size - 1) / sector_bytes {
            let base = sector * sector_bytes;
            let [first, end] =
                [start.max(base), (start + size).min(base + sector_bytes)].map(|it| it - base);
            sectors.push((sector, u64::MAX >> (64 - (end - first)) << first));
        }
    }
    sectors.sort_unstable();
    sectors.dedup_by(|next, kept| {
        kept.1 |= if next.0 == kept.0 { next.1 } else { 0 };
        next.0 == kept.0
    });
    sectors
}

/// The passes that a request takes, and the fewest for so many words. A bank gives one word in each, to all who ask for it.
fn passes(ranges: impl Iterator<Item = (u64, u64)>, banks: u64) -> (u64, u64) {
    let words = sectors(ranges, BANK_BYTES);
    if banks == 0 {
        return (1, 1);
    }
    let mut in_bank = [0; 64];
    words.iter().for_each(|it| in_bank[(it.0 % banks) as usize] += 1);
    (in_bank.into_iter().max().unwrap_or(0), (words.len() as u64).div_ceil(banks))
}
