//! Sanitize, and Run on the simulator: one simulated pass, with all that it finds.

use base::{Check, Code};
use project::{Diagnostic, Severity};
use protocol::{
    devices::SIMULATOR_NAME,
    runs::{Mode, text},
};

use crate::{
    Cause, Failure, Job, Results, reference, run,
    simulation::{self, Effort, Simulation},
};

pub(crate) async fn simulate(job: &Job<'_>, results: &mut Results) -> Result<String, Failure> {
    results.report.device = SIMULATOR_NAME.to_owned();
    (job.progress)("Reading the kernel", None);
    let result = simulate_as_on_device(job.on(job.target).await?, results).await;
    let lack = result
        .as_ref()
        .err()
        .and_then(|it| it.diagnostics.iter().find(|it| it.code == Code::NeedsExtension));
    let Some((lack, target)) = lack.zip(job.target) else { return result };
    // The simulator has every extension, but its word must not be taken for the device's.
    let message = format!(
        "{} It cannot run on {}, so it is simulated as on a device that has it.",
        lack.message, target.device.name
    );
    let caveat =
        Diagnostic { severity: Severity::Warning, message, fixes: Vec::new(), ..lack.clone() };
    results.diagnostics.push(caveat);
    match simulate_as_on_device(job.on(None).await?, results).await {
        Err(failure) if failure.cause == Cause::Build => {
            results.diagnostics.clear();
            result
        }
        capable => capable,
    }
}

async fn simulate_as_on_device(job: Job<'_>, results: &mut Results) -> Result<String, Failure> {
    run::show_sizes(&mut results.report, &job);
    let job = &reference::add_to(job).await?;
    let simulation = Simulation::of(job)?;
    run::show_locals(&mut results.report, &simulation.locals());

    let (is_sanitizing, earlier) = (job.mode() == Mode::Sanitize, results.diagnostics.len());
    // Stop keeps what has been found.
    let mut keep = |findings: &[_]| {
        _ = results.diagnostics.splice(earlier.., simulation.diagnostics(findings))
    };
    let mut pass = simulation
        .run(if is_sanitizing { Effort::All } else { Effort::AllOrNothing }, &mut keep)
        .await?;
    keep(&pass.findings);
    let memory = std::mem::take(&mut pass.memory);
    let mut diagnostics = if pass.finished == pass.groups {
        simulation.unwritten_outputs(&memory)
    } else {
        Vec::new()
    };
    let outputs = simulation.outputs(memory)?;
    simulation.find_earlier_accesses(&mut pass).await?;
    results.diagnostics.truncate(earlier);
    diagnostics.splice(0..0, simulation.diagnostics(&pass.findings));
    if !is_sanitizing {
        diagnostics = diagnostics.into_iter().filter_map(as_in_run).collect();
    }
    results.report.printed = String::from_utf8_lossy(&pass.printed.bytes).into_owned();
    results.report.printed_omitted = pass.printed.omitted;
    let (mut errors, remarks): (Vec<_>, Vec<_>) =
        diagnostics.into_iter().partition(Diagnostic::is_error);
    results.diagnostics.extend(remarks);

    if let Some(shortfall) = simulation.shortfall(&pass) {
        if shortfall.cause == Cause::TimedOut {
            return Err(Failure::of_all(Cause::TimedOut, errors));
        }
        let (cause, found) =
            (if errors.is_empty() { Cause::Unable } else { Cause::Kernel }, found(errors.len()));
        errors.extend(shortfall.diagnostics);
        let summary =
            format!("Only {} were simulated. In those, it {found}.", simulation::share(&pass));
        return Err(Failure { summary: Some(summary), ..Failure::of_all(cause, errors) });
    }
    let (mistakes, is_recorded) = (errors.len(), job.entry.run().as_recorded().is_some());
    if let Some(mut failure) = run::check_outputs(job, &simulation.plan, &outputs, errors, results)?
    {
        simulation.add_writers(&mut failure.diagnostics, &results.report).await;
        if mistakes == 0
            && failure.cause == Cause::Kernel
            && is_recorded
            && pass.tallies.iter().any(simulator::Tally::uses_atomics)
        {
            results.diagnostics.extend(
                failure
                    .diagnostics
                    .into_iter()
                    .map(|it| Diagnostic { severity: Severity::Warning, ..it }),
            );
            return Ok("The simulator found no mistake. Its output is not the program's, as atomics may take their turns in any order.".to_owned());
        }
        failure.summary = match mistakes {
            _ if failure.cause != Cause::Kernel => None,
            0 => Some("The output in the simulator is not as expected.".to_owned()),
            _ => Some(format!("The simulator {}.", found(mistakes))),
        };
        return Err(failure);
    }
    let warnings = results.diagnostics.iter().filter(|it| it.severity == Severity::Warning).count();
    let remark = if warnings == 0 {
        String::new()
    } else {
        format!(
            " There {} {}.",
            if warnings == 1 { "is" } else { "are" },
            text::counted(warnings as u64, "warning")
        )
    };
    let verdict = run::verdict(&results.report, is_recorded);
    Ok(match is_sanitizing {
        true => format!("The simulator found no mistake{verdict}.{remark}"),
        false => format!("Ran in the simulator{verdict}. It gives no times.{remark}"),
    })
}

fn found(mistakes: usize) -> String {
    if mistakes == 0 {
        "found no mistake".to_owned()
    } else {
        format!("found {}", text::counted(mistakes as u64, "mistake"))
    }
}

/// Only what could crash or hang a device fails a run. Sanitize's other errors are warnings there.
fn as_in_run(diagnostic: Diagnostic) -> Option<Diagnostic> {
    match diagnostic.code {
        Code::Simulator(Check::EndlessLoop) => Some(diagnostic),
        _ if simulation::is_stray_access(&diagnostic) => Some(diagnostic),
        _ => diagnostic
            .is_error()
            .then_some(Diagnostic { severity: Severity::Warning, ..diagnostic }),
    }
}
