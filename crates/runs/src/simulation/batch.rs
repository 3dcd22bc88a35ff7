//! Runs some work-groups on all threads at once, each on the memory as it was before any of them.

use std::sync::{
    OnceLock,
    atomic::{AtomicUsize, Ordering},
};

use simulator::{Launch, Machine, Memory, Outcome};

/// The outcomes that wait to be committed take at most about this much memory for each thread, so that they are still
/// in its cache then.
const BYTES_PER_THREAD: usize = 512 << 10;
/// The work between two commits, for each thread. It is about ten milliseconds'.
const WORK_PER_THREAD: u64 = 8 << 20;
/// What all machines together may take.
const MACHINE_BYTES: u64 = 2 << 30;

/// The machines for one launch, and what its groups have needed so far.
pub(super) struct Crew {
    /// The first serves the calling thread.
    pub(super) machines: Vec<Machine>,
    threads: usize,
    /// The most of any group.
    work: u64,
    bytes: usize,
}

impl Crew {
    pub(super) fn new(launch: &Launch, threads: usize) -> Crew {
        let most = (MACHINE_BYTES / launch.machine_size().max(1)).min(launch.range().groups());
        Crew {
            machines: vec![Machine::new(launch)],
            threads: threads.min(most as usize).max(1),
            work: 0,
            bytes: 0,
        }
    }

    pub(super) fn learn_from(&mut self, outcome: &Outcome) {
        (self.work, self.bytes) = (self.work.max(outcome.work), self.bytes.max(outcome.size()));
    }

    /// How many groups to run at once.
    pub(super) fn batch_size(&self) -> usize {
        let each = WORK_PER_THREAD
            .checked_div(self.work)
            .map_or(1, |it| (it as usize).min(BYTES_PER_THREAD / self.bytes.max(1)));
        if self.threads == 1 { 1 } else { self.threads * each.max(1) }
    }

    /// A group that waits for an earlier one of the batch would never end, so each is interrupted once it has done far
    /// more than any before.
    pub(super) fn run(
        &mut self,
        launch: &Launch,
        memory: &Memory,
        groups: &[u64],
        may_go_on: &(dyn Fn(u64) -> bool + Sync),
    ) -> Vec<Outcome> {
        let most = (16 * self.work).max(64 * WORK_PER_THREAD);
        let outcomes = Vec::from_iter(groups.iter().map(|_| OnceLock::new()));
        let next = AtomicUsize::new(0);
        let work = |machine: &mut Machine| loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(&group) = groups.get(index) else { break };
            _ = outcomes[index].set(
                machine.run(launch, memory, group, &mut |work| work < most && may_go_on(work)),
            );
        };
        self.machines.resize_with(self.threads, || Machine::new(launch));
        let (own, others) = self.machines.split_at_mut(1);
        // The calling thread works too, which leaves one thread of the pool for the editor's requests.
        rayon::in_place_scope(|scope| {
            others.iter_mut().for_each(|machine| scope.spawn(|_| work(machine)));
            work(&mut own[0]);
        });
        outcomes.into_iter().filter_map(OnceLock::into_inner).collect()
    }
}
