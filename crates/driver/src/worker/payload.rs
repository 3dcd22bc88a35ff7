//! The data in the requests and replies that allocate device memory and launch kernels.

use std::{ops::Range, time::Duration};

use cl3::ext as cl;
use project::manifest::run::Sampler;
use serde::{Deserialize, Serialize};

/// The bytes after a guarded buffer, in which a write past its end shows.
pub const GUARD_SIZE: usize = 4096;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Storage {
    Buffer { writable: bool, guarded: bool },
    Image { writable: bool, width: usize, height: usize, format: ImageFormat },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageFormat {
    /// The number of channels: 1, 2 or 4.
    pub channels: usize,
    /// The bits of one channel: 8, 16 or 32.
    pub bits: usize,
    pub encoding: Encoding,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Encoding {
    /// Unsigned integers that the kernel sees as reals from 0 to 1.
    Normalized,
    Real,
    Signed,
    Unsigned,
}

/// A kernel that a worker has loaded.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct KernelId(pub(crate) usize);

/// The times of one launch by the device's clock and the host's, each with its own epoch.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sample {
    /// From the profiling event.
    pub device: Range<Duration>,
    /// From before it was enqueued until it was known to have finished.
    pub host: Range<Duration>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Launch {
    pub kernel: KernelId,
    pub arguments: Vec<Binding>,
    pub global: Vec<u64>,
    /// Empty, or as long as `global`; so is `offset`.
    pub local: Vec<u64>,
    pub offset: Vec<u64>,
    /// The indices of the buffers and images that get their initial contents back before each launch.
    pub restore: Vec<usize>,
    pub series: Series,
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
    Null,
    /// Local memory of this many bytes.
    Local(u64),
    Sampler(Sampler),
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Download {
    pub time: Duration,
    /// The offset of the first byte that was written in the guard.
    pub overrun: Option<usize>,
}

/// An error status, and the step that gave it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Refusal {
    Unusable(String),
    Argument {
        index: usize,
        status: i32,
    },
    /// The launch was not accepted.
    Range(i32),
    /// The kernel began and did not finish.
    Execution(i32),
    Call {
        call: String,
        status: i32,
    },
}

impl ImageFormat {
    /// The channel order and the data type.
    pub(crate) fn constants(self) -> (u32, u32) {
        let order = match self.channels {
            1 => cl::CL_R,
            2 => cl::CL_RG,
            _ => cl::CL_RGBA,
        };
        let data_type = match (self.encoding, self.bits) {
            (Encoding::Normalized, 8) => cl::CL_UNORM_INT8,
            (Encoding::Normalized, _) => cl::CL_UNORM_INT16,
            (Encoding::Real, 16) => cl::CL_HALF_FLOAT,
            (Encoding::Real, _) => cl::CL_FLOAT,
            (Encoding::Signed, 8) => cl::CL_SIGNED_INT8,
            (Encoding::Signed, 16) => cl::CL_SIGNED_INT16,
            (Encoding::Signed, _) => cl::CL_SIGNED_INT32,
            (Encoding::Unsigned, 8) => cl::CL_UNSIGNED_INT8,
            (Encoding::Unsigned, 16) => cl::CL_UNSIGNED_INT16,
            (Encoding::Unsigned, _) => cl::CL_UNSIGNED_INT32,
        };
        (order, data_type)
    }
}
