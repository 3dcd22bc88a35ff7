//! Run: one launch that is checked, and then those that are timed.

use std::{io, time::Duration};

use arrays::{Array, files};
use project::Diagnostic;
use protocol::runs::{Buffer, text};

use crate::{Cause, Failure, Job, Results, clock, harness::Harness, plan::Memory, timing};

const TIMING_BUDGET: Duration = Duration::from_millis(500);

pub(crate) async fn run(job: &Job<'_>, results: &mut Results) -> Result<String, Failure> {
    results.report.device.clone_from(&job.target()?.device.name);
    (job.progress)("Building", None);
    let mut harness = Harness::on_device(job, &job.read(&[])?, None).await?;
    results.diagnostics.extend(harness.kernel.warning.clone());
    results.report.resources = Some(harness.kernel.resources.clone());
    let local = harness.local_size(job.entry.run().local.as_deref())?;
    results.report.local.clone_from(&local);

    (job.progress)("Running", None);
    results.transcript = Some(harness.launcher.transcript());
    harness.launch_on_initial_data(local.as_deref()).await?;
    results.take_printed();
    let outputs = harness.outputs(local.as_deref()).await?;
    let report = &mut results.report;
    report.overhead = Some(harness.overhead.clone());

    let (mut wrong, mut unsaved) = (outputs.overruns, Vec::new());
    for (memory, array) in harness.plan.memories.iter().zip(&outputs.arrays) {
        let mut buffer = describe(memory, array);
        wrong.extend(
            buffer.comparison.as_ref().and_then(|it| harness.wrong_output(&memory.name, it)),
        );
        match save(job, memory, array) {
            Ok(path) => buffer.saved = path,
            Err(diagnostic) => unsaved.push(diagnostic),
        }
        report.buffers.push(buffer);
    }
    results.arrays = outputs.arrays;
    let failure = match wrong.is_empty() {
        true => (!unsaved.is_empty()).then(|| unsaved.into()),
        false => Some(Failure { cause: Cause::Kernel, diagnostics: [wrong, unsaved].concat() }),
    };

    // A wrong result has a time too, unless the kernel has written where it should not.
    if harness.is_healthy {
        (job.progress)("Timing", None);
        match timing::measure(&mut harness, local.as_deref(), TIMING_BUDGET).await {
            Ok(timing) => report.timing = Some(timing),
            Err(late) => return Err(failure.unwrap_or(late)),
        }
    }
    let timing = report.timing.clone().unwrap_or_default();
    let (time, remark) = (text::milliseconds(timing.median_ms), clock::remark(timing.clock));
    match failure {
        Some(failure) => Err(failure),
        None if report.buffers.iter().all(|it| it.comparison.is_none()) => {
            Ok(format!("Ran in {time}.{remark}"))
        }
        None => Ok(format!("Ran in {time}, and the output is as expected.{remark}")),
    }
}

fn describe(memory: &Memory, array: &Array) -> Buffer {
    let (statistics, components) = array.statistics();
    Buffer {
        name: memory.name.clone(),
        element: array.element().to_string(),
        count: array.count() as u64,
        width: array.grid().map(|it| it.0 as u64),
        writable: memory.is_writable(),
        statistics,
        components,
        comparison: memory.expected.as_ref().map(|(it, tolerance)| array.compare(it, *tolerance)),
        saved: None,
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
        Err(error) => {
            Err(job.entry.error_at(&["args", &memory.name, "save"], format!("{name} {error}.")))
        }
    }
}
