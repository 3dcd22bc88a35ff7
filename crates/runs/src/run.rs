//! Run: one launch that is checked, and then those that are timed.

use std::{io, sync::Arc, time::Duration};

use arrays::{Array, files};
use base::Code;
use project::Diagnostic;
use protocol::runs::{Buffer, Mode, Report, Step, text};

use crate::{
    Cause, Failure, Job, Results, clock,
    harness::{Harness, Locals, Outputs},
    last_run,
    plan::{Memory, Plan},
    profile, replay,
    sample::Sample,
    stored::Stored,
    timing,
};

const TIMING_BUDGET: Duration = Duration::from_millis(500);

pub(crate) async fn run(job: &Job<'_>, results: &mut Results) -> Result<String, Failure> {
    results.report.device.clone_from(&job.target()?.device.name);
    (job.progress)("Building", None);
    let (sources, units) = job.read_with_units(&[])?;
    let mut harness = Harness::on_device(job, &sources).await?;
    results.diagnostics.extend(harness.warnings());
    let locals = harness.local_sizes();
    if results.report.steps.is_empty() {
        results.report.resources = Some(harness.kernels[0].resources.clone());
    }
    let locals = locals?;
    show_locals(&mut results.report, &locals);

    (job.progress)("Running", None);
    results.transcript = Some(harness.launcher.transcript());
    let launched = harness.launch_on_initial_data(&locals).await;
    results.take_printed();
    let sample = Sample::new(job, &units, harness.plan.clone(), &harness.limits, &locals);
    let outputs = match launched {
        Ok(_) => harness.outputs().await,
        Err(failure) => Err(failure),
    };
    let Outputs { arrays, overruns } = match outputs {
        Ok(outputs) => outputs,
        Err(failure) => return Err(sample.explain(failure).await),
    };
    results.report.overhead = Some(harness.overhead.clone());
    // The simulator's finding has the line, which a write into the guard after a buffer lacks.
    let simulated = sample.stray_accesses(results).await;
    let stray = if simulated.is_empty() { overruns } else { simulated };
    let has_overrun = !stray.is_empty();
    let mut failure = check_outputs(job, &harness.plan, &arrays, stray, results)?;
    if let Some(failure) = &mut failure {
        sample.add_writers(&mut failure.diagnostics, &results.report).await;
    }
    let (report, recorded) = (&mut results.report, replay::Recorded::of(job, &sources[0]));
    if let Some(failure) = failure.as_mut().filter(|it| it.cause == Cause::Kernel && !has_overrun) {
        failure.summary = recorded.as_ref().map(|it| it.why_it_differs(&report.device));
    }

    // A wrong result has a time too, unless the kernel has gone out of bounds.
    if harness.is_healthy && !has_overrun {
        (job.progress)("Timing", None);
        match timing::measure(&mut harness, &locals, TIMING_BUDGET).await {
            Ok((timing, of_steps)) => {
                report.timing = Some(timing);
                report
                    .steps
                    .iter_mut()
                    .zip(of_steps)
                    .for_each(|(step, time)| step.median_ms = time);
            }
            Err(late) => return Err(failure.unwrap_or(late)),
        }
    }
    failure.map_or(Ok(()), Err)?;
    if let Some((timing, speedup)) = replay::race(&mut harness, recorded, &locals).await {
        (report.timing, report.speedup) = (Some(timing), Some(speedup));
    }
    last_run::compare(&mut harness, &sources, &locals, report).await;
    let summary = summary(report, job.entry.run().as_recorded().is_some());
    match job.mode() {
        Mode::Profile => {
            let bound =
                profile::on_device(sample.simulation(), harness, &units[0], &locals, results)
                    .await?;
            Ok(format!("{summary} {bound}"))
        }
        _ => Ok(summary),
    }
}

pub(crate) fn show_sizes(report: &mut Report, job: &Job<'_>) {
    let steps = job.steps.iter().zip(&job.sizes).map(|(step, sizes)| Step {
        kernel: step.kernel.to_owned(),
        global: sizes.global.clone(),
        local: sizes.local.clone(),
        times: step.times,
        median_ms: None,
    });
    match job.entry.run().steps.is_empty() {
        true => {
            (report.global, report.local) =
                (job.sizes[0].global.clone(), job.sizes[0].local.clone())
        }
        false => report.steps = steps.collect(),
    }
}

pub(crate) fn show_locals(report: &mut Report, locals: &Locals) {
    match &mut report.steps[..] {
        [] => report.local.clone_from(&locals[0]),
        steps => {
            steps.iter_mut().zip(locals).for_each(|(step, local)| step.local.clone_from(local))
        }
    }
}

/// Compares and describes the outputs, and saves them unless it sanitizes. Returns how they fail the run, with the
/// errors in `wrong`, if they do.
pub(crate) fn check_outputs(
    job: &Job<'_>,
    plan: &Plan,
    outputs: &[Stored],
    mut wrong: Vec<Diagnostic>,
    results: &mut Results,
) -> Result<Option<Failure>, Diagnostic> {
    // All are compared before any is kept in memory, as a comparison loads what is expected.
    let comparisons =
        plan.memories.iter().zip(outputs).map(|(memory, it)| memory.compare(job.entry, it));
    let comparisons: Vec<_> = comparisons.collect::<Result<_, _>>()?;
    let mut unsaved = Vec::new();
    for ((memory, stored), comparison) in plan.memories.iter().zip(outputs).zip(comparisons) {
        let array = stored.load().map_err(job.entry.no_room())?;
        wrong.extend(comparison.as_ref().and_then(|it| plan.wrong_output(job.entry, memory, it)));
        let saved = save(job, memory, &array)
            .map_err(|it| unsaved.push(it.with_code(Code::CannotRun)))
            .ok()
            .flatten();
        let changed = memory.storage.writable
            && !stored.is_identical(&memory.initial).map_err(job.entry.no_room())?;
        results.report.buffers.push(Buffer {
            comparison,
            saved,
            changed,
            ..describe(memory, &array)
        });
        results.arrays.push(Arc::new(array));
    }
    Ok(match wrong.is_empty() {
        true => (!unsaved.is_empty()).then(|| unsaved.into()),
        false => Some(Failure::of_all(Cause::Kernel, [wrong, unsaved].concat())),
    })
}

fn summary(report: &Report, is_recorded: bool) -> String {
    let timing = report.timing.clone().unwrap_or_default();
    let (time, remark) = (text::milliseconds(timing.median_ms), clock::remark(timing.clock));
    let verdict = verdict(report, is_recorded);
    let speedup = report.speedup.map_or(String::new(), |it| format!(" {it}"));
    let change =
        report.change.filter(|it| it.is_edited).map_or(String::new(), |it| format!(" {it}"));
    format!("Ran in {time}{verdict}.{speedup}{change}{remark}")
}

/// Continues a sentence about a run whose outputs are right.
pub(crate) fn verdict(report: &Report, is_recorded: bool) -> &'static str {
    match report.buffers.iter().any(|it| it.comparison.is_some()) {
        false => "",
        true if is_recorded => ", and gave the program's outputs",
        true => ", and the output is as expected",
    }
}

fn describe(memory: &Memory, array: &Array) -> Buffer {
    let (statistics, components) = array.statistics();
    Buffer {
        name: memory.name.clone(),
        element: array.element().to_string(),
        count: array.count() as u64,
        width: array.grid().map(|it| it.0 as u64),
        writable: memory.storage.writable,
        statistics,
        components,
        ..Buffer::default()
    }
}

fn save(job: &Job<'_>, memory: &Memory, array: &Array) -> Result<Option<String>, Diagnostic> {
    let Some(path) = memory.save.as_ref().filter(|_| job.mode() != Mode::Sanitize) else {
        return Ok(None);
    };
    let name = path.display().to_string();
    // The values' own refusal is told as it is, and not as a failure to write.
    let mut refusal = None;
    let written = disk::replace_file(path, |file| {
        files::write(file, path, array, memory.range)
            .map_err(|it| io::Error::other(refusal.insert(it).clone()))
    });
    match written.map_err(|error| refusal.unwrap_or(format!("cannot be written: {error}"))) {
        Ok(()) => Ok(Some(name)),
        Err(error) => Err(job.entry.error_at(&memory.path_to("save"), format!("{name} {error}."))),
    }
}
