//! Times the entry and the fastest variants again, and decides between them.
//!
//! They take turns in rounds, in a new order each time, on one worker with one set of buffers. A change in the
//! machine's load then meets all alike. One variant beats another only if it wins more rounds, each by a margin, than
//! chance can explain: a sign test, which assumes nothing about how the times are distributed.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    rc::Rc,
    time::{Duration, Instant},
};

use driver::launch::{Sample, Series};
use protocol::runs::{Report, Timing, Variant};

use super::defines;
use crate::{
    Failure, Job,
    clock::Clock,
    harness::{Harness, Kernel},
    plan::Plan,
    timing,
};

/// How many variants are compared with the entry.
const CHALLENGERS: usize = 4;
const SERIES_PER_ROUND: Series = Series { most: 9, within: Duration::from_millis(10) };

/// The same code differs by this much with where it lies in memory.
const MARGIN: f64 = 1.03;

/// The chance that is accepted of calling equal variants different, in one test of one pair.
const SIGNIFICANCE: f64 = 0.0005;

/// The fewest rounds that can reach [`SIGNIFICANCE`].
const MIN_ROUNDS: usize = 11;
const MAX_ROUNDS: usize = 60;

/// No further round begins after this, once there are [`MIN_ROUNDS`].
const BUDGET: Duration = Duration::from_secs(8);

/// A launch this long averages the load by itself, so three rounds that are far apart settle it.
const SLOW_MS: f64 = 500.0;

struct Finalist {
    /// Its index among the variants.
    variant: usize,
    harness: usize,
    kernel: Kernel,
    local: Option<Vec<u64>>,
    rounds: Vec<Vec<Sample>>,
}

/// Sets the best and the tied variants, and the new times. Fails with the index of a variant that no longer works.
pub(super) async fn decide(
    job: &Job<'_>,
    plan: Option<Rc<Plan>>,
    report: &mut Report,
) -> Result<(), (usize, Failure)> {
    let shortlist = shortlist(&report.variants);
    if shortlist.len() < 2 {
        report.best = shortlist.first().copied();
        return Ok(());
    }
    let (mut harnesses, mut finalists) = (Vec::new(), Vec::new());
    for variant in shortlist {
        let finalist =
            load_finalist(job, &plan, &mut harnesses, variant, &report.variants[variant]).await;
        finalists.push(finalist.map_err(|it| (variant, it))?);
    }
    for harness in &harnesses {
        harness.wait_for_baseline().await;
    }

    let start = Instant::now();
    let mut order: Vec<usize> = (0..finalists.len()).collect();
    for round in 1.. {
        order.sort_by_key(|finalist| {
            BuildHasherDefault::<DefaultHasher>::default().hash_one((round, *finalist))
        });
        for &index in &order {
            let finalist = &mut finalists[index];
            let harness = &mut harnesses[finalist.harness];
            harness.kernel = finalist.kernel.clone();
            let samples = harness.launch(finalist.local.as_deref(), SERIES_PER_ROUND).await;
            finalist.rounds.push(samples.map_err(|it| (finalist.variant, it))?);
        }
        let clock = clock(&harnesses, &finalists);
        let medians = |finalist: &Finalist| {
            finalist.rounds.iter().map(|it| timing::summarize(it, clock).median_ms).collect()
        };
        let times: Vec<Vec<f64>> = finalists.iter().map(medians).collect();
        let (best, tied) = standings(&times, finalists[0].variant == 0);
        if tied.is_empty() || round >= MAX_ROUNDS || round >= MIN_ROUNDS && start.elapsed() > BUDGET
        {
            for finalist in &finalists {
                report.variants[finalist.variant].timing =
                    Some(timing::summarize(&finalist.rounds.concat(), clock));
            }
            report.best = Some(finalists[best].variant);
            report.tied = tied.into_iter().map(|it| finalists[it].variant).collect();
            break;
        }
    }
    Ok(())
}

/// The entry if it works, and then the fastest of the others.
fn shortlist(variants: &[Variant]) -> Vec<usize> {
    let mut timed: Vec<(usize, &Timing)> = variants
        .iter()
        .enumerate()
        .filter_map(|(index, it)| Some((index, it.timing.as_ref()?)))
        .collect();
    // Load spoils the minimum less than the median.
    let rank = |(index, timing): &(usize, &Timing)| {
        if *index == 0 { 0.0 } else { timing.minimum_ms * timing.median_ms }
    };
    timed.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
    timed.into_iter().take(1 + CHALLENGERS).map(|it| it.0).collect()
}

/// Builds a variant on the harness that has its parameters, and launches it once, which may compile it for its size.
async fn load_finalist<'a>(
    job: &'a Job<'a>,
    plan: &Option<Rc<Plan>>,
    harnesses: &mut Vec<Harness<'a>>,
    index: usize,
    variant: &Variant,
) -> Result<Finalist, Failure> {
    let source = job.read(&defines::options(&variant.setup.defines))?;
    let fits = |harness: &Harness<'_>| {
        source.signature.as_ref().is_some_and(|it| it.parameters == harness.plan.parameters)
    };
    let position = harnesses.iter().position(fits);
    match position.map(|it| &mut harnesses[it]) {
        Some(harness) => harness.kernel = Kernel::load(job, &mut harness.launcher, &source).await?,
        None => harnesses.push(Harness::on_device(job, &source, plan.clone()).await?),
    }
    let position = position.unwrap_or(harnesses.len() - 1);
    let (harness, local) = (&mut harnesses[position], variant.setup.local.clone());
    harness.launch_on_initial_data(local.as_deref()).await?;
    harness.outputs(local.as_deref()).await?;
    Ok(Finalist {
        variant: index,
        harness: position,
        kernel: harness.kernel.clone(),
        local,
        rounds: Vec::new(),
    })
}

/// One clock for all, so that it favours none: the wall clock if any finalist's times cannot be true.
fn clock(harnesses: &[Harness<'_>], finalists: &[Finalist]) -> Clock {
    let clocks: Vec<Clock> =
        finalists.iter().map(|it| harnesses[it.harness].clock(&it.rounds.concat())).collect();
    if clocks.contains(&Clock::Wall) { Clock::Wall } else { clocks[0] }
}

/// The finalist to use and those that it does not beat, from each one's time in each round.
fn standings(times: &[Vec<f64>], is_first_the_entry: bool) -> (usize, Vec<usize>) {
    let median = |finalist: usize| {
        let mut sorted = times[finalist].clone();
        sorted.sort_by(f64::total_cmp);
        sorted[sorted.len() / 2]
    };
    let may_win = |it: &usize| !is_first_the_entry || *it == 0 || beats(&times[*it], &times[0]);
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
