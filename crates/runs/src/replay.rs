//! What a recorded run adds to a run: why its output may differ, and its speed against the recorded text.

use std::{slice, time::Duration};

use driver::{ComputedIncludes, FlatSource};
use project::BuildOptions;
use protocol::runs::{Speedup, Timing};

use crate::{
    Job,
    harness::{Harness, Kernel, Locals},
    race::{self, Finalist},
    source::Source,
};

/// The user waits for it after every edit.
const RACE_BUDGET: Duration = Duration::from_secs(1);

pub(crate) struct Recorded<'a> {
    device: &'a str,
    /// The program as it was recorded, unless that is how it still is.
    original: Option<Source>,
}

impl<'a> Recorded<'a> {
    /// `None` for a written run, for one with further options, and if the copy of the program is gone.
    pub(crate) fn of(job: &Job<'a>, present: &Source) -> Option<Recorded<'a>> {
        let (recorded, manifest) =
            (job.entry.run().as_recorded().filter(|_| job.options.is_empty())?, job.entry.manifest);
        let file = job.snapshot.files.read(&manifest.resolve(&recorded.source)).ok()?;
        let options = BuildOptions {
            macros: Vec::new(),
            prelude: Vec::new(),
            ..present.text.options().clone()
        };
        let flatten = || -> FlatSource {
            let reader = job.snapshot.files.reader();
            driver::flatten(
                job.request.permit,
                &file,
                &options,
                &ComputedIncludes::default(),
                &reader,
            )
        };
        let original = (**file.text() != *present.text.text())
            .then(|| Source { text: flatten(), ..present.clone() });
        Some(Recorded { device: &recorded.device, original })
    }

    /// The summary of a replay on `device` whose output is not the program's.
    pub(crate) fn why_it_differs(&self, device: &str) -> String {
        if device != self.device {
            format!(
                "The output is not the program's, which ran on another device: {}.",
                self.device
            )
        } else if self.original.is_some() {
            "The kernel no longer gives the program's outputs.".to_owned()
        } else {
            "The kernel is not repeatable: its text and its inputs are as recorded, and its output is not. \
             Sanitize finds races and uninitialised values."
                .to_owned()
        }
    }
}

/// Times the present text and the recorded one in turns, if they differ. Also gives the present text's new timing. It
/// is only an extra, so nothing is given if the recorded text no longer builds or runs.
pub(crate) async fn race(
    harness: &mut Harness<'_>,
    recorded: Option<Recorded<'_>>,
    locals: &Locals,
) -> Option<(Timing, Speedup)> {
    let original = recorded?.original?;
    (harness.job.progress)("Timing the recorded text", None);
    let kernels = Kernel::load_all(harness.job, &mut harness.launcher, &[original]).await.ok()?;
    let mut finalists = [kernels, harness.kernels.clone()].map(|it| Finalist::new(0, it, locals));
    // The first launch may compile the kernel for its size.
    harness.kernels.clone_from(&finalists[0].kernels);
    harness.launch_on_initial_data(locals).await.ok()?;
    let standings =
        race::run(slice::from_mut(harness), &mut finalists, true, RACE_BUDGET).await.ok()?;
    let [recorded, present]: [Timing; 2] = standings.timings.try_into().ok()?;
    let speedup = Speedup {
        recorded_ms: recorded.median_ms,
        present_ms: present.median_ms,
        is_clear: standings.tied.is_empty(),
    };
    Some((present, speedup))
}
