//! Queues and events. Every queue is made to profile, which is hidden from a program that did not ask for it.

use std::{ffi::c_void, sync::atomic::Ordering::SeqCst};

use crate::{
    api::{self, Driver, EventCallback, Handle, Opaque, SUCCESS, Status, with_status},
    journal,
    objects::{IS_IN_CALLBACK, OPEN_USER_EVENTS, objects},
    timeline,
};

pub(super) unsafe extern "system" fn clCreateCommandQueue(
    context: Handle,
    device: Handle,
    flags: u64,
    out: *mut Status,
) -> Handle {
    let (queue, status) = with_status(out, |out| {
        Driver::of(context).clCreateCommandQueue(
            context,
            device,
            flags | api::QUEUE_PROFILING_ENABLE,
            out,
        )
    });
    journal::check("clCreateCommandQueue", status);
    add_queue(queue, flags)
}

pub(super) unsafe extern "system" fn clCreateCommandQueueWithProperties(
    context: Handle,
    device: Handle,
    properties: *const u64,
    out: *mut Status,
) -> Handle {
    const FLAGS: u64 = api::QUEUE_PROPERTIES as u64;
    // Pairs of a name and a value, up to a name of 0.
    let (mut pairs, mut next) = (Vec::new(), properties);
    while next.as_ref().is_some_and(|name| *name != 0) {
        pairs.push([*next, *next.add(1)]);
        next = next.add(2);
    }
    let flags = pairs.extract_if(.., |it| it[0] == FLAGS).last().map_or(0, |it| it[1]);
    let profiling = if flags & api::QUEUE_ON_DEVICE == 0 { api::QUEUE_PROFILING_ENABLE } else { 0 };
    pairs.extend([[FLAGS, flags | profiling], [0, 0]]);
    let (queue, status) = with_status(out, |out| {
        Driver::of(context).clCreateCommandQueueWithProperties(
            context,
            device,
            pairs.as_ptr().cast(),
            out,
        )
    });
    journal::check("clCreateCommandQueueWithProperties", status);
    add_queue(queue, flags)
}

/// `flags` are those that the program asked for.
fn add_queue(queue: Handle, flags: u64) -> Handle {
    let unprofiled = &mut objects().unprofiled_queues;
    match flags & api::QUEUE_PROFILING_ENABLE {
        0 => unprofiled.insert(queue as usize),
        _ => unprofiled.remove(&(queue as usize)),
    };
    queue
}

pub(super) unsafe extern "system" fn clGetCommandQueueInfo(
    queue: Handle,
    name: u32,
    size: usize,
    value: *mut c_void,
    used: *mut usize,
) -> Status {
    let status = Driver::of(queue).clGetCommandQueueInfo(queue, name, size, value, used);
    let gave_flags = status == SUCCESS && name == api::QUEUE_PROPERTIES && !value.is_null();
    if gave_flags && objects().unprofiled_queues.contains(&(queue as usize)) {
        let flags = value.cast::<u64>();
        flags.write_unaligned(flags.read_unaligned() & !api::QUEUE_PROFILING_ENABLE);
    }
    status
}

pub(super) unsafe extern "system" fn clGetEventProfilingInfo(
    event: Handle,
    name: u32,
    size: usize,
    value: *mut c_void,
    used: *mut usize,
) -> Status {
    let driver = Driver::of(event);
    let queue: usize = driver.get(Driver::clGetEventInfo, event, api::EVENT_COMMAND_QUEUE);
    if objects().unprofiled_queues.contains(&queue) {
        let status = api::PROFILING_INFO_NOT_AVAILABLE;
        return journal::check("clGetEventProfilingInfo", status);
    }
    driver.clGetEventProfilingInfo(event, name, size, value, used)
}

pub(super) unsafe extern "system" fn clReleaseCommandQueue(queue: Handle) -> Status {
    timeline::collect();
    Driver::of(queue).clReleaseCommandQueue(queue)
}

pub(super) unsafe extern "system" fn clFinish(queue: Handle) -> Status {
    let status = Driver::of(queue).clFinish(queue);
    timeline::collect();
    journal::check("clFinish", status)
}

pub(super) unsafe extern "system" fn clWaitForEvents(count: u32, events: *const Handle) -> Status {
    let first = api::slice(events, count as usize).first().copied().unwrap_or_default();
    let status = Driver::of(first).clWaitForEvents(count, events);
    timeline::collect();
    journal::check("clWaitForEvents", status)
}

pub(super) unsafe extern "system" fn clCreateUserEvent(
    context: Handle,
    out: *mut Status,
) -> Handle {
    let (event, status) =
        with_status(out, |out| Driver::of(context).clCreateUserEvent(context, out));
    OPEN_USER_EVENTS.fetch_add(usize::from(status == SUCCESS), SeqCst);
    event
}

pub(super) unsafe extern "system" fn clSetUserEventStatus(event: Handle, state: i32) -> Status {
    let status = Driver::of(event).clSetUserEventStatus(event, state);
    OPEN_USER_EVENTS.fetch_sub(usize::from(status == SUCCESS), SeqCst);
    status
}

pub(super) unsafe extern "system" fn clSetEventCallback(
    event: Handle,
    when: i32,
    callback: Option<EventCallback>,
    data: Opaque,
) -> Status {
    unsafe extern "system" fn call(event: Handle, state: i32, boxed: Opaque) {
        let (callback, data) = *Box::from_raw(boxed as *mut (EventCallback, Opaque));
        let was_in_callback = IS_IN_CALLBACK.replace(true);
        callback(event, state, data);
        IS_IN_CALLBACK.set(was_in_callback);
    }
    let driver = Driver::of(event);
    let Some(callback) = callback else {
        return driver.clSetEventCallback(event, when, None, data);
    };
    driver.clSetEventCallback(
        event,
        when,
        Some(call),
        Box::into_raw(Box::new((callback, data))).cast(),
    )
}
