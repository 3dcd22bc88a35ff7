//! Runs one work-group an operation at a time, for a debugger.

use super::{Executor, LoggedAccess, Machine, Outcome};
use crate::{
    Finding, Findings, Lane, Launch, Memory, Pace, Printed, Site, overlay::Overlay,
    sanitizer::between_groups,
};

/// A group that is paused between two operations. A clone is a snapshot of it.
///
/// Every method must get the launch that it was made for, and the memory as it was when the group began.
#[derive(Clone)]
pub struct Stepper {
    pub(super) machine: Machine,
}

impl Stepper {
    pub fn new(launch: &Launch, memory: &Memory, group: u64) -> Stepper {
        let mut stepper = Stepper { machine: Machine::new(launch) };
        stepper.begin(launch, memory, group);
        stepper
    }

    /// Drops the group that is running, and goes to the start of one.
    pub fn begin(&mut self, launch: &Launch, memory: &Memory, group: u64) {
        let own = &mut self.machine.group;
        (own.overlay, own.findings, own.printed) =
            (Overlay::like(&own.overlay), Findings::default(), Printed::default());
        own.releases.clear();
        self.executor(launch, memory).begin(group);
    }

    /// Runs the next operation for the [running](Self::running) work-items.
    #[inline]
    pub fn step(&mut self, launch: &Launch, memory: &Memory) {
        self.machine.group.log.iter_mut().for_each(Vec::clear);
        self.executor(launch, memory).step(&mut |_, _| {});
    }

    /// Ends a group that [has finished](Self::has_finished). Its findings are those that only its end can show: races
    /// with earlier groups, and copies that were never awaited.
    pub fn end(&mut self, launch: &Launch, memory: &Memory) -> (Outcome, Vec<Finding>) {
        self.machine.group.findings = Findings::default();
        let mut outcome = self.executor(launch, memory).end();
        let mut findings = std::mem::take(&mut outcome.findings);
        between_groups::find_races(launch, memory, &outcome, &mut findings);
        (outcome, findings.iter().cloned().collect())
    }

    /// Where the NaNs and infinities that this group stores arise. It runs the group once more to find out.
    pub fn non_finite_origins(&self, launch: &Launch, memory: &Memory, pace: Pace<'_>) -> Findings {
        Machine::new(launch).trace_non_finite(launch, memory, self.group(), pace)
    }

    fn executor<'a>(&'a mut self, launch: &'a Launch, memory: &'a Memory) -> Executor<'a> {
        let Machine { registers, group } = &mut self.machine;
        Executor { launch, memory, registers, group }
    }

    #[inline]
    pub fn has_finished(&self) -> bool {
        self.machine.group.ending.is_some()
    }

    pub fn group(&self) -> u64 {
        self.machine.group.index
    }

    /// How many steps the group has taken.
    #[inline]
    pub fn tick(&self) -> u64 {
        self.machine.group.tick
    }

    /// As a [`Pace`] is told it.
    #[inline]
    pub fn work(&self) -> u64 {
        self.machine.group.work
    }

    /// About how many bytes a snapshot takes.
    pub fn size(&self, launch: &Launch) -> u64 {
        let overlay = &self.machine.group.overlay;
        launch.machine_size() + (size_of_val(&*overlay.lines) + size_of_val(&*overlay.cells)) as u64
    }

    /// The work-items that take the next step.
    #[inline]
    pub fn running(&self) -> &[Lane] {
        &self.machine.group.control.lanes
    }

    /// The operation of the next step.
    #[inline]
    pub fn next_site(&self) -> Site {
        self.machine.group.control.site
    }

    /// The operation of the last step.
    pub fn last_site(&self) -> Site {
        self.machine.group.site
    }

    /// The calls that the running work-items have not returned from, outermost first.
    #[inline]
    pub fn calls(&self) -> &[Site] {
        self.machine.group.control.calls()
    }

    /// The work-items that are together, the running ones first. Each has its calls and its next operation. Those that
    /// have ended are in none.
    pub fn strands(&self) -> impl Iterator<Item = (&[Lane], &[Site], Site)> {
        self.machine.group.control.strands()
    }

    /// What the checks have found in this group so far.
    #[inline]
    pub fn findings(&self) -> &Findings {
        &self.machine.group.findings
    }

    /// What `printf` has written since the last call.
    #[inline]
    pub fn take_printed(&mut self) -> Option<Printed> {
        let printed = &mut self.machine.group.printed;
        (!printed.bytes.is_empty()).then(|| std::mem::take(printed))
    }

    /// Turns [`Stepper::accesses`] on or off. Steps are slower with it.
    pub fn log_accesses(&mut self, is_on: bool) {
        self.machine.group.log = is_on.then(Vec::new);
    }

    /// Those of the last step.
    #[inline]
    pub fn accesses(&self) -> &[LoggedAccess] {
        self.machine.group.log.as_deref().unwrap_or_default()
    }

    pub fn uses_atomics(&self) -> bool {
        self.machine.group.traits.uses_atomics
    }
}

impl Outcome {
    /// Stores the writes of a group that a [`Stepper`] has ended, and remembers its accesses for the later groups.
    pub fn commit(&self, memory: &mut Memory) {
        between_groups::record(memory, self);
        self.overlay.write_back(memory);
    }
}
