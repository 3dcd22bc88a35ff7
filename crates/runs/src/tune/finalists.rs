//! Has the entry and the fastest variants race each other, which alone decides a tune.

use std::time::Duration;

use protocol::runs::{Report, Timing, Variant};

use super::{
    baseline::{self, Baseline},
    plans::Plans,
};
use crate::{
    Cause, Failure, Job,
    harness::{Harness, Kernel},
    race::{self, Finalist},
    source::Source,
};

/// How many variants are compared with the entry.
const CHALLENGERS: usize = 4;
const BUDGET: Duration = Duration::from_secs(8);

/// Sets the best and the tied variants, and the new times. `read` gives the sources of a variant. Fails with the
/// index of one that no longer works.
pub(super) async fn decide(
    job: &Job<'_>,
    read: impl Fn(usize) -> Result<Vec<Source>, Failure>,
    plans: &Plans,
    baseline: &Baseline,
    report: &mut Report,
) -> Result<(), (usize, Failure)> {
    let shortlist = shortlist(&report.variants);
    if shortlist.len() < 2 {
        report.best = shortlist.first().copied();
        return Ok(());
    }
    let (mut harnesses, mut finalists) = (Vec::new(), Vec::new());
    for &variant in &shortlist {
        let sources = read(variant).map_err(|it| (variant, it))?;
        let finalist = load_finalist(job, &sources, plans, baseline, &mut harnesses).await;
        finalists.push(finalist.map_err(|it| (variant, it))?);
    }
    let standings = race::run(&mut harnesses, &mut finalists, shortlist[0] == 0, BUDGET).await;
    let standings = standings.map_err(|(finalist, failure)| (shortlist[finalist], failure))?;
    for (variant, timing) in shortlist.iter().zip(standings.timings) {
        report.variants[*variant].timing = Some(timing);
    }
    report.best = Some(shortlist[standings.best]);
    report.tied = standings.tied.into_iter().map(|it| shortlist[it]).collect();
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

/// Builds a variant on the harness that has its data, and checks it again, as its result may be an earlier tune's.
async fn load_finalist<'a>(
    job: &'a Job<'a>,
    sources: &[Source],
    plans: &Plans,
    baseline: &Baseline,
    harnesses: &mut Vec<Harness<'a>>,
) -> Result<Finalist, Failure> {
    let plan = plans.get(job, sources);
    let shared = harnesses
        .iter()
        .position(|it| plan.as_ref().is_some_and(|plan| plan.shares_data_with(&it.plan)));
    if let Some((position, plan)) = shared.zip(plan.clone()) {
        let harness = &mut harnesses[position];
        harness.kernels = Kernel::load_all(job, &mut harness.launcher, sources, false).await?;
        harness.plan = plan;
        match check(position, harness, baseline).await {
            // An earlier finalist may have harmed the data.
            Err(failure) if failure.cause == Cause::Kernel && harness.is_healthy => {}
            result => return result,
        }
    }
    let (position, harness) = (harnesses.len(), Harness::start(job, sources, plan, false).await?);
    harnesses.push(harness);
    check(position, &mut harnesses[position], baseline).await
}

async fn check(
    position: usize,
    harness: &mut Harness<'_>,
    baseline: &Baseline,
) -> Result<Finalist, Failure> {
    let locals = harness.local_sizes()?;
    baseline::verify(harness, &locals, Some(baseline)).await?;
    Ok(Finalist::new(position, harness, &locals))
}
