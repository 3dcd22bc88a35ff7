//! Commits the outcomes of one kernel's groups, and sums up what they have found.

use base::Check;
use rustc_hash::FxHashMap;

use crate::{
    Ending, Finding, Findings, Launch, Machine, Memory, Outcome, Pace, Printed,
    finding::{Condition, Key},
    functions::number::{from_bytes, to_real},
    machine::Traits,
    sanitizer::between_groups,
};

/// How many groups are run again to see where their NaNs and infinities arose.
const MAX_TRACES: u32 = 8;

/// It may span several launches of the same kernel.
#[derive(Default)]
pub struct Tally {
    findings: Findings,
    /// For each parameter whose memory was accessed past its end, the bytes that it would have needed.
    pub reach: FxHashMap<usize, u64>,
    traits: Traits,
    traces: u32,
}

impl Tally {
    /// Runs all groups of a launch on this thread. Also returns what they have printed. `pace` is told each group's own work.
    pub fn of_launch(launch: &Launch, memory: &mut Memory, pace: Pace<'_>) -> (Tally, Printed) {
        let (mut tally, mut printed, mut machine) =
            (Tally::default(), Printed::default(), Machine::new(launch));
        memory.begin_launch();
        for group in 0..launch.range.groups() {
            let outcome = machine.run(launch, memory, group, pace);
            printed.append(&outcome.printed);
            if outcome.ending == Ending::Interrupted {
                tally.add_endless_loop(&outcome);
                return (tally, printed);
            }
            tally.commit(launch, memory, &mut machine, outcome, pace);
        }
        tally.check_dimensions(launch);
        (tally, printed)
    }

    /// Checks a group against the earlier ones, and stores its writes. The outcome must not be stale.
    pub fn commit(
        &mut self,
        launch: &Launch,
        memory: &mut Memory,
        machine: &mut Machine,
        mut outcome: Outcome,
        pace: Pace<'_>,
    ) {
        self.findings.append(std::mem::take(&mut outcome.findings));
        let has_written = outcome.overlay.lines.iter().any(|it| it.touches.written() != 0);
        if outcome.traits.stores_non_finite
            && has_written
            && outcome.ending == Ending::Finished
            && self.traces < MAX_TRACES
            && !memory.has_gaps
        {
            self.traces += 1;
            self.findings.append(machine.trace_non_finite(launch, memory, outcome.group, pace));
        }
        between_groups::find_races(launch, memory, &outcome, &mut self.findings);
        outcome.commit(memory);
        for (&parameter, &end) in &outcome.reach {
            self.reach.entry(parameter).and_modify(|it| *it = end.max(*it)).or_insert(end);
        }
        self.traits.asks_id =
            [0, 1, 2].map(|it| self.traits.asks_id[it] || outcome.traits.asks_id[it]);
        self.traits.uses_atomics |= outcome.traits.uses_atomics;
    }

    /// Blames the loop in which a group was interrupted. Returns false if it was in none for long.
    pub fn add_endless_loop(&mut self, outcome: &Outcome) -> bool {
        outcome
            .endless_loop
            .clone()
            .map(|it| self.findings.add(Key::at(it.check, it.range), it))
            .is_some()
    }

    /// Whether the results may depend on the order in which work-items run, even without a race.
    pub fn uses_atomics(&self) -> bool {
        self.traits.uses_atomics
    }

    /// Call it once every group of a launch has been committed.
    pub fn check_dimensions(&mut self, launch: &Launch) {
        let (check, range) = (Check::UnusedDimension, launch.name_range());
        let unused = (0..3).find(|it| launch.range.global[*it] > 1 && !self.traits.asks_id[*it]);
        // Work-items can also tell themselves apart by an atomic counter.
        if let Some(dimension) = unused.filter(|_| !self.traits.uses_atomics)
            && !self.findings.repeat(Key::at(check, range), 0)
        {
            let size = launch.range.global[dimension];
            let message = format!(
                "The launch has {size} work-items along dimension {dimension}, but the kernel never asks for an id along it, \
                 so they all do the same. Use `get_global_id({dimension})`, or launch without that dimension."
            );
            self.findings.add(Key::at(check, range), Finding::new(check, range, message));
        }
    }

    /// The findings that hold for the memory as it is now.
    pub fn findings<'a>(&'a self, memory: &'a Memory) -> impl Iterator<Item = Finding> + 'a {
        let holds = |finding: &&Finding| match finding.condition {
            None => true,
            Some(Condition::IsWritten(buffer)) => memory.buffers[buffer].is_written,
            Some(Condition::IsNonFinite(buffer, at, scalar)) => !to_real(
                scalar,
                from_bytes(memory.buffers[buffer].bytes.iter().skip(at).take(scalar.size())),
            )
            .is_finite(),
        };
        // Only some groups are traced, so the count would mean nothing.
        self.findings.iter().filter(holds).map(|it| Finding {
            count: if it.check == Check::NonFinite { 1 } else { it.count },
            ..it.clone()
        })
    }
}
