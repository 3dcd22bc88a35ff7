//! Runs of `opencl.json`, for the editor and the command line alike.

use std::{cell::RefCell, path::Path, rc::Rc, sync::Arc};

use anyhow::{Context, bail};
use base::Permit;
use driver::{Limits, devices::Target};
use project::{
    Inputs,
    manifest::{FILE_NAME, Manifest},
};
use protocol::runs::Mode;
use workspace::Snapshot;

use crate::{Entry, Job, Results};

/// The workspace, mode and device in which an entry is run.
pub struct RunRequest {
    pub permit: Permit,
    pub snapshot: Snapshot,
    pub mode: Mode,
    /// The device, or why there is none.
    pub target: Result<Target, String>,
    /// Whether the user has picked that device. If not, a recorded run takes the one that it was recorded on.
    pub is_target_picked: bool,
    /// All of the machine's devices.
    pub targets: Vec<Target>,
    /// Build options that a recorded run gets too, though it gets none of the settings'.
    pub replay_options: Vec<String>,
    pub build_limits: Limits,
}

impl RunRequest {
    /// Runs the entry. If `stop` comes first, the worker is killed and the results so far are given. Also returns the
    /// files that the results depend on.
    pub async fn perform(
        &self,
        entry: Entry<'_>,
        progress: &dyn Fn(&str, Option<f64>),
        stop: impl Future<Output = ()>,
    ) -> (Results, Inputs) {
        let inputs = RefCell::new(Inputs::default());
        entry.manifest.files().for_each(|it| inputs.borrow_mut().add(it.clone()));
        let recorded = entry.run().recorded.as_ref().filter(|_| !self.is_target_picked);
        let own = recorded
            .and_then(|recorded| self.targets.iter().find(|it| it.device.name == recorded.device));
        let job = Job {
            request: self,
            entry,
            steps: entry.steps(),
            // Oclgrind has predefined macros of its own, which are nearer to those assumed of no device.
            target: own.or(self.target.as_ref().ok()).filter(|_| self.mode != Mode::Sanitize),
            snapshot: self.snapshot.frozen(),
            options: if entry.run().recorded.is_some() {
                self.replay_options.clone()
            } else {
                Vec::new()
            },
            references: Rc::default(),
            replaced_parameters: None,
            inputs: &inputs,
            progress,
        };
        (crate::perform(&job, stop).await, inputs.take())
    }
}

/// The manifest that governs a folder.
pub fn manifest(snapshot: &Snapshot, folder: &Path) -> anyhow::Result<Arc<Manifest>> {
    let manifest = snapshot.manifest(folder).map_err(anyhow::Error::msg)?;
    manifest
        .with_context(|| format!("There is no {FILE_NAME} in {} or above it.", folder.display()))
}

/// The manifest that governs a folder, and the index of a run in it.
pub fn find(
    snapshot: &Snapshot,
    folder: &Path,
    name: &str,
) -> anyhow::Result<(Arc<Manifest>, usize)> {
    let manifest = manifest(snapshot, folder)?;
    let Some(index) = manifest.find_run(name) else {
        let names: Vec<_> =
            manifest.contents.runs.iter().map(|it| format!("{:?}", it.name)).collect();
        let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        bail!("{} has no run {name:?}. It has {known}.", manifest.file.path().display());
    };
    Ok((manifest, index))
}
