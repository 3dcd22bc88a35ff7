//! What the rest of the product needs to know of a device.

/// A limit that the device does not report is `u64::MAX`, which leaves the refusal to its driver.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceInfo {
    pub name: String,
    pub platform: String,
    /// 120 for OpenCL 1.2.
    pub opencl_version: u16,
    /// `CL_DEVICE_OPENCL_C_VERSION`, in the same form.
    pub opencl_c_version: u16,
    pub extensions: Vec<String>,
    /// The `__opencl_c_` macros of OpenCL C 3.0.
    pub features: Vec<String>,
    /// 32 or 64.
    pub address_bits: u8,
    pub is_little_endian: bool,
    pub has_host_unified_memory: bool,
    pub has_non_uniform_work_groups: bool,
    pub compute_units: u64,
    pub max_work_group_size: u64,
    pub max_work_item_sizes: [u64; 3],
    /// `None` if the device does not tell.
    pub sub_group_size: Option<u64>,
    /// The largest width and height of a 2D image. `None` if the device has no images.
    pub max_image_size: Option<[u64; 2]>,
    pub global_memory_bytes: u64,
    pub local_memory_bytes: u64,
    pub max_allocation_bytes: u64,
    pub max_constant_buffer_bytes: u64,
}

impl DeviceInfo {
    /// 120 for `OpenCL 1.2 ...` and for `OpenCL C 1.2 ...`.
    pub fn version_in(text: &str) -> Option<u16> {
        let (major, minor) = text.split(' ').find_map(|word| word.split_once('.'))?;
        let digit = |text: &str| text.parse::<u8>().ok().map(u16::from);
        Some(digit(major)? * 100 + digit(minor)? * 10)
    }
}

impl Default for DeviceInfo {
    /// A 64-bit OpenCL 1.2 device that reports no limits.
    fn default() -> DeviceInfo {
        DeviceInfo {
            name: String::new(),
            platform: String::new(),
            opencl_version: 120,
            opencl_c_version: 120,
            extensions: Vec::new(),
            features: Vec::new(),
            address_bits: 64,
            is_little_endian: true,
            has_host_unified_memory: false,
            has_non_uniform_work_groups: true,
            compute_units: 0,
            max_work_group_size: u64::MAX,
            max_work_item_sizes: [u64::MAX; 3],
            sub_group_size: None,
            max_image_size: Some([u64::MAX; 2]),
            global_memory_bytes: u64::MAX,
            local_memory_bytes: u64::MAX,
            max_allocation_bytes: u64::MAX,
            max_constant_buffer_bytes: u64::MAX,
        }
    }
}
