//! Tune: runs an entry of `opencl.json` as it is written, then each variant, a combination of the defines and local
//! sizes that its `tune` lists, to find the fastest that is still right.
//!
//! Each variant is first checked and timed by itself. An output that has an `expect` must meet it, and any other must
//! equal that of the first variant that works. Each program gets a worker, and so does whatever follows a crash. Times
//! that were taken one after another differ with the machine's load, so they only choose which variants are compared
//! with the entry in the race of the [`finalists`], which alone decides.

mod defines;
mod finalists;

use std::{
    fs,
    rc::Rc,
    time::{Duration, SystemTime},
};

use project::Diagnostic;
use protocol::runs::{Define, Report, Setup, Timing, Variant, VariantState, text};
use rustc_hash::FxHashMap;

use crate::{
    Cause, Entry, Failure, Job, Results, clock, difference::difference, harness::Harness, limits,
    plan::Plan, source::joint_digest, stored::Stored, timing,
};

const TIMING_BUDGET: Duration = Duration::from_millis(250);

struct Tuner<'a> {
    job: &'a Job<'a>,
    /// The current harness, with the digest of its source. A failure stands for all variants that have that source.
    harness: Option<(u64, Result<Harness<'a>, Failure>)>,
    plan: Option<Rc<Plan>>,
    /// The first variant that worked, and its outputs.
    reference: Option<(Setup, Vec<Stored>)>,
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
    let has_only_defines = job
        .entry
        .run()
        .tune
        .as_ref()
        .is_some_and(|it| it.local.is_empty() && !it.defines.is_empty());
    if !report.steps.is_empty() && !has_only_defines {
        let message =
            "With \"steps\", only defines can be tuned. List them in \"tune\", with no \"local\".";
        return Err(job.entry.error_at(&["tune"], message).into());
    }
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
    if let Some((_, Ok(harness))) = tuner.harness.take() {
        results.diagnostics.extend(harness.warnings());
    }
    while let Err((index, failure)) = finalists::decide(job, tuner.plan.clone(), report).await {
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
            Some(harness) if harness.kernels[0].resources.required_work_group.is_some() => {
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
        let sources = self.job.read(&defines::options(defines))?;
        let wanted = joint_digest(&sources);
        let is_reusable = |(digest, harness): &(u64, Result<Harness<'_>, Failure>)| {
            *digest == wanted && !harness.as_ref().is_ok_and(|it| !it.is_healthy)
        };
        let harness = match self.harness.take().filter(is_reusable) {
            Some((_, harness)) => harness,
            None => Harness::on_device(self.job, &sources, self.plan.clone()).await,
        };
        self.plan = harness.as_ref().ok().map(|it| it.plan.clone()).or(self.plan.take());
        let (digest, harness) = self.harness.insert((wanted, harness));
        Ok((*digest, harness.as_mut().map_err(|it| it.clone())?))
    }

    /// Builds and launches one variant, checks its outputs, and times it if they are right. Sets `setup.local` to the
    /// local size that was used.
    async fn try_setup(&mut self, setup: &mut Setup) -> Result<Timing, Failure> {
        let (entry, reference) = (self.job.entry, self.reference.clone());
        let (digest, harness) = self.harness(&setup.defines).await?;
        let first = &harness.job.steps[0];
        let required = harness.kernels[0]
            .resources
            .required_work_group
            .map(|it| it[..first.global.len()].to_vec());
        // Steps keep the sizes that they state.
        let is_tuned = entry.run().steps.is_empty();
        setup.local = setup.local.take().or(required).filter(|_| is_tuned);
        let locals =
            harness.local_sizes(setup.local.as_deref().or(first.local.filter(|_| !is_tuned)))?;
        setup.local = locals[0].clone().filter(|_| is_tuned);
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
        harness.launch_on_initial_data(&locals).await?;
        let outputs = harness.outputs().await?;
        let mut diagnostics =
            [outputs.overruns, harness.plan.wrong_outputs(harness.job.entry, &outputs.arrays)?]
                .concat();
        if let Some((first, arrays)) = &reference {
            let all = harness.plan.memories.iter().zip(outputs.arrays.iter().zip(arrays));
            for (memory, (array, theirs)) in
                all.filter(|it| it.0.expected.is_none() && it.0.storage.writable)
            {
                let found = difference(entry, memory, array, theirs)?;
                diagnostics.extend(
                    found.map(|it| entry.error_at(&["tune"], format!("{it} with {first}."))),
                );
            }
        }
        if !diagnostics.is_empty() {
            return Err(Failure::of_all(Cause::Kernel, diagnostics));
        }
        let (timing, _) = timing::measure(harness, &locals, TIMING_BUDGET).await?;
        self.reference.get_or_insert((setup.clone(), outputs.arrays));
        Ok(timing)
    }

    /// Data is read once, unless a define changes its type. Then all variants must still get the same.
    fn check_data(&self) -> Result<(), Diagnostic> {
        let (entry, plan) = (self.job.entry, self.plan.as_ref());
        let is_read_again = self.reference.as_ref().zip(plan).is_some_and(|((_, arrays), plan)| {
            arrays.iter().zip(&plan.memories).any(|(first, it)| first.element != it.initial.element)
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
    let files =
        entry.run().all_arguments().into_iter().flat_map(|it| [&it["file"], &it["expect"]["file"]]);
    let stamp = |name: &str| fs::metadata(entry.manifest.resolve(name)).ok()?.modified().ok();
    files.map(|it| stamp(it.as_str()?)).collect()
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
