//! Programs: their sources, and each build's options and outcome.

use std::{
    env,
    ffi::{CStr, c_char, c_void},
    ptr,
};

use crate::{
    api::{self, Driver, Handle, Opaque, SUCCESS, Sizes, Status, c_text, slice, with_status},
    journal::{self, Object},
    objects::{Program, objects},
    session, store,
};

pub(super) unsafe extern "system" fn clCreateProgramWithSource(
    context: Handle,
    count: u32,
    strings: *const *const c_char,
    lengths: Sizes,
    out: *mut Status,
) -> Handle {
    let driver = Driver::of(context);
    let (handle, status) = with_status(out, |out| {
        driver.clCreateProgramWithSource(context, count, strings, lengths, out)
    });
    if journal::check("clCreateProgramWithSource", status) == SUCCESS {
        let lengths = slice(lengths, count as usize);
        let string = |(index, &start): (usize, &*const c_char)| {
            let bytes = match lengths.get(index) {
                None | Some(0) => CStr::from_ptr(start).to_bytes(),
                Some(&length) => slice(start.cast(), length),
            };
            // Many programs give a length that includes the terminator, and whatever follows it.
            bytes.split(|it| *it == 0).next().unwrap_or_default()
        };
        let source: Vec<u8> =
            slice(strings, count as usize).iter().enumerate().flat_map(string).copied().collect();
        let program = Program { source: Some(api::text(&source).into()), ..Program::default() };
        objects().programs.insert(handle as usize, program);
    }
    handle
}

pub(super) unsafe extern "system" fn clCreateProgramWithBinary(
    context: Handle,
    count: u32,
    devices: Opaque,
    lengths: Sizes,
    binaries: *const *const u8,
    statuses: Opaque,
    out: *mut Status,
) -> Handle {
    let (handle, status) = with_status(out, |out| {
        Driver::of(context)
            .clCreateProgramWithBinary(context, count, devices, lengths, binaries, statuses, out)
    });
    if journal::check("clCreateProgramWithBinary", status) == SUCCESS {
        add_compiled(handle, slice(*binaries, *lengths));
    }
    handle
}

pub(super) unsafe extern "system" fn clCreateProgramWithIL(
    context: Handle,
    code: Opaque,
    length: usize,
    out: *mut Status,
) -> Handle {
    let (handle, status) = with_status(out, |out| {
        Driver::of(context).clCreateProgramWithIL(context, code, length, out)
    });
    if journal::check("clCreateProgramWithIL", status) == SUCCESS {
        add_compiled(handle, slice(code.cast(), length));
    }
    handle
}

/// A binary that this process built itself keeps its source.
fn add_compiled(handle: Handle, binary: &[u8]) {
    let (hash, mut objects) = (store::hash(binary), objects());
    let program = objects.binaries.get(&hash).cloned().unwrap_or_default();
    objects.programs.insert(handle as usize, Program { is_compiled: true, ..program });
}

pub(super) unsafe extern "system" fn clGetProgramInfo(
    handle: Handle,
    name: u32,
    size: usize,
    value: *mut c_void,
    used: *mut usize,
) -> Status {
    let driver = Driver::of(handle);
    let status = driver.clGetProgramInfo(handle, name, size, value, used);
    if status == SUCCESS && name == api::PROGRAM_BINARIES && !value.is_null() {
        let sizes: Vec<usize> = api::list(|size, value, used| {
            driver.clGetProgramInfo(handle, api::PROGRAM_BINARY_SIZES, size, value, used)
        });
        let starts = slice(value.cast::<*const u8>(), size / size_of::<usize>());
        for (start, size) in starts.iter().zip(sizes) {
            let (hash, program) = (store::hash(slice(*start, size)), known(handle));
            objects().binaries.insert(hash, program);
        }
    }
    status
}

pub(super) unsafe extern "system" fn clBuildProgram(
    handle: Handle,
    count: u32,
    devices: *const Handle,
    options: *const c_char,
    notify: Opaque,
    data: Opaque,
) -> Status {
    let driver = Driver::of(handle);
    // The program may make its kernels in `notify`, before the call returns.
    let build = Build::begin(handle, known(handle).with_options(options));
    let status = driver.clBuildProgram(handle, count, devices, options, notify, data);
    build.end("clBuildProgram", driver, handle, slice(devices, count as usize), status)
}

pub(super) unsafe extern "system" fn clCompileProgram(
    handle: Handle,
    count: u32,
    devices: *const Handle,
    options: *const c_char,
    header_count: u32,
    headers: *const Handle,
    names: *const *const c_char,
    notify: Opaque,
    data: Opaque,
) -> Status {
    let driver = Driver::of(handle);
    let named =
        slice(names, header_count as usize).iter().zip(slice(headers, header_count as usize));
    let program = Program {
        headers: named.filter_map(|(name, it)| Some((c_text(*name), known(*it).source?))).collect(),
        ..known(handle).with_options(options)
    };
    let build = Build::begin(handle, program);
    let status = driver.clCompileProgram(
        handle,
        count,
        devices,
        options,
        header_count,
        headers,
        names,
        notify,
        data,
    );
    build.end("clCompileProgram", driver, handle, slice(devices, count as usize), status)
}

/// The result counts as one program with the inputs' sources, one after another, and all their options.
pub(super) unsafe extern "system" fn clLinkProgram(
    context: Handle,
    count: u32,
    devices: *const Handle,
    options: *const c_char,
    input_count: u32,
    inputs: *const Handle,
    notify: Opaque,
    data: Opaque,
    out: *mut Status,
) -> Handle {
    let driver = Driver::of(context);
    let parts: Vec<Program> =
        slice(inputs, input_count as usize).iter().map(|it| known(*it)).collect();
    let sources: Option<Vec<&str>> = parts.iter().map(|it| it.source.as_deref()).collect();
    let mut all_options: Vec<&str> = parts.iter().map(|it| &*it.options).collect();
    all_options.dedup();
    let program = Program {
        source: sources.map(|it| it.join("\n").into()),
        headers: parts.iter().flat_map(|it| it.headers.clone()).collect(),
        options: all_options.join(" "),
        ..Program::default()
    };
    let began = session::now();
    let (handle, status) = with_status(out, |out| {
        driver.clLinkProgram(
            context,
            count,
            devices,
            options,
            input_count,
            inputs,
            notify,
            data,
            out,
        )
    });
    let build = Build { began, ..Build::begin(handle, program) };
    build.end("clLinkProgram", driver, handle, slice(devices, count as usize), status);
    handle
}

fn known(handle: Handle) -> Program {
    objects().programs.get(&(handle as usize)).cloned().unwrap_or_default()
}

impl Program {
    unsafe fn with_options(self, options: *const c_char) -> Program {
        if self.is_compiled { self } else { Program { options: c_text(options), ..self } }
    }
}

struct Build {
    key: u64,
    began: u64,
}

impl Build {
    /// Writes the source down before the driver sees it, as the driver may crash on it.
    fn begin(handle: Handle, mut program: Program) -> Build {
        let key = store::hash(
            format!("{:?}", (&program.source, &program.headers, &program.options)).as_bytes(),
        );
        program.build = key;
        objects().programs.insert(handle as usize, program.clone());
        if objects().builds.insert(key) {
            let header = |(name, text): &(String, std::sync::Arc<str>)| {
                Object::new("header").text("name", name).text("text", text)
            };
            let folder = env::current_dir().unwrap_or_default();
            let entry = Object::new("program")
                .value("key", key)
                .text("options", &program.options)
                .text("folder", &folder.to_string_lossy())
                .list("headers", program.headers.iter().map(header));
            program.source.iter().fold(entry, |entry, it| entry.text("source", it)).write();
        }
        Build { key, began: session::now() }
    }

    unsafe fn end(
        self,
        call: &str,
        driver: &Driver,
        handle: Handle,
        devices: &[Handle],
        status: Status,
    ) -> Status {
        let duration = session::now().saturating_sub(self.began);
        let all: Vec<usize> = api::list(|size, value, used| {
            driver.clGetProgramInfo(handle, api::PROGRAM_DEVICES, size, value, used)
        });
        // The devices that the program names may be what the driver has refused.
        let mut built_for = all.into_iter().map(|it| it as Handle);
        let device = built_for.find(|it| devices.is_empty() || devices.contains(it));
        let device = device.unwrap_or(ptr::null_mut());
        let log = (status != SUCCESS).then(|| {
            api::list(|size, value, used| {
                driver.clGetProgramBuildInfo(
                    handle,
                    device,
                    api::PROGRAM_BUILD_LOG,
                    size,
                    value,
                    used,
                )
            })
        });
        Object::new("build")
            .value("program", self.key)
            .text("call", call)
            .value("status", status)
            .text("device", &driver.get_text(Driver::clGetDeviceInfo, device, api::DEVICE_NAME))
            .text("log", &api::text(&log.unwrap_or_default()))
            .value("began", self.began)
            .value("duration", duration)
            .write();
        status
    }
}
