//! Tune: runs an entry of `opencl.json` as it is written, and then the variants of its [`space`], to find the fastest
//! that is still right. If the budget is too small for all of them, a [`Search`] chooses.
//!
//! The [`pool`] builds several variants at once. When all builds have ended, each variant is checked against the
//! [`baseline`] and timed by itself, and its result goes into the [`journal`]. Times that were taken one after another
//! differ with the machine's load, so they only choose which variants are compared with the entry in the race of the
//! [`finalists`], which alone decides.

mod baseline;
mod candidate;
mod defines;
mod finalists;
mod journal;
mod plans;
mod pool;
mod space;
mod summary;
mod tuner;

use protocol::runs::Tuning;
use tuning::Search;

pub(crate) use self::space::first_options;
use self::{space::VariantSpace, tuner::Tuner};
use crate::{Failure, Job, Results};

/// No tune reaches more variants than this.
const MAX_VARIANTS: usize = 10_000;

pub(crate) async fn tune(job: &Job<'_>, results: &mut Results) -> Result<String, Failure> {
    results.report.device.clone_from(&job.target()?.device.name);
    (job.progress)("Reading the kernel", Some(0.0));
    let space = VariantSpace::new(job)?;
    defines::check_effect(job, &space).await?;
    let (proposals, note) = defines::proposals(job).unzip();
    results.diagnostics.extend(note);
    let count = space.points.count();
    results.report.tuning = Some(Tuning {
        space: count as u64,
        proposals: proposals.unwrap_or_default(),
        ..Tuning::default()
    });

    let mut tuner = Tuner::new(job, &space, results);
    tuner.try_entry().await?;
    let budget = space.budget;
    if budget.seconds.is_none() && count <= budget.variants.unwrap_or(count).min(MAX_VARIANTS) {
        tuner.try_points(0..count).await?;
    } else {
        let mut search = Search::new(&space.points, space.seed);
        while let batch @ [_, ..] =
            &search.choose(Search::batch_size(budget.variants).min(tuner.variants_left()))[..]
        {
            for (point, time) in tuner.try_points(batch.iter().copied()).await? {
                search.observe(point, time);
            }
        }
    }
    tuner.finish().await
}
