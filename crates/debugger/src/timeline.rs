//! The state of a run at any time.
//!
//! Going forward is running. Going back is running again: within a group from a snapshot of it, and else from a
//! checkpoint of the memory. What the user has assigned is assigned again on the way.

use std::rc::Rc;

use simulator::{Checkpoint, Finding, Lane, Launch, Memory, Outcome, Printed, Stepper};

use crate::kernel::{Expression, Kernel};

/// The work between two snapshots, at least: some milliseconds'.
const SNAPSHOT_WORK: u64 = 4 << 20;
const SNAPSHOT_BYTES: u64 = 256 << 20;
const MAX_SNAPSHOTS: u64 = 128;
/// The steps between two looks at whether the user is waiting.
const STEPS_PER_POLL: u32 = 256;

/// The time before one step of one group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Time {
    /// An index into the run's order.
    pub(crate) launch: usize,
    /// How many groups of the launch come before this one.
    pub(crate) turn: u64,
    pub(crate) tick: u64,
}

/// The user has paused a search. The timeline is at some time on its way.
pub(crate) struct Interrupted;

/// Says whether to give up.
pub(crate) type Interrupt<'a> = &'a dyn Fn() -> bool;

pub(crate) struct Timeline {
    pub(crate) kernels: Rc<[Kernel]>,
    /// The index in `kernels` of each launch.
    pub(crate) order: Vec<usize>,
    /// For each launch, the group that runs before all others, if one is chosen.
    pub(crate) first_groups: Vec<Option<u64>>,
    pub(crate) memory: Memory,
    pub(crate) stepper: Stepper,
    launch: usize,
    turn: u64,
    /// Of the running group, the earliest first.
    snapshots: Vec<Stepper>,
    /// The work at which the next snapshot is due.
    next_snapshot: u64,
    /// The memory before the first launch and before the running one. Each is taken when a group first changes it.
    checkpoints: [Option<Rc<Checkpoint>>; 2],
    /// In the order of their times.
    edits: Vec<Edit>,
    logs_accesses: bool,
    steps_since_poll: u32,
}

/// An expression with side effects that the user has evaluated.
struct Edit {
    time: Time,
    expression: Rc<Expression>,
    lanes: Vec<Lane>,
}

impl Time {
    pub(crate) fn at_tick(self, tick: u64) -> Time {
        Time { tick, ..self }
    }

    pub(crate) fn is_in_group_of(self, other: Time) -> bool {
        self.at_tick(0) == other.at_tick(0)
    }
}

impl Timeline {
    pub(crate) fn new(kernels: Rc<[Kernel]>, order: Vec<usize>, mut memory: Memory) -> Timeline {
        memory.begin_launch();
        let stepper = Stepper::new(&kernels[order[0]].launch, &memory, 0);
        let (first_groups, (snapshots, checkpoints, edits)) =
            (vec![None; order.len()], Default::default());
        Timeline {
            kernels,
            order,
            first_groups,
            memory,
            stepper,
            launch: 0,
            turn: 0,
            snapshots,
            next_snapshot: SNAPSHOT_WORK,
            checkpoints,
            edits,
            logs_accesses: false,
            steps_since_poll: 0,
        }
    }

    #[inline]
    pub(crate) fn now(&self) -> Time {
        Time { launch: self.launch, turn: self.turn, tick: self.stepper.tick() }
    }

    /// The index in `kernels` of the one that is running.
    #[inline]
    pub(crate) fn step_index(&self) -> usize {
        self.order[self.launch]
    }

    #[inline]
    pub(crate) fn kernel(&self) -> &Kernel {
        &self.kernels[self.step_index()]
    }

    pub(crate) fn launch_at(&self, index: usize) -> &Launch {
        &self.kernels[self.order[index]].launch
    }

    /// Whether the running group was chosen to run before the others of its launch.
    pub(crate) fn runs_alone(&self) -> bool {
        self.turn == 0
            && self.first_groups[self.launch].is_some()
            && self.kernel().launch.range().groups() > 1
    }

    pub(crate) fn log_accesses(&mut self, is_on: bool) {
        self.logs_accesses = is_on;
        self.stepper.log_accesses(is_on);
    }

    /// The group must not have finished. Returns what the step has printed.
    #[inline]
    pub(crate) fn step(&mut self) -> Option<Printed> {
        self.stepper.step(&self.kernels[self.order[self.launch]].launch, &self.memory);
        let printed = self.stepper.take_printed();
        self.repeat_edits();
        if self.stepper.work() >= self.next_snapshot {
            self.take_snapshot();
        }
        printed
    }

    /// Whether it is time to ask if the user is waiting.
    #[inline]
    pub(crate) fn should_poll(&mut self) -> bool {
        self.steps_since_poll = (self.steps_since_poll + 1) % STEPS_PER_POLL;
        self.steps_since_poll == 0
    }

    /// A step whose output has been seen before, or is not wanted.
    #[inline]
    pub(crate) fn replay_step(&mut self, interrupt: Interrupt<'_>) -> Result<(), Interrupted> {
        self.step();
        if self.should_poll() && interrupt() { Err(Interrupted) } else { Ok(()) }
    }

    /// Runs the group to its end, or up to this tick.
    pub(crate) fn replay_to(
        &mut self,
        tick: u64,
        interrupt: Interrupt<'_>,
    ) -> Result<(), Interrupted> {
        while self.stepper.tick() < tick && !self.stepper.has_finished() {
            self.replay_step(interrupt)?;
        }
        Ok(())
    }

    /// Ends a group that has finished. [Commit](Self::commit) its outcome next, or else [go back](Self::seek).
    pub(crate) fn end_group(&mut self) -> (Outcome, Vec<Finding>) {
        self.stepper.end(&self.kernels[self.order[self.launch]].launch, &self.memory)
    }

    pub(crate) fn is_in_last_group(&self) -> bool {
        self.launch + 1 == self.order.len()
            && self.turn + 1 == self.kernel().launch.range().groups()
    }

    /// Stores the writes of a group that is not the last, and goes to the start of the next.
    pub(crate) fn commit(&mut self, outcome: &Outcome) {
        if self.turn == 0 && self.checkpoints[1].is_none() {
            self.checkpoints[1] = Some(Rc::new(self.memory.checkpoint()));
            self.checkpoints[0] = self.checkpoints[0].take().or(self.checkpoints[1].clone());
        }
        outcome.commit(&mut self.memory);
        if self.turn + 1 < self.kernel().launch.range().groups() {
            self.turn += 1;
            self.begin_group();
        } else {
            self.checkpoints[1] = None;
            self.begin_launch(self.launch + 1);
        }
    }

    /// Runs the rest of a group that is not the last, and goes to the start of the next.
    pub(crate) fn skip_group(&mut self, interrupt: Interrupt<'_>) -> Result<(), Interrupted> {
        self.replay_to(u64::MAX, interrupt)?;
        let (outcome, _) = self.end_group();
        self.commit(&outcome);
        Ok(())
    }

    /// Goes to a time, or to the end of its group if that comes first.
    pub(crate) fn seek(&mut self, time: Time, interrupt: Interrupt<'_>) -> Result<(), Interrupted> {
        if (time.launch, time.turn) < (self.launch, self.turn) {
            self.rewind_to_launch(if time.launch == self.launch { time.launch } else { 0 });
        }
        while !self.now().is_in_group_of(time) {
            self.skip_group(interrupt)?;
        }
        let snapshot = self.snapshots.iter().rfind(|it| it.tick() <= time.tick);
        let must_go_back = self.stepper.tick() > time.tick || self.stepper.has_finished();
        match snapshot {
            Some(snapshot) if must_go_back || snapshot.tick() > self.stepper.tick() => {
                self.stepper = snapshot.clone();
                self.stepper.log_accesses(self.logs_accesses);
                self.plan_snapshot();
            }
            None if must_go_back => self.restart_group(),
            _ => {}
        }
        self.replay_to(time.tick, interrupt)
    }

    /// The tick of the last snapshot before this one, or 0.
    pub(crate) fn snapshot_before(&self, tick: u64) -> u64 {
        self.snapshots.iter().map(Stepper::tick).rfind(|it| *it < tick).unwrap_or(0)
    }

    /// Starts the running launch again, with this group first or in the natural order.
    pub(crate) fn reorder(&mut self, first_group: Option<u64>) {
        self.first_groups[self.launch] = first_group;
        self.edits.retain(|it| it.time.launch < self.launch);
        self.rewind_to_launch(self.launch);
    }

    /// Takes on a group in which an expression has just been evaluated, with its side effects.
    pub(crate) fn edit(&mut self, edited: Stepper, expression: Rc<Expression>, lanes: Vec<Lane>) {
        let time = self.now();
        self.snapshots.retain(|it| it.tick() < time.tick);
        self.edits.push(Edit { time, expression, lanes });
        self.stepper = edited;
    }

    /// Undoes the edits that the user has gone back over. Returns whether there were any.
    pub(crate) fn drop_later_edits(&mut self) -> bool {
        let now = self.now();
        let has_any = self.edits.extract_if(.., |it| it.time > now).count() > 0;
        self.snapshots.retain(|it| !has_any || it.tick() <= now.tick);
        has_any
    }

    /// `launch` is the running one or the first.
    fn rewind_to_launch(&mut self, launch: usize) {
        let checkpoint = self.checkpoints[usize::from(launch == self.launch)].clone();
        checkpoint.iter().for_each(|it| self.memory.restore(it));
        self.checkpoints[1] = checkpoint;
        self.begin_launch(launch);
    }

    fn begin_launch(&mut self, launch: usize) {
        if self.order[launch] != self.step_index() {
            self.stepper = Stepper::new(self.launch_at(launch), &self.memory, 0);
            self.stepper.log_accesses(self.logs_accesses);
        }
        (self.launch, self.turn) = (launch, 0);
        self.memory.begin_launch();
        self.begin_group();
    }

    fn begin_group(&mut self) {
        self.snapshots.clear();
        self.restart_group();
    }

    fn restart_group(&mut self) {
        let group = match self.first_groups[self.launch] {
            Some(first) if self.turn == 0 => first,
            Some(first) if self.turn <= first => self.turn - 1,
            _ => self.turn,
        };
        self.stepper.begin(&self.kernels[self.order[self.launch]].launch, &self.memory, group);
        self.repeat_edits();
        self.plan_snapshot();
    }

    #[inline]
    fn repeat_edits(&mut self) {
        let now = self.now();
        for Edit { expression, lanes, .. } in self.edits.iter().filter(|it| it.time == now) {
            // It has succeeded in this very state before.
            _ = self.stepper.evaluate(&self.memory, &expression.code, lanes);
        }
    }

    /// Copying the group must cost far less than running it.
    fn plan_snapshot(&mut self) {
        self.next_snapshot =
            self.stepper.work() + SNAPSHOT_WORK.max(2 * self.stepper.size(&self.kernel().launch));
    }

    /// When there are too many, they are thinned out so that the gaps grow with the distance from now.
    #[cold]
    fn take_snapshot(&mut self) {
        self.plan_snapshot();
        let (tick, size) = (self.stepper.tick(), self.stepper.size(&self.kernel().launch));
        let Err(position) = self.snapshots.binary_search_by_key(&tick, Stepper::tick) else {
            return;
        };
        self.snapshots.insert(position, self.stepper.clone());
        while self.snapshots.len() as u64 > (SNAPSHOT_BYTES / size.max(1)).min(MAX_SNAPSHOTS) {
            let ticks = Vec::from_iter(self.snapshots.iter().map(Stepper::tick));
            let loss = |index: &usize| {
                let before = index.checked_sub(1).map_or(0, |it| ticks[it]);
                let gap = ticks.get(index + 1).unwrap_or(&ticks[*index]) - before;
                gap as f64 / ticks[*index].abs_diff(tick) as f64
            };
            let least = (0..ticks.len()).min_by(|a, b| loss(a).total_cmp(&loss(b)));
            self.snapshots.remove(least.unwrap_or(0));
        }
    }
}
