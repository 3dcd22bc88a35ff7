//! Which buffers, images, samplers and allocations exist. `clSetKernelArg` does not say what its bytes mean.

use std::ptr;

use crate::{
    api::{self, Driver, Handle, Opaque, SUCCESS, Status, slice, with_status},
    journal,
    objects::objects,
};

/// Defines hooks for functions that return a new object, and gives that object to `$add`.
macro_rules! creators {
    ($add:ident: $($name:ident($owner:ident $(, $argument:ident: $ty:ty)*) $(sized $size:ident)?;)*) => {$(
        pub(super) unsafe extern "system" fn $name($owner: Handle, $($argument: $ty,)* out: *mut Status) -> Handle {
            let driver = Driver::of($owner);
            let (handle, status) = with_status(out, |out| driver.$name($owner, $($argument,)* out));
            if journal::check_with(stringify!($name), status, |it| it$(.value("size", $size))?) == SUCCESS {
                $add(driver, handle);
            }
            handle
        }
    )*};
}

creators! { add_memory:
    clCreateBuffer(context, flags: u64, size: usize, host: Opaque) sized size;
    clCreateBufferWithProperties(context, properties: Opaque, flags: u64, size: usize, host: Opaque) sized size;
    clCreateSubBuffer(buffer, flags: u64, kind: u32, region: Opaque);
    clCreateImage(context, flags: u64, format: Opaque, description: Opaque, host: Opaque);
    clCreateImageWithProperties(context, properties: Opaque, flags: u64, format: Opaque, description: Opaque, host: Opaque);
    clCreateImage2D(context, flags: u64, format: Opaque, width: usize, height: usize, row: usize, host: Opaque);
    clCreateImage3D(context, flags: u64, format: Opaque, width: usize, height: usize, depth: usize, row: usize, slice: usize, host: Opaque);
}

creators! { add_sampler:
    clCreateSampler(context, normalized: u32, addressing: u32, filter: u32);
    clCreateSamplerWithProperties(context, properties: Opaque);
}

unsafe fn add_memory(driver: &Driver, memory: Handle) {
    unsafe extern "system" fn remove(memory: Handle, _: Opaque) {
        objects().memories.remove(&(memory as usize));
    }
    objects().memories.insert(memory as usize);
    driver.clSetMemObjectDestructorCallback(memory, remove, ptr::null());
}

fn add_sampler(_: &Driver, sampler: Handle) {
    objects().samplers.insert(sampler as usize);
}

pub(super) unsafe extern "system" fn clReleaseSampler(sampler: Handle) -> Status {
    let driver = Driver::of(sampler);
    if driver.get::<u32>(Driver::clGetSamplerInfo, sampler, api::SAMPLER_REFERENCE_COUNT) <= 1 {
        objects().samplers.remove(&(sampler as usize));
    }
    driver.clReleaseSampler(sampler)
}

pub(super) unsafe extern "system" fn clSVMAlloc(
    context: Handle,
    flags: u64,
    size: usize,
    alignment: u32,
) -> Handle {
    let address = Driver::of(context).clSVMAlloc(context, flags, size, alignment);
    if !address.is_null() {
        objects().svm.insert(address as usize, size);
    }
    address
}

pub(super) unsafe extern "system" fn clSVMFree(context: Handle, address: Opaque) {
    objects().svm.remove(&(address as usize));
    Driver::of(context).clSVMFree(context, address);
}

pub(super) unsafe extern "system" fn clEnqueueSVMFree(
    queue: Handle,
    address_count: u32,
    addresses: *const usize,
    free: Opaque,
    data: Opaque,
    count: u32,
    waits: *const Handle,
    event: *mut Handle,
) -> Status {
    slice(addresses, address_count as usize).iter().for_each(|it| _ = objects().svm.remove(it));
    Driver::of(queue).clEnqueueSVMFree(
        queue,
        address_count,
        addresses,
        free,
        data,
        count,
        waits,
        event,
    )
}
