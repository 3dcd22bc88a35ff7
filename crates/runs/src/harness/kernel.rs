//! Builds the steps' kernels in a worker.

use std::time::Duration;

use driver::{
    FlatSource, Outcome,
    launch::{KernelId, Launcher},
};
use project::{Diagnostic, FileRange, Severity};
use protocol::runs::Resources;

use super::driver_failure;
use crate::{
    Cause, Failure, Job, Signature, Step,
    confirm::{Confirmation, confirm},
    sizes::Sizes,
    source::Source,
};

/// A built kernel in a harness's worker, which can hold several with the same parameters.
#[derive(Clone)]
pub(crate) struct Kernel {
    pub(super) id: KernelId,
    pub(crate) resources: Resources,
    pub(crate) sizes: Sizes,
    /// The location of the kernel's name.
    pub(crate) place: FileRange,
    /// Zero if an earlier step's build served it too.
    pub(super) build_time: Duration,
    /// Set if the driver could not confirm the parameters' types.
    pub(super) warning: Option<Diagnostic>,
}

impl Kernel {
    /// Builds each step's kernel. Neighbouring steps with the same source share a build. With `confirms_types`, the driver
    /// has to [`confirm`] the parameters.
    pub(crate) async fn load_all(
        job: &Job<'_>,
        launcher: &mut Launcher,
        sources: &[Source],
        confirms_types: bool,
    ) -> Result<Vec<Kernel>, Failure> {
        let is_same =
            |a: &FlatSource, b: &FlatSource| a.text() == b.text() && a.options() == b.options();
        let mut loaded = Vec::new();
        for group in sources.chunk_by(|a, b| is_same(&a.text, &b.text)) {
            let (mut time, built) = build(job, launcher, &group[0].text).await?;
            for source in group {
                let kernel = Kernel::load(
                    job,
                    &job.steps[loaded.len()],
                    launcher,
                    source,
                    &built,
                    confirms_types,
                )
                .await?;
                loaded.push(Kernel { build_time: std::mem::take(&mut time), ..kernel });
            }
        }
        Ok(loaded)
    }

    /// Takes the step's kernel from the last build.
    async fn load(
        job: &Job<'_>,
        step: &Step<'_>,
        launcher: &mut Launcher,
        source: &Source,
        kernels: &[driver::Kernel],
        confirms_types: bool,
    ) -> Result<Kernel, Failure> {
        let Some(built) = kernels.iter().find(|it| it.name == step.kernel) else {
            return Err(step.missing_kernel(kernels.iter().map(|it| it.name.as_str())).into());
        };
        let signature =
            source.signature.as_ref().filter(|it| it.parameters.len() == built.parameters.len());
        let Signature { parameters, place, .. } =
            signature.ok_or_else(|| unreadable_parameters(step))?;
        let confirmation = match confirms_types {
            true => {
                confirm(
                    launcher,
                    &source.text,
                    parameters,
                    &built.parameters,
                    job.request.build_limits,
                )
                .await
            }
            false => Confirmation::Confirmed,
        };
        let warning = match confirmation {
            Confirmation::Confirmed => None,
            Confirmation::Differs(parameter) => {
                let message = format!(
                    "The driver's compiler gives `{}` another type or layout than the front end does, so its argument \
                     would be misread. {DRIVER_MACRO_ADVICE}",
                    parameter.declaration
                );
                return Err(step.error_at(&["args", &parameter.name], message).into());
            }
            Confirmation::Unknown(parameter) => {
                let message =
                    format!("This driver cannot confirm the type of `{}`.", parameter.declaration);
                Some(Diagnostic::new(Severity::Warning, place.clone(), message))
            }
        };
        let id = launcher
            .load(step.kernel)
            .await
            .map_err(|it| driver_failure(job, "The kernel cannot be loaded", &it))?;
        Ok(Kernel {
            id,
            resources: built.resources.clone(),
            sizes: source.sizes.clone(),
            place: place.clone(),
            build_time: Duration::ZERO,
            warning,
        })
    }
}

const DRIVER_MACRO_ADVICE: &str =
    "If that depends on one of the driver's own macros, define it in \"options\".";

fn unreadable_parameters(step: &Step<'_>) -> Diagnostic {
    let kernel = step.kernel;
    let message = format!(
        "The signature of `{kernel}` cannot be read as the driver sees it. {DRIVER_MACRO_ADVICE}"
    );
    step.error_at(&["kernel"], message)
}

async fn build(
    job: &Job<'_>,
    launcher: &mut Launcher,
    text: &FlatSource,
) -> Result<(Duration, Vec<driver::Kernel>), Failure> {
    let (mut verdict, mut kernels) = launcher.build(text, job.request.build_limits).await;
    // Only the plain text's places can be mapped back from a log.
    if verdict.outcome == Outcome::Passed
        && let Some(numbered) = text.numbered()
    {
        (verdict, kernels) = launcher.build(&numbered, job.request.build_limits).await;
    }
    match verdict.outcome {
        Outcome::Passed => Ok((verdict.time, kernels)),
        Outcome::Failed => Err(Failure::of_all(Cause::Build, verdict.problems)),
        Outcome::Faulted => Err(verdict.problems.into()),
    }
}
