//! What a recorded run adds to a run: why its output may differ, and its speed against the recorded text.

use protocol::runs::{Speedup, Timing};

use crate::{
    Job,
    harness::{Harness, Locals},
    race::{self, Duel},
    source::Source,
};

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
        let original = (**file.text() != *present.text.text())
            .then(|| present.with_flat_text(job, &file, present.text.options().clone()));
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
    let Duel { earlier, present, is_clear } = race::duel(harness, &[original], locals).await?;
    let speedup =
        Speedup { recorded_ms: earlier.median_ms, present_ms: present.median_ms, is_clear };
    Some((present, speedup))
}
