//! Explains the calls that failed in a program, in the kernel's own terms.

use cl3::error_codes as cl;
use driver::status_name;
use protocol::runs::text;
use workspace::signature::{Kind, Parameter, Signature};

use crate::journal::Failure;

/// `kernel` is the name of the call's kernel, and `known` are the kernels of the program that it names.
pub(crate) fn explain(
    failure: &Failure,
    kernel: Option<&str>,
    signature: Option<&Signature>,
    known: &[&str],
) -> String {
    let (call, status) = (failure.call.as_str(), status_name(failure.status));
    let of_kernel = kernel.map_or(String::new(), |it| format!(" of `{it}`"));
    let (subject, reason) = match call {
        "execution" if kernel.is_some() => {
            return format!(
                "A launch{of_kernel} ended in {status}. Sanitize its run to look for a stray access."
            );
        }
        "execution" => return format!("A transfer ended in {status}."),
        "clSetKernelArg" | "clSetKernelArgSVMPointer" => {
            match signature.and_then(|it| argument(failure, it)) {
                Some(reason) => (call.to_owned(), Some(reason)),
                None => {
                    (format!("{call} for argument {}{of_kernel}", failure.index.unwrap_or(0)), None)
                }
            }
        }
        "clEnqueueNDRangeKernel" | "clEnqueueTask" => {
            (format!("{call}{of_kernel}"), launch(failure, signature))
        }
        _ => (call.to_owned(), other(failure, known)),
    };
    match reason {
        Some(reason) => format!("{subject}: {reason} ({status})."),
        None => format!("{subject} failed with {status}."),
    }
}

pub(crate) fn wrong_size(signature: &Signature, parameter: &Parameter, given: u64) -> String {
    let handle = size_of::<usize>();
    let (what, size) = match &parameter.kind {
        Kind::Value(ty) => (ty.to_string(), ty.size()),
        Kind::Sampler => ("cl_sampler".to_owned(), handle),
        _ => ("cl_mem".to_owned(), handle),
    };
    let article =
        if what.starts_with(['a', 'e', 'i', 'o', 'A', 'E', 'I', 'O']) { "an" } else { "a" };
    let (size, verb) =
        (text::counted(size as u64, "byte"), if given == 1 { "was" } else { "were" });
    format!(
        "`{}` of `{}` is {article} {what} of {size}, and {given} {verb} given",
        parameter.name, signature.name
    )
}

fn argument(failure: &Failure, signature: &Signature) -> Option<String> {
    let (index, kernel) = (failure.index?, &signature.name);
    let Some(parameter) = signature.parameters.get(index) else {
        let count = text::counted(signature.parameters.len() as u64, "parameter");
        return Some(format!(
            "`{kernel}` has {count}, counted from 0, and argument {index} was set"
        ));
    };
    let name = format!("`{}` of `{kernel}`", parameter.name);
    let size = failure.size?;
    Some(match &parameter.kind {
        Kind::Local(_) if !failure.is_null => {
            format!("{name} is local memory, which takes a size and a null value")
        }
        Kind::Local(_) if size == 0 => format!("{name} is local memory, and its size is 0"),
        Kind::Local(_) | Kind::Unsupported => return None,
        Kind::Value(ty) if size != ty.size() as u64 => wrong_size(signature, parameter, size),
        Kind::Value(_) if failure.is_null => {
            format!("{name} takes a value, and a null pointer was given")
        }
        Kind::Value(_) => return None,
        _ if size != size_of::<usize>() as u64 => wrong_size(signature, parameter, size),
        Kind::Sampler => {
            format!("{name} takes the address of a sampler's handle, and was given something else")
        }
        Kind::Image { shape, .. } => {
            format!("{name} takes an {shape} with the same access, and was given something else")
        }
        Kind::Global { .. } | Kind::Constant(_) => {
            format!("{name} takes the address of a buffer's handle, and was given something else")
        }
    })
}

fn launch(failure: &Failure, signature: Option<&Signature>) -> Option<String> {
    let Failure { global, local, unset, largest_group, .. } = failure;
    let name = |index: &usize| {
        signature
            .and_then(|it| it.parameters.get(*index))
            .map_or(index.to_string(), |it| format!("`{}`", it.name))
    };
    let required = signature.and_then(|it| it.required_work_group);
    let sides = [0, 1, 2].map(|it| local.get(it).copied().unwrap_or(1));
    let (items, local_size) =
        (sides.iter().fold(1u64, |all, it| all.saturating_mul(*it)), text::size(local));
    Some(match failure.status {
        cl::CL_INVALID_KERNEL_ARGS if !unset.is_empty() => {
            Vec::from_iter(unset.iter().map(|it| format!("argument {} was never set", name(it)))).join(", and ")
        }
        cl::CL_INVALID_WORK_DIMENSION => "a launch has one to three dimensions".to_owned(),
        cl::CL_INVALID_GLOBAL_WORK_SIZE if global.is_empty() || global.contains(&0) => "the global size is 0".to_owned(),
        cl::CL_INVALID_WORK_GROUP_SIZE | cl::CL_INVALID_WORK_ITEM_SIZE | cl::CL_INVALID_VALUE => match required {
            Some(required) if local.is_empty() || required != sides => {
                let given = if local.is_empty() { "none".to_owned() } else { local_size };
                format!("its reqd_work_group_size is {}, and the local size is {given}", text::size(&required))
            }
            _ if items > *largest_group => {
                format!("local size {local_size} makes {items} work-items, and the device takes {largest_group} in a group")
            }
            _ if global.iter().zip(local).any(|(all, side)| !all.is_multiple_of(*side)) => {
                format!("local size {local_size} does not divide {}, the global size", text::size(global))
            }
            _ if local.is_empty() || failure.status == cl::CL_INVALID_VALUE => return None,
            _ => format!("local size {local_size} is too large for this kernel, or in one dimension for this device"),
        },
        cl::CL_OUT_OF_RESOURCES => {
            "a group needs more local memory or registers than there are, or an earlier kernel has crashed".to_owned()
        }
        cl::CL_INVALID_CONTEXT => "the queue, the kernel and the events are not all of one context".to_owned(),
        _ => return None,
    })
}

fn other(failure: &Failure, known: &[&str]) -> Option<String> {
    let Failure { name, start, capacity, .. } = failure;
    Some(match (failure.status, failure.size) {
        (cl::CL_INVALID_KERNEL_NAME, _) => {
            let known = Vec::from_iter(known.iter().map(|it| format!("`{it}`"))).join(", ");
            format!("the program has no kernel `{name}`{}{known}", if known.is_empty() { "" } else { ", only " })
        }
        (cl::CL_INVALID_PROGRAM_EXECUTABLE, _) => "the program was not built, or its build failed".to_owned(),
        (cl::CL_INVALID_BUFFER_SIZE, Some(0)) => "a buffer cannot be empty".to_owned(),
        (cl::CL_INVALID_BUFFER_SIZE, Some(size)) => format!("{} is more than the device takes in one buffer", text::bytes(size)),
        (cl::CL_INVALID_VALUE, Some(size)) if *capacity > 0 && start.saturating_add(size) > *capacity => {
            format!("{size} bytes from offset {start} do not fit a buffer of {capacity}")
        }
        (cl::CL_INVALID_HOST_PTR, _) => {
            "a host pointer goes with CL_MEM_COPY_HOST_PTR or CL_MEM_USE_HOST_PTR, and each of those needs one".to_owned()
        }
        (cl::CL_MISALIGNED_SUB_BUFFER_OFFSET, _) => "the origin is no multiple of CL_DEVICE_MEM_BASE_ADDR_ALIGN bits".to_owned(),
        (cl::CL_IMAGE_FORMAT_NOT_SUPPORTED, _) => "no device of the context has this image format".to_owned(),
        (cl::CL_PROFILING_INFO_NOT_AVAILABLE, _) => "the queue was made without CL_QUEUE_PROFILING_ENABLE".to_owned(),
        _ => return None,
    })
}
