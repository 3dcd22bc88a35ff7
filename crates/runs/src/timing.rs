//! Times a kernel that has been launched once already.

use std::time::{Duration, Instant};

use driver::launch::{Sample, Series};
use protocol::runs::Timing;

use crate::{
    Failure,
    clock::Clock,
    harness::{Harness, Locals, milliseconds},
};

const WARM_UP_LAUNCHES: usize = 10;
const MIN_LAUNCHES: usize = 5;
const MAX_LAUNCHES: usize = 100;
/// A slow kernel gets fewer than [`MIN_LAUNCHES`] once this many budgets have passed.
const MAX_BUDGETS: u32 = 10;

/// `budget` is how long it should take by the clock, with the restoring of the data. Also gives each step's median.
pub(crate) async fn measure(
    harness: &mut Harness<'_>,
    locals: &Locals,
    budget: Duration,
) -> Result<(Timing, Vec<Option<f64>>), Failure> {
    harness.wait_for_baseline().await;
    let start = Instant::now();
    let mut times =
        harness.launch(locals, Series { most: WARM_UP_LAUNCHES, within: budget / 5 }).await?;
    // So long a launch has no more to gain from a warm-up than the first one gave it.
    times.retain(|it| Clock::Wall.time(it) > budget);
    times.truncate(1);
    let repeat = harness.job.entry.run().repeat;
    let is_enough = |count: usize| match repeat {
        Some(repeat) => count >= repeat as usize,
        None if count < MIN_LAUNCHES => count > 0 && start.elapsed() > budget * MAX_BUDGETS,
        None => count >= MAX_LAUNCHES || start.elapsed() > budget,
    };
    while !is_enough(times.len()) {
        let most = repeat.map_or(MAX_LAUNCHES, |it| it as usize) - times.len();
        times.extend(harness.launch(locals, Series { most, within: budget / 2 }).await?);
    }
    let clock = harness.clock(&times);
    let median = |step: usize| {
        let own =
            |it: &Sample| Sample { device: Duration::ZERO..it.dispatches[step], ..it.clone() };
        (clock != Clock::Wall)
            .then(|| summarize(&Vec::from_iter(times.iter().map(own)), clock).median_ms)
    };
    Ok((summarize(&times, clock), (0..locals.len()).map(median).collect()))
}

/// A few launches, which are enough to tell a kernel that is too slow.
pub(crate) async fn glance(
    harness: &mut Harness<'_>,
    locals: &Locals,
    most: usize,
) -> Result<Timing, Failure> {
    harness.wait_for_baseline().await;
    let samples =
        harness.launch(locals, Series { most, within: Duration::from_millis(200) }).await?;
    Ok(summarize(&samples, harness.clock(&samples)))
}

pub(crate) fn summarize(samples: &[Sample], clock: Clock) -> Timing {
    let mut times: Vec<Duration> = samples.iter().map(|it| clock.time(it)).collect();
    times.sort();
    let quantile = |share: f64| {
        let position = share * (times.len() - 1) as f64;
        let [below, above] = [position.floor(), position.ceil()].map(|it| times[it as usize]);
        milliseconds(below + (above - below).mul_f64(position.fract()))
    };
    Timing {
        launches: times.len() as u32,
        median_ms: quantile(0.5),
        minimum_ms: quantile(0.0),
        maximum_ms: quantile(1.0),
        spread_ms: quantile(0.75) - quantile(0.25),
        clock: clock.kind(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_moves_neither_the_median_nor_the_spread() {
        let figures = |times: &[u64]| {
            let spans = times.iter().map(|it| Duration::ZERO..Duration::from_millis(*it));
            let samples: Vec<Sample> = spans
                .map(|it| Sample {
                    device: it.clone(),
                    host: it,
                    dispatches: Vec::new(),
                    commands: 1,
                })
                .collect();
            let it = summarize(&samples, Clock::Device);
            [it.minimum_ms, it.median_ms, it.spread_ms, it.maximum_ms]
        };
        assert_eq!(figures(&[4, 900, 2, 1, 3]), [1.0, 3.0, 2.0, 900.0]);
        assert_eq!(figures(&[2, 4]), [2.0, 3.0, 1.0, 4.0]);
        assert_eq!(figures(&[7]), [7.0, 7.0, 0.0, 7.0]);
    }
}
