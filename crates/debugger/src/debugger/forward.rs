//! Runs forward, to a breakpoint, a finding or the end of a step.

use base::{Code, Severity};
use project::{Diagnostic, Note};
use simulator::{Culprit, Finding, Lane, Site};

use super::{Debugger, Halt, Host, Moment, Motion, Output, Phase, Reason, Seen};
use crate::timeline::Interrupted;

/// What a run forward stops at, besides breakpoints and findings.
#[derive(Clone)]
pub(super) enum Goal {
    Continue,
    /// The next statement of any work-item.
    Pause,
    /// The first statement of a launch.
    Entry(usize),
    /// The next line of the work-item in focus. With `calls`, only one in the function that those lead to or in its
    /// callers. A work-item that waits at a statement is shown there already, so it passes that one: `shown`.
    Line {
        calls: Option<Vec<Site>>,
        shown: Option<Site>,
    },
    /// The return of the work-item in focus from the last of these calls, or with none the kernel's closing brace.
    Return(Vec<Site>),
}

impl Debugger {
    pub(super) fn step_goal(&self, motion: &Motion) -> Goal {
        let mut calls = self.sites(self.focus);
        let is_waiting = !self.timeline.stepper.running().contains(&self.focus);
        let shown = calls.pop().filter(|_| is_waiting);
        match motion {
            Motion::StepOut => Goal::Return(calls),
            Motion::StepInto => Goal::Line { calls: None, shown },
            _ => Goal::Line { calls: Some(calls), shown },
        }
    }

    pub(super) fn run_to(&mut self, goal: Goal, host: &dyn Host) -> Result<Halt, Interrupted> {
        if !goal.is_step() {
            self.trail.clear();
        }
        self.goal = goal;
        self.run(host)
    }

    pub(super) fn run(&mut self, host: &dyn Host) -> Result<Halt, Interrupted> {
        self.recount_hits(host)?;
        loop {
            let halt = match self.timeline.stepper.has_finished() {
                true => self.leave_group(host)?,
                false => match self.stop_before_step(host) {
                    None => self.step(host)?,
                    stop => stop,
                },
            };
            if let Some(halt) = halt {
                return Ok(halt);
            }
            let is_pausing = matches!(self.goal, Goal::Pause);
            if self.timeline.should_poll() && !is_pausing && host.has_request() {
                return Ok(Halt::Yielded);
            }
        }
    }

    #[inline]
    fn stop_before_step(&mut self, host: &dyn Host) -> Option<Halt> {
        let site = self.timeline.stepper.next_site();
        let kind = self
            .timeline
            .kernel()
            .module()
            .statement_at(site)
            .filter(|_| self.phase != Phase::Before)?;
        self.phase = Phase::Before;
        let has_focus = self.timeline.stepper.running().binary_search(&self.focus).is_ok();
        let is_passing = match &mut self.goal {
            Goal::Line { shown, .. } => shown.take_if(|_| has_focus) == Some(site),
            _ => false,
        };
        // A step stays with its work-item, though others pass a breakpoint on the way.
        let hit = (self.hit_at_statement(Some(host)))
            .filter(|it| !is_passing && (!self.goal.is_step() || it.lane == self.focus));
        if let Some(hit) = hit {
            self.follow(hit.lane);
            return Some(Halt::Stopped(hit));
        }
        let (stepper, is_step_end) =
            (&self.timeline.stepper, self.timeline.kernel().lines.is_step_end(site));
        let reason = match &self.goal {
            Goal::Pause => {
                self.focus = self.prefer_focus(stepper.running());
                Reason::Pause
            }
            _ if !has_focus || is_passing => return None,
            Goal::Entry(launch) if *launch == self.launch() => Reason::Entry,
            Goal::Line { calls, .. }
                if is_step_end
                    && calls.as_ref().is_none_or(|it| it.starts_with(stepper.calls())) =>
            {
                Reason::Step
            }
            Goal::Return(_)
                if stepper.calls().is_empty() && kind == ir::Statement::ClosingBrace =>
            {
                Reason::Step
            }
            _ => return None,
        };
        Some(self.stopped(reason, None))
    }

    #[inline]
    fn step(&mut self, host: &dyn Host) -> Result<Option<Halt>, Interrupted> {
        let (before, known) = (self.moment(), self.timeline.stepper.findings().count());
        let registers = self.watched_registers();
        if let Some(printed) = self.timeline.step() {
            self.console.print(before.time, &printed, host);
        }
        self.phase = Phase::Arrived;
        if self.timeline.stepper.findings().count() > known {
            let new = Vec::from_iter(self.timeline.stepper.findings().iter().skip(known).cloned());
            for finding in new {
                let seen = self.see(&finding, before.time.tick, host);
                // A mistake that is made over and over stops the run only the first time.
                if self.stops_for(seen)
                    && self.findings[seen].moment.time == before.time
                    && before.phase != Phase::Before
                {
                    return self.stop_at_finding(seen, host).map(Some);
                }
            }
        }
        if let Some(hit) = self.hit_by_step(&registers, Some(host)) {
            self.phase = Phase::After(self.timeline.stepper.last_site());
            self.follow(hit.lane);
            return Ok(Some(Halt::Stopped(hit)));
        }
        if let Goal::Return(calls) = &self.goal
            && self.timeline.stepper.calls().len() < calls.len()
            && self.timeline.stepper.running().contains(&self.focus)
        {
            self.phase = Phase::After(calls[calls.len() - 1]);
            return Ok(Some(self.stopped(Reason::Step, None)));
        }
        Ok(None)
    }

    /// Goes on from a group that has finished.
    fn leave_group(&mut self, host: &dyn Host) -> Result<Option<Halt>, Interrupted> {
        let (outcome, findings) = self.timeline.end_group();
        for finding in findings {
            let known = self.findings.len();
            let seen = self.see(&finding, self.timeline.now().tick, host);
            if seen == known && self.stops_for(seen) {
                self.findings[seen].moment.time.tick = self.locate(&finding, host)?;
                return self.stop_at_finding(seen, host).map(Some);
            }
        }
        let is_chosen = self.chosen_in(self.launch()).is_some_and(|it| it.0 == outcome.group);
        let is_last_launch = self.launch() + 1 == self.timeline.order.len();
        let is_last = self.timeline.is_in_last_group();
        if is_last || is_chosen && is_last_launch && !self.breakpoints.watches_a_buffer() {
            if !is_last {
                host.print(Output::Notice(
                    "The chosen work-item has ended. The remaining work-groups were not run.",
                ));
            }
            let has_errors = self.findings.iter().any(|it| it.diagnostic.is_error());
            return Ok(Some(Halt::Ended { has_errors }));
        }
        self.timeline.commit(&outcome);
        self.breakpoints.begin_group();
        self.phase = Phase::Arrived;
        self.focus = self
            .chosen_in(self.launch())
            .filter(|it| it.0 == self.timeline.stepper.group())
            .map_or(0, |it| it.1);
        if self.goal.is_step() {
            self.goal = Goal::Continue;
            self.trail.clear();
        }
        Ok(None)
    }

    /// The tick of a mistake that shows only at its group's end. It leaves the timeline there.
    pub(super) fn locate(
        &mut self,
        finding: &Finding,
        host: &dyn Host,
    ) -> Result<u64, Interrupted> {
        let Some(Culprit { lane, site, .. }) = finding.culprit else { return Ok(0) };
        let (timeline, interrupt) = (&mut self.timeline, &|| host.is_interrupted());
        timeline.seek(timeline.now().at_tick(0), interrupt)?;
        timeline.log_accesses(true);
        let mut found = Ok(0);
        while !timeline.stepper.has_finished() && found.is_ok() {
            let stepper = &timeline.stepper;
            let (tick, is_there) =
                (stepper.tick(), stepper.next_site() == site && stepper.running().contains(&lane));
            found = timeline.replay_step(interrupt).map(|()| 0);
            let touches = |watch: simulator::Watch| {
                let accesses =
                    timeline.stepper.accesses().iter().filter(|it| it.work_item() == lane);
                accesses
                    .filter_map(|it| it.region(&timeline.kernel().launch))
                    .any(|it| it.has_byte(watch.buffer, watch.byte as u64))
            };
            if is_there && finding.earlier_access.is_none_or(touches) {
                found = Ok(tick);
                break;
            }
        }
        timeline.log_accesses(self.breakpoints.watches_memory());
        found
    }

    /// Returns the finding's index among those that were seen. A new one is printed.
    pub(super) fn see(&mut self, finding: &Finding, tick: u64, host: &dyn Host) -> usize {
        let kernel = self.timeline.kernel();
        let (code, span) = (Code::Simulator(finding.check), kernel.place(finding.range));
        if let Some(known) = self
            .findings
            .iter()
            .position(|it| it.diagnostic.code == code && it.diagnostic.span == span)
        {
            return known;
        }
        let notes =
            finding.notes.iter().map(|it| Note { span: kernel.place(it.0), message: it.1.clone() });
        let diagnostic = Diagnostic {
            code,
            notes: notes.collect(),
            ..Diagnostic::new(finding.check.severity(), span, &finding.message)
        };
        // Whether a note holds depends on the memory at the end of the run.
        if diagnostic.severity != Severity::Information {
            host.print(Output::Finding(&diagnostic));
        }
        let focus: Lane = finding.culprit.map_or(self.focus, |it| it.lane);
        let moment =
            Moment { time: self.timeline.now().at_tick(tick), phase: Phase::Before, focus };
        self.findings.push(Seen { moment, diagnostic });
        self.findings.len() - 1
    }

    pub(super) fn stops_for(&self, seen: usize) -> bool {
        self.stops_at.contains(&self.findings[seen].diagnostic.severity)
    }

    /// Goes to before the operation that makes the mistake, where its operands can still be seen.
    pub(super) fn stop_at_finding(
        &mut self,
        seen: usize,
        host: &dyn Host,
    ) -> Result<Halt, Interrupted> {
        let (moment, diagnostic) =
            (self.findings[seen].moment, self.findings[seen].diagnostic.clone());
        self.travel(moment, host)?;
        self.trail.retain(|it| it.time < moment.time);
        let description = Some(diagnostic.message.clone());
        Ok(self.stopped(Reason::Finding(Box::new(diagnostic)), description))
    }
}

impl Goal {
    fn is_step(&self) -> bool {
        matches!(self, Goal::Line { .. } | Goal::Return(_))
    }
}
