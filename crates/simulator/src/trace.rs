//! Runs a group again, operation by operation, to learn what would cost too much to record the first time.

mod non_finite;

use ir::TokenRange;

use crate::{
    Launch, Machine, Memory, Outcome, Pace,
    launch::Home,
    machine::{Executor, LoggedAccess},
    pointer,
    registers::Lane,
    sanitizer::call_notes,
};

/// A byte of a buffer whose reads or writes are looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Watch {
    /// Which of the memory's launches, from 1. With 0, any.
    pub launch: u64,
    pub buffer: usize,
    pub byte: usize,
    pub is_write: bool,
}

/// An access that a [`Watch`] has seen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Witness {
    pub range: TokenRange,
    /// "work-item 3"
    pub work_item: String,
    /// "work-group 0"
    pub work_group: String,
    /// The calls that led there, innermost first.
    pub calls: Vec<(TokenRange, String)>,
}

impl Machine {
    /// The last access of a group that a watch sees. `memory` must be as the group found it.
    pub fn witness(
        &mut self,
        launch: &Launch,
        memory: &Memory,
        outcome: &Outcome,
        watch: Watch,
        pace: Pace<'_>,
    ) -> Option<Witness> {
        let touches = outcome.overlay.touches_at(watch.buffer, watch.byte);
        if ![0, memory.launch].contains(&watch.launch)
            || (if watch.is_write { touches.written() } else { touches.read() }) == 0
        {
            return None;
        }
        let mut witness = None;
        self.trace(launch, memory, outcome.group, pace, |executor, _, accesses| {
            let is_watched = |access: &&LoggedAccess| {
                let allocation = launch.allocation(access.pointer);
                let start = allocation.start + pointer::offset(access.pointer) as u64;
                // An atomic update reads too.
                (access.is_write == watch.is_write || !watch.is_write && witness.is_none())
                    && allocation.home == Home::Global(watch.buffer)
                    && (start..start + access.size).contains(&(watch.byte as u64))
            };
            if let Some(access) = accesses.iter().rfind(is_watched) {
                witness = Some(Witness {
                    range: executor.here(),
                    work_item: executor.who(access.lane),
                    work_group: launch.range.name_group(outcome.group),
                    calls: call_notes(launch, executor.group.site, executor.group.control.calls()),
                });
            }
        });
        witness
    }

    /// Calls `observe` after each operation, with its lanes and its accesses.
    pub(crate) fn trace(
        &mut self,
        launch: &Launch,
        memory: &Memory,
        group: u64,
        pace: Pace<'_>,
        mut observe: impl FnMut(&Executor<'_>, &[Lane], &[LoggedAccess]),
    ) -> Outcome {
        self.group.log = Some(Vec::new());
        let outcome = self.run_observed(launch, memory, group, pace, |executor, lanes| {
            observe(executor, lanes, executor.group.log.as_deref().unwrap_or_default());
        });
        self.group.log = None;
        outcome
    }
}
