//! Which work-groups are simulated, and in which order.
//!
//! The groups of a launch are committed in their natural order, so the results are the same on any number of threads.
//! Once that is seen to exceed the budget, the last group comes next, and then the rest in an even spread.

use std::time::{Duration, Instant};

use simulator::{Ending, Finding, Launch, Memory, Outcome, Printed, Tally, Watch, Witness};
use tokio::sync::watch;

use super::{Effort, batch::Crew};

/// The work of a sample, which takes about a quarter of a second.
const SAMPLE_WORK: u64 = 150 << 20;
/// A machine that is far slower than that takes a smaller sample.
const SAMPLE_TIME: Duration = Duration::from_secs(5);
/// No forecast is made from less.
const FORECAST_TIME: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    effort: Effort,
    time: Duration,
}

/// One pass through the steps that is still to be simulated.
pub(crate) struct Itinerary {
    /// The step of each launch.
    order: Vec<usize>,
    budget: Budget,
    threads: usize,
    /// For each launch, how many groups come in their natural order. Empty unless it repeats an earlier pass.
    script: Vec<u64>,
    /// For each step, the only groups to run, if there are any.
    favourites: Vec<Vec<u64>>,
    watches: Vec<Watch>,
}

/// A finding with the index of its step.
pub(crate) type StepFinding = (usize, Finding);

#[derive(Clone, Default)]
pub(crate) struct Progress {
    pub(crate) share: f64,
    pub(crate) findings: Vec<StepFinding>,
}

#[derive(Default)]
pub(crate) struct Pass {
    pub(crate) memory: Memory,
    pub(crate) findings: Vec<StepFinding>,
    /// One for each step.
    pub(crate) tallies: Vec<Tally>,
    pub(crate) printed: Printed,
    /// The groups that have run to their end, and all that the launches have.
    pub(crate) finished: u64,
    pub(crate) groups: u64,
    pub(crate) work: u64,
    pub(crate) time: Duration,
    /// For each watch, the step and the last access that it has seen.
    pub(crate) witnesses: Vec<Option<(usize, Witness)>>,
    script: Vec<u64>,
}

impl Budget {
    pub(crate) fn of(effort: Effort, time_limit: Duration) -> Budget {
        Budget { effort, time: if effort.is_sample() { SAMPLE_TIME } else { time_limit } }
    }

    /// The share of it that is used.
    fn spent(self, time: Duration, work: u64) -> f64 {
        match self.effort.is_sample() && time < self.time {
            true => work as f64 / SAMPLE_WORK as f64,
            false => time.div_duration_f64(self.time),
        }
    }
}

impl Itinerary {
    pub(crate) fn new(order: Vec<usize>, budget: Budget) -> Itinerary {
        let (script, favourites, watches) = Default::default();
        Itinerary {
            order,
            budget,
            threads: rayon::current_num_threads(),
            script,
            favourites,
            watches,
        }
    }

    /// Watches the groups of an earlier pass, or else any. It ends early if each watch is for one launch and has seen
    /// an access.
    pub(crate) fn watching(self, watches: Vec<Watch>, earlier: Option<&Pass>) -> Itinerary {
        Itinerary {
            watches,
            script: earlier.map(|it| it.script.clone()).unwrap_or_default(),
            ..self
        }
    }

    /// Runs no other groups of each step than these.
    pub(crate) fn only(self, favourites: Vec<Vec<u64>>) -> Itinerary {
        Itinerary { favourites, ..self }
    }

    /// `launches` has one for each step. It stops early when nobody receives `progress` any more.
    pub(crate) fn travel(
        self,
        memory: Memory,
        launches: &[Launch],
        progress: &watch::Sender<Progress>,
    ) -> Pass {
        let groups = self
            .order
            .iter()
            .fold(0u64, |all, it| all.saturating_add(launches[*it].range().groups()));
        let (tallies, witnesses) =
            (launches.iter().map(|_| Tally::default()).collect(), vec![None; self.watches.len()]);
        let pass = Pass { memory, groups, tallies, witnesses, ..Pass::default() };
        let (start, crews) = (Instant::now(), launches.iter().map(|_| None).collect());
        let mut journey = Journey {
            itinerary: &self,
            progress,
            start,
            reported: start,
            crews,
            pass,
            is_over: false,
        };
        let mut is_seen = vec![false; launches.len()];
        for (turn, &step) in self.order.iter().enumerate() {
            let is_first = !std::mem::replace(&mut is_seen[step], true);
            // Half of the budget is kept for the steps that have not run yet.
            let end = 1.0
                - 0.5 * is_seen.iter().filter(|it| !**it).count() as f64 / launches.len() as f64;
            journey.pass.memory.begin_launch();
            let is_complete = (is_first || journey.spent(0) < end)
                && journey.launch(&launches[step], (turn, step), end);
            journey.pass.script.resize(turn + 1, 0);
            if is_complete {
                journey.pass.tallies[step].check_dimensions(&launches[step]);
            } else if journey.is_over || self.budget.effort.needs_all() {
                break;
            } else if turn + 1 < self.order.len() {
                journey.pass.memory.forget_results_of(&launches[step]);
            }
        }
        Pass { findings: journey.findings(), time: start.elapsed(), ..journey.pass }
    }
}

/// A pass that is being simulated.
struct Journey<'a> {
    itinerary: &'a Itinerary,
    progress: &'a watch::Sender<Progress>,
    start: Instant,
    /// When progress was last sent.
    reported: Instant,
    /// For each step, once it has run.
    crews: Vec<Option<Crew>>,
    pass: Pass,
    /// Whether nothing more is to be run.
    is_over: bool,
}

impl Journey<'_> {
    /// The share of the budget that is used, with some work that is not committed yet.
    fn spent(&self, more_work: u64) -> f64 {
        self.itinerary.budget.spent(self.start.elapsed(), self.pass.work + more_work)
    }

    fn findings(&self) -> Vec<StepFinding> {
        let tallies = self.pass.tallies.iter().enumerate();
        tallies
            .flat_map(|(step, tally)| tally.findings(&self.pass.memory).map(move |it| (step, it)))
            .collect()
    }

    /// Runs groups until `end` of the budget is spent. Returns whether all have run to their end.
    fn launch(&mut self, launch: &Launch, (turn, step): (usize, usize), end: f64) -> bool {
        let itinerary = self.itinerary;
        let mut crew =
            self.crews[step].take().unwrap_or_else(|| Crew::new(launch, itinerary.threads));
        let favourites = itinerary.favourites.get(step).cloned().unwrap_or_default();
        let mut route =
            Route::new(launch.range().groups(), itinerary.script.get(turn).copied(), favourites);
        let (began, spent_before, finished_before) =
            (Instant::now(), self.spent(0), self.pass.finished);
        // One slow group of a sample must leave something for the last.
        let most_work =
            if itinerary.budget.effort.is_sample() { SAMPLE_WORK / 3 } else { u64::MAX };
        // Groups that read each other's writes have to be run again, so for a while they are run one at a time.
        let (mut alone, mut backoff) = (0u64, 1u64);
        'launch: while !route.is_done() && !self.is_over && (self.spent(0) < end || route.taken < 2)
        {
            let groups = route.peek(if alone > 0 { 1 } else { crew.batch_size() });
            let (budget, start, progress) = (itinerary.budget, self.start, self.progress);
            let has_time = move || {
                start.elapsed().div_duration_f64(budget.time) < end && !progress.is_closed()
            };
            let mut pace = |work: u64| work < most_work && has_time();
            let early = match groups.len() {
                1 => Vec::new(),
                _ => crew.run(launch, &self.pass.memory, &groups, &|work| {
                    work < most_work && has_time()
                }),
            };
            let mut early = early.into_iter();
            for (position, &group) in groups.iter().enumerate() {
                let (group_began, guess) = (Instant::now(), early.next());
                let is_good = |it: &Outcome| {
                    let was_cut_short =
                        it.ending == Ending::Interrupted && it.work < most_work && has_time();
                    !was_cut_short && (position == 0 || !it.is_stale(&self.pass.memory))
                };
                if guess.as_ref().is_some_and(|it| !is_good(it)) && alone == 0 {
                    backoff = backoff.saturating_mul(2);
                    alone = backoff.saturating_mul(groups.len() as u64);
                }
                let (is_early, machine) =
                    (guess.as_ref().is_some_and(is_good), &mut crew.machines[0]);
                let outcome = guess
                    .filter(|_| is_early)
                    .unwrap_or_else(|| machine.run(launch, &self.pass.memory, group, &mut pace));
                let time = if is_early && position == 0 && route.taken == 0 {
                    began.elapsed()
                } else {
                    group_began.elapsed()
                };
                // A group may be waiting for one that was left out.
                let is_stuck = outcome.ending == Ending::Interrupted
                    && !budget.effort.is_sample()
                    && time > budget.time.mul_f64(0.4 * end)
                    && !(route.is_spread() && outcome.polls());
                self.is_over |= is_stuck && self.pass.tallies[step].add_endless_loop(&outcome)
                    || progress.is_closed();
                crew.learn_from(&outcome);
                self.commit(launch, step, &mut crew.machines[0], outcome, &mut pace);
                route.taken += 1;
                alone = alone.saturating_sub(1);

                let forecast =
                    (self.spent(0) - spent_before) / route.taken as f64 * route.count as f64;
                if route.in_order.is_none()
                    && !route.is_done()
                    && self.is_hopeless(forecast, (spent_before, end), began)
                {
                    route.in_order = Some(route.taken);
                    if budget.effort.needs_all() {
                        break 'launch;
                    }
                    continue 'launch;
                } else if self.is_over || self.spent(0) >= end && route.taken >= 2 {
                    break 'launch;
                }
            }
        }
        self.pass.script.push(route.in_order.unwrap_or(route.count));
        self.crews[step] = Some(crew);
        self.pass.finished - finished_before == route.count
    }

    /// Whether a launch that is forecast to take this share of the budget should stop going in order.
    fn is_hopeless(&self, forecast: f64, (start, end): (f64, f64), began: Instant) -> bool {
        match self.itinerary.budget.effort {
            effort if effort.is_sample() => forecast > end - start,
            _ if began.elapsed() < FORECAST_TIME.min(self.itinerary.budget.time / 4) => false,
            // Early forecasts are rough, and leaving the order makes the findings depend on the machine.
            _ => {
                forecast
                    > (end - start) * if self.spent(0) < start.midpoint(end) { 3.0 } else { 1.0 }
            }
        }
    }

    fn commit(
        &mut self,
        launch: &Launch,
        step: usize,
        machine: &mut simulator::Machine,
        mut outcome: Outcome,
        pace: simulator::Pace<'_>,
    ) {
        let (pass, watches) = (&mut self.pass, &self.itinerary.watches);
        for (watch, seen) in watches
            .iter()
            .zip(&mut pass.witnesses)
            .filter(|(watch, seen)| watch.launch == 0 || seen.is_none())
        {
            *seen = machine
                .witness(launch, &pass.memory, &outcome, *watch, pace)
                .map(|it| (step, it))
                .or(seen.take());
        }
        self.is_over |= !watches.is_empty()
            && watches
                .iter()
                .zip(&pass.witnesses)
                .all(|(watch, seen)| watch.launch != 0 && seen.is_some());
        pass.work += outcome.work;
        pass.finished += u64::from(outcome.ending == Ending::Finished);
        pass.printed.append(&std::mem::take(&mut outcome.printed));
        pass.tallies[step].commit(launch, &mut pass.memory, machine, outcome, pace);
        if self.reported.elapsed() > Duration::from_millis(100) {
            self.reported = Instant::now();
            let share = self.spent(0).max(self.pass.finished as f64 / self.pass.groups as f64);
            self.progress
                .send_replace(Progress { share: share.min(1.0), findings: self.findings() });
        }
    }
}

/// The order of one launch's groups.
struct Route {
    count: u64,
    taken: u64,
    /// How many come in their natural order, once that is decided.
    in_order: Option<u64>,
    /// If there are any, no others are run.
    favourites: Vec<u64>,
}

impl Route {
    fn new(count: u64, in_order: Option<u64>, favourites: Vec<u64>) -> Route {
        Route {
            count,
            taken: 0,
            in_order: in_order.or((!favourites.is_empty()).then_some(0)),
            favourites,
        }
    }

    fn length(&self) -> u64 {
        if self.favourites.is_empty() { self.count } else { self.favourites.len() as u64 }
    }

    fn is_done(&self) -> bool {
        self.taken == self.length()
    }

    fn is_spread(&self) -> bool {
        self.in_order.is_some_and(|it| it <= self.taken)
    }

    /// The next groups. Those of the spread go back from the last one by a stride near the golden section of their
    /// number, so that they cover every dimension evenly at any moment.
    fn peek(&self, most: usize) -> Vec<u64> {
        let in_order = self.in_order.unwrap_or(self.count);
        let rest = self.count - in_order;
        let stride = ((rest as f64 * 0.618_034) as u64..)
            .find(|it| rest == 0 || gcd(*it, rest) == 1)
            .unwrap_or(1);
        let group = |position: u64| match position.checked_sub(in_order) {
            _ if !self.favourites.is_empty() => self.favourites[position as usize],
            None => position,
            Some(turn) => {
                self.count - 1 - (u128::from(turn) * u128::from(stride) % u128::from(rest)) as u64
            }
        };
        (self.taken..self.length()).take(most).map(group).collect()
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
