//! Steps and runs backward. Both run a stretch of the past again, and remember the last place that would have stopped.

use super::{Debugger, Halt, Host, Moment, Output, Phase, Reason, Stop};
use crate::timeline::{Interrupted, Time};

type Found = Option<(Moment, Stop)>;

impl Debugger {
    /// Undoes the last step. If there is none, goes to the previous line of the work-item in focus, over any calls.
    pub(super) fn step_back(&mut self, host: &dyn Host) -> Result<Halt, Interrupted> {
        if let Some(origin) = self.trail.pop() {
            self.travel(origin, host)?;
            return Ok(self.stopped(Reason::Step, None));
        }
        let (now, mut calls) = (self.moment(), self.sites(self.focus));
        calls.pop();
        let (mut end, interrupt) = (now.time.tick, &|| host.is_interrupted());
        while end > 0 {
            let (start, mut found) = (self.timeline.snapshot_before(end), None);
            self.timeline.seek(now.time.at_tick(start), interrupt)?;
            for tick in start..end {
                let stepper = &self.timeline.stepper;
                let is_line = self.timeline.kernel().lines.is_step_end(stepper.next_site());
                if is_line
                    && calls.starts_with(stepper.calls())
                    && stepper.running().contains(&now.focus)
                {
                    found = Some(tick);
                }
                self.timeline.replay_step(interrupt)?;
            }
            if let Some(tick) = found {
                self.travel(
                    Moment { time: now.time.at_tick(tick), phase: Phase::Before, ..now },
                    host,
                )?;
                return Ok(self.stopped(Reason::Step, None));
            }
            end = start;
        }
        self.stop_at_entry(now.time, host)
    }

    /// Goes to the last breakpoint or finding, or else to the start of the group.
    pub(super) fn reverse_continue(&mut self, host: &dyn Host) -> Result<Halt, Interrupted> {
        self.trail.clear();
        let now = self.moment();
        let is_candidate =
            |it: &usize| self.stops_for(*it) && self.findings[*it].moment.time < now.time;
        let finding = (0..self.findings.len())
            .filter(is_candidate)
            .max_by_key(|it| self.findings[*it].moment.time);
        let finding_time = finding.map(|it| self.findings[it].moment.time);
        let mut found = self.last_hit_in_group(now, host)?;
        if found.is_none() && !finding_time.is_some_and(|it| it.is_in_group_of(now.time)) {
            found = self.last_hit_before_group(now.time, host)?;
        }
        match (found.filter(|it| Some(it.0.time) > finding_time), finding) {
            (Some((moment, stop)), _) => self.travel(moment, host).map(|()| Halt::Stopped(stop)),
            (None, Some(seen)) => self.stop_at_finding(seen, host),
            (None, None) => {
                host.print(Output::Notice(
                    "Nothing earlier stops the run. This is the start of the work-item.",
                ));
                self.stop_at_entry(now.time, host)
            }
        }
    }

    /// Goes to the first statement of the group that runs at this time.
    pub(super) fn stop_at_entry(
        &mut self,
        time: Time,
        host: &dyn Host,
    ) -> Result<Halt, Interrupted> {
        let interrupt = &|| host.is_interrupted();
        self.timeline.seek(time.at_tick(0), interrupt)?;
        while !self.timeline.kernel().lines.is_step_end(self.timeline.stepper.next_site()) {
            self.timeline.replay_step(interrupt)?;
        }
        self.land(Phase::Before, self.focus);
        Ok(self.stopped(Reason::Entry, None))
    }

    fn last_hit_in_group(
        &mut self,
        mut end: Moment,
        host: &dyn Host,
    ) -> Result<Found, Interrupted> {
        loop {
            // Hits are counted from the group's start.
            let start = if self.breakpoints.counts_hits() {
                0
            } else {
                self.timeline.snapshot_before(end.time.tick)
            };
            let found = self.last_hit_in(start, end, host)?;
            if found.is_some() || start == 0 {
                return Ok(found);
            }
            end = Moment { time: end.time.at_tick(start), phase: Phase::Before, ..end };
        }
    }

    fn last_hit_before_group(&mut self, time: Time, host: &dyn Host) -> Result<Found, Interrupted> {
        let (mut found, interrupt) = (None, &|| host.is_interrupted());
        if self.breakpoints.reach_other_groups() {
            self.timeline.seek(Time::default(), interrupt)?;
            while !self.timeline.now().is_in_group_of(time) {
                let end = Moment { time: self.timeline.now().at_tick(u64::MAX), ..self.moment() };
                found = self.last_hit_in(0, end, host)?.or(found);
                self.timeline.skip_group(interrupt)?;
            }
        }
        Ok(found)
    }

    /// Runs the group of `end` from the tick `start` up to there, and gives the last hit before it.
    pub(super) fn last_hit_in(
        &mut self,
        start: u64,
        end: Moment,
        host: &dyn Host,
    ) -> Result<Found, Interrupted> {
        let (mut found, interrupt) = (None, &|| host.is_interrupted());
        self.timeline.seek(end.time.at_tick(start), interrupt)?;
        self.breakpoints.begin_group();
        while self.timeline.now() < end.time && !self.timeline.stepper.has_finished() {
            if let Some(stop) = self.hit_at_statement(None) {
                found = Some((
                    Moment { time: self.timeline.now(), phase: Phase::Before, focus: stop.lane },
                    stop,
                ));
            }
            let registers = self.watched_registers();
            self.timeline.replay_step(interrupt)?;
            if let Some(stop) = self.hit_by_step(&registers, None) {
                let (time, phase) =
                    (self.timeline.now(), Phase::After(self.timeline.stepper.last_site()));
                if (time, phase) < (end.time, end.phase) {
                    found = Some((Moment { time, phase, focus: stop.lane }, stop));
                }
            }
        }
        Ok(found)
    }
}
