//! Launches the other kernels and runs whose outputs an entry expects.
//!
//! They are launched anew each time, from the present text, so an expected output is never stale.

use std::rc::Rc;

use project::manifest::run::Expect;
use serde::Deserialize;

use crate::{
    Cause, Entry, Failure, Job, Step,
    launched::Launched,
    outputs::{Origin, References},
    stored::Stored,
};

pub(crate) async fn add_to(job: Job<'_>) -> Result<Job<'_>, Failure> {
    let mut references = References::default();
    for argument in job.entry.run().all_arguments() {
        // The plan reports an `expect` that cannot be read.
        let Some(origin) =
            Expect::deserialize(&argument["expect"]).ok().as_ref().and_then(Origin::of)
        else {
            continue;
        };
        if references.0.iter().all(|it| it.0 != origin) {
            (job.progress)(&format!("Running {origin}"), None);
            let reference = job_of(&job, &origin, argument)?;
            let outputs = outputs(reference, &origin).await.map_err(|failure| Failure {
                summary: Some(format!("There is nothing to compare with, as {origin} failed.")),
                ..failure
            })?;
            references.0.push((origin, outputs));
        }
    }
    Ok(Job { references: Rc::new(references), ..job })
}

fn job_of<'a>(
    job: &Job<'a>,
    origin: &Origin,
    argument: &'a serde_json::Value,
) -> Result<Job<'a>, Failure> {
    let wrong = |message: String| Err(job.entry.error_at(&["args"], message).into());
    let itself = || {
        wrong(format!(
            "An output would be compared with itself. Expect that of another than {origin}."
        ))
    };
    match (origin, &job.steps[..]) {
        (Origin::Run(name), _) => match job.entry.manifest.find_run(name) {
            None => wrong(format!("There is no run {name:?} whose output could be expected.")),
            Some(index) if index == job.entry.index => itself(),
            Some(index) => {
                let entry = Entry { index, ..job.entry };
                entry.check()?;
                Ok(Job { entry, steps: entry.steps(), ..job.clone() })
            }
        },
        (Origin::Kernel(name), [step]) if step.kernel == name => itself(),
        (Origin::Kernel(_), [step]) => {
            let kernel = argument["expect"]["kernel"].as_str().unwrap_or_default();
            let own =
                job.read(&[])?.swap_remove(0).signature.map(|it| it.parameters).unwrap_or_default();
            let replaced_parameters = Some(own.into_iter().map(|it| it.name).collect());
            Ok(Job {
                steps: vec![Step { kernel, ..step.clone() }],
                replaced_parameters,
                ..job.clone()
            })
        }
        (Origin::Kernel(_), _) => {
            wrong("With \"steps\", expect the output of another \"run\".".to_owned())
        }
    }
}

async fn outputs(job: Job<'_>, origin: &Origin) -> Result<Vec<(String, Stored)>, Failure> {
    let Launched { plan, outputs, wrong } = Launched::once(&job.with_macros().await?).await?;
    // A run must meet its own `expect`. That of a kernel's entry is for the entry's own kernel.
    if matches!(origin, Origin::Run(_)) && !wrong.is_empty() {
        return Err(Failure::of_all(Cause::Kernel, wrong));
    }
    let all = plan.memories.iter().zip(outputs);
    Ok(all
        .filter(|it| it.0.storage.writable)
        .map(|(memory, array)| (memory.name.clone(), array))
        .collect())
}
