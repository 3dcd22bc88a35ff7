//! Runs one work-group.

mod access;
mod async_copy;
mod atomic;
mod bulk;
mod collective;
mod control;
mod evaluate;
mod image;
mod inspect;
mod shared;
mod stepper;
mod work_item;

use base::Check;
use rustc_hash::FxHashMap;

pub use self::{
    access::LoggedAccess,
    evaluate::{Evaluated, Expression},
    inspect::{Data, Pointee, Region, Space},
    stepper::Stepper,
};
use self::{async_copy::Copies, control::Control, shared::Bytes};
use crate::{
    Finding, Findings, Launch, Memory, Printed, Site,
    finding::Key,
    functions::number::Bits,
    module::{BuiltIn, BuiltInKind, Compute, Op},
    nd_range::unflatten,
    overlay::{Overlay, Touches},
    pointer,
    registers::{Lane, Register, Registers, Row, Shadow, as_range},
    sanitizer::{between_groups, race::Cell, synchronization::Clocks},
};

/// The work between two calls of a [`Pace`]: about a millisecond's.
const PACE_INTERVAL: u64 = 1 << 20;
/// What an operation costs beyond its work-items, in work-items.
const DISPATCH_WORK: u64 = 16;

/// Is told from time to time how much work a group has done, and says whether it may go on. A unit of work is one
/// operation of one work-item.
pub type Pace<'a> = &'a mut dyn FnMut(u64) -> bool;

/// The registers and memories of one work-group. It serves any number of a launch's groups, one after the other.
#[derive(Clone)]
pub struct Machine {
    pub(crate) registers: Registers,
    pub(crate) group: Group,
}

/// The state of the group that is running, but for its registers.
#[derive(Clone, Default)]
pub(crate) struct Group {
    pub(crate) index: u64,
    id: [u64; 3],
    size: [u64; 3],
    /// For each dimension, that of each lane.
    local_ids: [Vec<u64>; 3],
    /// The operation that is running, or else that ran last.
    pub(crate) site: Site,
    pub(crate) control: Control,
    pub(crate) ending: Option<Ending>,
    work: u64,
    /// The steps that are complete.
    pub(crate) tick: u64,
    private: Bytes,
    local: Bytes,
    local_cells: Vec<Cell>,
    overlay: Overlay,
    pub(crate) clocks: Clocks,
    releases: Vec<(usize, usize)>,
    copies: Copies,
    pub(crate) findings: Findings,
    pub(crate) reach: FxHashMap<usize, u64>,
    printed: Printed,
    traits: Traits,
    /// If it is set, the accesses of the last operation.
    pub(crate) log: Option<Vec<LoggedAccess>>,
}

/// What a group has been seen to do.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traits {
    /// Whether it has asked for an id along each dimension.
    pub(crate) asks_id: [bool; 3],
    pub(crate) uses_atomics: bool,
    /// Whether it has waited in a loop for memory to change.
    pub(crate) polls: bool,
    /// Whether it has stored an infinity or a NaN anywhere.
    pub(crate) stores_non_finite: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Finished,
    /// Its [`Pace`] has stopped it.
    Interrupted,
    /// What it would do next depends on the results of groups that were left out.
    Abandoned,
}

/// All that a group has done.
pub struct Outcome {
    pub group: u64,
    pub ending: Ending,
    pub work: u64,
    pub(crate) overlay: Overlay,
    /// For each line of the overlay, the touches that were released to other groups. Empty if none was.
    pub(crate) released: Vec<Touches>,
    pub(crate) releases: Vec<(usize, usize)>,
    pub(crate) findings: Findings,
    /// For a group that was interrupted in a loop, the finding that says so.
    pub(crate) endless_loop: Option<Finding>,
    pub(crate) reach: FxHashMap<usize, u64>,
    pub printed: Printed,
    pub(crate) traits: Traits,
}

/// A machine at work.
pub(crate) struct Executor<'a> {
    pub(crate) launch: &'a Launch,
    pub(crate) memory: &'a Memory,
    pub(crate) registers: &'a Registers,
    pub(crate) group: &'a mut Group,
}

impl Outcome {
    /// Whether the group has read what an earlier one of the launch has written. If that one was committed while this
    /// one ran, this one must run again.
    pub fn is_stale(&self, memory: &Memory) -> bool {
        self.overlay.lines.iter().filter(|it| it.inputs != 0).any(|line| {
            let history = |is_released| {
                memory.buffers[line.buffer].history(memory.launch, line.index, is_released)
            };
            history(false).union(history(true)).written() & line.inputs != 0
        })
    }

    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        size_of::<Outcome>()
            + size_of_val(&*self.overlay.lines)
            + size_of_val(&*self.overlay.cells)
            + self.printed.bytes.len()
    }

    /// Whether it has waited in a loop for memory to change, which may be for another group.
    pub fn polls(&self) -> bool {
        self.traits.polls
    }
}

impl Machine {
    pub fn new(launch: &Launch) -> Machine {
        let private = Bytes::new(launch.private_size as usize * launch.lanes());
        let local = Bytes::new(launch.local_size.next_multiple_of(4) as usize);
        let local_cells = vec![Cell::default(); local.values.len() / 4];
        let group = Group { private, local, local_cells, ..Group::default() };
        Machine { group, ..Machine::without_memory(launch) }
    }

    fn without_memory(launch: &Launch) -> Machine {
        let registers = Registers::new(launch.module.rows, launch.lanes());
        for &(row, value) in &launch.module.constants {
            registers[row].iter().for_each(|it| it.set(value));
        }
        Machine { registers, group: Group::default() }
    }

    /// `group` counts along the first dimension first. `launch` must be the one that the machine was made for.
    pub fn run(&mut self, launch: &Launch, memory: &Memory, group: u64, pace: Pace<'_>) -> Outcome {
        self.run_observed(launch, memory, group, pace, |_, _| {})
    }

    /// Calls `observe` after each operation, with the lanes that it ran for.
    #[inline]
    pub(crate) fn run_observed(
        &mut self,
        launch: &Launch,
        memory: &Memory,
        group: u64,
        pace: Pace<'_>,
        mut observe: impl FnMut(&Executor<'_>, &[Lane]),
    ) -> Outcome {
        let mut executor =
            Executor { launch, memory, registers: &self.registers, group: &mut self.group };
        executor.begin(group);
        let mut next_pause = PACE_INTERVAL;
        while executor.group.ending.is_none() {
            executor.step(&mut observe);
            if executor.group.work >= next_pause {
                next_pause = executor.group.work + PACE_INTERVAL;
                if !pace(executor.group.work) {
                    executor.group.ending.get_or_insert(Ending::Interrupted);
                }
            }
        }
        executor.end()
    }
}

impl Group {
    /// Puts all work-items of a group at the launch's entry. Their memory stays as it is.
    fn enter(&mut self, launch: &Launch, index: u64) {
        let id = launch.range.group_id(index);
        let size = launch.range.group_size(id);
        let count: u64 = size.iter().product();
        if size != self.size {
            self.local_ids =
                [0, 1, 2].map(|it| (0..count).map(|lane| unflatten(lane, size)[it]).collect());
        }
        (self.index, self.id, self.size) = (index, id, size);
        // No barrier ever comes after a copy that the last group has left in flight.
        let has_stale_cells = self.copies.is_any_in_flight();
        (self.ending, self.work, self.tick, self.traits, self.copies) = Default::default();
        if self.clocks.begin_group(count as usize, launch.range.sub_group_size as usize)
            || has_stale_cells
        {
            self.local_cells.fill(Cell::default());
        }
        self.control.begin(launch, count as Lane);
    }
}

impl Executor<'_> {
    fn begin(&mut self, index: u64) {
        let (launch, group) = (self.launch, &mut *self.group);
        group.enter(launch, index);
        group.work = group.local.values.len() as u64 / 16;
        group.local.forget(0..group.local.values.len());
        for &(row, value) in &launch.arguments {
            self.registers.fill(row, &self.group.control.lanes, |_| value);
        }
    }

    fn end(&mut self) -> Outcome {
        let ending = self.group.ending.unwrap_or(Ending::Finished);
        if ending == Ending::Finished {
            self.check_copies_were_awaited();
        }
        if self.group.clocks.is_exhausted() {
            let (check, range) = (Check::PartlyChecked, self.launch.name_range());
            let message = "A work-group passed so many barriers that races after the first 16 million were not checked.";
            self.group
                .findings
                .add(Key::at(check, range), Finding::new(check, range, message.to_owned()));
        }
        let endless_loop = (ending == Ending::Interrupted).then(|| self.endless_loop()).flatten();
        let group = &mut *self.group;
        let next = Overlay::like(&group.overlay);
        Outcome {
            group: group.index,
            ending,
            work: group.work,
            released: between_groups::released_touches(&group.overlay, &group.clocks),
            overlay: std::mem::replace(&mut group.overlay, next),
            releases: std::mem::take(&mut group.releases),
            findings: std::mem::take(&mut group.findings),
            endless_loop,
            reach: std::mem::take(&mut group.reach),
            printed: std::mem::take(&mut group.printed),
            traits: group.traits,
        }
    }

    /// Runs the next operation of the earliest work-items.
    #[inline]
    fn step(&mut self, observe: &mut impl FnMut(&Executor<'_>, &[Lane])) {
        let site = self.group.control.site;
        let op = &self.launch.module.ops[site as usize];
        self.group.site = site;
        self.group.work += DISPATCH_WORK + self.group.control.lanes.len() as u64;
        if op.gathers().is_none_or(|scope| self.gather(scope)) {
            self.group.log.iter_mut().for_each(Vec::clear);
            let lanes = std::mem::take(&mut self.group.control.lanes);
            let is_done = self.execute(op, &lanes);
            observe(self, &lanes);
            self.group.control.lanes = lanes;
            if is_done {
                self.group.control.site += 1;
            } else {
                self.transfer_control(op);
            }
        }
        self.group.tick += 1;
    }

    /// Returns false for an operation that transfers control, and does nothing.
    #[inline]
    fn execute(&mut self, op: &Op, lanes: &[Lane]) -> bool {
        match op {
            Op::Statement(_) => {}
            Op::Copy { to, from } => self.registers.copy(*to, *from, lanes),
            Op::Compute(compute) => self.compute(compute, lanes),
            Op::Offset { to, pointer, index, stride, bound } => {
                self.offset(*to, (*pointer, *index, *stride), bound.as_deref(), lanes)
            }
            Op::Uninitialized(register, _) => {
                for (component, row) in register.rows().enumerate() {
                    let bits = Bits::of(register.ty.scalar).wrap(u64::MAX);
                    let shadow = Shadow {
                        bits,
                        origin: self.group.site,
                        pointer: component as u64,
                        is_computed: false,
                    };
                    self.registers.fill(row, lanes, |_| 0);
                    lanes.iter().for_each(|&lane| self.registers.set_shadow(row, lane, shadow));
                }
            }
            Op::Declare(allocation) => self.reset_variable(*allocation, lanes, false),
            Op::Zero(allocation) => self.reset_variable(*allocation, lanes, true),
            Op::Load(to, address) => self.load(*to, address, lanes),
            Op::Store(address, from, variance) => self.store(address, *from, *variance, lanes),
            Op::CopyMemory { to, from, layout } => self.copy_memory(to, from, layout, lanes),
            Op::Atomic(atomic) => self.atomic(atomic, lanes),
            Op::Fence { flags, order, scope } => self.fence([*flags, *order, *scope], lanes),
            Op::Barrier { scope, flags } => self.barrier(*scope, *flags, lanes),
            Op::BuiltIn(call) => self.built_in(call, lanes),
            Op::Call(_) | Op::Return | Op::Jump(_) | Op::Branch { .. } | Op::Switch { .. } => {
                return false;
            }
        }
        true
    }

    #[inline]
    fn compute(&mut self, compute: &Compute, lanes: &[Lane]) {
        let is_undefined = compute.function.apply(self.registers, lanes, compute.to, &compute.from);
        let has_shadow = compute.from.iter().any(|it| self.registers.has_shadow(*it, lanes));
        if !has_shadow {
            self.registers.clear_shadows(compute.to, lanes);
        }
        if has_shadow || is_undefined {
            for &lane in lanes {
                if !(has_shadow && self.spread_shadow(compute, lane)) && is_undefined {
                    self.check_arithmetic(compute, lane);
                }
            }
        }
    }

    fn offset(
        &mut self,
        to: Row,
        (base, index, stride): (Row, Register, i64),
        bound: Option<&ir::Bound>,
        lanes: &[Lane],
    ) {
        let registers = self.registers;
        let (target, bases, indices) = (&registers[to], &registers[base], &registers[index.first]);
        let (mut highest, length) = (0, bound.map_or(u64::MAX, |it| it.length.saturating_sub(1)));
        let mut add = |lane: usize| {
            let index = indices[lane].get();
            target[lane].set(pointer::add(bases[lane].get(), (index as i64).wrapping_mul(stride)));
            highest = highest.max(index);
        };
        match as_range(lanes).filter(|it| it.end <= registers.lanes()) {
            Some(range) => range.for_each(add),
            None => lanes.iter().for_each(|it| add(*it as usize)),
        }
        registers.clear_shadows(to, lanes);
        if highest <= length
            && !registers.has_shadow(base, lanes)
            && !registers.has_shadow(index.first, lanes)
        {
            return;
        }
        for &lane in lanes {
            let value = indices[lane as usize].get();
            match (
                [index.first, base]
                    .map(|it| registers.shadow(it, lane))
                    .into_iter()
                    .find(|it| it.bits != 0),
                bound,
            ) {
                (Some(shadow), _) => registers.set_shadow(
                    to,
                    lane,
                    Shadow { bits: u64::MAX, is_computed: true, ..shadow },
                ),
                (_, Some(bound)) if value > length => {
                    self.index_out_of_bounds(bound, Bits::of(index.ty.scalar).value(value), lane);
                    registers.set(to, lane, pointer::new(pointer::REPORTED, 0));
                }
                _ => {}
            }
        }
    }

    fn built_in(&mut self, call: &BuiltIn, lanes: &[Lane]) {
        call.result
            .into_iter()
            .flat_map(Register::rows)
            .for_each(|row| self.registers.fill(row, lanes, |_| 0));
        match &call.kind {
            BuiltInKind::Query(query) => self.query(*query, call, lanes),
            BuiltInKind::Collective { scope, collective, .. } => {
                self.collective(*scope, collective, call, lanes)
            }
            BuiltInKind::Ballot(function) => self.ballot_function(*function, call, lanes),
            BuiltInKind::AsyncCopy => self.async_copy(call, lanes),
            BuiltInKind::WaitForCopies => self.wait_for_copies(call, lanes),
            BuiltInKind::ReadImage => self.read_image(call, lanes),
            BuiltInKind::WriteImage => self.write_image(call, lanes),
            BuiltInKind::ImageQuery(query) => self.image_query(*query, call, lanes),
            BuiltInKind::AddressSpace(space) => self.address_space(*space, call, lanes),
            BuiltInKind::Clock => {
                self.set_result(call, 0, lanes, |_| self.group.work & u64::from(u32::MAX))
            }
            BuiltInKind::Printf => lanes.iter().for_each(|&lane| self.printf(call, lane)),
        }
    }

    /// Sets one component of a built-in's result, if it has that one.
    fn set_result(
        &self,
        call: &BuiltIn,
        component: usize,
        lanes: &[Lane],
        value: impl Fn(Lane) -> u64,
    ) {
        if let Some(result) = call.result.filter(|it| component < it.ty.width.into()) {
            let bits = Bits::of(result.ty.scalar);
            self.registers.fill(result.row(component), lanes, |lane| bits.wrap(value(lane)));
        }
    }

    /// The first component of a built-in's argument.
    fn argument(&self, call: &BuiltIn, position: usize, lane: Lane) -> u64 {
        call.arguments.get(position).map_or(0, |it| self.registers.get(it.first, lane))
    }

    fn printf(&mut self, call: &BuiltIn, lane: Lane) {
        let mut arguments = Vec::new();
        for &register in &call.arguments {
            register.rows().for_each(|row| {
                self.require_initialized(row, &[lane], "prints an uninitialised value")
            });
            arguments.push((
                register.ty,
                Vec::from_iter(register.rows().map(|row| self.registers.get(row, lane))),
            ));
        }
        match crate::printf::format(&arguments, |pointer| self.read_string(pointer, lane)) {
            Some(text) => self.group.printed.push(&text),
            None => self.set_result(call, 0, &[lane], |_| u64::MAX),
        }
        self.group.work += 100;
    }
}
