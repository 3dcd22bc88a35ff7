//! Counts what a work-group would cost a GPU, which runs the neighbouring work-items of a warp as one.
//!
//! It counts the source as it is written. A compiler may hoist, merge or remove some of that, and a cache may serve it.

mod accesses;
mod divergence;

use rustc_hash::FxHashMap;

use self::{accesses::Footprint, divergence::Splits};
pub use self::{
    accesses::{AccessCounts, AccessKey, MemoryKind, Request},
    divergence::BranchCounts,
};
use crate::{Ending, Lane, Launch, Machine, Memory, Pace, Site, machine::Executor, module::Op};

/// What a GPU spends on a transaction or a pass through local memory, in cycles of a simple operation.
pub const ACCESS_CYCLES: u64 = 4;

/// How a GPU runs work-items and serves their accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GpuModel {
    /// At most 64.
    pub warp_width: u64,
    /// The bytes of one transaction of global memory. At most 64.
    pub sector_bytes: u64,
    /// Of local memory, four bytes wide each. With 0, local memory has no conflicts.
    pub banks: u64,
}

/// What some groups of a launch have done.
#[derive(Default)]
pub struct Counts {
    /// One for each operation of the module.
    pub sites: Vec<SiteCounts>,
    pub accesses: FxHashMap<AccessKey, AccessCounts>,
    pub branches: FxHashMap<Site, BranchCounts>,
    /// The sectors that each group has read, and those that it has written, each once.
    pub distinct_sectors: u64,
    pub finished_groups: u64,
    pub work: u64,
}

#[derive(Clone, Copy, Default)]
pub struct SiteCounts {
    /// The work-items that ran it, and all that their warps have.
    pub active: u64,
    pub slots: u64,
    pub flops: u64,
    /// The cycles that warps spent on it, where a simple operation takes one.
    pub cycles: u64,
    /// Those of the cycles that computed with `double`.
    pub double_cycles: u64,
}

/// What one work-item's share of an operation costs.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    pub(crate) flops: u8,
    pub(crate) cycles: u8,
}

/// The work-items of one warp that run an operation.
#[derive(Clone, Copy)]
struct Warp {
    index: usize,
    /// A bit for each, from the warp's first lane on.
    mask: u64,
    first: Lane,
}

impl Cost {
    /// One that the GPU works out in several steps, such as a division or a sine.
    pub(crate) const LONG: u8 = 8;

    /// Of one component of a pure built-in's result. `width` is that of its first argument.
    pub(crate) fn of_built_in(name: &str, is_real: bool, width: u8) -> Cost {
        let short = [
            "fabs", "fmin", "fmax", "min", "max", "floor", "ceil", "trunc", "rint", "copysign",
            "sign", "step",
        ];
        let (flops, cycles) = match name {
            _ if !is_real => (0, 1),
            "fma" | "mad" => (2, 1),
            "clamp" => (2, 2),
            "mix" | "cross" => (3, 2),
            "dot" => (2 * width - 1, width),
            _ if name.ends_with("length") => (2 * width, width + Cost::LONG),
            _ if name.ends_with("distance") => (3 * width, 2 * width + Cost::LONG),
            _ if name.ends_with("normalize") => (3, 2 + Cost::LONG / width),
            _ if name.starts_with("is")
                || name.contains("select")
                || name.starts_with("shuffle") =>
            {
                (0, 1)
            }
            _ if short.contains(&name) => (1, 1),
            _ if name.starts_with("native_") || name.starts_with("half_") => (1, Cost::LONG / 2),
            _ => (1, Cost::LONG),
        };
        Cost { flops, cycles }
    }
}

impl Counts {
    pub fn add(&mut self, other: Counts) {
        self.sites.resize(self.sites.len().max(other.sites.len()), SiteCounts::default());
        self.sites.iter_mut().zip(&other.sites).for_each(|(all, it)| all.add(it));
        other
            .accesses
            .into_iter()
            .for_each(|(key, it)| self.accesses.entry(key).or_default().add(it));
        other
            .branches
            .into_iter()
            .for_each(|(site, it)| self.branches.entry(site).or_default().add(&it));
        self.distinct_sectors += other.distinct_sectors;
        self.finished_groups += other.finished_groups;
        self.work += other.work;
    }
}

impl SiteCounts {
    pub fn add(&mut self, other: &SiteCounts) {
        self.active += other.active;
        self.slots += other.slots;
        self.flops += other.flops;
        self.cycles += other.cycles;
        self.double_cycles += other.double_cycles;
    }
}

impl Machine {
    /// Runs a group on the memory as it is, and keeps none of its writes.
    pub fn profile(
        &mut self,
        launch: &Launch,
        memory: &Memory,
        group: u64,
        model: GpuModel,
        pace: Pace<'_>,
    ) -> Counts {
        let sites = vec![SiteCounts::default(); launch.module.ops.len()];
        let mut counts = Counts { sites, ..Counts::default() };
        let size = launch.range.group_size(launch.range.group_id(group));
        let (items, width) = (size.iter().product::<u64>(), model.warp_width);
        let mut splits = Splits::new(items.div_ceil(width) as usize, size[0]);
        let (mut footprint, mut warps) = (Footprint::default(), Vec::new());
        let outcome = self.trace(launch, memory, group, pace, |executor, lanes, accesses| {
            let site = executor.group.site;
            let (cost, is_double) = cost(executor, accesses.first().map(|it| it.pointer));
            warps.clear();
            for own in lanes.chunk_by(|a, b| u64::from(*a) / width == u64::from(*b) / width) {
                let index = u64::from(own[0]) / width;
                let mask = own.iter().fold(0, |mask, it| mask | 1 << (u64::from(*it) % width));
                warps.push(Warp { index: index as usize, mask, first: (index * width) as Lane });
            }
            let cycles = u64::from(cost.cycles) * warps.len() as u64;
            counts.sites[site as usize].add(&SiteCounts {
                active: lanes.len() as u64,
                slots: warps.iter().map(|it| width.min(items - u64::from(it.first))).sum(),
                flops: u64::from(cost.flops) * lanes.len() as u64,
                cycles,
                double_cycles: if is_double { cycles } else { 0 },
            });
            // An access takes one transaction however few work-items make it.
            let held =
                u64::from(cost.cycles) * if accesses.is_empty() { 1 } else { 1 + ACCESS_CYCLES };
            warps.iter().for_each(|it| splits.observe(executor, *it, held, &mut counts.branches));
            accesses::observe(executor, accesses, model, &mut counts, &mut footprint);
        });
        footprint.add_to(&mut counts, model);
        Counts {
            finished_groups: u64::from(outcome.ending == Ending::Finished),
            work: outcome.work,
            ..counts
        }
    }
}

/// That of the operation that has just run, and whether it computes with `double`. `target` is what it has accessed.
fn cost(executor: &Executor<'_>, target: Option<u64>) -> (Cost, bool) {
    let (launch, site) = (executor.launch, executor.group.site as usize);
    let simple = |cycles| (Cost { flops: 0, cycles }, false);
    match &launch.module.ops[site] {
        Op::Compute(compute) => {
            (launch.module.sources[site].cost, compute.types[0] == base::Scalar::Double)
        }
        // Private memory is usually registers.
        Op::Load(..) | Op::Store(..) | Op::CopyMemory { .. } | Op::Atomic(_) => simple(
            target
                .is_some_and(|it| launch.allocation(it).home != crate::launch::Home::Private)
                .into(),
        ),
        Op::BuiltIn(_) | Op::Barrier { .. } | Op::Branch { .. } | Op::Switch { .. } => simple(1),
        _ => simple(0),
    }
}
