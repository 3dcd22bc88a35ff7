//! Whether a variant's outputs are right. One that has an `expect` must meet it, and any other must equal that of the
//! first variant that worked.

use std::rc::Rc;

use project::Diagnostic;
use protocol::runs::Setup;

use crate::{
    Cause, Entry, Failure,
    difference::difference,
    harness::{Harness, Locals, Outputs},
    plan::Plan,
    stored::Stored,
};

pub(super) struct Baseline {
    pub(super) setup: Setup,
    pub(super) plan: Rc<Plan>,
    pub(super) outputs: Vec<Stored>,
}

/// Launches the harness's kernels on the initial data, and gives their outputs if they are right.
pub(super) async fn verify(
    harness: &mut Harness<'_>,
    locals: &Locals,
    baseline: Option<&Baseline>,
) -> Result<Vec<Stored>, Failure> {
    harness.launch_on_initial_data(locals).await?;
    let (entry, Outputs { arrays, overruns }) = (harness.job.entry, harness.outputs().await?);
    let mut wrong = [overruns, harness.plan.wrong_outputs(entry, &arrays)?].concat();
    if let Some(baseline) = baseline {
        wrong.extend(baseline.differences(entry, &harness.plan, &arrays)?);
    }
    if wrong.is_empty() { Ok(arrays) } else { Err(Failure::of_all(Cause::Kernel, wrong)) }
}

impl Baseline {
    /// A buffer whose count follows a define, such as one for partial sums, is not compared. It fails if that leaves
    /// nothing to tell a right variant by.
    fn differences(
        &self,
        entry: Entry<'_>,
        plan: &Plan,
        outputs: &[Stored],
    ) -> Result<Vec<Diagnostic>, Diagnostic> {
        let has_other_counts = plan
            .calls
            .iter()
            .zip(&self.plan.calls)
            .any(|(ours, theirs)| ours.counts != theirs.counts);
        let (mut differences, mut resized, mut is_checked) = (Vec::new(), None, false);
        let theirs = self.outputs.iter().zip(&self.plan.memories);
        for ((memory, ours), (theirs, their_memory)) in
            plan.memories.iter().zip(outputs).zip(theirs).filter(|it| it.0.0.storage.writable)
        {
            if memory.expected.is_some() {
                is_checked = true;
            } else if has_other_counts && ours.size != theirs.size {
                resized = Some(memory);
            } else {
                is_checked |= has_other_counts
                    && !theirs.is_identical(&their_memory.initial).map_err(entry.no_room())?;
                let found = difference(entry, memory, ours, theirs)?;
                differences.extend(
                    found.map(|it| entry.error_at(&["tune"], format!("{it} with {}.", self.setup))),
                );
            }
        }
        match resized.filter(|_| !is_checked && differences.is_empty()) {
            Some(memory) => {
                let message = format!(
                    "Its output cannot be checked, as `{}` has another size with {}. Give it an \"expect\", or add a step whose output keeps its size.",
                    memory.name, self.setup
                );
                Err(entry.error_at(&memory.path, message))
            }
            None => Ok(differences),
        }
    }
}
