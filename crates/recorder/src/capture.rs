//! Captures one launch: its arguments, and the contents of its memory before and after.
//!
//! The launch is made to wait for all that it depends on, and the program for the launch. So nothing else is reading
//! or writing that memory, unless the program has a race of its own.

use std::{
    ffi::c_void,
    ptr,
    sync::atomic::Ordering::{Relaxed, SeqCst},
    thread,
    time::{Duration, Instant},
};

use crate::{
    api::{self, Driver, Handle, SUCCESS, Status},
    journal::{Object, Quoted},
    objects::{Argument, IS_IN_CALLBACK, Kernel, OPEN_USER_EVENTS, objects},
    session::Settings,
    store::{Batch, Omission},
    timeline,
};

/// How long a launch is waited for while it may depend on a user event.
const PATIENCE: Duration = Duration::from_millis(250);
const MAX_POSTPONED: u64 = 4;

pub(crate) struct Launch<'a> {
    pub(crate) driver: &'a Driver,
    pub(crate) queue: Handle,
    /// The offset, the global size and the local size. One that the program left out is empty.
    pub(crate) sizes: [&'a [usize]; 3],
    pub(crate) waits: &'a [Handle],
}

/// Memory that an argument refers to.
#[derive(PartialEq)]
struct Memory {
    source: Source,
    size: usize,
}

#[derive(PartialEq)]
enum Source {
    Buffer(Handle),
    /// With its size in pixels.
    Image(Handle, [usize; 3]),
    /// The start of an allocation.
    Svm(usize),
}

/// Calls `enqueue` once, and captures that launch if it can. `number` counts the kernel's launches from 1.
pub(crate) unsafe fn around(
    launch: &Launch<'_>,
    kernel: &Kernel,
    number: u64,
    settings: &Settings,
    event: &mut Handle,
    enqueue: impl FnOnce(*mut Handle) -> Status,
) -> Status {
    let entry =
        |kind| Object::new(kind).value("kernel", kernel.function.number).value("launch", number);
    let omit = |omission| match omission {
        Omission::OverCap => entry("omitted").write(),
        Omission::Because(reason) => entry("omitted").text("reason", &reason).write(),
    };
    if let Err(reason) = launch.wait_for_dependencies() {
        _ = kernel
            .function
            .postponed
            .fetch_update(Relaxed, Relaxed, |it| (it < MAX_POSTPONED).then_some(it + 1));
        omit(Omission::Because(reason.to_owned()));
        return enqueue(event);
    }
    let mut memories = Vec::new();
    let arguments: Vec<Object> =
        kernel.arguments.iter().map(|it| launch.argument(it, &mut memories)).collect();
    let mut batch = Batch::new(settings);
    let store_all = |batch: &mut Batch<'_>| -> Result<Vec<String>, Omission> {
        memories.iter().map(|it| batch.add(&launch.read(it, settings.cap)?)).collect()
    };
    let before = store_all(&mut batch);
    if let Ok(files) = &before {
        let device =
            launch.driver.get_text(Driver::clGetDeviceInfo, launch.device(), api::DEVICE_NAME);
        let entry = launch.describe(entry("launch")).text("device", &device);
        entry
            .list("arguments", arguments)
            .list("before", files.iter().map(|it| Quoted(it)))
            .write();
    }

    let status = enqueue(event);
    if status != SUCCESS {
        entry("refused").write();
        batch.discard();
        return status;
    }
    // The launch of a kernel that crashes stays in the journal with no outputs.
    if before.is_ok() && launch.driver.clWaitForEvents(1, event) != SUCCESS {
        return status;
    }
    timeline::collect();
    match before.and_then(|_| store_all(&mut batch)) {
        Ok(files) => entry("outputs").list("after", files.iter().map(|it| Quoted(it))).write(),
        Err(omission) => {
            batch.discard();
            omit(omission);
        }
    }
    status
}

impl Launch<'_> {
    pub(crate) unsafe fn device(&self) -> Handle {
        self.driver.get::<usize>(Driver::clGetCommandQueueInfo, self.queue, api::QUEUE_DEVICE)
            as Handle
    }

    /// Adds the sizes to an entry of the journal.
    pub(crate) fn describe(&self, entry: Object) -> Object {
        let [offset, global, local] = self.sizes;
        entry.list("offset", offset).list("global", global).list("local", local)
    }

    /// Fails if waiting might never end.
    unsafe fn wait_for_dependencies(&self) -> Result<(), &'static str> {
        if IS_IN_CALLBACK.get() {
            return Err("it was enqueued in an event's callback, which must not wait");
        }
        // In a queue that is out of order, a marker with a list waits only for that, and one without for all else.
        self.wait_for_marker(&[])?;
        if self.waits.is_empty() { Ok(()) } else { self.wait_for_marker(self.waits) }
    }

    unsafe fn wait_for_marker(&self, waits: &[Handle]) -> Result<(), &'static str> {
        let (driver, mut marker) = (self.driver, ptr::null_mut());
        let list = if waits.is_empty() { ptr::null() } else { waits.as_ptr() };
        if driver.clEnqueueMarkerWithWaitList(self.queue, waits.len() as u32, list, &raw mut marker)
            != SUCCESS
        {
            return Err("the driver refused its list of events");
        }
        driver.clFlush(self.queue);
        let start = Instant::now();
        let is_blocked = || {
            OPEN_USER_EVENTS.load(SeqCst) > 0
                && driver.get::<i32>(
                    Driver::clGetEventInfo,
                    marker,
                    api::EVENT_COMMAND_EXECUTION_STATUS,
                ) > api::COMPLETE
        };
        while is_blocked() && start.elapsed() < PATIENCE {
            thread::sleep(Duration::from_millis(1));
        }
        let result = if is_blocked() {
            Err("it may be waiting for a user event")
        } else if driver.clWaitForEvents(1, &raw const marker) != SUCCESS {
            Err("a command before it failed")
        } else {
            Ok(())
        };
        driver.clReleaseEvent(marker);
        result
    }

    /// Describes an argument. Memory that it refers to goes by its index in `memories`.
    unsafe fn argument(&self, argument: &Argument, memories: &mut Vec<Memory>) -> Object {
        let mut add = |entry: Object, memory: Memory| {
            let index = memories.iter().position(|it| *it == memory).unwrap_or(memories.len());
            let entry = entry.value("memory", index).value("size", memory.size);
            memories.extend((index == memories.len()).then_some(memory));
            entry
        };
        let bytes = match *argument {
            Argument::Unset => return Object::new("unset"),
            Argument::NoValue(size) => return Object::new("noValue").value("size", size),
            Argument::Svm(0) => return Object::new("noValue").value("size", size_of::<usize>()),
            Argument::Svm(address) => {
                let Some(range) = objects().svm_around(address) else {
                    return Object::new("hostPointer");
                };
                let entry = Object::new("svm").value("offset", address - range.start);
                return add(entry, Memory { source: Source::Svm(range.start), size: range.len() });
            }
            Argument::Bytes(ref bytes) => bytes,
        };
        let handle = bytes[..].try_into().map_or(0, usize::from_ne_bytes);
        if objects().memories.contains(&handle) {
            let (entry, memory) = self.memory(handle as Handle);
            add(entry, memory)
        } else if objects().samplers.contains(&handle) {
            let get =
                |name| self.driver.get::<u32>(Driver::clGetSamplerInfo, handle as Handle, name);
            Object::new("sampler")
                .value("normalized", get(api::SAMPLER_NORMALIZED_COORDS) != 0)
                .value("addressing", get(api::SAMPLER_ADDRESSING_MODE))
                .value("filter", get(api::SAMPLER_FILTER_MODE))
        } else {
            Object::new("value").list("bytes", bytes)
        }
    }

    unsafe fn memory(&self, handle: Handle) -> (Object, Memory) {
        let get = |memory: Handle, name| {
            self.driver.get::<usize>(Driver::clGetMemObjectInfo, memory, name)
        };
        // A sub-buffer lies in a buffer, and an image may lie in either.
        let (mut root, mut offset) = (handle, 0);
        while let parent @ 1.. = get(root, api::MEM_ASSOCIATED_MEMOBJECT) {
            (root, offset) = (parent as Handle, offset + get(root, api::MEM_OFFSET));
        }
        let place = |entry: Object| entry.value("root", root as usize).value("offset", offset);
        let object_type: u32 = self.driver.get(Driver::clGetMemObjectInfo, handle, api::MEM_TYPE);
        if object_type == api::MEM_OBJECT_BUFFER {
            let memory =
                Memory { source: Source::Buffer(handle), size: get(handle, api::MEM_SIZE) };
            return (place(Object::new("buffer")), memory);
        }
        let [pixel, sides @ ..] = [
            api::IMAGE_ELEMENT_SIZE,
            api::IMAGE_WIDTH,
            api::IMAGE_HEIGHT,
            api::IMAGE_DEPTH,
            api::IMAGE_ARRAY_SIZE,
        ]
        .map(|name| self.driver.get::<usize>(Driver::clGetImageInfo, handle, name));
        // A side that the image's type does not have is 0, and the layers of an array come after its last side.
        let mut sides = sides.into_iter().filter(|it| *it > 0);
        let region = [(); 3].map(|()| sides.next().unwrap_or(1));
        let format: [u32; 2] = self.driver.get(Driver::clGetImageInfo, handle, api::IMAGE_FORMAT);
        let entry = place(Object::new("image")).list("format", format).list("region", region);
        (
            entry,
            Memory {
                source: Source::Image(handle, region),
                size: pixel * region.iter().product::<usize>(),
            },
        )
    }

    unsafe fn read(&self, memory: &Memory, cap: u64) -> Result<Vec<u8>, Omission> {
        let mut bytes = Vec::<u8>::new();
        if memory.size as u64 > cap {
            return Err(Omission::OverCap);
        }
        bytes.try_reserve_exact(memory.size).map_err(|it| Omission::Because(it.to_string()))?;
        let status = self.download(memory, bytes.as_mut_ptr().cast());
        if status != SUCCESS {
            return Err(Omission::Because(format!("reading its data gave the status {status}")));
        }
        bytes.set_len(memory.size);
        if matches!(memory.source, Source::Svm(_)) && holds_svm_pointer(&bytes) {
            let reason = "its data holds pointers, which would lead nowhere in a replay";
            return Err(Omission::Because(reason.to_owned()));
        }
        Ok(bytes)
    }

    unsafe fn download(
        &self,
        &Memory { ref source, size }: &Memory,
        host: *const c_void,
    ) -> Status {
        let Launch { driver, queue, .. } = *self;
        let (none, no_event, origin) = (ptr::null(), ptr::null_mut(), [0; 3]);
        let read_buffer =
            |buffer| driver.clEnqueueReadBuffer(queue, buffer, 1, 0, size, host, 0, none, no_event);
        let is_readable = |handle| {
            let flags: u64 = driver.get(Driver::clGetMemObjectInfo, handle, api::MEM_FLAGS);
            flags & (api::MEM_HOST_NO_ACCESS | api::MEM_HOST_WRITE_ONLY) == 0
        };
        // What the host may not read is copied to a buffer that it may.
        let through_copy = |copy: &dyn Fn(Handle, *mut Handle) -> Status| {
            let context: usize =
                driver.get(Driver::clGetCommandQueueInfo, queue, api::QUEUE_CONTEXT);
            let (mut status, mut copied) = (SUCCESS, ptr::null_mut());
            let buffer = driver.clCreateBuffer(
                context as Handle,
                api::MEM_READ_WRITE,
                size,
                ptr::null(),
                &raw mut status,
            );
            if status != SUCCESS {
                return status;
            }
            status = copy(buffer, &raw mut copied);
            if status == SUCCESS {
                driver.clWaitForEvents(1, &raw const copied);
                driver.clReleaseEvent(copied);
                status = read_buffer(buffer);
            }
            driver.clReleaseMemObject(buffer);
            status
        };
        match *source {
            Source::Svm(start) => driver.clEnqueueSVMMemcpy(
                queue,
                1,
                host,
                start as *const c_void,
                size,
                0,
                none,
                no_event,
            ),
            Source::Buffer(buffer) if is_readable(buffer) => read_buffer(buffer),
            Source::Buffer(buffer) => through_copy(&|to, event| {
                driver.clEnqueueCopyBuffer(queue, buffer, to, 0, 0, size, 0, none, event)
            }),
            Source::Image(image, region) if is_readable(image) => driver.clEnqueueReadImage(
                queue,
                image,
                1,
                origin.as_ptr(),
                region.as_ptr(),
                0,
                0,
                host,
                0,
                none,
                no_event,
            ),
            Source::Image(image, region) => through_copy(&|to, event| {
                driver.clEnqueueCopyImageToBuffer(
                    queue,
                    image,
                    to,
                    origin.as_ptr(),
                    region.as_ptr(),
                    0,
                    0,
                    none,
                    event,
                )
            }),
        }
    }
}

fn holds_svm_pointer(bytes: &[u8]) -> bool {
    let objects = objects();
    bytes.as_chunks().0.iter().any(|word| objects.svm_around(usize::from_ne_bytes(*word)).is_some())
}
