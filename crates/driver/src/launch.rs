//! Runs kernels in a worker of their own, which a crash or an endless loop costs and no more.

use std::{
    ops::Range,
    path::Path,
    time::{Duration, Instant},
};

use cl3::ext as cl;
use project::manifest::run::Sampler;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

pub use crate::worker::{Printed, Transcript};
use crate::{
    Fault, FlatSource, Kernel, Limits, Outcome, Verdict,
    devices::Target,
    probe, resources, status_name,
    worker::{Built, Request, Worker},
};

/// The bytes after a guarded buffer, in which a write past its end shows.
pub const GUARD_SIZE: usize = 4096;

/// For all but building and launching. The user's own sizes bound the memory.
const TRANSFER_LIMITS: Limits = Limits { time: Duration::from_secs(300), memory: u64::MAX };

/// Dropping it kills the worker. After an [`Error::Fault`] it is of no more use.
pub struct Launcher {
    pub(crate) worker: Worker,
    pub(crate) target: Target,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Storage {
    Buffer { writable: bool, guarded: bool },
    Image { writable: bool, width: usize, height: usize, format: ImageFormat },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageFormat {
    /// 1, 2 or 4.
    pub channels: usize,
    /// Of one channel: 8, 16 or 32.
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

/// One launch by two clocks, each with an origin of its own.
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
    /// The memories that get their initial contents back before each launch.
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
    /// Memories are counted from 0 as they are allocated.
    Memory(usize),
    Null,
    /// In bytes.
    Local(u64),
    Sampler(Sampler),
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Download {
    pub time: Duration,
    /// The offset of the first byte that was written in the guard.
    pub overrun: Option<usize>,
}

#[derive(Debug, Clone)]
pub enum Error {
    Refused(Refusal),
    Fault(Fault),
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

impl Launcher {
    /// `program` is as for [`crate::Session::program`].
    pub async fn start(program: &Path, target: &Target) -> Result<Launcher, Fault> {
        let worker = Worker::start(program, target.address.vendor_file.as_deref()).await?;
        Ok(Launcher { worker, target: target.clone() })
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Gives the upload's time.
    pub async fn allocate(&mut self, storage: Storage, bytes: &[u8]) -> Result<Duration, Error> {
        let request = Request::Allocate { device: self.target.address.clone(), storage };
        Ok(self.call(request, bytes, TRANSFER_LIMITS).await?.0)
    }

    /// Builds a program and describes its kernels.
    pub async fn build(&mut self, source: &FlatSource, limits: Limits) -> (Verdict, Vec<Kernel>) {
        let start = Instant::now();
        let options = resources::build_options(&self.target, source) + " -cl-kernel-arg-info";
        let request =
            Request::Build { device: self.target.address.clone(), options, binary: false };
        let reply = self.worker.call(request, source.text().as_bytes(), limits).await;
        let verdict = Built::verdict(&reply, source, start);
        if verdict.outcome != Outcome::Passed {
            return (verdict, Vec::new());
        }
        match self.worker.call(Request::DescribeKernels, &[], limits).await {
            Ok((kernels, _)) => (verdict, kernels),
            Err(fault) => (Verdict::from_fault(source, &fault), Vec::new()),
        }
    }

    /// Whether each declaration would compile at the end of the program. `None` if the driver does not tell.
    pub async fn compiles(
        &mut self,
        source: &FlatSource,
        declarations: &[String],
        limits: Limits,
    ) -> Option<Vec<bool>> {
        let text = probe::declarations_text(source, declarations);
        let request = Request::Probe {
            device: self.target.address.clone(),
            options: source.arguments().join(" "),
        };
        let (log, _): (String, _) =
            self.worker.call(request, text.as_bytes(), limits).await.ok()?;
        probe::read_declarations(&log, &text, declarations.len())
    }

    /// Makes a kernel of the last build ready for launches.
    pub async fn load(&mut self, kernel: &str) -> Result<KernelId, Error> {
        let request =
            Request::Load { device: self.target.address.clone(), kernel: kernel.to_owned() };
        Ok(self.call(request, &[], TRANSFER_LIMITS).await?.0)
    }

    pub fn transcript(&self) -> Transcript {
        self.worker.transcript()
    }

    /// Gives each launch's times. Afterwards the [`Launcher::transcript`] has all that was printed.
    pub async fn launch(
        &mut self,
        launch: Launch,
        deadline: Duration,
    ) -> Result<Vec<Sample>, Error> {
        let deadline = deadline + launch.series.within;
        let request = Request::Launch { device: self.target.address.clone(), launch };
        let result = self.call(request, &[], Limits { time: deadline, ..TRANSFER_LIMITS }).await;
        if !matches!(result, Err(Error::Fault(_))) {
            self.worker.wait_for_output().await;
        }
        result.map(|it| it.0)
    }

    pub async fn download(&mut self, memory: usize) -> Result<(Download, Vec<u8>), Error> {
        let request = Request::Download { device: self.target.address.clone(), memory };
        self.call(request, &[], TRANSFER_LIMITS).await
    }

    async fn call<T: DeserializeOwned>(
        &mut self,
        request: Request,
        bytes: &[u8],
        limits: Limits,
    ) -> Result<(T, Vec<u8>), Error> {
        let (reply, bytes): (Result<T, Refusal>, _) =
            self.worker.call(request, bytes, limits).await.map_err(Error::Fault)?;
        Ok((reply.map_err(Error::Refused)?, bytes))
    }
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

/// Continues a sentence after a colon.
impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (step, status) = match self {
            Error::Fault(fault) => return write!(f, "the driver {fault}"),
            Error::Refused(Refusal::Unusable(reason)) => return f.write_str(reason),
            Error::Refused(Refusal::Argument { status, .. }) => ("clSetKernelArg", status),
            Error::Refused(Refusal::Range(status)) => ("clEnqueueNDRangeKernel", status),
            Error::Refused(Refusal::Execution(status)) => ("the driver", status),
            Error::Refused(Refusal::Call { call, status }) => (call.as_str(), status),
        };
        write!(f, "{step} gave {}", status_name(*status))
    }
}
