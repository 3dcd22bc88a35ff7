//! A buffer or an image on the device, and the contents that it began with. Runs in a worker only.

use std::{
    ffi::c_void,
    io::{self, Read, Seek, Write},
    ops::Range,
    ptr,
    time::Duration,
};

use base::ImageShape;
use cl3::{command_queue as enqueue, ext as cl};
use opencl3::{
    command_queue::CommandQueue,
    context::Context,
    event::Event,
    memory::{Buffer, ClMem, Image},
};
use tempfile::SpooledTempFile;

use super::{
    events::{elapsed, failed},
    payload::{GUARD_SIZE, PIECE_SIZE, Refusal, Storage, StorageKind, last_side},
};
use crate::{ImageFormat, scratch};

/// As a float or a double it is NaN, so that a stray read spoils the result that it goes into.
const GUARD_WORD: [u8; 4] = 0x7ffa_5ac3_u32.to_le_bytes();

pub(super) struct Memory {
    pub(super) object: Object,
    storage: Storage,
    /// The contents that it began with, if a kernel may change them.
    initial: SpooledTempFile,
    /// Whether `initial` may be kept on the device too.
    may_copy: bool,
    device_copy: Option<Buffer<u8>>,
}

pub(super) enum Object {
    Buffer(Buffer<u8>),
    /// It is freed with the worker.
    Svm(*mut c_void),
    Image {
        image: Image,
        region: [usize; 3],
        _backing: Option<Buffer<u8>>,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Up,
    Down,
}

impl Memory {
    /// `is_unified` says that the device's memory is the host's.
    pub(super) fn new(
        context: &Context,
        queue: &CommandQueue,
        storage: Storage,
        is_unified: bool,
    ) -> Result<Memory, Refusal> {
        let size = storage.size + if storage.guarded { GUARD_SIZE } else { 0 };
        let flags = if storage.writable { cl::CL_MEM_READ_WRITE } else { cl::CL_MEM_READ_ONLY };
        let object = match storage.kind {
            StorageKind::Buffer => Object::Buffer(new_buffer(context, flags, size)?),
            // SAFETY: the context is valid, and an alignment of 0 is the default.
            StorageKind::Svm => Object::Svm(
                unsafe { cl3::memory::svm_alloc(context.get(), flags, size, 0) }
                    .map_err(|status| failed("clSVMAlloc")(status.into()))?,
            ),
            StorageKind::Image { shape, region, format } => {
                new_image(context, flags, size, shape, region, format)?
            }
        };
        let may_copy = !matches!(object, Object::Svm(_)) && (!is_unified || size <= PIECE_SIZE);
        let initial = SpooledTempFile::new(PIECE_SIZE);
        let memory = Memory { object, storage, initial, may_copy, device_copy: None };
        if storage.guarded {
            memory.transfer(queue, Direction::Up, storage.size, &mut guard())?;
        }
        Ok(memory)
    }

    /// Gives the device the next piece of the initial contents, which starts at `start`.
    pub(super) fn upload(
        &mut self,
        queue: &CommandQueue,
        start: usize,
        bytes: &mut [u8],
    ) -> Result<Duration, Refusal> {
        if self.storage.writable {
            self.initial.write_all(bytes).map_err(no_room)?;
        }
        // Drivers put off allocating until the first use, which would count as the upload's time.
        self.transfer(queue, Direction::Up, start, bytes)?;
        self.transfer(queue, Direction::Up, start, bytes)
    }

    pub(super) fn download(
        &self,
        queue: &CommandQueue,
        piece: Range<usize>,
    ) -> Result<(Duration, Vec<u8>), Refusal> {
        // Not zeros: the system would map their pages during the copy, which is timed.
        let mut bytes = vec![1; piece.len()];
        Ok((self.transfer(queue, Direction::Down, piece.start, &mut bytes)?, bytes))
    }

    /// The offset of the first byte that was written in the guard.
    pub(super) fn overrun(&self, queue: &CommandQueue) -> Result<Option<usize>, Refusal> {
        let (_, found) = self.download(queue, self.storage.size..self.storage.size + GUARD_SIZE)?;
        Ok(found
            .iter()
            .zip(guard())
            .position(|(found, wanted)| *found != wanted)
            .map(|it| self.storage.size + it))
    }

    /// Brings back the initial contents, from a copy on the device if there is room for one: an upload slows the
    /// launch that follows it.
    pub(super) fn restore(
        &mut self,
        context: &Context,
        queue: &CommandQueue,
    ) -> Result<(), Refusal> {
        if std::mem::take(&mut self.may_copy) {
            self.device_copy = self.copy_to_device(context, queue).ok();
        }
        let Some(copy) = &self.device_copy else {
            return self.each_piece(|memory, start, bytes| {
                memory.transfer(queue, Direction::Up, start, bytes).map(drop)
            });
        };
        // SAFETY: `copy` is as large as the object.
        let event = unsafe {
            match &mut self.object {
                Object::Buffer(it) => {
                    queue.enqueue_copy_buffer(copy, it, 0, 0, self.storage.size, &[])
                }
                Object::Image { image, region, .. } => queue.enqueue_copy_buffer_to_image(
                    copy,
                    image,
                    0,
                    [0; 3].as_ptr(),
                    region.as_ptr(),
                    &[],
                ),
                Object::Svm(_) => unreachable!("it gets no copy"),
            }
        };
        event.and_then(|it| it.wait()).map_err(failed("restoring the data"))
    }

    fn copy_to_device(
        &mut self,
        context: &Context,
        queue: &CommandQueue,
    ) -> Result<Buffer<u8>, Refusal> {
        let mut copy = new_buffer(context, cl::CL_MEM_READ_ONLY, self.storage.size)?;
        self.each_piece(|_, start, bytes| {
            // SAFETY: the copy blocks, and the piece lies inside the buffer.
            let event = unsafe {
                queue.enqueue_write_buffer(&mut copy, cl::CL_BLOCKING, start, bytes, &[])
            };
            event.map(drop).map_err(failed("the upload"))
        })?;
        Ok(copy)
    }

    /// Calls `work` with the start and the bytes of each piece of the initial contents.
    fn each_piece(
        &mut self,
        mut work: impl FnMut(&Memory, usize, &mut [u8]) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        self.initial.rewind().map_err(no_room)?;
        let mut bytes = Vec::new();
        self.storage.pieces().try_for_each(|piece| {
            bytes.resize(piece.len(), 0);
            self.initial.read_exact(&mut bytes).map_err(no_room)?;
            work(self, piece.start, &mut bytes)
        })
    }

    /// Copies one of [`Storage::pieces`], or the guard, and returns the time that took.
    fn transfer(
        &self,
        queue: &CommandQueue,
        direction: Direction,
        start: usize,
        bytes: &mut [u8],
    ) -> Result<Duration, Refusal> {
        let (queue, host, size) = (queue.get(), bytes.as_mut_ptr().cast::<c_void>(), bytes.len());
        let (blocks, none, is_up) = (cl::CL_BLOCKING, ptr::null(), direction == Direction::Up);
        // SAFETY: each copy blocks, and its range lies inside the object.
        let event = unsafe {
            match &self.object {
                Object::Buffer(it) if is_up => enqueue::enqueue_write_buffer(
                    queue,
                    it.get(),
                    blocks,
                    start,
                    size,
                    host,
                    0,
                    none,
                ),
                Object::Buffer(it) => enqueue::enqueue_read_buffer(
                    queue,
                    it.get(),
                    blocks,
                    start,
                    size,
                    host,
                    0,
                    none,
                ),
                Object::Svm(address) => {
                    let (to, from) =
                        if is_up { (address.add(start), host) } else { (host, address.add(start)) };
                    enqueue::enqueue_svm_mem_cpy(queue, blocks, to, from, size, 0, none)
                }
                Object::Image { image, region, .. } => {
                    let (side, mut origin, mut part) = (last_side(*region), [0; 3], *region);
                    let unit = self.storage.size / region[side];
                    (origin[side], part[side]) = (start / unit, size / unit);
                    let (image, origin, part) = (image.get(), origin.as_ptr(), part.as_ptr());
                    if is_up {
                        enqueue::enqueue_write_image(
                            queue, image, blocks, origin, part, 0, 0, host, 0, none,
                        )
                    } else {
                        enqueue::enqueue_read_image(
                            queue, image, blocks, origin, part, 0, 0, host, 0, none,
                        )
                    }
                }
            }
        };
        let step = if is_up { "the upload" } else { "the download" };
        elapsed(&Event::new(event.map_err(|status| failed(step)(status.into()))?))
    }
}

fn guard() -> Vec<u8> {
    GUARD_WORD.repeat(GUARD_SIZE / GUARD_WORD.len())
}

fn no_room(error: io::Error) -> Refusal {
    Refusal::Unusable(format!("{error}. {}", scratch::full_advice().trim_end_matches('.')))
}

fn new_buffer(context: &Context, flags: u64, size: usize) -> Result<Buffer<u8>, Refusal> {
    // SAFETY: no host pointer is given.
    unsafe { Buffer::create(context, flags, size, ptr::null_mut()) }
        .map_err(failed("clCreateBuffer"))
}

fn new_image(
    context: &Context,
    flags: u64,
    size: usize,
    shape: ImageShape,
    region: [usize; 3],
    ImageFormat(image_channel_order, image_channel_data_type): ImageFormat,
) -> Result<Object, Refusal> {
    let [image_width, second, third] = region;
    let (image_type, image_height, image_depth, image_array_size) = match shape {
        ImageShape::Image1d => (cl::CL_MEM_OBJECT_IMAGE1D, 0, 0, 0),
        ImageShape::Image1dBuffer => (cl::CL_MEM_OBJECT_IMAGE1D_BUFFER, 0, 0, 0),
        ImageShape::Image1dArray => (cl::CL_MEM_OBJECT_IMAGE1D_ARRAY, 0, 0, second),
        ImageShape::Image2d => (cl::CL_MEM_OBJECT_IMAGE2D, second, 0, 0),
        ImageShape::Image2dArray => (cl::CL_MEM_OBJECT_IMAGE2D_ARRAY, second, 0, third),
        ImageShape::Image3d => (cl::CL_MEM_OBJECT_IMAGE3D, second, third, 0),
    };
    let backing = (shape == ImageShape::Image1dBuffer)
        .then(|| new_buffer(context, flags, size))
        .transpose()?;
    let format = cl::cl_image_format { image_channel_order, image_channel_data_type };
    let description = cl::cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size,
        buffer: backing.as_ref().map_or(ptr::null_mut(), ClMem::get),
        // SAFETY: it holds only integers and a pointer, which may be null.
        ..unsafe { std::mem::zeroed() }
    };
    // SAFETY: both descriptions outlive the call, and no host pointer is given.
    let image = unsafe { Image::create(context, flags, &format, &description, ptr::null_mut()) };
    Ok(Object::Image { image: image.map_err(failed("clCreateImage"))?, region, _backing: backing })
}
