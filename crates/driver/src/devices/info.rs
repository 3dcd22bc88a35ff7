//! From a device's listed properties to the typed facts that builds, lints and runs use.

use base::DeviceInfo;
use protocol::devices::Device;
use serde_json::Value;

pub(super) fn device_info(device: &Device, platform: &str) -> DeviceInfo {
    let text = |name| device.value(name).and_then(Value::as_str).unwrap_or_default();
    let number = |name| device.value(name).and_then(Value::as_u64);
    let limit = |value: Option<u64>| value.filter(|it| *it > 0).unwrap_or(u64::MAX);
    // An item may have a version after its name.
    let names = |name| {
        let items = device.value(name).and_then(Value::as_array).into_iter().flatten();
        items.filter_map(|item| Some(item.as_str()?.split(' ').next()?.to_owned())).collect()
    };
    let item_size =
        |dimension: usize| device.value("CL_DEVICE_MAX_WORK_ITEM_SIZES")?.get(dimension)?.as_u64();
    let image_size =
        ["CL_DEVICE_IMAGE2D_MAX_WIDTH", "CL_DEVICE_IMAGE2D_MAX_HEIGHT"].map(number).map(limit);
    DeviceInfo {
        name: device.name.clone(),
        platform: platform.to_owned(),
        opencl_version: DeviceInfo::version_in(text("CL_DEVICE_VERSION")).unwrap_or(120),
        opencl_c_version: DeviceInfo::version_in(text("CL_DEVICE_OPENCL_C_VERSION")).unwrap_or(120),
        extensions: names("CL_DEVICE_EXTENSIONS"),
        features: names("CL_DEVICE_OPENCL_C_FEATURES"),
        address_bits: if number("CL_DEVICE_ADDRESS_BITS") == Some(32) { 32 } else { 64 },
        is_little_endian: text("CL_DEVICE_ENDIAN_LITTLE") != "CL_FALSE",
        has_host_unified_memory: text("CL_DEVICE_HOST_UNIFIED_MEMORY") == "CL_TRUE",
        has_non_uniform_work_groups: text("CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT") != "CL_FALSE",
        compute_units: number("CL_DEVICE_MAX_COMPUTE_UNITS").unwrap_or(0),
        max_work_group_size: limit(number("CL_DEVICE_MAX_WORK_GROUP_SIZE")),
        max_work_item_sizes: [0, 1, 2].map(item_size).map(limit),
        sub_group_size: (number("CL_DEVICE_WARP_SIZE_NV")
            .or(number("CL_DEVICE_WAVEFRONT_WIDTH_AMD")))
        .filter(|it| *it > 0),
        max_image_size: (text("CL_DEVICE_IMAGE_SUPPORT") != "CL_FALSE").then_some(image_size),
        global_memory_bytes: limit(number("CL_DEVICE_GLOBAL_MEM_SIZE")),
        local_memory_bytes: limit(number("CL_DEVICE_LOCAL_MEM_SIZE")),
        max_allocation_bytes: limit(number("CL_DEVICE_MAX_MEM_ALLOC_SIZE")),
        max_constant_buffer_bytes: limit(number("CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE")),
    }
}
