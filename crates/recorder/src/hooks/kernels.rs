//! Kernels: their arguments and their launches.

use std::{
    ffi::c_char,
    ptr,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use crate::{
    api::{self, Driver, Handle, Opaque, SUCCESS, Sizes, Status, c_text, slice, with_status},
    capture::{self, Launch},
    journal::{self, Object},
    layout::FIRST_KERNEL,
    objects::{Argument, Function, Kernel, objects},
    session, timeline,
};

/// A program that keeps making a launch that the driver refuses has its data read only so many times.
const MAX_REFUSED_CAPTURES: u64 = 4;
/// No driver takes a value this large, so the size is a mistake and the bytes may not exist.
const MAX_VALUE_SIZE: usize = 1 << 16;

pub(super) unsafe extern "system" fn clCreateKernel(
    program: Handle,
    name: *const c_char,
    out: *mut Status,
) -> Handle {
    let driver = Driver::of(program);
    let (handle, status) = with_status(out, |out| driver.clCreateKernel(program, name, out));
    let describe =
        |it: Object| it.text("name", &c_text(name)).value("program", build_of(program).0);
    if journal::check_with("clCreateKernel", status, describe) == SUCCESS {
        add_kernel(driver, program, handle);
    }
    handle
}

pub(super) unsafe extern "system" fn clCreateKernelsInProgram(
    program: Handle,
    room: u32,
    kernels: *mut Handle,
    count: *mut u32,
) -> Status {
    let (driver, mut own_count) = (Driver::of(program), 0);
    let count = if count.is_null() { &raw mut own_count } else { count };
    let status = driver.clCreateKernelsInProgram(program, room, kernels, count);
    if journal::check("clCreateKernelsInProgram", status) == SUCCESS {
        slice(kernels, *count as usize).iter().for_each(|it| add_kernel(driver, program, *it));
    }
    status
}

pub(super) unsafe extern "system" fn clCloneKernel(original: Handle, out: *mut Status) -> Handle {
    let (handle, status) =
        with_status(out, |out| Driver::of(original).clCloneKernel(original, out));
    if let Some(kernel) =
        known(original).filter(|_| journal::check("clCloneKernel", status) == SUCCESS)
    {
        objects().kernels.insert(handle as usize, kernel);
    }
    handle
}

/// The key of a program's last build, and whether its source is known.
fn build_of(program: Handle) -> (u64, bool) {
    objects()
        .programs
        .get(&(program as usize))
        .map_or((0, false), |it| (it.build, it.source.is_some()))
}

fn known(kernel: Handle) -> Option<Kernel> {
    objects().kernels.get(&(kernel as usize)).cloned()
}

unsafe fn add_kernel(driver: &Driver, program: Handle, handle: Handle) {
    let name = driver.get_text(Driver::clGetKernelInfo, handle, api::KERNEL_FUNCTION_NAME);
    let count: u32 = driver.get(Driver::clGetKernelInfo, handle, api::KERNEL_NUM_ARGS);
    let (build, has_source) = build_of(program);
    let is_named =
        session::settings().is_some_and(|it| it.kernels.is_empty() || it.kernels.contains(&name));
    let mut objects = objects();
    let number = objects.functions.len() as u64;
    let function = objects.functions.entry((build, name)).or_insert_with_key(|(_, name)| {
        Object::new("kernel")
            .value("number", number)
            .text("name", name)
            .value("program", build)
            .write();
        let [launches, postponed, refused] = [0; 3].map(AtomicU64::new);
        Arc::new(Function {
            number,
            is_selected: has_source && is_named,
            launches,
            postponed,
            refused,
        })
    });
    let kernel =
        Kernel { function: function.clone(), arguments: vec![Argument::Unset; count as usize] };
    objects.kernels.insert(handle as usize, kernel);
}

pub(super) unsafe extern "system" fn clSetKernelArg(
    kernel: Handle,
    index: u32,
    size: usize,
    value: Opaque,
) -> Status {
    let status = Driver::of(kernel).clSetKernelArg(kernel, index, size, value);
    if status == SUCCESS {
        set_argument(kernel, index, |argument| match argument {
            _ if value.is_null() || size > MAX_VALUE_SIZE => *argument = Argument::NoValue(size),
            Argument::Bytes(old) if old.len() == size => {
                old.copy_from_slice(slice(value.cast(), size))
            }
            _ => *argument = Argument::Bytes(slice(value.cast(), size).to_vec()),
        });
    }
    journal::check_with("clSetKernelArg", status, |failure| {
        name_kernel(failure, kernel)
            .value("index", index)
            .value("size", size)
            .value("isNull", value.is_null())
    })
}

pub(super) unsafe extern "system" fn clSetKernelArgSVMPointer(
    kernel: Handle,
    index: u32,
    address: Opaque,
) -> Status {
    let status = Driver::of(kernel).clSetKernelArgSVMPointer(kernel, index, address);
    if status == SUCCESS {
        set_argument(kernel, index, |it| *it = Argument::Svm(address as usize));
    }
    journal::check_with("clSetKernelArgSVMPointer", status, |it| {
        name_kernel(it, kernel).value("index", index)
    })
}

fn set_argument(kernel: Handle, index: u32, set: impl FnOnce(&mut Argument)) {
    let mut objects = objects();
    let kernel = objects.kernels.get_mut(&(kernel as usize));
    kernel.and_then(|it| it.arguments.get_mut(index as usize)).map(set);
}

fn name_kernel(failure: Object, kernel: Handle) -> Object {
    known(kernel).iter().fold(failure, |failure, it| failure.value("kernel", it.function.number))
}

pub(super) unsafe extern "system" fn clEnqueueNDRangeKernel(
    queue: Handle,
    kernel: Handle,
    dimensions: u32,
    offset: Sizes,
    global: Sizes,
    local: Sizes,
    count: u32,
    waits: *const Handle,
    event: *mut Handle,
) -> Status {
    let driver = Driver::of(queue);
    let length = if dimensions <= 3 { dimensions as usize } else { 0 };
    let sizes = [offset, global, local].map(|it| slice(it, length));
    let launch = Launch { driver, queue, sizes, waits: slice(waits, count as usize) };
    enqueue("clEnqueueNDRangeKernel", &launch, kernel, event, |event| {
        driver.clEnqueueNDRangeKernel(
            queue, kernel, dimensions, offset, global, local, count, waits, event,
        )
    })
}

pub(super) unsafe extern "system" fn clEnqueueTask(
    queue: Handle,
    kernel: Handle,
    count: u32,
    waits: *const Handle,
    event: *mut Handle,
) -> Status {
    let driver = Driver::of(queue);
    let launch =
        Launch { driver, queue, sizes: [&[], &[1], &[1]], waits: slice(waits, count as usize) };
    enqueue("clEnqueueTask", &launch, kernel, event, |event| {
        driver.clEnqueueTask(queue, kernel, count, waits, event)
    })
}

unsafe fn enqueue(
    call: &'static str,
    launch: &Launch<'_>,
    handle: Handle,
    event: *mut Handle,
    forward: impl FnOnce(*mut Handle) -> Status,
) -> Status {
    let function = objects().kernels.get(&(handle as usize)).map(|it| it.function.clone());
    let Some((function, settings)) = function.zip(session::settings()) else {
        return journal::check(call, forward(event));
    };
    let number = function.launches.fetch_add(1, Relaxed) + 1;
    let last = settings.launches.end().saturating_add(function.postponed.load(Relaxed));
    let is_wanted = function.is_selected
        && (*settings.launches.start()..=last).contains(&number)
        && function.refused.load(Relaxed) < MAX_REFUSED_CAPTURES;
    let work_items = launch.sizes[1].iter().fold(1u64, |all, it| all.saturating_mul(*it as u64));
    let track = |event| {
        timeline::track(launch.driver, [FIRST_KERNEL + function.number, work_items], event, forward)
    };
    let status = match is_wanted.then(|| known(handle)).flatten() {
        Some(kernel) => {
            let mut own = ptr::null_mut();
            let status = capture::around(launch, &kernel, number, settings, &mut own, track);
            match event.as_mut() {
                _ if status != SUCCESS => _ = function.refused.fetch_add(1, Relaxed),
                Some(event) => *event = own,
                None => _ = launch.driver.clReleaseEvent(own),
            }
            status
        }
        None => track(event),
    };
    if status != SUCCESS {
        function.launches.fetch_sub(1, Relaxed);
    }
    journal::check_with(call, status, |failure| {
        let arguments = known(handle).map(|it| it.arguments).unwrap_or_default();
        let unset = (0..arguments.len()).filter(|it| matches!(arguments[*it], Argument::Unset));
        let largest: usize = launch.driver.get(
            Driver::clGetDeviceInfo,
            launch.device(),
            api::DEVICE_MAX_WORK_GROUP_SIZE,
        );
        launch
            .describe(failure.value("kernel", function.number))
            .list("unset", unset)
            .value("largestGroup", largest)
    })
}
