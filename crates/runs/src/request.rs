//! Runs of `opencl.json`, for the editor and the command line alike.

use std::{cell::RefCell, path::Path, rc::Rc, sync::Arc};

use anyhow::{Context, bail};
use base::Permit;
use driver::{Limits, devices::Target};
use project::{
    Inputs,
    manifest::{FILE_NAME, Manifest},
};
use protocol::{devices::SIMULATOR_ID, runs::Mode};
use workspace::Snapshot;

use crate::{Entry, Job, Results, sizes::Sizes};

/// The workspace, mode and device in which an entry is run.
pub struct RunRequest {
    pub permit: Permit,
    pub snapshot: Snapshot,
    pub mode: Mode,
    /// Whether to measure again what the cache holds: a tune's results, and the device's peaks.
    pub fresh: bool,
    /// The device, or why there is none.
    pub target: Result<Target, String>,
    /// The ID that the user has picked, which may be the simulator's. With 0, a recorded run takes the device that it
    /// was recorded on.
    pub picked_id: u32,
    /// Whether the simulator stands in for a device, as the machine has none.
    pub has_no_opencl: bool,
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
        (crate::perform(&self.job(entry, &inputs, progress), stop).await, inputs.take())
    }

    pub(crate) fn job<'a>(
        &'a self,
        entry: Entry<'a>,
        inputs: &'a RefCell<Inputs>,
        progress: &'a dyn Fn(&str, Option<f64>),
    ) -> Job<'a> {
        let recorded = entry.run().recorded.as_ref().filter(|_| self.picked_id == 0);
        let own = recorded
            .and_then(|recorded| self.targets.iter().find(|it| it.device.name == recorded.device));
        let selected = own.or(self.target.as_ref().ok());
        let is_simulated = match self.mode {
            Mode::Sanitize => true,
            Mode::Run | Mode::Profile | Mode::Compare => {
                self.picked_id == SIMULATOR_ID || self.has_no_opencl
            }
            Mode::Tune => false,
        };
        Job {
            request: self,
            entry,
            steps: entry.steps(),
            sizes: entry.steps().iter().map(Sizes::as_written).collect(),
            // A third device's limits could refuse to simulate what the program did launch.
            target: if is_simulated && recorded.is_some() { own } else { selected },
            is_simulated,
            is_debugged: false,
            is_background: false,
            snapshot: self.snapshot.frozen(),
            options: if entry.run().recorded.is_some() {
                self.replay_options.clone()
            } else {
                Vec::new()
            },
            references: Rc::default(),
            replaced_parameters: None,
            inputs,
            progress,
        }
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
