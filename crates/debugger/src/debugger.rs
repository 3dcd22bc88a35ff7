//! The state of a debugging session, and the ways in which it moves.

mod annotations;
mod backward;
mod console;
mod forward;
mod group;
mod hits;
mod inspect;
mod search;

use std::{path::Path, rc::Rc};

use base::{Check, Severity};
use project::{Diagnostic, FileRange, Position};
use simulator::{Lane, Site};

use self::{console::Console, forward::Goal, hits::Breakpoints};
pub use self::{
    group::Thread,
    inspect::{Frame, Scope, StackFrame},
};
use crate::{
    Debuggee, Kernel,
    timeline::{Interrupted, Time, Timeline},
};

pub struct Debugger {
    timeline: Timeline,
    phase: Phase,
    focus: Lane,
    /// The global ids of the only work-item that line and function breakpoints are for.
    chosen: Option<Vec<u64>>,
    breakpoints: Breakpoints,
    /// What the run is doing, or was last asked to do.
    goal: Goal,
    /// Where each of the last steps began, so that a step back undoes one exactly.
    trail: Vec<Moment>,
    /// The first time that each mistake was made.
    findings: Vec<Seen>,
    /// The severities of the findings that stop the run.
    stops_at: Vec<Severity>,
    console: Console,
}

/// The debugger's surroundings.
pub trait Host {
    fn print(&self, output: Output<'_>);

    /// Whether any request is waiting. A run forward then [yields](Halt::Yielded).
    fn has_request(&self) -> bool;

    /// Whether the user wants to pause or to end. A search then gives up.
    fn is_interrupted(&self) -> bool;
}

pub enum Output<'a> {
    /// Of `printf`.
    Printed(&'a str),
    /// A logpoint's line.
    Logged(&'a str, &'a FileRange),
    Finding(&'a Diagnostic),
    Notice(&'a str),
    /// A notice without which the values on the screen would mislead.
    Warning(&'a str),
}

/// Where a session begins.
pub enum Start {
    /// At the first breakpoint.
    Breakpoint,
    /// At the first statement of a launch.
    Entry { launch: usize },
    /// Where the chosen work-item makes this mistake on this line, which counts from 0.
    Finding { launch: usize, check: Check, line: u32 },
    /// After the last store to a byte of a buffer. `guesses` has the groups of each kernel that are likely to make it.
    Writer { buffer: usize, byte: u64, name: String, guesses: Vec<Vec<u64>> },
}

pub enum Motion {
    Start(Start),
    Continue,
    StepOver,
    StepInto,
    StepOut,
    Pause,
    StepBack,
    ReverseContinue,
    /// To the work-item with these global ids.
    GoTo(Vec<u64>),
    /// Goes on with a motion that has [yielded](Halt::Yielded).
    Resume,
}

pub enum Halt {
    Stopped(Stop),
    /// It is still running, but the host has a request.
    Yielded,
    Ended {
        has_errors: bool,
    },
}

pub struct Stop {
    pub reason: Reason,
    /// The work-item in focus.
    pub lane: Lane,
    /// What has happened, where the reason alone does not say.
    pub description: Option<String>,
}

pub enum Reason {
    Entry,
    Step,
    Pause,
    GoTo,
    /// With the IDs of those that were hit.
    Breakpoint(Vec<u64>),
    FunctionBreakpoint(Vec<u64>),
    DataBreakpoint(Vec<u64>),
    Finding(Box<Diagnostic>),
}

/// How far the debugger has come with the step at the present time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    /// It has stopped because of the last step, such as a store, and shows that site still.
    After(Site),
    /// It has not yet asked whether to stop before the next step.
    Arrived,
    /// It has stopped before the next step, and does not stop for that again.
    Before,
}

/// A place where the debugger can stand.
#[derive(Clone, Copy, Debug)]
struct Moment {
    time: Time,
    phase: Phase,
    focus: Lane,
}

struct Seen {
    moment: Moment,
    diagnostic: Diagnostic,
}

impl Debugger {
    pub fn new(Debuggee { kernels, order, memory }: Debuggee) -> Debugger {
        let timeline = Timeline::new(Rc::from(kernels), order, memory);
        Debugger {
            breakpoints: Breakpoints::none(timeline.kernels.len()),
            timeline,
            phase: Phase::Arrived,
            focus: 0,
            chosen: None,
            goal: Goal::Continue,
            trail: Vec::new(),
            findings: Vec::new(),
            stops_at: vec![Severity::Error],
            console: Console::default(),
        }
    }

    /// The kernel of each launch.
    pub fn launches(&self) -> impl Iterator<Item = &Kernel> {
        self.timeline.order.iter().map(|it| &self.timeline.kernels[*it])
    }

    /// The index of the launch that is running.
    pub fn launch(&self) -> usize {
        self.timeline.now().launch
    }

    /// Says why a launch has no work-item with these global ids, if it has none.
    pub fn check_work_item(&self, launch: usize, ids: &[u64]) -> Result<(), String> {
        let range = self.timeline.launch_at(launch).range();
        let last = [0, 1, 2].map(|it| range.offset[it] + (range.global[it] - 1));
        let [first, last] = [range.offset, last].map(|it| range.tuple(it));
        let message = || {
            format!(
                "The launch has no work-item {ids:?}. Its global ids run from {first} to {last}."
            )
        };
        range.locate(ids).map(drop).ok_or_else(message)
    }

    /// Keeps line and function breakpoints to one work-item, in each launch that has it. Its group runs first there.
    /// Call it before the start.
    pub fn choose(&mut self, ids: Vec<u64>) {
        self.chosen = Some(ids);
        self.plan_later_launches();
        self.timeline.reorder(self.chosen_in(0).map(|it| it.0));
        self.focus = self.chosen_in(0).map_or(0, |it| it.1);
    }

    /// Lets breakpoints stop any work-item again.
    pub fn choose_none(&mut self) {
        self.chosen = None;
        self.plan_later_launches();
        self.breakpoints.forget_hits();
    }

    /// Moves the focus within the group. If a work-item is chosen, this one is from now on.
    pub fn set_focus(&mut self, lane: Lane) -> Result<(), String> {
        if lane >= self.lane_count() {
            return Err("The work-group has no such work-item.".to_owned());
        } else if lane != self.focus {
            self.trail.clear();
            self.follow(lane);
        }
        Ok(())
    }

    pub fn focus(&self) -> Lane {
        self.focus
    }

    pub fn stop_at_findings(&mut self, severities: Vec<Severity>) {
        self.stops_at = severities;
    }

    /// The starts of the statements on some lines of a file, which count from 0.
    pub fn statements(
        &self,
        identity: &Path,
        lines: std::ops::RangeInclusive<u32>,
    ) -> Vec<Position> {
        let all = self.timeline.kernels.iter().flat_map(|it| it.lines.in_file(identity));
        let mut starts =
            Vec::from_iter(all.map(|it| it.start).filter(|it| lines.contains(&it.line)));
        starts.sort_unstable_by_key(|it| (it.line, it.column));
        starts.dedup();
        starts
    }

    pub fn perform(&mut self, motion: Motion, host: &dyn Host) -> Halt {
        if !matches!(motion, Motion::Resume | Motion::Pause) {
            self.console.begin_motion();
        }
        let halt = match motion {
            Motion::Start(start) => self.start(start, host),
            Motion::Continue => self.run_to(Goal::Continue, host),
            Motion::Pause => self.run_to(Goal::Pause, host),
            Motion::StepOver | Motion::StepInto | Motion::StepOut => {
                self.trail.push(self.moment());
                self.run_to(self.step_goal(&motion), host)
            }
            Motion::Resume => self.run(host),
            Motion::StepBack => self.step_back(host),
            Motion::ReverseContinue => self.reverse_continue(host),
            Motion::GoTo(ids) => self.go_to(&ids, host),
        };
        let halt = halt.unwrap_or_else(|Interrupted| self.pause_search(host));
        if let Halt::Stopped(_) = halt {
            self.warn_of_missing_writes(host);
        }
        halt
    }

    /// Stops at the next statement, wherever a search had got to.
    fn pause_search(&mut self, host: &dyn Host) -> Halt {
        self.land(Phase::Arrived, self.focus);
        // Counting the hits again would be another search. The next motion does that.
        self.breakpoints.begin_group();
        let halt = self.run_to(Goal::Pause, host).unwrap_or(Halt::Yielded);
        self.breakpoints.forget_hits();
        halt
    }

    fn moment(&self) -> Moment {
        Moment { time: self.timeline.now(), phase: self.phase, focus: self.focus }
    }

    /// Goes to a moment, to stay there.
    fn travel(&mut self, moment: Moment, host: &dyn Host) -> Result<(), Interrupted> {
        self.timeline.seek(moment.time, &|| host.is_interrupted())?;
        self.land(moment.phase, moment.focus);
        Ok(())
    }

    /// Makes the timeline's time the debugger's, after it has jumped.
    fn land(&mut self, phase: Phase, focus: Lane) {
        self.phase = phase;
        self.follow(focus.min(self.lane_count() - 1));
        self.breakpoints.forget_hits();
        if self.timeline.drop_later_edits() {
            self.forget_future();
        }
    }

    /// The run will not go on from here as it once did.
    fn forget_future(&mut self) {
        let now = self.timeline.now();
        self.findings.retain(|it| it.moment.time < now);
        self.console.print_again_from(now);
    }

    fn follow(&mut self, lane: Lane) {
        self.focus = lane;
        if self.chosen_in(self.launch()).is_some() {
            self.choose_focus();
        }
    }

    fn choose_focus(&mut self) {
        let range = self.timeline.kernel().launch.range();
        let ids =
            range.global_id(self.timeline.stepper.group(), self.focus)[..range.dimensions].to_vec();
        if self.chosen.as_ref() != Some(&ids) {
            self.chosen = Some(ids);
            self.plan_later_launches();
        }
    }

    fn plan_later_launches(&mut self) {
        for launch in self.launch() + 1..self.timeline.order.len() {
            self.timeline.first_groups[launch] = self.chosen_in(launch).map(|it| it.0);
        }
    }

    /// The group and the lane of the chosen work-item, if the launch has it.
    fn chosen_in(&self, launch: usize) -> Option<(u64, Lane)> {
        self.timeline.launch_at(launch).range().locate(self.chosen.as_ref()?)
    }

    fn lane_count(&self) -> Lane {
        let range = self.timeline.kernel().launch.range();
        range.group_size(range.group_id(self.timeline.stepper.group())).iter().product::<u64>()
            as Lane
    }

    /// "work-item (5, 2)"
    fn who(&self, lane: Lane) -> String {
        self.timeline.kernel().launch.range().name_work_item(self.timeline.stepper.group(), lane)
    }

    /// The work-item in focus if it is among these, and else the first.
    fn prefer_focus(&self, lanes: &[Lane]) -> Lane {
        if lanes.contains(&self.focus) { self.focus } else { lanes[0] }
    }

    fn stopped(&self, reason: Reason, description: Option<String>) -> Halt {
        Halt::Stopped(Stop { reason, lane: self.focus, description })
    }
}
