//! Tune: runs an entry of `opencl.json` as it is written, then each variant, a combination of the defines and local
//! sizes that its `tune` lists, to find the fastest that is still right.
//!
//! Each variant is first checked and timed by itself. An output that has an `expect` must meet it, and any other must
//! equal that of the first variant that works. Each program gets a worker, and so does whatever follows a crash. Times
//! that were taken one after another differ with the machine's load, so they only choose which variants are compared
//! with the entry in the [`race`], which alone decides.

mod defines;
mod race;

use std::{
    fs,
    rc::Rc,
    sync::Arc,
    time::{Duration, SystemTime},
};

use arrays::{Array, Tolerance};
use project::Diagnostic;
use protocol::runs::{Define, Report, Setup, Timing, Variant, VariantState, text};
use rustc_hash::FxHashMap;

use crate::{
    Cause, Entry, Failure, Job, Results, clock, harness::Harness, limits, plan::Plan, timing,
};

const TIMING_BUDGET: Duration = Duration::from_millis(250);

/// Another order of additions changes the last digits of a sum.
const REAL_TOLERANCE: f64 = 1e-5;

struct Tuner<'a> {
    job: &'a Job<'a>,
    /// The current harness, with the digest of its source. A failure stands for all variants that have that source.
    harness: Option<(u64, Result<Harness<'a>, Failure>)>,
    plan: Option<Rc<Plan>>,
    /// The first variant that worked, and its outputs.
    reference: Option<(Setup, Vec<Arc<Array>>)>,
    /// The name of the first variant with each digest and local size.
    tried: FxHashMap<(u64, Option<Vec<u64>>), String>,
    /// The modification times of the entry's data files when the tune began.
    data_stamps: Vec<Option<SystemTime>>,
}

pub(crate) async fn tune(job: &Job<'_>, results: &mut Results) -> Result<String, Failure> {
    let report = &mut results.report;
    report.device.clone_from(&job.target()?.device.name);
    (job.progress)("Building", Some(0.0));
    let define_sets = defines::sets(job.entry)?;
    defines::check_effect(job, &define_sets).await?;
    let data_stamps = data_stamps(job.entry);
    let mut tuner = Tuner {
        job,
        harness: None,
        plan: None,
        reference: None,
        tried: FxHashMap::default(),
        data_stamps,
    };
    let locals = tuner.local_sizes().await;
    let own = Setup { local: job.entry.run().local.clone(), defines: Vec::new() };
    let others = define_sets.iter().flat_map(|defines| {
        locals.iter().map(|local| Setup { local: local.clone(), defines: defines.clone() })
    });
    let setups: Vec<Setup> =
        [own.clone()].into_iter().chain(others.filter(|it| *it != own)).collect();

    let mut failures = Vec::new();
    for (index, mut setup) in setups.iter().cloned().enumerate() {
        let progress = format!("{} of {}: {setup}", index + 1, setups.len());
        (job.progress)(&progress, Some(index as f64 / (setups.len() + 1) as f64));
        let result = tuner.try_setup(&mut setup).await;
        tuner.check_data()?;
        report.variants.push(match result {
            Ok(timing) => {
                Variant { setup, state: VariantState::Timed, timing: Some(timing), reason: None }
            }
            Err(failure) => untimed(setup, failure, &mut failures),
        });
    }

    (job.progress)(
        "Timing the fastest again",
        Some(setups.len() as f64 / (setups.len() + 1) as f64),
    );
    let warning = tuner.harness.take().and_then(|it| it.1.ok()?.kernel.warning);
    results.diagnostics.extend(warning);
    while let Err((index, failure)) = race::decide(job, tuner.plan.clone(), report).await {
        report.variants[index] =
            untimed(report.variants[index].setup.clone(), failure, &mut failures);
    }
    tuner.check_data().inspect_err(|_| (report.best, report.tied) = (None, Vec::new()))?;
    summary(report).ok_or_else(|| {
        let first_run = failures.iter().position(|it| it.cause == Cause::Kernel);
        failures.swap_remove(first_run.unwrap_or(0))
    })
}

fn untimed(setup: Setup, failure: Failure, failures: &mut Vec<Failure>) -> Variant {
    let has_run = matches!(failure.cause, Cause::Kernel | Cause::TimedOut);
    let state = if has_run { VariantState::Rejected } else { VariantState::Skipped };
    let prefix = if failure.cause == Cause::Build { "It does not build: " } else { "" };
    let reason = Some(format!("{prefix}{}", failure.message()));
    failures.push(failure);
    Variant { setup, state, timing: None, reason }
}

impl<'a> Tuner<'a> {
    /// `None` stands for the kernel's required size, or else the driver's choice.
    async fn local_sizes(&mut self) -> Vec<Option<Vec<u64>>> {
        let run = self.job.entry.run();
        let tune = run.tune.clone().unwrap_or_default();
        let harness = self.harness(&[]).await.ok().map(|it| it.1);
        let sizes = match harness {
            _ if !tune.local.is_empty() => tune.local,
            Some(harness) if harness.kernel.resources.required_work_group.is_some() => {
                return vec![None];
            }
            Some(harness) if tune.defines.is_empty() => limits::candidate_local_sizes(
                &run.global,
                harness.limits.device.max_work_group_size,
            ),
            _ => return vec![run.local.clone()],
        };
        sizes.into_iter().map(Some).collect()
    }

    /// Also gives the source's digest.
    async fn harness(&mut self, defines: &[Define]) -> Result<(u64, &mut Harness<'a>), Failure> {
        let source = self.job.read(&defines::options(defines))?;
        let is_reusable = |(digest, harness): &(u64, Result<Harness<'_>, Failure>)| {
            *digest == source.digest && !harness.as_ref().is_ok_and(|it| !it.is_healthy)
        };
        let harness = match self.harness.take().filter(is_reusable) {
            Some((_, harness)) => harness,
            None => Harness::on_device(self.job, &source, self.plan.clone()).await,
        };
        self.plan = harness.as_ref().ok().map(|it| it.plan.clone()).or(self.plan.take());
        let (digest, harness) = self.harness.insert((source.digest, harness));
        Ok((*digest, harness.as_mut().map_err(|it| it.clone())?))
    }

    /// Builds and launches one variant, checks its outputs, and times it if they are right. Sets `setup.local` to the
    /// local size that was used.
    async fn try_setup(&mut self, setup: &mut Setup) -> Result<Timing, Failure> {
        let (entry, reference) = (self.job.entry, self.reference.clone());
        let (digest, harness) = self.harness(&setup.defines).await?;
        let required = harness.kernel.resources.required_work_group;
        let required = required.map(|it| it[..entry.run().global.len()].to_vec());
        setup.local = setup.local.take().or(required);
        setup.local = harness.local_size(setup.local.as_deref())?;
        if let Some(first) = self.tried.get(&(digest, setup.local.clone())) {
            return Err(entry.error_at(&["tune"], format!("It is the same as {first}.")).into());
        }
        let name = if self.tried.is_empty() && setup.defines.is_empty() {
            "the entry".to_owned()
        } else {
            setup.to_string()
        };
        self.tried.insert((digest, setup.local.clone()), name);

        let (_, harness) = self.harness(&setup.defines).await?;
        harness.launch_on_initial_data(setup.local.as_deref()).await?;
        let outputs = harness.outputs(setup.local.as_deref()).await?;
        let mut diagnostics = outputs.overruns;
        for (index, (memory, array)) in
            harness.plan.memories.iter().zip(&outputs.arrays).enumerate()
        {
            diagnostics.extend(match (&memory.expected, &reference) {
                (Some((expected, tolerance)), _) => {
                    harness.wrong_output(&memory.name, &array.compare(expected, *tolerance))
                }
                (None, Some((first, arrays))) if memory.is_writable() => arrays
                    .get(index)
                    .and_then(|it| difference(entry, &memory.name, array, it, first)),
                _ => None,
            });
        }
        if !diagnostics.is_empty() {
            return Err(Failure { cause: Cause::Kernel, diagnostics });
        }
        let timing = timing::measure(harness, setup.local.as_deref(), TIMING_BUDGET).await?;
        self.reference.get_or_insert((setup.clone(), outputs.arrays));
        Ok(timing)
    }

    /// Data is read once, unless a define changes its type. Then all variants must still get the same.
    fn check_data(&self) -> Result<(), Diagnostic> {
        let (entry, plan) = (self.job.entry, self.plan.as_ref());
        let is_read_again = self.reference.as_ref().zip(plan).is_some_and(|((_, arrays), plan)| {
            arrays
                .iter()
                .zip(&plan.memories)
                .any(|(first, it)| first.element() != it.initial.element())
        });
        match is_read_again && data_stamps(entry) != self.data_stamps {
            true => {
                Err(entry.error_at(&["args"], "A data file changed during the tune. Tune again."))
            }
            false => Ok(()),
        }
    }
}

fn data_stamps(entry: Entry<'_>) -> Vec<Option<SystemTime>> {
    let files = entry.run().args.values().flat_map(|it| [&it["file"], &it["expect"]["file"]]);
    let stamp = |name: &str| fs::metadata(entry.manifest.resolve(name)).ok()?.modified().ok();
    files.map(|it| stamp(it.as_str()?)).collect()
}

fn difference(
    entry: Entry<'_>,
    name: &str,
    array: &Array,
    reference: &Array,
    setup: &Setup,
) -> Option<Diagnostic> {
    let is_flat = [array, reference].iter().all(|it| it.element().components().is_some());
    if array.element().lanes().len() != reference.element().lanes().len() && !is_flat {
        let (ours, theirs) = (array.element(), reference.element());
        let message = format!(
            "The output cannot be compared: `{name}` holds {ours}, but {theirs} with {setup}."
        );
        return Some(entry.error_at(&["tune"], message));
    }
    let tune = entry.run().tune.clone().unwrap_or_default();
    // Zeros have no scale by which a difference could be small.
    let has_scale =
        array.element().lanes().iter().any(|it| it.scalar.is_float()) && !reference.is_zero();
    let relative = tune.tolerance.unwrap_or(if has_scale { REAL_TOLERANCE } else { 0.0 });
    let tolerance = Tolerance { relative, absolute: tune.absolute_tolerance };
    // A define may choose the width of a vector, and the numbers must be the same in any case.
    let flat = (array.element() != reference.element() && is_flat)
        .then(|| (array.as_scalars(), reference.as_scalars()));
    let (array, reference) = flat.as_ref().map_or((array, reference), |it| (&it.0, &it.1));
    let first = array.compare(reference, tolerance).first.into_iter().next()?;
    let message = format!(
        "The output differs: {name}[{}]{} is {}, but {} with {setup}.",
        first.index, first.component, first.actual, first.expected
    );
    Some(entry.error_at(&["tune"], message))
}

/// `None` if no variant works.
fn summary(report: &Report) -> Option<String> {
    let Variant { setup, timing, .. } = &report.variants[report.best?];
    let Timing { median_ms, clock, .. } = *timing.as_ref()?;
    let time = text::milliseconds(median_ms);
    let ties = match report.tied[..] {
        [] => String::new(),
        [only] => report.variants[only].setup.to_string(),
        _ => text::counted(report.tied.len() as u64, "other variant"),
    };
    let tie = if ties.is_empty() {
        String::new()
    } else {
        format!(" It is too close to call against {ties}.")
    };
    let verdict = match &report.variants[0].timing {
        _ if report.best == Some(0) && ties.is_empty() => {
            format!("The best is {setup}: {time}, which is the entry as it stands.")
        }
        _ if report.best == Some(0) => {
            format!(
                "It is too close to call between the entry, at {time}, and {ties}. Keep the entry as it stands."
            )
        }
        Some(own) if median_ms > 0.0 => {
            format!(
                "The best is {setup}: {time}, {:.2} times as fast as the entry.{tie}",
                own.median_ms / median_ms
            )
        }
        _ => format!("The best is {setup}: {time}.{tie}"),
    };
    Some(verdict + clock::remark(clock))
}
