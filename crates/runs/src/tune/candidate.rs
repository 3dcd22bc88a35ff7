//! A variant as the front end reads it, which is often enough to see that it cannot run.

use base::Severity;
use project::Diagnostic;
use protocol::runs::{Define, Resources, Setup};
use workspace::Unit;

use super::{plans::Plans, space::VariantSpace};
use crate::{
    Cause, Failure, Job,
    cache::Key,
    limits::DeviceLimits,
    simulation,
    sizes::{self, Sizes},
    source::{Source, joint_digest},
};

pub(super) struct Candidate {
    /// `None` for the entry as it stands.
    pub(super) point: Option<usize>,
    pub(super) setup: Setup,
    /// One for each step, with the variant's sizes; or why it is not built.
    pub(super) sources: Result<Vec<Source>, Failure>,
}

/// Equal for variants that would make the same launches.
pub(super) type Identity = (u64, Vec<Sizes>);

impl Candidate {
    pub(super) fn read(
        job: &Job<'_>,
        space: &VariantSpace,
        point: Option<usize>,
        plans: &Plans,
    ) -> Candidate {
        let defines = point.map(|it| space.defines_at(it)).unwrap_or_default();
        let listed = point.and_then(|it| space.local_at(it));
        // Steps keep the sizes that they state.
        let has_own_size = job.entry.run().steps.is_empty();
        let written = listed.or(job.steps[0].local).filter(|_| has_own_size);
        let mut setup = Setup { local: written.and_then(sizes::numbers), defines };
        let sources =
            job.read_with_units(&options(&setup.defines)).and_then(|(mut sources, units)| {
                let is_required = sources[0]
                    .signature
                    .as_ref()
                    .is_some_and(|it| it.required_work_group.is_some());
                if let Some(listed) = listed {
                    let local = sizes::evaluate_all(listed, &units[0])
                        .map_err(|it| job.entry.error_at(&["tune", "local"], it))?;
                    sources[0].sizes.local = Some(local);
                } else if point.is_some() && is_required && setup.local.is_some() {
                    sources[0].sizes.local = None;
                }
                setup.local = sources[0].sizes.local.clone().filter(|_| has_own_size);
                if point.is_some() {
                    units.iter().try_for_each(|unit| check_error_directives(job, unit))?;
                }
                fit_to_device(job, &mut sources, &units, plans, point.is_some())?;
                setup.local = sources[0].sizes.local.clone().filter(|_| has_own_size);
                Ok(sources)
            });
        Candidate { point, setup, sources }
    }
}

pub(super) fn options(defines: &[Define]) -> Vec<String> {
    defines.iter().map(Define::option).collect()
}

pub(super) fn identity(sources: &[Source]) -> Identity {
    (joint_digest(sources), sources.iter().map(|it| it.sizes.clone()).collect())
}

/// Like [`identity`], for what is kept on disk.
pub(super) fn lasting_hash(sources: &[Source]) -> String {
    let add = |key: Key, it: &Source| {
        key.with_bytes(it.text.text().as_bytes())
            .with(&(it.text.options().driver_arguments(), &it.sizes))
    };
    sources.iter().fold(Key::default(), add).finish()
}

/// The front end's other errors are left to the driver, which may accept more.
fn check_error_directives(job: &Job<'_>, unit: &Unit) -> Result<(), Failure> {
    let source = unit.analysis.source();
    let is_directive =
        |text: &str| text.strip_prefix('#').is_some_and(|it| it.trim_start().starts_with("error"));
    let mut errors = source.diagnostics().iter().filter(|it| it.severity == Severity::Error);
    match errors
        .find(|it| source.file(it.span.file).text.get(it.span.range()).is_some_and(is_directive))
    {
        Some(error) => {
            let place = unit.place(error.span).unwrap_or_else(|| job.entry.place(&["tune"]));
            Err(Failure::new(Cause::Build, Diagnostic::error(place, error.message.clone())))
        }
        None => Ok(()),
    }
}

/// Checks each local size against the device, and fills in those that the kernel decides. The driver has the last word
/// on the entry's own local variables, so they count only for a variant.
fn fit_to_device(
    job: &Job<'_>,
    sources: &mut [Source],
    units: &[Unit],
    plans: &Plans,
    is_variant: bool,
) -> Result<(), Diagnostic> {
    let limits = DeviceLimits::new(&job.target()?.info, sources[0].text.options());
    let plan = plans.get(job, sources);
    for (index, (step, source)) in job.steps.iter().zip(sources).enumerate() {
        let Some(signature) = &source.signature else { continue };
        let compiled = is_variant
            .then(|| simulation::Kernel::compile(&units[index], &[step.kernel], false).ok())
            .flatten();
        let resources = Resources {
            largest_work_group: limits.device.max_work_group_size,
            required_work_group: signature.required_work_group,
            local_memory: compiled.map_or(0, |it| it[0].module.local_memory(0)),
            ..Resources::default()
        };
        source.sizes.local = limits.local_size(
            step,
            &source.sizes,
            plan.as_ref().map(|it| &it.calls[index]),
            &resources,
            false,
        )?;
    }
    Ok(())
}
