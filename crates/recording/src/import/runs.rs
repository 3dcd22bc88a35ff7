//! A run for each captured launch, and a sentence for each that has none.

use project::manifest::{self, recorded::Recorded};
use protocol::runs::text;
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::{FIRST_LAUNCH, Importer, Selection};
use crate::{
    arguments::{Capture, Obstacle},
    journal::Launch,
    layout, times,
};

/// A run's timeout unless it states another.
const USUAL_SECONDS: f64 = 30.0;
/// A replay may take this many times as long as the program's longest launch.
const TIMEOUT_FACTOR: f64 = 10.0;

impl Importer<'_> {
    /// `taken` are the names of the other recordings' runs.
    pub(super) fn make_runs(&mut self, mut taken: Vec<String>) {
        let (journal, Selection { launches, cap, .. }) = (self.journal, self.request.selection);
        let mut seen = FxHashSet::default();
        // Several processes may each have captured their first launch.
        for launch in journal.launches.iter().filter(|it| seen.insert((it.kernel, it.launch))) {
            let (kernel, number) = (&journal.kernels[launch.kernel].name, launch.launch);
            let wanted = self.run_name(kernel, number);
            let name = manifest::free_name(&wanted, |name| taken.iter().any(|it| it == name));
            let place = self.signatures[launch.kernel].as_ref().map(|it| it.place.clone());
            match self.run(launch, &name) {
                Ok(run) => self.runs.push((launch.kernel, run)),
                Err(Obstacle::Because(reason)) => self.leave_out(launch.kernel, number, &reason),
                Err(Obstacle::Mistake(message)) => {
                    self.leave_out(launch.kernel, number, "an argument has the wrong size");
                    self.add_failure(message, place.clone());
                }
            }
            if launch.after.is_none() {
                let message = format!(
                    "Launch {number} of `{kernel}` never finished, so its run expects no outputs. If it crashed, \
                     sanitize that run."
                );
                self.add_failure(message, place);
            }
            taken.push(name);
        }

        let mut over_cap = Vec::new();
        for omission in &journal.omissions {
            let makes_up_for_it = |(kernel, run): &(usize, Value)| {
                *kernel == omission.kernel
                    && (*launches == FIRST_LAUNCH || run["recorded"]["launch"] == omission.launch)
            };
            let kernel = &journal.kernels[omission.kernel].name;
            match &omission.reason {
                _ if self.runs.iter().any(makes_up_for_it) => {}
                Some(reason) => self.leave_out(omission.kernel, omission.launch, reason),
                None => over_cap.push(format!("`{}`", self.run_name(kernel, omission.launch))),
            }
        }
        if !over_cap.is_empty() {
            self.recording.summary.left_out.push(format!(
                "The cap of {} has no room for the data of {}. Raise --max-size, or choose kernels with --kernel.",
                text::bytes(*cap),
                over_cap.join(", ")
            ));
        }
    }

    fn run_name(&self, kernel: &str, launch: u64) -> String {
        if self.request.selection.launches == FIRST_LAUNCH {
            kernel.to_owned()
        } else {
            format!("{kernel}@{launch}")
        }
    }

    fn leave_out(&mut self, kernel: usize, launch: u64, reason: &str) {
        let sentence = format!(
            "Launch {launch} of `{}` has no run, because {reason}.",
            self.journal.kernels[kernel].name
        );
        let left_out = &mut self.recording.summary.left_out;
        left_out.extend((!left_out.contains(&sentence)).then_some(sentence));
    }

    fn run(&self, launch: &Launch, name: &str) -> Result<Value, Obstacle> {
        let found = self
            .program(self.journal.kernels[launch.kernel].program)
            .zip(self.signatures[launch.kernel].as_ref());
        let (traced, signature) = found.ok_or_else(|| {
            Obstacle::Because("the front end cannot read its parameters".to_owned())
        })?;
        if launch.global.contains(&0) || launch.global.is_empty() {
            return Err(Obstacle::Because("it has no work-items".to_owned()));
        }
        let (folder, store) = (self.folder, &self.request.staging.join(layout::STORE_FOLDER));
        let (args, buffers) = Capture { launch, signature, folder, store }.arguments()?;
        let recorded = Recorded {
            recording: self.recording.summary.name.clone(),
            device: launch.device.trim().to_owned(),
            launch: launch.launch,
            defined_in: folder.relative(signature.place.file.path()),
            source: folder.relative(&folder.add_data(traced.text.text().as_bytes(), "cl")?),
            types: signature.parameters.iter().map(|it| it.layout()).collect(),
        };
        let seconds =
            (TIMEOUT_FACTOR * times::longest_launch(self.journal, launch.kernel) / 1000.0).ceil();
        let mut run = json!({
            "name": name,
            "file": traced.files.last().map(|it| folder.relative(it)),
            "kernel": signature.name,
            "configuration": traced.name,
            "global": launch.global,
            // Some drivers take zeros for no local size.
            "local": Some(&launch.local).filter(|it| !it.is_empty() && !it.contains(&0)),
            "offset": Some(&launch.offset).filter(|offset| offset.iter().any(|it| *it > 0)),
            "timeout": Some(seconds).filter(|it| *it > USUAL_SECONDS),
            "args": args,
            "buffers": Some(buffers).filter(|it| !it.is_empty()),
            "recorded": recorded,
        });
        run.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, it| !it.is_null()));
        Ok(run)
    }
}
