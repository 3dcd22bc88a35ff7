//! Which work-items run next.
//!
//! Work-items at the same operation, under the same calls, form a strand. A branch splits a strand. The earliest
//! strand runs, so the later ones wait where the paths join, and merge there. A barrier that finds only a part of its
//! group is therefore divergent.
//!
//! Two things break that order, and a barrier then waits for the rest: a backward `goto`, and a strand that spins on a
//! lock, which gives way to the one that holds it.

use std::{cmp::Ordering, collections::VecDeque, mem};

use base::Check;
use reference::Scope;

use super::{Ending, Executor};
use crate::{
    Finding, Launch, Site,
    finding::Key,
    functions::number::Bits,
    module::Op,
    registers::{Lane, Row},
    sanitizer::{capitalized, counted, synchronization::FenceFlags},
};

/// The turns of a loop that polls memory without changing any, after which its strand gives way. Once one has, the
/// next do sooner.
const PATIENCE: [u32; 2] = [256, 4];

#[derive(Clone, Default)]
pub(crate) struct Control {
    // The strand that runs.
    pub(super) site: Site,
    pub(super) lanes: Vec<Lane>,
    calls: Vec<Site>,
    /// The earliest is last.
    waiting: Vec<Strand>,
    /// Those that have given way while spinning.
    spinning: VecDeque<Strand>,
    /// Those that wait at a barrier for work-items that are out of step.
    blocked: Vec<Strand>,
    spare_lists: Vec<Vec<Lane>>,
    loops: Vec<Loop>,
    /// Whether the strand has read `volatile` or atomic memory in this turn of its loop.
    pub(super) has_polled: bool,
    /// The turns of polling since shared memory last changed.
    pub(super) idle_turns: u32,
    has_given_way: bool,
}

#[derive(Clone)]
struct Strand {
    site: Site,
    lanes: Vec<Lane>,
    /// The calls that have not returned, outermost first.
    calls: Vec<Site>,
    /// The branch that split it off.
    parted_at: Site,
}

/// Times are amounts of the group's work.
#[derive(Clone, Copy, Default)]
struct Loop {
    entered_at: u64,
    turned_at: u64,
    turns: u64,
    /// The first work-item of its last turn.
    lane: Lane,
}

impl Control {
    pub(super) fn begin(&mut self, launch: &Launch, lanes: Lane) {
        let (spare_lists, mut list) =
            (mem::take(&mut self.spare_lists), mem::take(&mut self.lanes));
        list.clear();
        list.extend(0..lanes);
        let loops = vec![Loop::default(); launch.module.loops.len()];
        *self =
            Control { site: launch.entry(), lanes: list, spare_lists, loops, ..Control::default() };
    }

    pub(crate) fn calls(&self) -> &[Site] {
        &self.calls
    }

    /// The lanes, the calls and the next operation of each strand, the running one first.
    pub(super) fn strands(&self) -> impl Iterator<Item = (&[Lane], &[Site], Site)> {
        let others = self.waiting.iter().rev().chain(&self.spinning).chain(&self.blocked);
        let running = (&*self.lanes, &*self.calls, self.site);
        [running].into_iter().chain(others.map(|it| (&*it.lanes, &*it.calls, it.site)))
    }

    fn order(&self, other: &Strand) -> Ordering {
        order((&self.calls, self.site), (&other.calls, other.site))
    }

    /// Takes the running strand out.
    fn suspend(&mut self, parted_at: Site) -> Strand {
        Strand {
            site: self.site,
            lanes: mem::take(&mut self.lanes),
            calls: mem::take(&mut self.calls),
            parted_at,
        }
    }

    fn resume(&mut self, Strand { site, lanes, calls, .. }: Strand) {
        (self.site, self.lanes, self.calls) = (site, lanes, calls);
    }

    /// Returns false if every work-item has ended.
    fn resume_any(&mut self) -> bool {
        let next =
            self.waiting.pop().or_else(|| self.spinning.pop_front()).or_else(|| self.blocked.pop());
        next.map(|it| self.resume(it)).is_some()
    }

    fn wait(&mut self, strand: Strand) {
        match self
            .waiting
            .binary_search_by(|it| order((&strand.calls, strand.site), (&it.calls, it.site)))
        {
            Ok(same) => self.spare_lists.push(merge(&mut self.waiting[same].lanes, strand.lanes)),
            Err(position) => self.waiting.insert(position, strand),
        }
    }

    /// Lets the earliest strand run, after the running one has moved.
    #[inline]
    fn reschedule(&mut self, parted_at: Site) {
        if self.waiting.last().is_some_and(|it| self.order(it).is_ge()) {
            let strand = self.suspend(parted_at);
            self.wait(strand);
            self.resume_any();
        }
    }
}

fn order((calls, site): (&[Site], Site), (other_calls, other_site): (&[Site], Site)) -> Ordering {
    calls.iter().chain([&site]).cmp(other_calls.iter().chain([&other_site]))
}

/// Adds lanes to a sorted list, and returns their own list for another use.
fn merge(lanes: &mut Vec<Lane>, mut more: Vec<Lane>) -> Vec<Lane> {
    let mut own = lanes.len();
    lanes.resize(own + more.len(), 0);
    while let Some(&last) = more.last() {
        let position = own + more.len() - 1;
        if own > 0 && lanes[own - 1] > last {
            own -= 1;
            lanes[position] = lanes[own];
        } else {
            lanes[position] = last;
            more.pop();
        }
    }
    more
}

impl Executor<'_> {
    pub(super) fn transfer_control(&mut self, op: &Op) {
        let control = &mut self.group.control;
        match op {
            Op::Call(entry) => {
                control.calls.push(control.site);
                self.go(*entry, false);
            }
            Op::Return => match control.calls.pop() {
                Some(call) => self.go(call + 1, false),
                None if control.resume_any() => {}
                None => self.group.ending = Some(Ending::Finished),
            },
            Op::Jump(target) => self.go(*target, *target <= self.group.site),
            Op::Branch { condition, then, otherwise } => {
                let values = &self.registers[*condition];
                let taken =
                    control.lanes.iter().filter(|it| values[**it as usize].get() != 0).count();
                let is_unanimous = taken == 0 || taken == control.lanes.len();
                self.check_condition(*condition);
                if !is_unanimous {
                    self.split(*otherwise, |lane| values[lane as usize].get() == 0);
                }
                self.go(if taken == 0 { *otherwise } else { *then }, false);
            }
            Op::Switch { value, cases, default } => {
                self.check_condition(value.first);
                let (registers, bits) = (self.registers, Bits::of(value.ty.scalar));
                let target = |lane: Lane| {
                    let value = bits.value(registers.get(value.first, lane));
                    let case = cases[..cases.partition_point(|it| it.0[0] <= value)].last();
                    case.filter(|it| value <= it.0[1]).map_or(*default, |it| it.1)
                };
                let first = target(self.group.control.lanes[0]);
                while let Some(other) =
                    self.group.control.lanes.iter().map(|it| target(*it)).find(|it| *it != first)
                {
                    self.split(other, |lane| target(lane) == other);
                }
                self.go(first, false);
            }
            _ => unreachable!("the other operations transfer no control"),
        }
    }

    fn check_condition(&mut self, row: Row) {
        if self.registers.has_shadow(row, &self.group.control.lanes) {
            self.require_known(
                row,
                &self.group.control.lanes.clone(),
                "branches on an uninitialised value",
            );
        }
    }

    /// Sends some lanes of the running strand to `target`.
    fn split(&mut self, target: Site, leaves: impl Fn(Lane) -> bool) {
        let control = &mut self.group.control;
        let mut lanes = control.spare_lists.pop().unwrap_or_default();
        control.lanes.retain(|&lane| {
            !leaves(lane) || {
                lanes.push(lane);
                false
            }
        });
        control.wait(Strand {
            site: target,
            lanes,
            calls: control.calls.clone(),
            parted_at: self.group.site,
        });
        self.enter(target, false);
    }

    #[inline]
    fn go(&mut self, target: Site, is_backward: bool) {
        self.enter(target, is_backward);
        let control = &mut self.group.control;
        control.site = target;
        if is_backward && mem::take(&mut control.has_polled) {
            control.idle_turns += 1;
            if control.idle_turns > PATIENCE[usize::from(control.has_given_way)] {
                (control.idle_turns, self.group.traits.polls) = (0, true);
                if !control.waiting.is_empty() || !control.spinning.is_empty() {
                    let strand = control.suspend(self.group.site);
                    control.spinning.push_back(strand);
                    control.has_given_way = control.resume_any();
                    return;
                }
            }
        }
        control.reschedule(self.group.site);
    }

    /// Counts the turns of the loop that begins at `target`, if one does.
    #[inline]
    fn enter(&mut self, target: Site, is_backward: bool) {
        if let Some(index) = self.launch.module.sources[target as usize].heads {
            let (now, lane) = (self.group.work, self.group.control.lanes[0]);
            let state = &mut self.group.control.loops[index as usize];
            *state = match is_backward {
                true => Loop { turned_at: now, turns: state.turns + 1, lane, ..*state },
                false => Loop { entered_at: now, ..Loop::default() },
            };
        }
    }

    /// The innermost loop that has been running for most of the group's time.
    pub(super) fn endless_loop(&self) -> Option<Finding> {
        let half = self.group.work / 2;
        let loops = self.group.control.loops.iter().zip(&self.launch.module.loops);
        let (state, range) = loops
            .filter(|(it, _)| it.entered_at <= half && it.turned_at > half)
            .max_by_key(|it| it.0.entered_at)?;
        let advice = match self.group.traits.polls {
            true => {
                "It waits for memory to change. OpenCL does not promise that a later work-group runs while this one waits."
            }
            false => "If it does end, raise the run's \"timeout\".",
        };
        let message = format!(
            "This loop did not end: {} was stopped in it after {}. {advice}",
            self.who(state.lane),
            counted(state.turns, "turn")
        );
        Some(Finding {
            culprit: Some(self.culprit(state.lane)),
            ..Finding::new(Check::EndlessLoop, *range, message)
        })
    }

    /// Waits for the work-items that must all be at this operation. Returns false if another strand runs first.
    pub(super) fn gather(&mut self, scope: Scope) -> bool {
        let control = &mut self.group.control;
        if let Some(same) = control.blocked.iter().position(|it| control.order(it).is_eq()) {
            merge(&mut control.lanes, control.blocked.remove(same).lanes);
        }
        let Some((present, absent)) = self.absentee(scope) else { return true };
        let control = &mut self.group.control;
        let may_be_out_of_step = self.launch.has_backward_goto || control.has_given_way;
        if may_be_out_of_step && (!control.waiting.is_empty() || !control.spinning.is_empty()) {
            let strand = control.suspend(self.group.site);
            control.blocked.push(strand);
            return !control.resume_any();
        }
        self.divergent(scope, present, absent);
        true
    }

    /// The lanes that form one work-group or one sub-group with `lane`.
    pub(super) fn team(&self, scope: Scope, lane: Lane) -> std::ops::Range<Lane> {
        let all = self.group.local_ids[0].len() as Lane;
        let size = if scope == Scope::WorkGroup {
            all
        } else {
            self.launch.range.sub_group_size.min(all.into()) as Lane
        };
        lane - lane % size..all.min(lane - lane % size + size)
    }

    /// Splits lanes by their work-group or sub-group.
    pub(super) fn teams<'l>(
        &self,
        scope: Scope,
        lanes: &'l [Lane],
    ) -> impl Iterator<Item = &'l [Lane]> + use<'l> {
        let (size, mut rest) = (self.team(scope, 0).end, lanes);
        std::iter::from_fn(move || {
            let end = (rest.first()? / size + 1) * size;
            rest.split_off(..rest.partition_point(|it| *it < end))
        })
    }

    /// The part of a team that is here, and a member that is not.
    fn absentee(&self, scope: Scope) -> Option<(Vec<Lane>, Lane)> {
        let present = self
            .teams(scope, &self.group.control.lanes)
            .find(|it| it.len() < self.team(scope, it[0]).len())?;
        Some((
            present.to_vec(),
            self.team(scope, present[0]).find(|it| present.binary_search(it).is_err())?,
        ))
    }

    #[cold]
    fn divergent(&mut self, scope: Scope, present: Vec<Lane>, absent: Lane) {
        self.report(Key::at(Check::DivergentBarrier, self.here()), present[0], |this| {
            let module = &this.launch.module;
            let what = match &module.ops[this.group.site as usize] {
                Op::BuiltIn(call) => format!("`{}`", call.name),
                _ => "barrier".to_owned(),
            };
            let team = if scope == Scope::WorkGroup { "work-group" } else { "sub-group" };
            let message = format!(
                "Only {} of the {} work-items of a {team} reach this {what} together: {} does, and {} does not. \
                 All must, so move it out of the branch, and let no work-item return or leave a loop before it.",
                present.len(), this.team(scope, absent).len(), this.who(present[0]), this.who(absent)
            );
            let mut finding = Finding::new(Check::DivergentBarrier, this.here(), message);
            let Control { waiting, blocked, .. } = &this.group.control;
            if let Some(strand) = waiting.iter().chain(blocked).find(|it| it.lanes.contains(&absent)) {
                finding.notes.push((module.range(strand.parted_at), format!("{} goes another way here", capitalized(this.who(absent)))));
            }
            finding
        });
    }

    pub(super) fn barrier(&mut self, scope: Scope, flags: Row, lanes: &[Lane]) {
        for team in self.teams(scope, lanes) {
            self.require_same("the barrier", "fence flags", flags, team);
            let flags = FenceFlags(self.registers.get(flags, team[0]));
            match scope {
                Scope::WorkGroup => self.group.clocks.work_group_barrier(flags),
                Scope::SubGroup => self.group.clocks.sub_group_barrier(team, flags),
            }
        }
    }

    /// Reports an argument that differs within a team, though all must give the same.
    pub(super) fn require_same(&mut self, callee: &str, what: &str, row: Row, team: &[Lane]) {
        self.require_known(row, team, "passes an uninitialised value");
        let values = &self.registers[row];
        let first = values[team[0] as usize].get();
        if let Some(&other) = team.iter().find(|it| values[**it as usize].get() != first) {
            self.report_here(Check::GroupFunctionMisuse, other, |this| {
                let (first, other) = (capitalized(this.who(team[0])), this.who(other));
                format!("{first} and {other} give {callee} different {what}. All work-items must pass the same.")
            });
        }
    }
}
