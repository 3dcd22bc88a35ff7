//! Sanitize: one launch under Oclgrind.

mod explain;

use driver::{
    launch::{Error, Series},
    oclgrind::{self, Checks},
};
use project::{Diagnostic, Severity};

use crate::{
    Cause, Failure, Job, Results, Source,
    bench::{self, Bench},
};

/// What one launch found, and how it ended.
struct Pass {
    findings: Vec<Diagnostic>,
    ending: Result<(), Failure>,
}

pub(crate) async fn sanitize(job: &Job<'_>, results: &mut Results) -> Result<String, Failure> {
    results.report.device = "Oclgrind".to_owned();
    let source = job.read(&[])?;
    let caveat = |text: &str| Diagnostic::new(Severity::Warning, job.entry.place(&["name"]), text);
    let mut checks = Checks { uninitialized: true, every_group: true };
    (job.progress)("Simulating", None);
    let mut pass = simulate(job, &source, checks, results).await?;

    // That check gives up on, or crashes at, what the simulator itself can run.
    if pass.ending.as_ref().is_err_and(|it| it.cause != Cause::TimedOut) {
        checks.uninitialized = false;
        pass = simulate(job, &source, checks, results).await?;
        if pass.ending.is_ok() {
            results
                .problems
                .push(caveat("Oclgrind cannot check this kernel for uninitialised values."));
        }
    }
    // The edges are where most mistakes show, and the simulator takes the groups in order.
    if pass.ending.as_ref().is_err_and(|it| it.cause == Cause::TimedOut) {
        (job.progress)("Simulating the first and the last work-group", None);
        checks.every_group = false;
        let edges = simulate(job, &source, checks, results).await?;
        let known: Vec<_> = pass.findings.iter().map(|it| it.span.clone()).collect();
        pass.findings.extend(edges.findings.into_iter().filter(|it| !known.contains(&it.span)));
        pass.ending = edges.ending.and_then(|()| {
            let message = "The time ran out, so only some work-groups were checked, among them the \
                           first and the last. Sanitize a smaller run, or raise its \"timeout\".";
            Err(job.entry.mistake(&["global"], message).into())
        });
    }

    match pass.ending {
        Ok(()) if pass.findings.is_empty() => Ok("Oclgrind found no mistake.".to_owned()),
        Err(failure) if pass.findings.is_empty() => Err(failure),
        ending => {
            pass.findings.extend(ending.err().into_iter().flat_map(|it| it.problems));
            Err(Failure { cause: Cause::Kernel, problems: pass.findings })
        }
    }
}

async fn simulate(
    job: &Job<'_>,
    source: &Source,
    checks: Checks,
    results: &mut Results,
) -> Result<Pass, Failure> {
    let library = oclgrind::find_library().ok_or_else(|| {
        let message = "Sanitize needs Oclgrind, and there is none on PATH. Install the package \
                       `oclgrind` of your system or of conda-forge.";
        job.entry.mistake(&["name"], message)
    })?;
    let launcher = oclgrind::start(job.program, &library, checks, job.build_limits).await;
    let launcher =
        launcher.map_err(|it| bench::unable(job, "Oclgrind cannot start", &Error::Fault(it)))?;
    let mut bench = Bench::new(job, launcher, source, None).await?;
    let local = bench.local_size(job.entry.run().local.as_deref())?;
    results.transcript = Some(bench.launcher.transcript());
    let ending = bench.launch(local.as_deref(), Series::ONCE).await;
    results.take_printed();
    results.report.local = local;

    let (fatal, reports): (Vec<_>, Vec<_>) = (oclgrind::reports(&bench.launcher, &source.text)
        .into_iter())
    .partition(|it| it.headline.starts_with("OCLGRIND FATAL ERROR"));
    let ending = match fatal.first() {
        Some(report) => Err(explain::fatal(report, &bench).into()),
        None => ending.map(drop),
    };
    Ok(Pass { findings: explain::findings(&reports, &bench), ending })
}
