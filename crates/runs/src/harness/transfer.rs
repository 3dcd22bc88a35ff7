//! Moves a plan's data to the device and back, piece by piece, and checks what comes back.

use std::time::Duration;

use base::{Check, Code};
use driver::launch::{Launcher, StorageKind};
use project::{Diagnostic, Note};
use protocol::runs::text;

use super::{Harness, milliseconds};
use crate::{
    Failure, Job,
    plan::{Memory, Plan},
    stored::Stored,
};

/// What one launch leaves in each of the plan's memories.
pub(crate) struct Outputs {
    pub(crate) arrays: Vec<Stored>,
    /// Writes past the end of a buffer.
    pub(crate) overruns: Vec<Diagnostic>,
}

/// Makes the plan's memories, and returns the time that their upload took.
pub(super) async fn upload(
    job: &Job<'_>,
    launcher: &mut Launcher,
    plan: &Plan,
) -> Result<Duration, Diagnostic> {
    let mut time = Duration::ZERO;
    for (index, memory) in plan.memories.iter().enumerate() {
        let advice = match memory.storage.kind {
            StorageKind::Buffer => "Make it smaller",
            StorageKind::Svm => "Make it smaller, or select a device with shared virtual memory",
            StorageKind::Image { .. } => "Try another \"format\" or a smaller size",
        };
        let refused = |error| {
            job.entry.error_at(
                &memory.path,
                format!("The device cannot hold `{}`: {error}. {advice}.", memory.name),
            )
        };
        launcher.allocate(memory.storage).await.map_err(refused)?;
        for piece in memory.storage.pieces() {
            let bytes = memory.initial.read(piece.clone()).map_err(job.entry.no_room())?;
            time += launcher.upload(index, piece.start, &bytes).await.map_err(refused)?;
        }
    }
    Ok(time)
}

impl Harness<'_> {
    /// Reads back all that the kernels may have written.
    pub(crate) async fn outputs(&mut self) -> Result<Outputs, Failure> {
        let mut outputs = Outputs { arrays: Vec::new(), overruns: Vec::new() };
        self.dirty.clear();
        (self.overhead.download_ms, self.overhead.download_bytes) = (0.0, 0);
        let plan = self.plan.clone();
        for (index, memory) in plan.memories.iter().enumerate() {
            let array = if memory.storage.writable {
                self.download(index, memory).await?
            } else {
                memory.initial.clone()
            };
            outputs.arrays.push(array);
            if memory.storage.guarded {
                let overrun = self.launcher.overrun(index).await;
                self.is_healthy &= matches!(overrun, Ok(None));
                outputs.overruns.extend(
                    overrun
                        .map_err(|it| self.explain(&it, &[]))?
                        .map(|it| self.overrun(memory, it)),
                );
            }
        }
        Ok(outputs)
    }

    async fn download(
        &mut self,
        index: usize,
        Memory { storage, initial, .. }: &Memory,
    ) -> Result<Stored, Failure> {
        let (mut array, no_room) =
            (Stored::empty(&initial.element, initial.width), self.job.entry.no_room());
        for piece in storage.pieces() {
            let result = self.launcher.download(index, piece).await;
            self.is_healthy &= result.is_ok();
            let (time, bytes) = result.map_err(|it| self.explain(&it, &[]))?;
            self.overhead.download_ms += milliseconds(time);
            self.overhead.download_bytes += bytes.len() as u64;
            array.append(&bytes).map_err(&no_room)?;
        }
        if !array.is_identical(initial).map_err(no_room)? {
            self.dirty.push(index);
        }
        Ok(array)
    }

    fn overrun(&self, Memory { name, path, initial, .. }: &Memory, offset: usize) -> Diagnostic {
        let index = offset / initial.element.size().max(1);
        let elements = text::counted(initial.count() as u64, "element");
        let (who, place) = match &self.kernels[..] {
            [only] => ("The kernel", only.place.clone()),
            _ => ("A step", self.job.entry.place(&["steps"])),
        };
        let message = format!(
            "{who} writes {name}[{index}], but `{name}` has {elements}. Sanitize finds the line."
        );
        let notes =
            vec![Note { span: self.job.entry.place(path), message: "the buffer".to_owned() }];
        Diagnostic {
            notes,
            ..Diagnostic::error(place, message).with_code(Code::Simulator(Check::OutOfBounds))
        }
    }
}
