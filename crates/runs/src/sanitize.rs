//! Sanitize: one launch under Oclgrind.

mod explain;

use driver::{
    Session,
    launch::{Error, Series},
    oclgrind::{self, Checks},
};
use project::{Diagnostic, Severity};

use crate::{
    Cause, Failure, Job, Results,
    harness::{self, Harness},
    run,
    source::Source,
};

/// What one launch found, and how it ended.
struct Pass {
    diagnostics: Vec<Diagnostic>,
    ending: Result<(), Failure>,
}

pub(crate) async fn sanitize(job: &Job<'_>, results: &mut Results) -> Result<String, Failure> {
    results.report.device = "Oclgrind".to_owned();
    let sources = job.read(&[])?;
    let caveat = |text: &str| Diagnostic::new(Severity::Warning, job.entry.place(&["name"]), text);
    let mut checks = Checks { uninitialized: true, every_group: true };
    (job.progress)("Simulating", None);
    let mut pass = simulate(job, &sources, checks, results).await?;

    // That check gives up on, or crashes at, what the simulator itself can run.
    if pass.ending.as_ref().is_err_and(|it| it.cause != Cause::TimedOut) {
        checks.uninitialized = false;
        pass = simulate(job, &sources, checks, results).await?;
        if pass.ending.is_ok() {
            results
                .diagnostics
                .push(caveat("Oclgrind cannot check this kernel for uninitialised values."));
        }
    }
    // The edges are where most defects show, and the simulator takes the groups in order.
    if pass.ending.as_ref().is_err_and(|it| it.cause == Cause::TimedOut) {
        (job.progress)("Simulating the first and the last work-group", None);
        checks.every_group = false;
        let edges = simulate(job, &sources, checks, results).await?;
        let known: Vec<_> = pass.diagnostics.iter().map(|it| it.span.clone()).collect();
        pass.diagnostics
            .extend(edges.diagnostics.into_iter().filter(|it| !known.contains(&it.span)));
        pass.ending = edges.ending.and_then(|()| {
            let message = "The time ran out, so only some work-groups were checked, among them the \
                           first and the last. Sanitize a smaller run, or raise its \"timeout\".";
            Err(job.entry.error_at(&["global"], message).into())
        });
    }

    match pass.ending {
        Ok(()) if pass.diagnostics.is_empty() => Ok("Oclgrind found no mistake.".to_owned()),
        Err(failure) if pass.diagnostics.is_empty() => Err(failure),
        ending => {
            pass.diagnostics.extend(ending.err().into_iter().flat_map(|it| it.diagnostics));
            Err(Failure::of_all(Cause::Kernel, pass.diagnostics))
        }
    }
}

async fn simulate(
    job: &Job<'_>,
    sources: &[Source],
    checks: Checks,
    results: &mut Results,
) -> Result<Pass, Failure> {
    let library = oclgrind::find_library().ok_or_else(|| {
        let message = "Sanitize needs Oclgrind, and there is none on PATH. Install the package \
                       `oclgrind` of your system or of conda-forge.";
        job.entry.error_at(&["name"], message)
    })?;
    let launcher = oclgrind::start(
        Session::of_this_program().program(),
        &library,
        checks,
        job.request.build_limits,
    )
    .await;
    let launcher = launcher
        .map_err(|it| harness::driver_failure(job, "Oclgrind cannot start", &Error::Fault(it)))?;
    let mut harness = Harness::new(job, launcher, sources, None).await?;
    let locals = harness.local_sizes(job.steps[0].local)?;
    results.transcript = Some(harness.launcher.transcript());
    let ending = harness.launch(&locals, Series::ONCE).await;
    results.take_printed();
    run::show_locals(&mut results.report, &locals);

    let programs =
        Vec::from_iter(job.steps.iter().zip(sources).map(|(step, it)| (step.kernel, &it.text)));
    let (fatal, reports): (Vec<_>, Vec<_>) = (oclgrind::reports(&harness.launcher, &programs)
        .into_iter())
    .partition(|it| it.headline.starts_with("OCLGRIND FATAL ERROR"));
    let ending = match fatal.first() {
        Some(report) => Err(explain::fatal(report, &harness).into()),
        None => ending.map(drop),
    };
    Ok(Pass { diagnostics: explain::to_diagnostics(&reports, &harness), ending })
}
