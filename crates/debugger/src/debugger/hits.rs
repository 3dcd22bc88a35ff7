//! Decides whether a breakpoint is hit, and by whom.

use project::FileRange;
use rustc_hash::FxHashMap;
use simulator::{Data, Lane, Region, Site, Space};

use super::{Debugger, Host, Output, Phase, Reason, Stop};
use crate::{
    Breakpoint, Location, Watchpoint,
    breakpoint::{Compiled, HitCondition, Object},
    line_table,
    timeline::Interrupted,
};

pub(super) struct Breakpoints {
    all: Vec<(Breakpoint, Option<HitCondition>)>,
    /// For each kernel, the indices in `all` of those at each site.
    bound: Vec<FxHashMap<Site, Vec<(usize, Compiled)>>>,
    /// The indices of the data breakpoints.
    watching: Vec<usize>,
    /// The hits so far in this group, by breakpoint and work-item. Only those with a hit condition count them.
    hits: FxHashMap<(usize, Lane), u64>,
    /// False after a jump in time or a change of the breakpoints.
    are_hits_counted: bool,
}

impl Breakpoints {
    pub(super) fn none(kernels: usize) -> Breakpoints {
        let (all, watching, hits) = Default::default();
        Breakpoints {
            all,
            bound: vec![FxHashMap::default(); kernels],
            watching,
            hits,
            are_hits_counted: false,
        }
    }

    pub(super) fn begin_group(&mut self) {
        self.hits.clear();
        self.are_hits_counted = true;
    }

    pub(super) fn forget_hits(&mut self) {
        self.are_hits_counted = false;
    }

    pub(super) fn counts_hits(&self) -> bool {
        self.all.iter().any(|it| it.1.is_some())
    }

    /// Whether one may have stopped in an earlier group.
    pub(super) fn reach_other_groups(&self) -> bool {
        let mut bound = self.bound.iter().flat_map(|it| it.values().flatten());
        bound.any(|it| self.all[it.0].0.log_message.is_none()) || self.watches_a_buffer()
    }

    pub(super) fn watches_a_buffer(&self) -> bool {
        self.watchpoints()
            .any(|it| matches!(it.1.object, Object::Memory(Region { space: Space::Buffer(_), .. })))
    }

    pub(super) fn watches_memory(&self) -> bool {
        self.watchpoints().any(|it| it.1.can_see_reads())
    }

    fn watchpoints(&self) -> impl Iterator<Item = (usize, &Watchpoint)> {
        self.watching.iter().filter_map(|&index| match &self.all[index].0.location {
            Location::Data(watchpoint, _) => Some((index, watchpoint)),
            _ => None,
        })
    }
}

impl Debugger {
    /// Replaces all breakpoints. Gives for each where it is, or why it cannot stop. A data breakpoint has no place.
    pub fn set_breakpoints(
        &mut self,
        breakpoints: &[Breakpoint],
    ) -> Vec<Result<Option<FileRange>, String>> {
        self.breakpoints = Breakpoints::none(self.timeline.kernels.len());
        let results = breakpoints.iter().map(|it| self.add_breakpoint(it)).collect();
        self.timeline.log_accesses(self.breakpoints.watches_memory());
        results
    }

    /// Whether any breakpoint can stop the run.
    pub fn has_breakpoints(&self) -> bool {
        self.breakpoints.reach_other_groups()
    }

    fn add_breakpoint(&mut self, breakpoint: &Breakpoint) -> Result<Option<FileRange>, String> {
        let hit_condition =
            breakpoint.hit_condition.as_deref().map(HitCondition::parse).transpose()?;
        let (index, mut place, mut error) = (self.breakpoints.all.len(), None, None);
        for (kernel, bound) in self.timeline.kernels.iter().zip(&mut self.breakpoints.bound) {
            for (site, own, compiled) in
                breakpoint.bind(kernel).map_err(|it| error = Some(it)).unwrap_or_default()
            {
                bound.entry(site).or_default().push((index, compiled));
                place.get_or_insert(own);
            }
        }
        match breakpoint.location {
            Location::Data(..) => self.breakpoints.watching.push(index),
            _ if place.is_none() => {
                return Err(error.unwrap_or_else(|| breakpoint.why_unbound(&self.timeline.kernels)));
            }
            _ => {}
        }
        self.breakpoints.all.push((breakpoint.clone(), hit_condition));
        Ok(place)
    }

    /// Runs the group again up to now, if that is needed to know how often each work-item has hit a breakpoint.
    pub(super) fn recount_hits(&mut self, host: &dyn Host) -> Result<(), Interrupted> {
        if !self.breakpoints.are_hits_counted && self.breakpoints.counts_hits() {
            let now = self.moment();
            self.last_hit_in(0, now, host)?;
            self.timeline.seek(now.time, &|| host.is_interrupted())?;
            if now.phase == Phase::Before {
                self.hit_at_statement(None);
            }
        }
        self.breakpoints.are_hits_counted = true;
        Ok(())
    }

    /// Checks the line and function breakpoints of the next step. Logpoints print only if there is a `host`.
    #[inline]
    pub(super) fn hit_at_statement(&mut self, host: Option<&dyn Host>) -> Option<Stop> {
        let stepper = &self.timeline.stepper;
        let here = self.breakpoints.bound[self.timeline.step_index()].get(&stepper.next_site())?;
        let (here, mut lanes) = (here.clone(), stepper.running().to_vec());
        // With a chosen work-item nothing else stops, but its neighbours count their hits, as one may be chosen next.
        let chosen = self.chosen_in(self.launch());
        if chosen.is_some_and(|it| it.0 != stepper.group()) {
            return None;
        } else if !self.breakpoints.counts_hits() {
            lanes.retain(|lane| chosen.is_none_or(|it| it.1 == *lane));
        }
        let (site, mut stop) = (stepper.next_site(), None::<Stop>);
        for (index, compiled) in here {
            let (mut passed, failure) = self.pass(index, &compiled, &lanes);
            passed.retain(|lane| chosen.is_none_or(|it| it.1 == *lane));
            let Some(hit) = self.act(index, &compiled, (site, &passed), failure, host) else {
                continue;
            };
            match (&mut stop, hit) {
                (
                    Some(Stop { reason: Reason::Breakpoint(ids), .. }),
                    Stop { reason: Reason::Breakpoint(more), .. },
                ) => ids.extend(more),
                (stop, hit) => _ = stop.get_or_insert(hit),
            }
        }
        stop
    }

    /// The values of the registers that data breakpoints watch, for [`Debugger::hit_by_step`].
    #[inline]
    pub(super) fn watched_registers(&self) -> Vec<(usize, Data)> {
        let value = |(index, watchpoint): (usize, &Watchpoint)| match watchpoint.object {
            Object::Register { function, local, lane } if self.is_in_group_of(watchpoint) => {
                Some((
                    index,
                    self.timeline.stepper.read_local(
                        &self.timeline.kernel().launch,
                        function,
                        local,
                        lane,
                    ),
                ))
            }
            _ => None,
        };
        self.breakpoints.watchpoints().filter_map(value).collect()
    }

    /// Checks the data breakpoints against the last step, before which the watched `registers` had these values.
    #[inline]
    pub(super) fn hit_by_step(
        &mut self,
        registers: &[(usize, Data)],
        host: Option<&dyn Host>,
    ) -> Option<Stop> {
        let mut stop = None;
        for position in 0..self.breakpoints.watching.len() {
            let index = self.breakpoints.watching[position];
            let Some((lanes, verb)) = self.accessors(index, registers, host.is_some()) else {
                continue;
            };
            let (breakpoint, site) =
                (self.breakpoints.all[index].0.clone(), self.timeline.stepper.last_site());
            let hit = match breakpoint.compile(self.timeline.kernel(), site) {
                Ok(compiled) => {
                    let (passed, failure) = self.pass(index, &compiled, &lanes);
                    self.act(index, &compiled, (site, &passed), failure, host)
                }
                Err(error) => Some(self.stop_for(index, &lanes, Some(error))),
            };
            if let (Some(mut hit), Location::Data(Watchpoint { name, .. }, _)) =
                (hit, &breakpoint.location)
            {
                hit.description.get_or_insert_with(|| {
                    format!("`{name}` is {verb} by {}.", self.who(hit.lane))
                });
                stop.get_or_insert(hit);
            }
        }
        stop
    }

    /// The work-items that have touched what a data breakpoint watches in the last step, and a verb for how.
    fn accessors(
        &self,
        index: usize,
        registers: &[(usize, Data)],
        is_forward: bool,
    ) -> Option<(Vec<Lane>, &'static str)> {
        let Location::Data(watchpoint, wanted) = &self.breakpoints.all[index].0.location else {
            return None;
        };
        let (stepper, launch) = (&self.timeline.stepper, &self.timeline.kernel().launch);
        match watchpoint.object {
            Object::Register { function, local, lane } => {
                let before = &registers.iter().find(|it| it.0 == index)?.1;
                let now = stepper.read_local(launch, function, local, lane);
                (now != *before && now.is_uninitialized.contains(&false))
                    .then(|| (vec![lane], "changed"))
            }
            Object::Memory(ref region) => {
                // Each group has local memory of its own, so an earlier group's write is no cause of what it holds.
                let exists = match region.space {
                    Space::Buffer(_) => true,
                    Space::Local if is_forward => {
                        self.timeline.order[watchpoint.launch] == self.timeline.step_index()
                    }
                    Space::Local | Space::Private(_) => self.is_in_group_of(watchpoint),
                };
                let accesses =
                    stepper.accesses().iter().filter(|it| exists && wanted.includes(it.is_write));
                let touching = Vec::from_iter(
                    accesses.filter(|it| it.region(launch).is_some_and(|it| it.overlaps(region))),
                );
                let verb = if touching.last()?.is_write { "written" } else { "read" };
                let mut lanes = Vec::from_iter(touching.iter().map(|it| it.work_item()));
                lanes.dedup();
                Some((lanes, verb))
            }
        }
    }

    fn is_in_group_of(&self, watchpoint: &Watchpoint) -> bool {
        (watchpoint.launch, watchpoint.group) == (self.launch(), self.timeline.stepper.group())
    }

    /// The lanes that meet a breakpoint's condition and then its hit condition. One in which the condition fails
    /// passes too, with the error.
    fn pass(
        &mut self,
        index: usize,
        compiled: &Compiled,
        lanes: &[Lane],
    ) -> (Vec<Lane>, Option<(Lane, String)>) {
        let (mut passed, mut failure) = (lanes.to_vec(), None);
        if let Some(condition) = &compiled.condition {
            let mut results = self.evaluate_for(condition, lanes).into_iter();
            passed.retain(|&lane| match results.next() {
                Some(Ok(value)) => self.number(&value).is_some_and(|it| it != 0.0),
                Some(Err(error)) => {
                    failure.get_or_insert((lane, error));
                    true
                }
                None => false,
            });
        }
        if let Some(condition) = self.breakpoints.all[index].1 {
            passed.retain(|&lane| {
                let hits = self.breakpoints.hits.entry((index, lane)).or_default();
                *hits += 1;
                condition.holds(*hits)
            });
        }
        (passed, failure)
    }

    /// Prints a logpoint's lines, or else gives the stop, if any lane has passed.
    fn act(
        &mut self,
        index: usize,
        compiled: &Compiled,
        (site, passed): (Site, &[Lane]),
        failure: Option<(Lane, String)>,
        host: Option<&dyn Host>,
    ) -> Option<Stop> {
        match failure {
            Some((lane, error)) if passed.contains(&lane) => {
                Some(self.stop_for(index, &[lane], Some(error)))
            }
            _ if passed.is_empty() => None,
            _ if self.breakpoints.all[index].0.log_message.is_none() => {
                Some(self.stop_for(index, passed, None))
            }
            _ => {
                host.filter(|_| self.console.has_room())
                    .into_iter()
                    .for_each(|it| self.log(compiled, site, passed, it));
                None
            }
        }
    }

    fn stop_for(&self, index: usize, lanes: &[Lane], error: Option<String>) -> Stop {
        let Breakpoint { id, location, .. } = &self.breakpoints.all[index].0;
        let reason = match location {
            Location::Line { .. } => Reason::Breakpoint(vec![*id]),
            Location::Function(_) => Reason::FunctionBreakpoint(vec![*id]),
            Location::Data(..) => Reason::DataBreakpoint(vec![*id]),
        };
        let description = error.map(|it| format!("The breakpoint's condition failed. {it}"));
        Stop { reason, lane: self.prefer_focus(lanes), description }
    }

    fn log(&mut self, compiled: &Compiled, site: Site, lanes: &[Lane], host: &dyn Host) {
        let is_one = self.chosen_in(self.launch()).is_some();
        let mut lines = Vec::from_iter(
            lanes.iter().map(|it| if is_one { String::new() } else { self.who(*it) + ": " }),
        );
        for (text, expression) in &compiled.message {
            lines.iter_mut().for_each(|it| it.push_str(text));
            let values = expression.iter().flat_map(|it| self.evaluate_for(it, lanes));
            for (value, line) in Vec::from_iter(values).into_iter().zip(&mut lines) {
                line.push_str(&value.map_or_else(
                    |error| format!("<{error}>"),
                    |it| self.describe(&it, false).text,
                ));
            }
        }
        let kernel = self.timeline.kernel();
        let place = line_table::place_of(&kernel.unit, kernel.module(), site);
        for line in lines {
            self.console.spend(line.len() + 1, host, || host.print(Output::Logged(&line, &place)));
        }
    }
}
