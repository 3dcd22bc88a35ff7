//! Has the entry and the fastest variants race each other, which alone decides a tune.

use std::{rc::Rc, time::Duration};

use protocol::runs::{Report, Timing, Variant};

use super::defines;
use crate::{
    Failure, Job,
    harness::{self, Harness, Kernel},
    plan::Plan,
    race::{self, Finalist},
};

/// How many variants are compared with the entry.
const CHALLENGERS: usize = 4;
const BUDGET: Duration = Duration::from_secs(8);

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
    for &variant in &shortlist {
        let finalist = load_finalist(job, &plan, &mut harnesses, &report.variants[variant]).await;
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

/// Builds a variant on the harness that has its parameters, and launches it once, which may compile it for its size.
async fn load_finalist<'a>(
    job: &'a Job<'a>,
    plan: &Option<Rc<Plan>>,
    harnesses: &mut Vec<Harness<'a>>,
    variant: &Variant,
) -> Result<Finalist, Failure> {
    let sources = job.read(&defines::options(&variant.setup.defines))?;
    let fits = |harness: &Harness<'_>| {
        harness::signatures(&sources).is_some_and(|it| harness.plan.fits(&it))
    };
    let position = harnesses.iter().position(fits);
    match position.map(|it| &mut harnesses[it]) {
        Some(harness) => {
            harness.kernels = Kernel::load_all(job, &mut harness.launcher, &sources).await?
        }
        None => harnesses.push(Harness::on_device(job, &sources, plan.clone()).await?),
    }
    let position = position.unwrap_or(harnesses.len() - 1);
    let (harness, has_steps) = (&mut harnesses[position], !job.entry.run().steps.is_empty());
    let locals = harness
        .local_sizes(variant.setup.local.as_deref().or(job.steps[0].local.filter(|_| has_steps)))?;
    harness.launch_on_initial_data(&locals).await?;
    harness.outputs().await?;
    Ok(Finalist::new(position, harness.kernels.clone(), &locals))
}
