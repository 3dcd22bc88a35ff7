//! Runs of `opencl.json`, for the editor and the command line alike.

use std::{cell::RefCell, path::Path, pin::pin, sync::Arc};

use anyhow::{Context, bail};
use base::Permit;
use driver::{Limits, Session, devices::Target, flatten_unit};
use project::{
    Inputs,
    manifest::{FILE_NAME, Manifest},
};
use protocol::runs::Mode;
use workspace::Snapshot;

use crate::{Entry, Job, Results, source};

/// The workspace, mode and device in which an entry is run.
pub struct RunRequest {
    pub permit: Permit,
    pub snapshot: Snapshot,
    pub mode: Mode,
    /// The device, or why there is none.
    pub target: Result<Target, String>,
    pub build_limits: Limits,
}

impl RunRequest {
    /// Runs the entry. Also returns the files that the results depend on.
    pub async fn perform(
        &self,
        entry: Entry<'_>,
        progress: &dyn Fn(&str, Option<f64>),
        stop: impl Future<Output = ()>,
    ) -> (Results, Inputs) {
        // Oclgrind has predefined macros of its own, which are nearer to those assumed of no device.
        let device = self.target.as_ref().ok().filter(|_| self.mode != Mode::Sanitize);
        let snapshot = self.snapshot.for_device(device.map(|it| &it.info)).frozen();
        let inputs = RefCell::new(Inputs::default());
        inputs.borrow_mut().add(entry.manifest.file.clone());
        let mut session = Session::of_this_program();
        let program = session.program().to_owned();
        let mut stop = pin!(stop);
        let learn = async {
            if let Some((target, unit)) = device.zip(source::unit(entry, &[], &snapshot).ok()) {
                let source = flatten_unit(self.permit, &unit, &snapshot.files).0;
                session.learn_macros(target, &unit, &source, &snapshot, self.build_limits).await;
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
                source::source(self.permit, entry, &unit, &snapshot, &mut inputs.borrow_mut())
            },
            overwrite_hazard: &|path| {
                overwrite_hazard(path, entry.manifest, &snapshot, &inputs.borrow())
            },
            progress,
        };
        let stop = async {
            if !is_stopped {
                stop.await
            }
        };
        (crate::perform(&job, stop).await, inputs.take())
    }
}

/// The manifest that governs a folder, and the index of a run in it.
pub fn find(
    snapshot: &Snapshot,
    folder: &Path,
    name: &str,
) -> anyhow::Result<(Arc<Manifest>, usize)> {
    let manifest = snapshot
        .manifest(folder)
        .map_err(anyhow::Error::msg)?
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
fn overwrite_hazard(
    path: &Path,
    own: &Manifest,
    snapshot: &Snapshot,
    inputs: &Inputs,
) -> Option<String> {
    let file = snapshot.files.with_text(path.to_owned(), "");
    let is_it = |other: &Path| snapshot.files.identity(other) == file.identity();
    // The file may lie in another project.
    let nearest = snapshot.manifest(file.identity().parent()?).ok().flatten();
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
