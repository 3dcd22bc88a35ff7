//! One launch of an entry for its outputs alone, on its device or in the simulator.

use std::rc::Rc;

use project::Diagnostic;

use crate::{
    Cause, Failure, Job,
    harness::Harness,
    plan::Plan,
    simulation::{Effort, Simulation},
    stored::Stored,
};

pub(crate) struct Launched {
    pub(crate) plan: Rc<Plan>,
    /// One for each of the plan's memories.
    pub(crate) outputs: Vec<Stored>,
    /// How the outputs miss the entry's `expect`.
    pub(crate) wrong: Vec<Diagnostic>,
}

impl Launched {
    /// An access out of bounds is a failure, where it is seen.
    pub(crate) async fn once(job: &Job<'_>) -> Result<Launched, Failure> {
        let (plan, outputs) =
            if job.is_simulated { simulated(job).await? } else { on_device(job).await? };
        Ok(Launched { wrong: plan.wrong_outputs(job.entry, &outputs)?, plan, outputs })
    }
}

async fn on_device(job: &Job<'_>) -> Result<(Rc<Plan>, Vec<Stored>), Failure> {
    let mut harness = Harness::on_device(job, &job.read(&[])?).await?;
    let outputs = harness.launch_as_written().await?;
    match outputs.overruns.is_empty() {
        true => Ok((harness.plan, outputs.arrays)),
        false => Err(Failure::of_all(Cause::Kernel, outputs.overruns)),
    }
}

async fn simulated(job: &Job<'_>) -> Result<(Rc<Plan>, Vec<Stored>), Failure> {
    let simulation = Simulation::of(job)?;
    let pass = simulation.run(Effort::AllOrNothing, &mut |_| {}).await?;
    let mut stray = simulation.diagnostics(&pass.findings);
    stray.retain(crate::simulation::is_stray_access);
    match (stray.is_empty(), simulation.shortfall(&pass)) {
        (false, _) => Err(Failure::of_all(Cause::Kernel, stray)),
        (_, Some(failure)) => Err(failure),
        _ => Ok((simulation.plan.clone(), simulation.outputs(pass.memory)?)),
    }
}
