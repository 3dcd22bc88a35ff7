//! The OpenCL calls that launch a kernel. Runs in a worker only.

use std::{
    ffi::c_void,
    ptr,
    rc::Rc,
    time::{Duration, Instant},
};

use cl3::ext::{
    CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_MIRRORED_REPEAT, CL_ADDRESS_NONE,
    CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, CL_FILTER_NEAREST, CL_QUEUE_PROFILING_ENABLE,
};
use opencl3::{
    command_queue::CommandQueue, context::Context, kernel::Kernel, memory::Sampler,
    program::Program,
};
use project::manifest::run::{Addressing, Filter};

use super::{
    Address,
    events::{failed, stamps},
    memory::Memory,
    opencl::Contexts,
    payload::{Binding, Download, KernelId, Launch, Refusal, Sample, Storage},
};

/// Made by the first request that needs it. A worker that launches has one device.
#[derive(Default)]
pub(super) struct Queue(Option<OpenQueue>);

pub(super) struct OpenQueue {
    context: Rc<Context>,
    queue: CommandQueue,
    memories: Vec<Memory>,
    kernels: Vec<Rc<Kernel>>,
    opened: Instant,
}

impl Queue {
    pub(super) fn open(
        &mut self,
        contexts: &mut Contexts,
        device: &Address,
    ) -> Result<&mut OpenQueue, Refusal> {
        let open = match self.0.take() {
            Some(open) => open,
            None => {
                let context = contexts.get(device).map_err(Refusal::Unusable)?;
                let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)
                    .map_err(failed("clCreateCommandQueue"))?;
                OpenQueue {
                    context,
                    queue,
                    memories: Vec::new(),
                    kernels: Vec::new(),
                    opened: Instant::now(),
                }
            }
        };
        Ok(self.0.insert(open))
    }
}

impl OpenQueue {
    pub(super) fn allocate(
        &mut self,
        storage: Storage,
        bytes: Vec<u8>,
    ) -> Result<Duration, Refusal> {
        let mut memory = Memory::new(&self.context, storage, bytes)?;
        // Drivers put off allocating until the first use, which would count as the upload's time.
        memory.upload(&self.queue)?;
        let time = memory.upload(&self.queue)?;
        self.memories.push(memory);
        Ok(time)
    }

    pub(super) fn download(&self, memory: usize) -> Result<(Download, Vec<u8>), Refusal> {
        self.memories[memory].download(&self.queue)
    }

    pub(super) fn load(
        &mut self,
        program: Option<&Program>,
        name: &str,
    ) -> Result<KernelId, Refusal> {
        let program = program.ok_or_else(|| Refusal::Unusable("nothing was built".to_owned()))?;
        self.kernels
            .push(Rc::new(Kernel::create(program, name).map_err(failed("clCreateKernel"))?));
        Ok(KernelId(self.kernels.len() - 1))
    }

    pub(super) fn launch(&mut self, launch: &Launch) -> Result<Vec<Sample>, Refusal> {
        let kernel = &self.kernels[launch.kernel.0].clone();
        let mut samplers = Vec::new();
        for (index, binding) in launch.arguments.iter().enumerate() {
            let result = self.bind(kernel, index as u32, binding, &mut samplers);
            result.map_err(|status| Refusal::Argument { index, status })?;
        }
        let (start, series) = (Instant::now(), launch.series);
        let mut times = Vec::new();
        while times.is_empty() || (times.len() < series.most && start.elapsed() < series.within) {
            times.push(self.launch_once(kernel, launch)?);
        }
        Ok(times)
    }

    fn launch_once(&mut self, kernel: &Kernel, launch: &Launch) -> Result<Sample, Refusal> {
        for memory in &launch.restore {
            self.memories[*memory].restore(&self.context, &self.queue)?;
        }
        let [offset, global, local] = [&launch.offset, &launch.global, &launch.local]
            .map(|sizes| sizes.iter().map(|size| *size as usize).collect::<Vec<_>>());
        let pointer = |it: &[usize]| if it.is_empty() { ptr::null() } else { it.as_ptr() };
        let enqueued = self.opened.elapsed();
        // SAFETY: each list is empty or has an item for every dimension. What the kernel itself does
        // is the reason for this process.
        let event = unsafe {
            self.queue.enqueue_nd_range_kernel(
                kernel.get(),
                global.len() as u32,
                pointer(&offset),
                pointer(&global),
                pointer(&local),
                &[],
            )
        };
        let event = event.map_err(|error| Refusal::Range(error.0))?;
        // Only `clFinish` is sure to bring out what the kernel printed.
        event.wait().and(self.queue.finish()).map_err(|error| {
            let status = event.command_execution_status().ok().map(|it| it.0);
            Refusal::Execution(status.filter(|it| *it < 0).unwrap_or(error.0))
        })?;
        let finished = self.opened.elapsed();
        let (start, end) = stamps(&event)?;
        Ok(Sample { device: start..end, host: enqueued..finished })
    }

    fn bind(
        &self,
        kernel: &Kernel,
        index: u32,
        binding: &Binding,
        samplers: &mut Vec<Sampler>,
    ) -> Result<(), i32> {
        let set = |size: usize, value: *const c_void| {
            // SAFETY: the value is null or has that size, and is copied during the call.
            unsafe { cl3::kernel::set_kernel_arg(kernel.get(), index, size, value) }
        };
        let set_handle =
            |handle: *mut c_void| set(size_of_val(&handle), (&raw const handle).cast());
        match *binding {
            Binding::Value(ref bytes) => set(bytes.len(), bytes.as_ptr().cast()),
            Binding::Local(size) => set(size as usize, ptr::null()),
            Binding::Null => set_handle(ptr::null_mut()),
            Binding::Memory(memory) => set_handle(self.memories[memory].handle()),
            Binding::Sampler(sampler) => {
                let addressing = match sampler.addressing {
                    Addressing::None => CL_ADDRESS_NONE,
                    Addressing::ClampToEdge => CL_ADDRESS_CLAMP_TO_EDGE,
                    Addressing::Clamp => CL_ADDRESS_CLAMP,
                    Addressing::Repeat => CL_ADDRESS_REPEAT,
                    Addressing::MirroredRepeat => CL_ADDRESS_MIRRORED_REPEAT,
                };
                let filter = match sampler.filter {
                    Filter::Nearest => CL_FILTER_NEAREST,
                    Filter::Linear => CL_FILTER_LINEAR,
                };
                let sampler =
                    Sampler::create(&self.context, sampler.normalized.into(), addressing, filter);
                let sampler = sampler.map_err(|error| error.0)?;
                let result = set_handle(sampler.get());
                samplers.push(sampler);
                result
            }
        }
    }
}
