//! Finds a place in the run without stopping on the way: another work-item, a mistake, or the store of an element.

use base::Check;
use rustc_hash::FxHashMap;
use simulator::{Finding, Lane, Site};

use super::{Debugger, Halt, Host, Moment, Output, Phase, Reason, Start, forward::Goal};
use crate::timeline::{Interrupted, Time};

/// The work of a launch that is run whole to find a store. It takes some tenths of a second.
const SMALL_LAUNCH_WORK: u64 = 200 << 20;
/// The work after which a group is taken to be in its endless loop, and not on the way there.
const ENDLESS_WORK: u64 = 100 << 20;

impl Debugger {
    pub(super) fn start(&mut self, start: Start, host: &dyn Host) -> Result<Halt, Interrupted> {
        let (halt, failure) = match start {
            Start::Breakpoint => return self.run_to(Goal::Continue, host),
            Start::Entry { launch } => return self.run_to(Goal::Entry(launch), host),
            Start::Finding { launch, check, line } => {
                self.timeline
                    .seek(Time { launch, ..Time::default() }, &|| host.is_interrupted())?;
                let failure =
                    "The work-item no longer makes that mistake there. Sanitize the run again.";
                (self.go_to_finding(check, line, host)?, failure.to_owned())
            }
            Start::Writer { buffer, byte, name, guesses } => (
                self.go_to_writer((buffer, byte), &name, &guesses, host)?,
                format!("No work-item writes `{name}`."),
            ),
        };
        if let Some(halt) = halt {
            return Ok(halt);
        }
        host.print(Output::Warning(&failure));
        self.timeline.reorder(self.chosen_in(self.launch()).map(|it| it.0));
        self.stop_at_entry(self.timeline.now(), host)
    }

    /// Within the group, only the focus moves. Another group runs alone, until the work-item is where the one in focus
    /// was: at the same statement, and in a loop in the same turn.
    pub(super) fn go_to(&mut self, ids: &[u64], host: &dyn Host) -> Result<Halt, Interrupted> {
        let range = *self.timeline.kernel().launch.range();
        let (group, lane) = range.locate(ids).expect("the caller has checked the ids");
        self.trail.clear();
        if group == self.timeline.stepper.group() {
            self.follow(lane);
            return Ok(self.stopped(Reason::GoTo, None));
        }
        let (now, mut visits, mut last) = (self.moment(), FxHashMap::<Site, u64>::default(), None);
        let end = now.time.tick + u64::from(now.phase == Phase::Before);
        self.visit_statements(now.focus, end, host, |site, _| {
            *visits.entry(site).or_default() += 1;
            last = Some(site);
            true
        })?;
        self.timeline.reorder(Some(group));
        self.forget_future();
        let (mut missing, mut found) = (last.map_or(0, |it| visits[&it]), None);
        self.visit_statements(lane, u64::MAX, host, |site, time| {
            if Some(site) == last {
                (missing, found) = (missing - 1, Some(time));
            }
            missing > 0
        })?;
        self.focus = lane;
        let Some(time) = found else {
            host.print(Output::Notice(&format!(
                "That line is not reached by {}. This is its start.",
                self.who(lane)
            )));
            return self.stop_at_entry(self.timeline.now(), host);
        };
        self.travel(Moment { time, phase: Phase::Before, focus: lane }, host)?;
        Ok(self.stopped(Reason::GoTo, None))
    }

    /// Runs the group from its start, before the tick `end`, for as long as `visit` says so at each statement that a
    /// work-item comes to.
    fn visit_statements(
        &mut self,
        lane: Lane,
        end: u64,
        host: &dyn Host,
        mut visit: impl FnMut(Site, Time) -> bool,
    ) -> Result<(), Interrupted> {
        let (timeline, interrupt) = (&mut self.timeline, &|| host.is_interrupted());
        timeline.seek(timeline.now().at_tick(0), interrupt)?;
        while timeline.stepper.tick() < end && !timeline.stepper.has_finished() {
            let site = timeline.stepper.next_site();
            let is_visit = timeline.kernel().module().statement_at(site).is_some()
                && timeline.stepper.running().contains(&lane);
            if is_visit && !visit(site, timeline.now()) {
                break;
            }
            timeline.replay_step(interrupt)?;
        }
        Ok(())
    }

    /// Tries the chosen work-item's group alone, and then after the groups that precede it.
    fn go_to_finding(
        &mut self,
        check: Check,
        line: u32,
        host: &dyn Host,
    ) -> Result<Option<Halt>, Interrupted> {
        let interrupt = &|| host.is_interrupted();
        let Some((group, lane)) = self.chosen_in(self.launch()) else { return Ok(None) };
        if check == Check::EndlessLoop {
            while self.timeline.stepper.work() < ENDLESS_WORK
                && !self.timeline.stepper.has_finished()
            {
                self.timeline.replay_step(interrupt)?;
            }
            self.focus = lane;
            return (!self.timeline.stepper.has_finished())
                .then(|| self.run_to(Goal::Pause, host))
                .transpose();
        }
        let mut found = self.find_in_group(check, line, host)?;
        if found.is_none() && group > 0 {
            self.timeline.reorder(None);
            self.timeline.seek(Time { turn: group, ..self.timeline.now() }, interrupt)?;
            found = self.find_in_group(check, line, host)?;
        }
        let Some(finding) = found else { return Ok(None) };
        let tick = match finding.culprit.and_then(|it| it.tick) {
            Some(tick) => tick,
            None => self.locate(&finding, host)?,
        };
        let seen = self.see(&finding, tick, host);
        self.stop_at_finding(seen, host).map(Some)
    }

    fn find_in_group(
        &mut self,
        check: Check,
        line: u32,
        host: &dyn Host,
    ) -> Result<Option<Finding>, Interrupted> {
        let (kernels, timeline) = (self.timeline.kernels.clone(), &mut self.timeline);
        let kernel = &kernels[timeline.step_index()];
        let is_it =
            |it: &&Finding| it.check == check && kernel.place(it.range).start().line == line;
        if check == Check::NonFinite {
            let origins =
                timeline.stepper.non_finite_origins(&kernel.launch, &timeline.memory, &mut |_| {
                    !host.is_interrupted()
                });
            return Ok(origins.iter().find(is_it).cloned());
        }
        let mut known = 0;
        while !timeline.stepper.has_finished() {
            timeline.replay_step(&|| host.is_interrupted())?;
            if let Some(finding) = timeline.stepper.findings().iter().skip(known).find(is_it) {
                return Ok(Some(finding.clone()));
            }
            known = timeline.stepper.findings().count();
        }
        Ok(timeline.end_group().1.iter().find(is_it).cloned())
    }

    fn go_to_writer(
        &mut self,
        (buffer, byte): (usize, u64),
        name: &str,
        guesses: &[Vec<u64>],
        host: &dyn Host,
    ) -> Result<Option<Halt>, Interrupted> {
        let Some((group, is_certain)) = self.find_writing_group((buffer, byte), guesses, host)?
        else {
            return Ok(None);
        };
        let (timeline, interrupt) = (&mut self.timeline, &|| host.is_interrupted());
        timeline.seek(group, interrupt)?;
        timeline.log_accesses(true);
        let (mut store, mut replayed) = (None, Ok(()));
        while replayed.is_ok() && !timeline.stepper.has_finished() {
            replayed = timeline.replay_step(interrupt);
            let mut writes = timeline.stepper.accesses().iter().filter(|it| it.is_write);
            let write = writes.rfind(|it| {
                it.region(&timeline.kernel().launch).is_some_and(|it| it.has_byte(buffer, byte))
            });
            let phase = Phase::After(timeline.stepper.last_site());
            store = write
                .map(|it| Moment { time: timeline.now(), phase, focus: it.work_item() })
                .or(store);
        }
        timeline.log_accesses(self.breakpoints.watches_memory());
        replayed?;
        let Some(store) = store else { return Ok(None) };
        self.travel(store, host)?;
        self.choose_focus();
        if !is_certain {
            host.print(Output::Notice(&format!(
                "The launch is large, so not every work-group was run. If another one writes `{name}` too, Sanitize reports that as a race."
            )));
        }
        let description = format!("`{name}` is written by {}.", self.who(store.focus));
        Ok(Some(self.stopped(Reason::DataBreakpoint(Vec::new()), Some(description))))
    }

    /// The start of the last group that writes a byte, and whether all groups after it were seen not to.
    fn find_writing_group(
        &mut self,
        (buffer, byte): (usize, u64),
        guesses: &[Vec<u64>],
        host: &dyn Host,
    ) -> Result<Option<(Time, bool)>, Interrupted> {
        let (timeline, interrupt) = (&mut self.timeline, &|| host.is_interrupted());
        let may_write = |it: &usize| timeline.launch_at(*it).written_buffers().contains(&buffer);
        let Some(last) = (0..timeline.order.len()).rfind(may_write) else { return Ok(None) };
        let (mut found, mut is_large) = (None, false);
        loop {
            timeline.replay_to(u64::MAX, interrupt)?;
            let (now, groups) =
                (timeline.now().at_tick(0), timeline.kernel().launch.range().groups());
            // With atomics, many groups may write one element without a race.
            if now == (Time { launch: last, ..Time::default() }) && !timeline.stepper.uses_atomics()
            {
                is_large = groups > 1
                    && timeline.stepper.work().saturating_mul(groups) > SMALL_LAUNCH_WORK;
                for &guess in guesses[timeline.step_index()].iter().filter(|_| is_large) {
                    timeline.reorder(Some(guess));
                    timeline.replay_to(u64::MAX, interrupt)?;
                    if timeline.stepper.has_written(buffer, byte)
                        && !timeline.stepper.uses_atomics()
                    {
                        return Ok(Some((now, false)));
                    }
                }
                timeline.reorder(None);
                timeline.replay_to(u64::MAX, interrupt)?;
            }
            if timeline.stepper.has_written(buffer, byte) {
                found = Some((now, !is_large));
                if is_large && !timeline.stepper.uses_atomics() {
                    return Ok(found);
                }
            }
            if now.launch == last && now.turn + 1 == groups {
                return Ok(found);
            }
            timeline.skip_group(interrupt)?;
        }
    }
}
