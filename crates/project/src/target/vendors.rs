//! A typical recent GPU of each vendor. The limits are cautious; a `clinfo` file gives a device's own.

use base::DeviceInfo;

use super::Target;

struct Vendor {
    name: &'static str,
    device: &'static str,
    /// As the vendor's driver names its platform.
    platform: &'static str,
    opencl_version: u16,
    macros: &'static [&'static str],
    /// Beyond [`COMMON_EXTENSIONS`], with spaces between them.
    extensions: &'static str,
    /// Each without `__opencl_c_`.
    features: &'static str,
    max_work_group_size: u64,
    local_memory_kib: u64,
    sub_group_size: Option<u64>,
}

const COMMON_EXTENSIONS: &str = "cl_khr_byte_addressable_store cl_khr_3d_image_writes \
    cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics \
    cl_khr_local_int32_extended_atomics";

/// What OpenCL C 2.0 requires and 3.0 made optional.
const VERSION_2_FEATURES: &str = "images int64 3d_image_writes atomic_order_acq_rel atomic_order_seq_cst \
    atomic_scope_device atomic_scope_all_devices generic_address_space program_scope_global_variables \
    read_write_images subgroups work_group_collective_functions pipes device_enqueue";

const VENDORS: [Vendor; 6] = [
    Vendor {
        name: "nvidia",
        device: "an NVIDIA GPU",
        platform: "NVIDIA CUDA",
        opencl_version: 300,
        macros: &["__NV_CL_C_VERSION=__OPENCL_C_VERSION__"],
        extensions: "cl_khr_fp64 cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_nv_compiler_options \
            cl_nv_device_attribute_query cl_nv_pragma_unroll",
        features: "images int64 3d_image_writes fp64",
        max_work_group_size: 1024,
        local_memory_kib: 48,
        sub_group_size: Some(32),
    },
    Vendor {
        name: "amd",
        device: "an AMD GPU",
        platform: "AMD Accelerated Parallel Processing",
        opencl_version: 200,
        macros: &["__AMD__", "__AMDGCN__", "__AMDGPU__"],
        extensions: "cl_khr_fp16 cl_khr_fp64 cl_khr_int64_base_atomics cl_khr_int64_extended_atomics \
            cl_khr_subgroups cl_khr_depth_images cl_amd_device_attribute_query cl_amd_media_ops cl_amd_media_ops2",
        features: "",
        max_work_group_size: 1024,
        local_memory_kib: 64,
        sub_group_size: None,
    },
    Vendor {
        name: "intel",
        device: "an Intel GPU",
        platform: "Intel(R) OpenCL Graphics",
        opencl_version: 300,
        macros: &["__SPIR__"],
        extensions: "cl_khr_fp16 cl_khr_fp64 cl_khr_int64_base_atomics cl_khr_int64_extended_atomics \
            cl_khr_subgroups cl_khr_depth_images cl_khr_subgroup_extended_types cl_khr_subgroup_non_uniform_vote \
            cl_khr_subgroup_ballot cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_shuffle \
            cl_khr_subgroup_shuffle_relative cl_khr_subgroup_clustered_reduce cl_intel_subgroups \
            cl_intel_subgroups_char cl_intel_subgroups_short cl_intel_subgroups_long cl_intel_required_subgroup_size \
            cl_intel_subgroup_local_block_io cl_intel_split_work_group_barrier",
        features: VERSION_2_FEATURES,
        max_work_group_size: 512,
        local_memory_kib: 64,
        sub_group_size: None,
    },
    Vendor {
        name: "apple",
        device: "an Apple GPU",
        platform: "Apple",
        opencl_version: 120,
        macros: &["__APPLE__"],
        extensions: "cl_khr_depth_images cl_APPLE_gl_sharing",
        features: "",
        max_work_group_size: 256,
        local_memory_kib: 32,
        sub_group_size: Some(32),
    },
    Vendor {
        name: "adreno",
        device: "an Adreno GPU",
        platform: "QUALCOMM Snapdragon(TM)",
        opencl_version: 300,
        macros: &[],
        extensions: "cl_khr_fp16 cl_khr_subgroups cl_khr_depth_images cl_khr_mipmap_image cl_khr_srgb_image_writes \
            cl_khr_subgroup_extended_types cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_ballot \
            cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative \
            cl_khr_subgroup_clustered_reduce cl_qcom_reqd_sub_group_size cl_qcom_subgroup_shuffle \
            cl_qcom_dot_product8 cl_qcom_accelerated_image_ops cl_qcom_vector_image_ops",
        features: VERSION_2_FEATURES,
        max_work_group_size: 1024,
        local_memory_kib: 32,
        sub_group_size: Some(64),
    },
    Vendor {
        name: "mali",
        device: "a Mali GPU",
        platform: "ARM Platform",
        opencl_version: 300,
        macros: &[],
        extensions: "cl_khr_fp16 cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_subgroups \
            cl_khr_depth_images cl_khr_subgroup_extended_types cl_khr_subgroup_non_uniform_vote \
            cl_khr_subgroup_ballot cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_shuffle \
            cl_khr_subgroup_shuffle_relative cl_khr_subgroup_clustered_reduce cl_arm_core_id cl_arm_printf \
            cl_arm_integer_dot_product_int8 cl_arm_integer_dot_product_accumulate_int8 \
            cl_arm_integer_dot_product_accumulate_saturate_int8 cl_arm_controlled_kernel_termination",
        features: VERSION_2_FEATURES,
        max_work_group_size: 512,
        local_memory_kib: 32,
        sub_group_size: Some(16),
    },
];

pub(super) fn typical(name: &str) -> Option<Target> {
    let vendor = VENDORS.iter().find(|it| it.name == name)?;
    let extensions =
        [COMMON_EXTENSIONS, vendor.extensions].into_iter().flat_map(str::split_whitespace);
    let device = DeviceInfo {
        name: vendor.device.to_owned(),
        platform: vendor.platform.to_owned(),
        opencl_version: vendor.opencl_version,
        extensions: extensions.map(str::to_owned).collect(),
        features: vendor.features.split_whitespace().map(|it| format!("__opencl_c_{it}")).collect(),
        max_work_group_size: vendor.max_work_group_size,
        local_memory_bytes: vendor.local_memory_kib << 10,
        sub_group_size: vendor.sub_group_size,
        ..DeviceInfo::default()
    };
    Some(Target { device, macros: vendor.macros })
}

/// Those of the vendor whose platform the device is on.
pub(super) fn macros_of(device: &DeviceInfo) -> &'static [&'static str] {
    let is_same =
        |vendor: &&Vendor| vendor.platform.split(' ').next() == device.platform.split(' ').next();
    VENDORS.iter().find(is_same).map_or(&[], |it| it.macros)
}
