//! Runs of `opencl.json`, for the editor and the command line alike.

mod entries;
mod mentions;
mod signature;
mod source;

use std::{cell::RefCell, path::Path, pin::pin, sync::Arc};

use anyhow::{Context, bail};
use driver::{Limits, devices::Target};
pub(crate) use entries::check_entry;
pub(crate) use mentions::mentions;
use project::{
    Diagnostic, Inputs, Severity, SourceFile,
    manifest::{FILE_NAME, Manifest},
};
use protocol::runs::Mode;
use runs::{Entry, Job, Results};
pub(crate) use signature::{kernels_in_focus, signature};

use crate::{runtime, unit::Snapshot};

/// The caller sees to it that the workspace is trusted.
pub(crate) struct Order {
    pub(crate) snapshot: Snapshot,
    pub(crate) mode: Mode,
    /// The device, or why there is none.
    pub(crate) target: Result<Target, String>,
    pub(crate) build_limits: Limits,
}

impl Order {
    /// Also gives the files that the results are about.
    pub(crate) async fn perform(
        &self,
        entry: Entry<'_>,
        progress: &dyn Fn(&str, Option<f64>),
        stop: impl Future<Output = ()>,
    ) -> (Results, Inputs) {
        // Oclgrind has predefined macros of its own, which are nearer to those assumed of no device.
        let device = self.target.as_ref().ok().filter(|_| self.mode != Mode::Sanitize);
        let snapshot =
            Snapshot { files: self.snapshot.files.frozen(), ..self.snapshot.for_device(device) };
        let inputs = RefCell::new(Inputs::default());
        inputs.borrow_mut().add(entry.manifest.file.clone());
        let mut session = runtime::driver_session();
        let program = session.program().to_owned();
        let mut stop = pin!(stop);
        let learn = async {
            if let Some((target, unit)) = device.zip(source::unit(entry, &[], &snapshot).ok()) {
                let source = unit.flatten(&snapshot.files).0;
                snapshot.device.learn(&mut session, target, &source, self.build_limits).await;
            }
        };
        let is_stopped = tokio::select! {
            () = &mut stop => true,
            () = learn => false,
        };
        drop(session);
        let job = Job {
            entry,
            mode: self.mode,
            target: self.target.as_ref().map_err(String::clone),
            program: &program,
            build_limits: self.build_limits,
            source: &|options| {
                let unit = source::unit(entry, options, &snapshot).map_err(|it| vec![it])?;
                source::source(entry, &unit, &snapshot, &mut inputs.borrow_mut())
            },
            precious: &|path| precious(path, entry.manifest, &snapshot, &inputs.borrow()),
            progress,
        };
        let stop = async {
            if !is_stopped {
                stop.await
            }
        };
        (runs::perform(&job, stop).await, inputs.take())
    }
}

/// The nearest `opencl.json` as it is now. Unlike a check, a run never uses an earlier revision.
pub(crate) fn manifest(
    snapshot: &Snapshot,
    folder: &Path,
) -> anyhow::Result<Option<Arc<Manifest>>> {
    let Some(found) = snapshot.project.manifests.find(folder, &snapshot.files.reader()) else {
        return Ok(None);
    };
    match found.problems.iter().find(|it| it.severity == Severity::Error) {
        Some(Diagnostic { span: place, message, .. }) => bail!("{place}: {message}"),
        None => Ok(found.manifest),
    }
}

/// The manifest that governs a folder, and the index of a run in it.
pub(crate) fn find(
    snapshot: &Snapshot,
    folder: &Path,
    name: &str,
) -> anyhow::Result<(Arc<Manifest>, usize)> {
    let manifest = manifest(snapshot, folder)?
        .with_context(|| format!("There is no {FILE_NAME} in {} or above it.", folder.display()))?;
    let Some(index) = manifest.find_run(name) else {
        let names: Vec<_> =
            manifest.contents.runs.iter().map(|it| format!("{:?}", it.name)).collect();
        let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        bail!("{} has no run {name:?}. It has {known}.", manifest.file.path().display());
    };
    Ok((manifest, index))
}

/// What an existing file is, if a run must not save over it. `inputs` are the run's own sources.
fn precious(path: &Path, own: &Manifest, snapshot: &Snapshot, inputs: &Inputs) -> Option<String> {
    let file = SourceFile::new(path.to_owned(), "");
    let is_it = |other: &Path| SourceFile::new(other.to_owned(), "").identity() == file.identity();
    // The file may lie in another project.
    let nearest = manifest(snapshot, file.identity().parent()?).ok().flatten();
    for manifest in [own].into_iter().chain(nearest.as_deref()) {
        let is_named = |name: &str| is_it(&manifest.resolve(name));
        let preludes = manifest.contents.configurations.iter().flat_map(|it| &it.prelude);
        if manifest.contents.runs.iter().map(|it| &it.file).chain(preludes).any(|it| is_named(it)) {
            return Some("a source file".to_owned());
        }
        for run in &manifest.contents.runs {
            if run.args.values().filter_map(|it| it["expect"]["file"].as_str()).any(is_named) {
                return Some(format!("what the run {:?} expects", run.name));
            }
        }
    }
    let has_source_name = |path: &Path| {
        project::is_opencl_path(path)
            || project::is_c_header_path(path)
            || host::Language::from_path(path).is_some()
            || path.ends_with(FILE_NAME)
            || path.ends_with(project::compile_flags::FILE_NAME)
    };
    let is_source = has_source_name(path)
        || has_source_name(file.identity())
        || inputs.files().any(|it| it.identity() == file.identity())
        || !snapshot.project.includes.includers(path, own.directory(), &snapshot.files).is_empty();
    is_source.then(|| "a source file".to_owned())
}
