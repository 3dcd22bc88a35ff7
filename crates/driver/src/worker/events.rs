//! The results of enqueued commands: their profiling times and their errors. Runs in a worker only.

use std::time::Duration;

use opencl3::{error_codes::ClError, event::Event};

use super::payload::Refusal;

/// The time that a finished command took on the device.
pub(super) fn elapsed(event: &Event) -> Result<Duration, Refusal> {
    stamps(event).map(|(start, end)| end.saturating_sub(start))
}

/// When a command began and ended, by the device's clock.
pub(super) fn stamps(event: &Event) -> Result<(Duration, Duration), Refusal> {
    event.wait().map_err(failed("clWaitForEvents"))?;
    let [start, end] = [event.profiling_command_start(), event.profiling_command_end()]
        .map(|it| it.map_err(failed("clGetEventProfilingInfo")));
    Ok((Duration::from_nanos(start?), Duration::from_nanos(end?)))
}

pub(super) fn failed(call: &str) -> impl Fn(ClError) -> Refusal {
    move |error| Refusal::Call { call: call.to_owned(), status: error.0 }
}
