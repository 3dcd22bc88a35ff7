//! Times several versions of a kernel against each other, and decides between them.
//!
//! They take turns in rounds, in a new order each time, on one worker with one set of buffers. A change in the
//! machine's load then meets all alike. One version beats another only if it wins more rounds, each by a margin, than
//! chance can explain: a sign test, which assumes nothing about how the times are distributed.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    mem,
    rc::Rc,
    slice,
    time::{Duration, Instant},
};

use driver::launch::{Sample, Series};
use protocol::runs::Timing;

use crate::{
    Failure,
    clock::Clock,
    harness::{Harness, Kernel, Locals},
    plan::Plan,
    source::Source,
    timing,
};

const SERIES_PER_ROUND: Series = Series { most: 9, within: Duration::from_millis(10) };

/// The same code differs by this much with where it lies in memory.
const MARGIN: f64 = 1.03;

/// The chance that is accepted of calling equal variants different, in one test of one pair.
const SIGNIFICANCE: f64 = 0.0005;

/// The fewest rounds that can reach [`SIGNIFICANCE`].
const MIN_ROUNDS: usize = 11;
const MAX_ROUNDS: usize = 60;

/// A launch this long averages the load by itself, so three rounds that are far apart settle it.
const SLOW_MS: f64 = 500.0;

pub(crate) struct Finalist {
    /// The index of the harness that holds its kernels.
    harness: usize,
    plan: Rc<Plan>,
    kernels: Vec<Kernel>,
    locals: Vec<Option<Vec<u64>>>,
    rounds: Vec<Vec<Sample>>,
}

/// Finalists go by their indices.
pub(crate) struct Standings {
    pub(crate) best: usize,
    /// Those that the best does not beat.
    pub(crate) tied: Vec<usize>,
    pub(crate) timings: Vec<Timing>,
}

pub(crate) struct Duel {
    pub(crate) earlier: Timing,
    pub(crate) present: Timing,
    /// False if they are too close to call.
    pub(crate) is_clear: bool,
}

impl Finalist {
    /// The kernels that a harness has now. `index` is the harness's.
    pub(crate) fn new(index: usize, harness: &Harness<'_>, locals: &Locals) -> Finalist {
        let (plan, kernels) = (harness.plan.clone(), harness.kernels.clone());
        Finalist { harness: index, plan, kernels, locals: locals.to_vec(), rounds: Vec::new() }
    }
}

/// If `first_holds_title`, the first finalist is the best unless another beats it. No further round begins after
/// `budget`, once there are enough. Fails with the index of a finalist that no longer works.
pub(crate) async fn run(
    harnesses: &mut [Harness<'_>],
    finalists: &mut [Finalist],
    first_holds_title: bool,
    budget: Duration,
) -> Result<Standings, (usize, Failure)> {
    for harness in &*harnesses {
        harness.wait_for_baseline().await;
    }
    let (start, mut round) = (Instant::now(), 0);
    let mut order: Vec<usize> = (0..finalists.len()).collect();
    loop {
        round += 1;
        order.sort_by_key(|finalist| {
            BuildHasherDefault::<DefaultHasher>::default().hash_one((round, *finalist))
        });
        for &index in &order {
            let finalist = &mut finalists[index];
            let harness = &mut harnesses[finalist.harness];
            (harness.plan, harness.kernels) = (finalist.plan.clone(), finalist.kernels.clone());
            let samples = harness.launch(&finalist.locals, SERIES_PER_ROUND).await;
            finalist.rounds.push(samples.map_err(|it| (index, it))?);
        }
        let clock = clock(harnesses, finalists);
        let medians = |finalist: &Finalist| {
            finalist.rounds.iter().map(|it| timing::summarize(it, clock).median_ms).collect()
        };
        let times: Vec<Vec<f64>> = finalists.iter().map(medians).collect();
        let (best, tied) = standings(&times, first_holds_title);
        if tied.is_empty() || round >= MAX_ROUNDS || round >= MIN_ROUNDS && start.elapsed() > budget
        {
            let timings =
                finalists.iter().map(|it| timing::summarize(&it.rounds.concat(), clock)).collect();
            return Ok(Standings { best, tied, timings });
        }
    }
}

/// Races the harness's kernels against an earlier version of them, which has the same parameters. It is only an extra,
/// so nothing is given if that no longer builds or runs.
pub(crate) async fn duel(
    harness: &mut Harness<'_>,
    earlier: &[Source],
    locals: &Locals,
) -> Option<Duel> {
    /// The user waits for it after every edit.
    const BUDGET: Duration = Duration::from_secs(1);
    let kernels = Kernel::load_all(harness.job, &mut harness.launcher, earlier, true).await.ok()?;
    let contender = Finalist::new(0, harness, locals);
    let present = mem::replace(&mut harness.kernels, kernels);
    let standings = async {
        let earlier_locals = harness.local_sizes().ok()?;
        // The first launch may compile the kernel for its size.
        harness.launch_on_initial_data(&earlier_locals).await.ok()?;
        let mut finalists = [Finalist::new(0, harness, &earlier_locals), contender];
        run(slice::from_mut(harness), &mut finalists, true, BUDGET).await.ok()
    }
    .await;
    harness.kernels = present;
    let Standings { tied, timings, .. } = standings?;
    let [earlier, present] = timings.try_into().ok()?;
    Some(Duel { earlier, present, is_clear: tied.is_empty() })
}

/// One clock for all, so that it favours none: the wall clock if any finalist's times cannot be true.
fn clock(harnesses: &[Harness<'_>], finalists: &[Finalist]) -> Clock {
    let clocks: Vec<Clock> =
        finalists.iter().map(|it| harnesses[it.harness].clock(&it.rounds.concat())).collect();
    if clocks.contains(&Clock::Wall) { Clock::Wall } else { clocks[0] }
}

/// The finalist to use and those that it does not beat, from each one's time in each round.
fn standings(times: &[Vec<f64>], first_holds_title: bool) -> (usize, Vec<usize>) {
    let median = |finalist: usize| {
        let mut sorted = times[finalist].clone();
        sorted.sort_by(f64::total_cmp);
        sorted[sorted.len() / 2]
    };
    let may_win = |it: &usize| !first_holds_title || *it == 0 || beats(&times[*it], &times[0]);
    let best = (0..times.len())
        .filter(may_win)
        .min_by(|a, b| median(*a).total_cmp(&median(*b)))
        .unwrap_or(0);
    (best, (0..times.len()).filter(|&it| it != best && !beats(&times[best], &times[it])).collect())
}

fn beats(ours: &[f64], theirs: &[f64]) -> bool {
    let pairs = || ours.iter().zip(theirs);
    let wins = pairs().filter(|(ours, theirs)| *ours * MARGIN < **theirs).count();
    let is_far_ahead =
        ours.len() >= 3 && pairs().all(|(ours, theirs)| *theirs >= SLOW_MS && ours * 2.0 < *theirs);
    is_far_ahead || chance_of_at_least(wins, ours.len()) <= SIGNIFICANCE
}

/// Of so many heads in so many tosses of a fair coin.
fn chance_of_at_least(heads: usize, tosses: usize) -> f64 {
    let ways =
        |tails: usize| (0..tails).map(|it| (tosses - it) as f64 / (it + 1) as f64).product::<f64>();
    (0..=tosses - heads).map(ways).sum::<f64>() / 2f64.powi(tosses as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Up to four times the true time, as on a busy machine.
    fn noisy(time: f64, seed: usize, rounds: usize) -> Vec<f64> {
        let random = |round| {
            BuildHasherDefault::<DefaultHasher>::default().hash_one((seed, round)) as f64
                / u64::MAX as f64
        };
        (0..rounds).map(|round| time * (1.0 + 3.0 * random(round).powi(4))).collect()
    }

    /// The winner after as many rounds as a race takes.
    fn winner(true_times: [f64; 5], seed: usize) -> usize {
        let after = |rounds| {
            standings(
                &Vec::from_iter((0..5).map(|it| noisy(true_times[it], 5 * seed + it, rounds))),
                true,
            )
        };
        (1..MAX_ROUNDS).map(after).find(|it| it.1.is_empty()).unwrap_or_else(|| after(MAX_ROUNDS)).0
    }

    #[test]
    fn noise_is_no_gain() {
        assert!((0..200).filter(|seed| winner([1.0; 5], *seed) != 0).count() <= 1);
    }

    #[test]
    fn a_gain_shows_through_the_noise() {
        assert!(
            (0..200).filter(|seed| winner([1.0, 1.0, 0.5, 1.0, 1.2], *seed) == 2).count() >= 190
        );
    }

    #[test]
    fn a_steady_gain_must_exceed_the_margin() {
        let race = |time: f64| standings(&[vec![1.0; MIN_ROUNDS], vec![time; MIN_ROUNDS]], true);
        assert_eq!([race(0.99), race(0.95), race(1.05)], [(0, vec![1]), (1, vec![]), (0, vec![])]);
    }
}
