//! Compare: one launch on every device, with and without optimisation, and in the simulator, and who disagrees with whom.
//!
//! A kernel whose result depends on the compiler has undefined behaviour, or has met a compiler's fault.

use base::Code;
use project::{Diagnostic, Severity};
use protocol::{
    devices::SIMULATOR_NAME,
    runs::{Trial, text},
};

use crate::{
    Cause, Failure, Job, Results, difference::difference, launched::Launched, reference, run,
};

const NO_OPTIMIZATION: &str = "-cl-opt-disable";

pub(crate) async fn compare(job: &Job<'_>, results: &mut Results) -> Result<String, Failure> {
    if !job.is_simulated {
        job.target()?;
    }
    // The selected device comes first, and gives the outputs that the entry expects of other kernels.
    let job = reference::add_to(job.on(job.target).await?).await?;
    run::show_sizes(&mut results.report, &job);
    let mut targets = Vec::from_iter(&job.request.targets);
    targets.sort_by_key(|it| Some(*it) != job.target);
    let trials = &mut results.report.trials;
    // The first trial with each result.
    let (mut distinct, mut failures) = (Vec::<(String, Launched)>::new(), Vec::new());
    let mut faults = Vec::new();
    let builds = targets.iter().flat_map(|it| [(Some(*it), true), (Some(*it), false)]);
    for (target, optimized) in builds.chain([(None, true)]) {
        let device = target.map_or(SIMULATOR_NAME, |it| &it.device.name).to_owned();
        let mut trial = Trial { device, optimized, ..Trial::default() };
        (job.progress)(&trial.name(), Some(trials.len() as f64 / (2 * targets.len() + 1) as f64));
        let options = job
            .options
            .iter()
            .cloned()
            .chain((!optimized).then(|| NO_OPTIMIZATION.to_owned()))
            .collect();
        let trial_job = Job { options, is_simulated: target.is_none(), ..job.clone() };
        match Launched::once(&trial_job.on(target.or(job.target)).await?).await {
            Ok(launched) => {
                let has_expect = launched.plan.memories.iter().any(|it| it.expected.is_some());
                trial.as_expected = has_expect.then_some(launched.wrong.is_empty());
                let mut differences = Vec::new();
                for (name, theirs) in &distinct {
                    differences.push(
                        first_difference(&job, &launched, theirs)?
                            .map(|it| format!("{it} on {name}.")),
                    );
                }
                let same = differences.iter().position(Option::is_none);
                trial.result = Some(same.unwrap_or(distinct.len()) + 1);
                trial.reason = differences.into_iter().next().flatten();
                let disagreement = trial
                    .reason
                    .iter()
                    .filter(|_| same.is_none())
                    .map(|it| job.entry.error_at(&["name"], it).with_code(Code::Disagreement));
                faults.extend(
                    disagreement.chain(launched.wrong.clone()).map(|it| on_trial(&trial, it)),
                );
                distinct.extend(same.is_none().then(|| (trial.name(), launched)));
            }
            Err(failure) => {
                trial.reason = Some(failure.message().to_owned());
                let named = failure.clone().into_diagnostics().map(|it| on_trial(&trial, it));
                match failure.cause {
                    Cause::Kernel => faults.extend(named),
                    // A device that cannot build or hold it, or is too slow for it, does not disagree.
                    _ => results.diagnostics.extend(
                        named.take(1).map(|it| Diagnostic { severity: Severity::Warning, ..it }),
                    ),
                }
                failures.push(failure);
            }
        }
        trials.push(trial);
    }
    if distinct.is_empty() {
        results.diagnostics.clear();
        return Err(failures.swap_remove(0));
    }
    let summary = summary(trials, distinct.len());
    match trials.iter().filter(|it| it.result.is_some()).count() {
        _ if !faults.is_empty() => {
            Err(Failure { summary: Some(summary), ..Failure::of_all(Cause::Kernel, faults) })
        }
        1 => Err(job
            .entry
            .error_at(&["name"], "Only one build ran, so there is nothing to compare it with.")
            .into()),
        _ => Ok(summary),
    }
}

fn first_difference(
    job: &Job<'_>,
    ours: &Launched,
    theirs: &Launched,
) -> Result<Option<String>, Diagnostic> {
    let all = ours.plan.memories.iter().zip(ours.outputs.iter().zip(&theirs.outputs));
    let mut written = all.filter(|it| it.0.storage.writable);
    written
        .find_map(|(memory, (ours, theirs))| {
            difference(job.entry, memory, ours, theirs).transpose()
        })
        .transpose()
}

fn on_trial(trial: &Trial, diagnostic: Diagnostic) -> Diagnostic {
    Diagnostic { message: format!("{}: {}", trial.name(), diagnostic.message), ..diagnostic }
}

fn summary(trials: &[Trial], results: usize) -> String {
    let names = |is_it: &dyn Fn(&Trial) -> bool| {
        Vec::from_iter(trials.iter().filter(|it| is_it(it)).map(Trial::name))
    };
    let (wrong, silent) =
        (names(&|it| it.as_expected == Some(false)), names(&|it| it.result.is_none()));
    let ran = trials.len() - silent.len();
    let verdict = if results > 1 {
        let groups =
            (1..=results).map(|result| names(&|it| it.result == Some(result)).join(" and "));
        format!("They disagree: {}.", Vec::from_iter(groups).join(", against "))
    } else if ran == 1 {
        "One build ran.".to_owned()
    } else {
        format!("All {} that ran agree.", text::counted(ran as u64, "build"))
    };
    let list = |label: &str, names: Vec<String>| {
        if names.is_empty() { String::new() } else { format!(" {label}: {}.", names.join(", ")) }
    };
    format!("{verdict}{}{}", list("Not as expected", wrong), list("No result", silent))
}
