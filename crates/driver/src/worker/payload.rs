//! The data in the requests and replies that allocate device memory and launch kernels.

use std::{ops::Range, time::Duration};

use base::ImageShape;
use project::manifest::run::Sampler;
use serde::{Deserialize, Serialize};

use crate::ImageFormat;

/// The bytes after a guarded buffer, in which a write past its end shows.
pub const GUARD_SIZE: usize = 4096;

/// Memory travels in pieces of about this size, so that no process needs a second copy of a large buffer.
pub const PIECE_SIZE: usize = 4 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Storage {
    pub kind: StorageKind,
    /// In bytes, without the guard.
    pub size: usize,
    pub writable: bool,
    /// Whether [`GUARD_SIZE`] bytes follow it.
    pub guarded: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum StorageKind {
    Buffer,
    /// Coarse-grained shared virtual memory.
    Svm,
    /// `region` has the pixels along each side, and 1 for a side that the shape lacks.
    Image {
        shape: ImageShape,
        region: [usize; 3],
        format: ImageFormat,
    },
}

/// A kernel that a worker has loaded.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct KernelId(pub(crate) usize);

/// The times of one launch by the device's clock and the host's, each with its own epoch.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sample {
    /// From the profiling events: it ends with the last kernel, and is as long as all together.
    pub device: Range<Duration>,
    /// The time of each of the launch's dispatches, over all its turns.
    pub dispatches: Vec<Duration>,
    /// How many kernels were enqueued.
    pub commands: u32,
    /// From before it was enqueued until it was known to have finished.
    pub host: Range<Duration>,
}

/// One kernel, or several that are enqueued one after another and timed together.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Launch {
    pub dispatches: Vec<Dispatch>,
    /// Indices of `dispatches`, in the order of their turns.
    pub order: Vec<usize>,
    /// The indices of the buffers and images that get their initial contents back before each launch.
    pub restore: Vec<usize>,
    pub series: Series,
}

/// A kernel with its arguments and sizes. No two in a launch have the same [`KernelId`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Dispatch {
    pub kernel: KernelId,
    pub arguments: Vec<Binding>,
    pub global: Vec<u64>,
    /// Empty, or as long as `global`; so is `offset`.
    pub local: Vec<u64>,
    pub offset: Vec<u64>,
}

/// Launches that follow each other in the worker, as in a host program's loop. A pause before a
/// launch, even one for a message, adds microseconds to its time on a GPU.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Series {
    pub most: usize,
    /// No launch but the first begins later than this.
    pub within: Duration,
}

impl Series {
    pub const ONCE: Series = Series { most: 1, within: Duration::ZERO };
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Binding {
    Value(Vec<u8>),
    /// The index of a buffer or an image, in the order of allocation.
    Memory(usize),
    /// Some bytes of a buffer.
    Part(usize, Range<usize>),
    Null,
    /// Local memory of this many bytes.
    Local(u64),
    Sampler(Sampler),
}

/// An error status, and the step that gave it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Refusal {
    Unusable(String),
    Argument {
        dispatch: usize,
        index: usize,
        status: i32,
    },
    /// A dispatch was not accepted.
    Range {
        dispatch: usize,
        status: i32,
    },
    /// The kernel began and did not finish.
    Execution(i32),
    Call {
        call: String,
        status: i32,
    },
}

impl Storage {
    /// The ranges of bytes in which its contents travel. An image is cut across its last side.
    pub fn pieces(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let unit = match self.kind {
            StorageKind::Image { region, .. } => self.size / region[last_side(region)],
            StorageKind::Buffer | StorageKind::Svm => 1,
        };
        let (size, step) = (self.size, (PIECE_SIZE / unit).max(1) * unit);
        (0..size).step_by(step).map(move |start| start..size.min(start + step))
    }
}

/// The index of the last side that is longer than one pixel.
pub(super) fn last_side(region: [usize; 3]) -> usize {
    region.iter().rposition(|it| *it > 1).unwrap_or(0)
}
