//! A buffer or an image on the device, and the contents that it began with. Runs in a worker only.

use std::{cell::OnceCell, ptr, time::Duration};

use cl3::ext::{
    CL_BLOCKING, CL_MEM_OBJECT_IMAGE2D, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, cl_image_desc,
    cl_image_format, cl_mem,
};
use opencl3::{
    command_queue::CommandQueue,
    context::Context,
    memory::{Buffer, ClMem, Image},
};

use super::{
    events::{elapsed, failed},
    payload::{Download, GUARD_SIZE, Refusal, Storage},
};

/// As a float or a double it is NaN, so that a stray read spoils the result that it goes into.
const GUARD_WORD: [u8; 4] = 0x7ffa_5ac3_u32.to_le_bytes();

pub(super) struct Memory {
    object: Object,
    /// The contents, and then the guard if there is one.
    initial: Vec<u8>,
    size: usize,
    /// `initial` on the device, once it is needed and if there is room for it.
    device_copy: OnceCell<Option<Buffer<u8>>>,
}

enum Object {
    Buffer(Buffer<u8>),
    Image(Image, [usize; 3]),
}

impl Memory {
    pub(super) fn new(
        context: &Context,
        storage: Storage,
        mut initial: Vec<u8>,
    ) -> Result<Memory, Refusal> {
        let size = initial.len();
        let flags = |writable| if writable { CL_MEM_READ_WRITE } else { CL_MEM_READ_ONLY };
        let object = match storage {
            Storage::Buffer { writable, guarded } => {
                if guarded {
                    initial.reserve_exact(GUARD_SIZE);
                    initial.extend(GUARD_WORD.iter().cycle().take(GUARD_SIZE));
                }
                // SAFETY: no host pointer is given.
                let buffer = unsafe {
                    Buffer::create(context, flags(writable), initial.len(), ptr::null_mut())
                };
                Object::Buffer(buffer.map_err(failed("clCreateBuffer"))?)
            }
            Storage::Image { writable, width, height, format } => {
                let (image_channel_order, image_channel_data_type) = format.constants();
                let format = cl_image_format { image_channel_order, image_channel_data_type };
                let description = cl_image_desc {
                    image_type: CL_MEM_OBJECT_IMAGE2D,
                    image_width: width,
                    image_height: height,
                    // SAFETY: it holds only integers and a pointer, which may be null.
                    ..unsafe { std::mem::zeroed() }
                };
                // SAFETY: both descriptions outlive the call, and no host pointer is given.
                let image = unsafe {
                    Image::create(context, flags(writable), &format, &description, ptr::null_mut())
                };
                Object::Image(image.map_err(failed("clCreateImage"))?, [width, height, 1])
            }
        };
        Ok(Memory { object, initial, size, device_copy: OnceCell::new() })
    }

    pub(super) fn handle(&self) -> cl_mem {
        match &self.object {
            Object::Buffer(buffer) => buffer.get(),
            Object::Image(image, _) => image.get(),
        }
    }

    /// Gives the device the initial contents.
    pub(super) fn upload(&mut self, queue: &CommandQueue) -> Result<Duration, Refusal> {
        // SAFETY: the copy blocks, and `initial` is as large as the object.
        let event = unsafe {
            match &mut self.object {
                Object::Buffer(it) => {
                    queue.enqueue_write_buffer(it, CL_BLOCKING, 0, &self.initial, &[])
                }
                Object::Image(it, region) => {
                    let (origin, region) = ([0; 3], region.as_ptr());
                    let data = self.initial.as_mut_ptr().cast();
                    queue.enqueue_write_image(
                        it,
                        CL_BLOCKING,
                        origin.as_ptr(),
                        region,
                        0,
                        0,
                        data,
                        &[],
                    )
                }
            }
        };
        elapsed(&event.map_err(failed("the upload"))?)
    }

    /// Like [`Memory::upload`], but within the device: an upload slows the launch that follows it.
    pub(super) fn restore(
        &mut self,
        context: &Context,
        queue: &CommandQueue,
    ) -> Result<(), Refusal> {
        let size = self.initial.len();
        // SAFETY: the copy blocks, and `initial` is as large as the buffer.
        let device_copy = self.device_copy.get_or_init(|| unsafe {
            let mut device_copy =
                Buffer::create(context, CL_MEM_READ_ONLY, size, ptr::null_mut()).ok()?;
            queue
                .enqueue_write_buffer(&mut device_copy, CL_BLOCKING, 0, &self.initial, &[])
                .ok()?;
            Some(device_copy)
        });
        let Some(device_copy) = device_copy else { return self.upload(queue).map(drop) };
        // SAFETY: `device_copy` is as large as the object.
        let event = unsafe {
            match &mut self.object {
                Object::Buffer(it) => queue.enqueue_copy_buffer(device_copy, it, 0, 0, size, &[]),
                Object::Image(it, region) => queue.enqueue_copy_buffer_to_image(
                    device_copy,
                    it,
                    0,
                    [0; 3].as_ptr(),
                    region.as_ptr(),
                    &[],
                ),
            }
        };
        event.and_then(|it| it.wait()).map_err(failed("restoring the data"))
    }

    pub(super) fn download(&self, queue: &CommandQueue) -> Result<(Download, Vec<u8>), Refusal> {
        // Not zeros: the system would map their pages during the copy, which is timed.
        let mut bytes = vec![1; self.initial.len()];
        // SAFETY: the copy blocks, and `bytes` is as large as the object.
        let event = unsafe {
            match &self.object {
                Object::Buffer(it) => {
                    queue.enqueue_read_buffer(it, CL_BLOCKING, 0, &mut bytes, &[])
                }
                Object::Image(it, region) => {
                    let (origin, region) = ([0; 3], region.as_ptr());
                    let data = bytes.as_mut_ptr().cast();
                    queue.enqueue_read_image(
                        it,
                        CL_BLOCKING,
                        origin.as_ptr(),
                        region,
                        0,
                        0,
                        data,
                        &[],
                    )
                }
            }
        };
        let time = elapsed(&event.map_err(failed("the download"))?)?;
        let overrun = (self.size..bytes.len()).find(|it| bytes[*it] != self.initial[*it]);
        bytes.truncate(self.size);
        Ok((Download { time, overrun }, bytes))
    }
}
