//! Run: one launch that is checked, and then those that are timed.

use std::{io, sync::Arc, time::Duration};

use arrays::{Array, files};
use project::Diagnostic;
use protocol::runs::{Buffer, Report, text};

use crate::{
    Cause, Failure, Job, Results, clock,
    harness::{Harness, Locals, Outputs},
    plan::Memory,
    replay, timing,
};

const TIMING_BUDGET: Duration = Duration::from_millis(500);

pub(crate) async fn run(job: &Job<'_>, results: &mut Results) -> Result<String, Failure> {
    results.report.device.clone_from(&job.target()?.device.name);
    (job.progress)("Building", None);
    let sources = job.read(&[])?;
    let mut harness = Harness::on_device(job, &sources, None).await?;
    results.diagnostics.extend(harness.warnings());
    let locals = harness.local_sizes(job.steps[0].local);
    if results.report.steps.is_empty() {
        results.report.resources = Some(harness.kernels[0].resources.clone());
    }
    let locals = locals?;
    show_locals(&mut results.report, &locals);

    (job.progress)("Running", None);
    results.transcript = Some(harness.launcher.transcript());
    harness.launch_on_initial_data(&locals).await?;
    results.take_printed();
    let outputs = harness.outputs().await?;
    results.report.overhead = Some(harness.overhead.clone());
    let has_overrun = !outputs.overruns.is_empty();
    let mut failure = check_outputs(&harness, outputs, results)?;
    let (report, recorded) = (&mut results.report, replay::Recorded::of(job, &sources[0]));
    if let Some(failure) = failure.as_mut().filter(|it| it.cause == Cause::Kernel && !has_overrun) {
        failure.summary = recorded.as_ref().map(|it| it.why_it_differs(&report.device));
    }

    // A wrong result has a time too, unless the kernel has written where it should not.
    if harness.is_healthy {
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
    Ok(summary(report, job.entry.run().as_recorded().is_some()))
}

pub(crate) fn show_locals(report: &mut Report, locals: &Locals) {
    match &mut report.steps[..] {
        [] => report.local.clone_from(&locals[0]),
        steps => {
            steps.iter_mut().zip(locals).for_each(|(step, local)| step.local.clone_from(local))
        }
    }
}

/// Compares, describes and saves the outputs. Returns how they fail the run, if they do.
fn check_outputs(
    harness: &Harness<'_>,
    outputs: Outputs,
    results: &mut Results,
) -> Result<Option<Failure>, Diagnostic> {
    let (job, memories) = (harness.job, &harness.plan.memories);
    // All are compared before any is kept in memory, as a comparison loads what is expected.
    let comparisons =
        memories.iter().zip(&outputs.arrays).map(|(memory, it)| harness.compare(memory, it));
    let comparisons: Vec<_> = comparisons.collect::<Result<_, _>>()?;
    let (mut wrong, mut unsaved) = (outputs.overruns, Vec::new());
    for ((memory, stored), comparison) in memories.iter().zip(&outputs.arrays).zip(comparisons) {
        let array = stored.load().map_err(job.entry.no_room())?;
        wrong.extend(comparison.as_ref().and_then(|it| harness.wrong_output(memory, it)));
        let saved = save(job, memory, &array).map_err(|it| unsaved.push(it)).ok().flatten();
        results.report.buffers.push(Buffer { comparison, saved, ..describe(memory, &array) });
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
    let verdict = match report.buffers.iter().any(|it| it.comparison.is_some()) {
        false => "",
        true if is_recorded => ", and gave the program's outputs",
        true => ", and the output is as expected",
    };
    let speedup = report.speedup.map_or(String::new(), |it| format!(" {it}"));
    format!("Ran in {time}{verdict}.{speedup}{remark}")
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
    let Some(path) = &memory.save else { return Ok(None) };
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
