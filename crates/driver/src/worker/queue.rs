//! The OpenCL calls that launch a kernel. Runs in a worker only.

use std::{
    collections::hash_map::Entry,
    ffi::c_void,
    ops::Range,
    ptr,
    rc::Rc,
    time::{Duration, Instant},
};

use cl3::ext::{
    CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_MIRRORED_REPEAT, CL_ADDRESS_NONE,
    CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, CL_FILTER_NEAREST, CL_QUEUE_PROFILING_ENABLE,
};
use opencl3::{
    command_queue::CommandQueue,
    context::Context,
    event::Event,
    kernel::Kernel,
    memory::{Buffer, ClMem, Sampler},
    program::Program,
};
use project::manifest::run::{Addressing, Filter};
use rustc_hash::FxHashMap;

use super::{
    Address,
    events::{failed, stamps},
    memory::{Memory, Object},
    opencl::Contexts,
    payload::{Binding, Dispatch, KernelId, Launch, Refusal, Sample, Storage},
};

/// Made by the first request that needs it. A worker that launches has one device.
#[derive(Default)]
pub(super) struct Queue(Option<OpenQueue>);

pub(super) struct OpenQueue {
    context: Rc<Context>,
    queue: CommandQueue,
    memories: Vec<Memory>,
    kernels: Vec<Kernel>,
    /// The sub-buffers, by memory and range. They are kept, as NVIDIA's driver can crash when one is released that a
    /// kernel still has as its argument.
    parts: FxHashMap<(usize, Range<usize>), Buffer<u8>>,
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
                    parts: FxHashMap::default(),
                    opened: Instant::now(),
                }
            }
        };
        Ok(self.0.insert(open))
    }
}

impl OpenQueue {
    pub(super) fn allocate(&mut self, storage: Storage, is_unified: bool) -> Result<(), Refusal> {
        self.memories.push(Memory::new(&self.context, &self.queue, storage, is_unified)?);
        Ok(())
    }

    pub(super) fn upload(
        &mut self,
        memory: usize,
        start: usize,
        mut bytes: Vec<u8>,
    ) -> Result<Duration, Refusal> {
        self.memories[memory].upload(&self.queue, start, &mut bytes)
    }

    pub(super) fn download(
        &self,
        memory: usize,
        piece: Range<usize>,
    ) -> Result<(Duration, Vec<u8>), Refusal> {
        self.memories[memory].download(&self.queue, piece)
    }

    pub(super) fn overrun(&self, memory: usize) -> Result<Option<usize>, Refusal> {
        self.memories[memory].overrun(&self.queue)
    }

    pub(super) fn load(
        &mut self,
        program: Option<&Program>,
        name: &str,
    ) -> Result<KernelId, Refusal> {
        let program = program.ok_or_else(|| Refusal::Unusable("nothing was built".to_owned()))?;
        self.kernels.push(Kernel::create(program, name).map_err(failed("clCreateKernel"))?);
        Ok(KernelId(self.kernels.len() - 1))
    }

    pub(super) fn launch(&mut self, launch: &Launch) -> Result<Vec<Sample>, Refusal> {
        let mut samplers = Vec::new();
        for (dispatch, Dispatch { kernel, arguments, .. }) in launch.dispatches.iter().enumerate() {
            for (index, binding) in arguments.iter().enumerate() {
                let result = self.bind(*kernel, index as u32, binding, &mut samplers);
                result.map_err(|status| Refusal::Argument { dispatch, index, status })?;
            }
        }
        let (start, series) = (Instant::now(), launch.series);
        let mut times = Vec::new();
        while times.is_empty() || (times.len() < series.most && start.elapsed() < series.within) {
            times.push(self.launch_once(launch)?);
        }
        Ok(times)
    }

    fn launch_once(&mut self, launch: &Launch) -> Result<Sample, Refusal> {
        for memory in &launch.restore {
            self.memories[*memory].restore(&self.context, &self.queue)?;
        }
        let enqueued = self.opened.elapsed();
        let enqueue = |&dispatch: &usize| {
            self.enqueue(&launch.dispatches[dispatch])
                .map_err(|status| Refusal::Range { dispatch, status })
        };
        let events: Result<Vec<Event>, Refusal> = launch.order.iter().map(enqueue).collect();
        // Only `clFinish` is sure to bring out what the kernels printed.
        let waited = events.iter().flatten().try_for_each(Event::wait).and(self.queue.finish());
        let (finished, events) = (self.opened.elapsed(), events?);
        waited.map_err(|error| {
            let mut statuses =
                events.iter().filter_map(|it| Some(it.command_execution_status().ok()?.0));
            Refusal::Execution(statuses.find(|it| *it < 0).unwrap_or(error.0))
        })?;
        let (mut dispatches, mut last_end) =
            (vec![Duration::ZERO; launch.dispatches.len()], Duration::ZERO);
        for (event, dispatch) in events.iter().zip(&launch.order) {
            let (start, end) = stamps(event)?;
            dispatches[*dispatch] += end.saturating_sub(start);
            last_end = end;
        }
        let device = last_end.saturating_sub(dispatches.iter().sum())..last_end;
        Ok(Sample { device, dispatches, commands: events.len() as u32, host: enqueued..finished })
    }

    fn enqueue(&self, dispatch: &Dispatch) -> Result<Event, i32> {
        let [offset, global, local] = [&dispatch.offset, &dispatch.global, &dispatch.local]
            .map(|sizes| sizes.iter().map(|size| *size as usize).collect::<Vec<_>>());
        let pointer = |it: &[usize]| if it.is_empty() { ptr::null() } else { it.as_ptr() };
        // SAFETY: each list is empty or has an item for every dimension. What the kernel itself does
        // is the reason for this process.
        let event = unsafe {
            self.queue.enqueue_nd_range_kernel(
                self.kernels[dispatch.kernel.0].get(),
                global.len() as u32,
                pointer(&offset),
                pointer(&global),
                pointer(&local),
                &[],
            )
        };
        event.map_err(|error| error.0)
    }

    fn bind(
        &mut self,
        kernel: KernelId,
        index: u32,
        binding: &Binding,
        samplers: &mut Vec<Sampler>,
    ) -> Result<(), i32> {
        let kernel = &self.kernels[kernel.0];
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
            Binding::Memory(memory) | Binding::Part(memory, _) => {
                let part = if let Binding::Part(_, part) = binding { Some(part) } else { None };
                match (&self.memories[memory].object, part) {
                    (Object::Image { image, .. }, _) => set_handle(image.get()),
                    (Object::Buffer(buffer), None) => set_handle(buffer.get()),
                    (Object::Buffer(buffer), Some(part)) => {
                        match self.parts.entry((memory, part.clone())) {
                            Entry::Occupied(known) => set_handle(known.get().get()),
                            Entry::Vacant(new) => {
                                // SAFETY: the driver checks the range, and flags of 0 are the buffer's own.
                                let made =
                                    unsafe { buffer.create_sub_buffer(0, part.start, part.len()) };
                                set_handle(new.insert(made.map_err(|error| error.0)?).get())
                            }
                        }
                    }
                    // SAFETY: the address lies inside the allocation.
                    (Object::Svm(start), _) => unsafe {
                        let address = start.add(part.map_or(0, |it| it.start));
                        cl3::kernel::set_kernel_arg_svm_pointer(kernel.get(), index, address)
                    },
                }
            }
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
