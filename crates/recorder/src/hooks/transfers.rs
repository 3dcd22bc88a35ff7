//! The commands that move data, which are only timed.

use std::ptr;

use crate::{
    api::{self, Driver, Handle, Opaque, Sizes, Status, slice, with_status},
    journal::{self, Object},
    layout::{COPY, DOWNLOAD, FILL, MAP, UPLOAD},
    timeline,
};

/// Defines hooks for functions that end in a wait list and an event. After the arrow stand the kind of transfer, its
/// bytes, and for a range of a buffer the buffer and the offset.
macro_rules! transfers {
    ($($name:ident($($argument:ident: $ty:ty),*) => $kind:expr, $bytes:expr $(, $buffer:ident + $offset:ident)?;)*) => {$(
        pub(super) unsafe extern "system" fn $name(
            queue: Handle,
            $($argument: $ty,)*
            count: u32,
            waits: *const Handle,
            event: *mut Handle,
        ) -> Status {
            let (driver, bytes) = (Driver::of(queue), $bytes);
            let status = timeline::track(driver, [$kind, bytes as u64], event, |event| {
                driver.$name(queue, $($argument,)* count, waits, event)
            });
            // Downloads mostly block, and many programs wait in no other way.
            if $kind == DOWNLOAD {
                timeline::collect();
            }
            journal::check_with(stringify!($name), status, |failure| {
                $(let failure = describe_range(failure, $buffer, $offset, bytes);)?
                failure
            })
        }
    )*};
}

transfers! {
    clEnqueueReadBuffer(buffer: Handle, blocks: u32, offset: usize, size: usize, host: Opaque) => DOWNLOAD, size, buffer + offset;
    clEnqueueWriteBuffer(buffer: Handle, blocks: u32, offset: usize, size: usize, host: Opaque) => UPLOAD, size, buffer + offset;
    clEnqueueCopyBuffer(from: Handle, to: Handle, from_offset: usize, to_offset: usize, size: usize) => COPY, size, to + to_offset;
    clEnqueueFillBuffer(buffer: Handle, pattern: Opaque, pattern_size: usize, offset: usize, size: usize) => FILL, size, buffer + offset;
    clEnqueueReadBufferRect(buffer: Handle, blocks: u32, origin: Sizes, host_origin: Sizes, region: Sizes, row: usize, slice: usize, host_row: usize, host_slice: usize, host: Opaque) => DOWNLOAD, volume(region);
    clEnqueueWriteBufferRect(buffer: Handle, blocks: u32, origin: Sizes, host_origin: Sizes, region: Sizes, row: usize, slice: usize, host_row: usize, host_slice: usize, host: Opaque) => UPLOAD, volume(region);
    clEnqueueCopyBufferRect(from: Handle, to: Handle, from_origin: Sizes, to_origin: Sizes, region: Sizes, from_row: usize, from_slice: usize, to_row: usize, to_slice: usize) => COPY, volume(region);
    clEnqueueReadImage(image: Handle, blocks: u32, origin: Sizes, region: Sizes, row: usize, slice: usize, host: Opaque) => DOWNLOAD, image_bytes(image, region);
    clEnqueueWriteImage(image: Handle, blocks: u32, origin: Sizes, region: Sizes, row: usize, slice: usize, host: Opaque) => UPLOAD, image_bytes(image, region);
    clEnqueueCopyImage(from: Handle, to: Handle, from_origin: Sizes, to_origin: Sizes, region: Sizes) => COPY, image_bytes(from, region);
    clEnqueueFillImage(image: Handle, colour: Opaque, origin: Sizes, region: Sizes) => FILL, image_bytes(image, region);
    clEnqueueCopyImageToBuffer(image: Handle, buffer: Handle, origin: Sizes, region: Sizes, offset: usize) => COPY, image_bytes(image, region);
    clEnqueueCopyBufferToImage(buffer: Handle, image: Handle, offset: usize, origin: Sizes, region: Sizes) => COPY, image_bytes(image, region);
    clEnqueueUnmapMemObject(memory: Handle, host: Opaque) => MAP, 0;
    clEnqueueSVMMemcpy(blocks: u32, to: Opaque, from: Opaque, size: usize) => COPY, size;
}

pub(super) unsafe extern "system" fn clEnqueueMapBuffer(
    queue: Handle,
    buffer: Handle,
    blocks: u32,
    flags: u64,
    offset: usize,
    size: usize,
    count: u32,
    waits: *const Handle,
    event: *mut Handle,
    out: *mut Status,
) -> Handle {
    let driver = Driver::of(queue);
    let (address, status) = map(driver, size, event, out, |event, out| {
        driver.clEnqueueMapBuffer(
            queue, buffer, blocks, flags, offset, size, count, waits, event, out,
        )
    });
    journal::check_with("clEnqueueMapBuffer", status, |it| {
        describe_range(it, buffer, offset, size)
    });
    address
}

pub(super) unsafe extern "system" fn clEnqueueMapImage(
    queue: Handle,
    image: Handle,
    blocks: u32,
    flags: u64,
    origin: Sizes,
    region: Sizes,
    row: Opaque,
    slice: Opaque,
    count: u32,
    waits: *const Handle,
    event: *mut Handle,
    out: *mut Status,
) -> Handle {
    let driver = Driver::of(queue);
    let (address, status) = map(driver, image_bytes(image, region), event, out, |event, out| {
        driver.clEnqueueMapImage(
            queue, image, blocks, flags, origin, region, row, slice, count, waits, event, out,
        )
    });
    journal::check("clEnqueueMapImage", status);
    address
}

unsafe fn map(
    driver: &Driver,
    bytes: usize,
    event: *mut Handle,
    out: *mut Status,
    enqueue: impl FnOnce(*mut Handle, *mut Status) -> Handle,
) -> (Handle, Status) {
    let mut result = (ptr::null_mut(), api::SUCCESS);
    timeline::track(driver, [MAP, bytes as u64], event, |event| {
        result = with_status(out, |out| enqueue(event, out));
        result.1
    });
    timeline::collect();
    result
}

unsafe fn volume(region: Sizes) -> usize {
    slice(region, 3).iter().fold(1, |all, it| all.saturating_mul(*it))
}

unsafe fn image_bytes(image: Handle, region: Sizes) -> usize {
    volume(region).saturating_mul(memory_property(
        Driver::clGetImageInfo,
        image,
        api::IMAGE_ELEMENT_SIZE,
    ))
}

unsafe fn describe_range(failure: Object, buffer: Handle, offset: usize, size: usize) -> Object {
    let capacity = memory_property(Driver::clGetMemObjectInfo, buffer, api::MEM_SIZE);
    failure.value("start", offset).value("size", size).value("capacity", capacity)
}

/// 0 for a handle that is no buffer or image, on which the query could crash where the program's call does not.
unsafe fn memory_property(query: api::Query, memory: Handle, name: u32) -> usize {
    let exists = crate::objects::objects().memories.contains(&(memory as usize));
    if exists { Driver::of(memory).get(query, memory, name) } else { 0 }
}
