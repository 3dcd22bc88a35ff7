//! Makes an entry ready for the debugger.

use std::{cell::RefCell, path::Path, sync::Arc};

use anyhow::{Context, anyhow, bail};
use base::Code;
use debugger::{Debuggee, Start};
use driver::devices::Target;
use project::{
    Choice, Diagnostic, Inputs,
    manifest::{Manifest, run::Expect},
};
use protocol::debug::Element;
use serde::Deserialize;
use workspace::{ManifestEdit, Snapshot, Unit, signature};

use crate::{Entry, Failure, Job, RunRequest, reference, simulation::Simulation};

impl RunRequest {
    /// The entry as Sanitize would simulate it, and with `element` the search for its store. Fails with at least one
    /// error.
    pub async fn debuggee(
        &self,
        entry: Entry<'_>,
        element: Option<&Element>,
    ) -> Result<(Debuggee, Option<Start>), Vec<Diagnostic>> {
        entry.check().map_err(|it| vec![it])?;
        let inputs = RefCell::new(Inputs::default());
        let job = Job { is_debugged: true, ..self.job(entry, &inputs, &|_, _| {}) };
        let mut result = prepare(&job, job.target, element).await;
        // The simulator has every extension.
        if result
            .as_ref()
            .is_err_and(|it| it.diagnostics.iter().any(|it| it.code == Code::NeedsExtension))
        {
            result = prepare(&job, None, element).await.or(result);
        }
        result.map_err(|it| it.into_diagnostics().collect())
    }
}

async fn prepare<'a>(
    job: &Job<'a>,
    target: Option<&'a Target>,
    element: Option<&Element>,
) -> Result<(Debuggee, Option<Start>), Failure> {
    let job = job.on(target).await?;
    // Simulating a reference may take minutes, and nothing is compared here. It is only needed to give a buffer its size.
    let takes_size_from_run = |argument: &serde_json::Value| {
        Expect::deserialize(&argument["expect"]).is_ok_and(|it| it.run.is_some())
            && ["count", "height", "file", "values"].iter().all(|key| argument[key].is_null())
    };
    let needs_references = job.entry.run().all_arguments().into_iter().any(takes_size_from_run);
    let job = if needs_references { reference::add_to(job).await? } else { job };
    let simulation = Simulation::of(&job)?;
    let start = element.map(|Element { buffer: name, index, component }| {
        let memories = &simulation.plan.memories;
        let buffer =
            memories.iter().position(|it| it.name == *name && *index < it.initial.count() as u64);
        let buffer = buffer.ok_or_else(|| {
            job.entry.error_at(&["name"], format!("The run has no element `{name}[{index}]`."))
        })?;
        let (byte, name) = memories[buffer].locate(*index, component);
        Ok::<_, Diagnostic>(Start::Writer {
            buffer,
            byte: byte as u64,
            name,
            guesses: simulation.likely_writers(buffer, *index),
        })
    });
    let start = start.transpose()?;
    Ok((simulation.into_debuggee()?, start))
}

/// The run of a kernel in a file, or of its only kernel. If there is none, one is drafted, and exists only in
/// `snapshot` from then on.
pub fn find_or_draft(
    snapshot: &mut Snapshot,
    path: &Path,
    kernel: Option<&str>,
) -> anyhow::Result<(Arc<Manifest>, usize)> {
    let file = snapshot
        .files
        .read(path)
        .map_err(|error| anyhow!("{} cannot be read: {error}.", path.display()))?;
    let units = Unit::programs(&file, &Choice::default(), snapshot);
    let names = Vec::from_iter(units.iter().flat_map(signature::kernel_names));
    let kernel = match (kernel, &names[..]) {
        (Some(kernel), _) | (None, &[kernel]) => kernel,
        (None, []) => bail!("{} has no kernel.", path.display()),
        (None, _) => bail!(
            "{} has the kernels {}. Name one as \"kernel\".",
            path.display(),
            names.join(", ")
        ),
    };
    let manifest = snapshot.manifest(file.directory()).map_err(anyhow::Error::msg)?;
    if let Some(manifest) = &manifest {
        let has_kernel = |index: &usize| {
            Entry { manifest, index: *index }
                .steps_in(&file, snapshot)
                .iter()
                .any(|it| it.kernel == kernel)
        };
        if let Some(index) = (0..manifest.contents.runs.len()).find(has_kernel) {
            return Ok((manifest.clone(), index));
        }
    }
    let (signature, unit) =
        (units.iter().find_map(|it| Some((signature::signature(it, kernel)?, it))))
            .with_context(|| format!("{} has no kernel `{kernel}`.", path.display()))?;
    let (name, ManifestEdit { edit, .. }) =
        crate::draft_edit(unit, &signature, snapshot).map_err(anyhow::Error::msg)?;
    let edited = Arc::new(edit.span.file.edited(edit.span.range, &edit.text));
    snapshot.files.set_buffer(edited.clone());
    crate::find(snapshot, edited.directory(), &name)
}
