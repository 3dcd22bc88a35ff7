//! The sample of groups that is simulated beside each run on a device, which sees what the device lets pass.

use std::rc::Rc;

use project::{Diagnostic, Severity};
use protocol::runs::Report;
use workspace::Unit;

use crate::{
    Cause, Failure, Job, Results,
    harness::Locals,
    limits::DeviceLimits,
    plan::Plan,
    simulation::{Effort, Simulation, is_stray_access},
};

pub(crate) struct Sample<'a>(Result<Simulation<'a>, Failure>);

impl<'a> Sample<'a> {
    pub(crate) fn new(
        job: &'a Job<'a>,
        units: &[Unit],
        plan: Rc<Plan>,
        limits: &DeviceLimits,
        locals: &Locals,
    ) -> Sample<'a> {
        Sample(Simulation::beside_device(job, units, plan, &limits.device, locals))
    }

    pub(crate) fn simulation(&self) -> Result<&Simulation<'a>, Failure> {
        self.0.as_ref().map_err(Failure::clone)
    }

    /// The accesses out of bounds. If the kernel cannot be simulated, a note in the results says so.
    pub(crate) async fn stray_accesses(&self, results: &mut Results) -> Vec<Diagnostic> {
        self.findings().await.unwrap_or_else(|failure| {
            results.diagnostics.extend(failure.into_diagnostics().next().map(|reason| {
                let cause =
                    reason.message.split_inclusive(". ").next().unwrap_or_default().trim_end();
                let message = format!("Accesses were not checked against their bounds. {cause}");
                Diagnostic { severity: Severity::Information, message, fixes: Vec::new(), ..reason }
            }));
            Vec::new()
        })
    }

    /// Puts the accesses out of bounds before a crash or a hang, which they may have caused.
    pub(crate) async fn explain(&self, mut failure: Failure) -> Failure {
        if matches!(failure.cause, Cause::Kernel | Cause::TimedOut) {
            failure.diagnostics.splice(0..0, self.findings().await.unwrap_or_default());
        }
        failure
    }

    pub(crate) async fn add_writers(&self, diagnostics: &mut [Diagnostic], report: &Report) {
        if let Ok(simulation) = &self.0 {
            simulation.add_writers(diagnostics, report).await;
        }
    }

    async fn findings(&self) -> Result<Vec<Diagnostic>, Failure> {
        let simulation = self.simulation()?;
        let pass = simulation.run(Effort::Sample, &mut |_| {}).await?;
        Ok(simulation.diagnostics(&pass.findings).into_iter().filter(is_stray_access).collect())
    }
}
