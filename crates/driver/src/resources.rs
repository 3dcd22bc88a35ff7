//! The parameters and resource usage of a built program's kernels.

use base::AddressSpace;
use cl3::ext::CL_PROGRAM_DEVICES;
use opencl3::{kernel::create_program_kernels, program::Program};
use protocol::runs::Resources;
use serde::{Deserialize, Serialize};

use crate::{FlatSource, devices::Target};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    /// `None` for one that the driver does not describe, as most do not without `-cl-kernel-arg-info`.
    pub parameters: Vec<Option<Parameter>>,
    pub resources: Resources,
}

/// A kernel's parameter as the driver's compiler sees it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// As the source names it, without qualifiers: `uint`, `Body*`.
    pub type_name: String,
    pub address_space: AddressSpace,
}

/// NVIDIA's driver tells of registers and spills only in its log, and only when asked.
pub(crate) fn build_options(target: &Target, source: &FlatSource) -> String {
    let is_nvidia = target.info.extensions.iter().any(|it| it == "cl_nv_compiler_options");
    let mut options = source.arguments();
    options.extend(is_nvidia.then(|| "-cl-nv-verbose".to_owned()));
    options.join(" ")
}

/// Runs in a worker only.
pub(crate) fn of(program: &Program, log: &str) -> Vec<Kernel> {
    let devices = cl3::program::get_program_info(program.get(), CL_PROGRAM_DEVICES);
    let Some(&device) = devices.map(Vec::<isize>::from).unwrap_or_default().first() else {
        return Vec::new();
    };
    let device = device as cl3::ext::cl_device_id;
    let describe = |kernel: &opencl3::kernel::Kernel| {
        let name = kernel.function_name().ok()?;
        let required = kernel.get_compile_work_group_size(device).unwrap_or_default();
        let required = <[usize; 3]>::try_from(required).ok().filter(|it| it[0] > 0);
        let resources = Resources {
            largest_work_group: kernel.get_work_group_size(device).ok()? as u64,
            preferred_multiple: kernel.get_work_group_size_multiple(device).unwrap_or(1) as u64,
            required_work_group: required.map(|sizes| sizes.map(|size| size as u64)),
            local_memory: kernel.get_local_mem_size(device).unwrap_or_default(),
            private_memory: kernel.get_private_mem_size(device).unwrap_or_default(),
            ..from_ptxas(log, &name)
        };
        let parameters = (0..kernel.num_args().ok()?).map(|it| parameter(kernel, it)).collect();
        Some(Kernel { name, parameters, resources })
    };
    create_program_kernels(program).unwrap_or_default().iter().filter_map(describe).collect()
}

fn parameter(kernel: &opencl3::kernel::Kernel, index: u32) -> Option<Parameter> {
    let address_space = match kernel.get_arg_address_qualifier(index).ok()? {
        cl3::ext::CL_KERNEL_ARG_ADDRESS_GLOBAL => AddressSpace::Global,
        cl3::ext::CL_KERNEL_ARG_ADDRESS_CONSTANT => AddressSpace::Constant,
        cl3::ext::CL_KERNEL_ARG_ADDRESS_LOCAL => AddressSpace::Local,
        _ => AddressSpace::Private,
    };
    let (name, type_name) =
        (kernel.get_arg_name(index).ok()?, kernel.get_arg_type_name(index).ok()?);
    Some(Parameter { name, type_name, address_space })
}

/// A kernel's own numbers come first under its heading, before those of the functions it calls.
fn from_ptxas(log: &str, kernel: &str) -> Resources {
    let mut sections = log.split("Compiling entry function '").skip(1);
    let section = sections.find(|it| it.split('\'').next() == Some(kernel)).unwrap_or_default();
    let before = |unit: &str| section.split_once(unit)?.0.rsplit(' ').next()?.parse().ok();
    Resources {
        registers: before(" register"),
        spill_stores: before(" bytes spill stores"),
        spill_loads: before(" bytes spill loads"),
        ..Resources::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kernel_gets_its_own_figures_from_nvidias_log() {
        let log = "\
ptxas info    : Compiling entry function 'blur_x' for 'sm_90a'
ptxas info    : Function properties for blur_x
ptxas         .     512 bytes stack frame, 24 bytes spill stores, 40 bytes spill loads
ptxas info    : Used 255 registers, used 0 barriers
ptxas info    : Compiling entry function 'blur' for 'sm_90a'
ptxas info    : Function properties for blur
ptxas         .     0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 10 registers, used 0 barriers";
        let figures = |name| {
            let it = from_ptxas(log, name);
            [it.registers, it.spill_stores, it.spill_loads]
        };
        assert_eq!(figures("blur_x"), [Some(255), Some(24), Some(40)]);
        assert_eq!(figures("blur"), [Some(10), Some(0), Some(0)]);
        assert_eq!(figures("other"), [None; 3]);
    }
}
