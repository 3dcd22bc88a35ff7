//! The cycles that work-items spend waiting while the rest of their warp takes the other way of a branch.

use rustc_hash::FxHashMap;

use super::Warp;
use crate::{Lane, Site, machine::Executor, module::Op};

#[derive(Clone, Copy, Default)]
pub struct BranchCounts {
    /// How often a warp came to it, and how often its work-items then went both ways.
    pub visits: u64,
    pub splits: u64,
    /// The splits in which the ways alternate along a row of the group. At an edge, they change once or twice.
    pub ragged_splits: u64,
    /// The splits of work-items that it had split off before, as the condition of a loop does.
    pub repeated_splits: u64,
    /// For each way, the cycles that work-items waited while others took it.
    pub idle_cycles: [u64; 2],
}

/// For each warp, the splits after which its work-items have not met again, the innermost last.
pub(super) struct Splits {
    warps: Vec<Vec<Split>>,
    /// The work-items in a row of the group.
    row: u64,
}

struct Split {
    site: Site,
    /// The work-items that came to the branch, and those that took its first way.
    all: u64,
    taken: u64,
}

impl BranchCounts {
    pub fn add(&mut self, other: &BranchCounts) {
        self.visits += other.visits;
        self.splits += other.splits;
        self.ragged_splits += other.ragged_splits;
        self.repeated_splits += other.repeated_splits;
        self.idle_cycles = [0, 1].map(|it| self.idle_cycles[it] + other.idle_cycles[it]);
    }
}

impl Splits {
    pub(super) fn new(warps: usize, row: u64) -> Splits {
        Splits { warps: (0..warps).map(|_| Vec::new()).collect(), row }
    }

    /// Takes in one warp's share of the operation that has just run.
    pub(super) fn observe(
        &mut self,
        executor: &Executor<'_>,
        warp: Warp,
        cycles: u64,
        branches: &mut FxHashMap<Site, BranchCounts>,
    ) {
        let (open, site) = (&mut self.warps[warp.index], executor.group.site);
        while open.pop_if(|it| warp.mask == it.all || warp.mask & !it.all != 0).is_some() {}
        let mut inside = warp.mask;
        for split in open.iter().rev().filter(|_| cycles > 0) {
            let waiting = u64::from((split.all & !inside).count_ones());
            let way = usize::from(inside & split.taken == 0);
            branches.entry(split.site).or_default().idle_cycles[way] += waiting * cycles;
            inside = split.all;
        }

        let bits =
            || (0..u64::BITS - warp.mask.leading_zeros()).filter(|it| warp.mask >> it & 1 == 1);
        let value = |row, bit: u32| executor.registers.get(row, warp.first + bit as Lane);
        let those = |test: &dyn Fn(u32) -> bool| {
            bits().filter(|it| test(*it)).fold(0, |mask, it| mask | 1 << it)
        };
        let taken: u64 = match &executor.launch.module.ops[site as usize] {
            Op::Branch { condition, .. } => those(&|it| value(*condition, it) != 0),
            Op::Switch { value: switched, cases, .. } => {
                let bits = crate::functions::number::Bits::of(switched.ty.scalar);
                let target = |bit| {
                    let value = bits.value(value(switched.first, bit));
                    cases.iter().find(|it| (it.0[0]..=it.0[1]).contains(&value)).map(|it| it.1)
                };
                those(&|it| target(it) == target(warp.mask.trailing_zeros()))
            }
            _ => return,
        };
        let counts = branches.entry(site).or_default();
        counts.visits += 1;
        if taken == 0 || taken == warp.mask {
            return;
        }
        let ways = Vec::from_iter(
            bits().map(|it| ((u64::from(warp.first) + u64::from(it)) / self.row, taken >> it & 1)),
        );
        let changes = |row: &[(u64, u64)]| row.windows(2).filter(|it| it[0] != it[1]).count();
        counts.splits += 1;
        counts.ragged_splits +=
            u64::from(ways.chunk_by(|a, b| a.0 == b.0).any(|it| changes(it) > 2));
        match open.iter().any(|it| it.site == site) {
            true => counts.repeated_splits += 1,
            false => open.push(Split { site, all: warp.mask, taken }),
        }
    }
}
