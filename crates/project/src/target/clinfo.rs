//! Reads a device from the output of the `clinfo` tool, with or without `--raw`, or from that of our own `clinfo`.

use base::DeviceInfo;
use serde_json::Value;

/// The tool's label for each property that we read.
const LABELS: [(&str, &str); 13] = [
    ("Platform Name", "CL_PLATFORM_NAME"),
    ("Device Name", "CL_DEVICE_NAME"),
    ("Device Type", "CL_DEVICE_TYPE"),
    ("Device Version", "CL_DEVICE_VERSION"),
    ("Device OpenCL C Version", "CL_DEVICE_OPENCL_C_VERSION"),
    ("Device OpenCL C features", "CL_DEVICE_OPENCL_C_FEATURES"),
    ("Device Extensions", "CL_DEVICE_EXTENSIONS"),
    ("Address bits", "CL_DEVICE_ADDRESS_BITS"),
    ("Image support", "CL_DEVICE_IMAGE_SUPPORT"),
    ("Max work group size", "CL_DEVICE_MAX_WORK_GROUP_SIZE"),
    ("Max work item sizes", "CL_DEVICE_MAX_WORK_ITEM_SIZES"),
    ("Local memory size", "CL_DEVICE_LOCAL_MEM_SIZE"),
    ("Max constant buffer size", "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE"),
];

/// The name and the text of each property, in order.
type Properties = Vec<(String, String)>;

/// The first GPU, or else the first device.
pub(super) fn first_device(text: &str) -> Option<DeviceInfo> {
    let properties =
        serde_json::from_str(text).map_or_else(|_| of_lines(text), |json| of_json(&json));
    let mut platform = "";
    let mut devices = Vec::new();
    for group in
        properties.chunk_by(|_, next| !matches!(&*next.0, "CL_PLATFORM_NAME" | "CL_DEVICE_NAME"))
    {
        match &*group[0].0 {
            "CL_PLATFORM_NAME" => platform = &group[0].1,
            "CL_DEVICE_NAME" => devices.push((platform, group)),
            _ => {}
        }
    }
    devices.retain(|(_, it)| !value(it, "CL_DEVICE_VERSION").is_empty());
    let gpu = devices.iter().find(|(_, it)| value(it, "CL_DEVICE_TYPE").contains("GPU"));
    gpu.or(devices.first()).map(|(platform, properties)| device(platform, properties))
}

fn of_lines(text: &str) -> Properties {
    let mut properties = Properties::new();
    for line in text.lines() {
        // `--raw` puts `[NV/0]` in front.
        let bare = line.strip_prefix('[').and_then(|it| it.split_once(']')).map_or(line, |it| it.1);
        let (label, rest) = bare.trim_start().split_once("  ").unwrap_or((bare, ""));
        match properties.last_mut() {
            // A list goes on in the column of the values.
            Some(last) if line.starts_with(&" ".repeat(20)) => last.1.extend([" ", line.trim()]),
            _ => {
                let name = LABELS.iter().find(|it| it.0 == label).map_or(label, |it| it.1);
                properties.push((name.to_owned(), rest.trim().to_owned()));
            }
        }
    }
    properties
}

fn of_json(json: &Value) -> Properties {
    fn text(value: &Value) -> String {
        match value {
            Value::String(text) => text.clone(),
            Value::Array(items) => Vec::from_iter(items.iter().map(text)).join(" "),
            other => other.to_string(),
        }
    }
    let mut properties = Properties::new();
    for platform in json["PLATFORMS"].as_array().into_iter().flatten() {
        properties.push(("CL_PLATFORM_NAME".to_owned(), text(&platform["CL_PLATFORM_NAME"])));
        for device in platform["DEVICES"].as_array().into_iter().flatten() {
            // The name comes first, as it begins a device.
            let named = LABELS[1..]
                .iter()
                .filter_map(|it| Some((it.1.to_owned(), text(device.get(it.1)?))));
            properties.extend(named);
        }
    }
    properties
}

fn value<'a>(properties: &'a [(String, String)], name: &str) -> &'a str {
    properties.iter().find(|it| it.0 == name).map_or("", |it| &it.1)
}

fn device(platform: &str, properties: &[(String, String)]) -> DeviceInfo {
    let text = |name| value(properties, name);
    let number = |name, index| {
        let mut numbers =
            text(name).split(|it: char| !it.is_ascii_digit()).filter_map(|it| it.parse().ok());
        numbers.nth(index).unwrap_or(u64::MAX)
    };
    let version = |name| DeviceInfo::version_in(text(name)).unwrap_or(120);
    let names = |name, start: &str| {
        text(name).split([' ', ':']).filter(|it| it.starts_with(start)).map(str::to_owned).collect()
    };
    let has_images = !matches!(text("CL_DEVICE_IMAGE_SUPPORT"), "No" | "CL_FALSE");
    DeviceInfo {
        name: text("CL_DEVICE_NAME").to_owned(),
        platform: platform.to_owned(),
        opencl_version: version("CL_DEVICE_VERSION"),
        opencl_c_version: version("CL_DEVICE_OPENCL_C_VERSION"),
        extensions: names("CL_DEVICE_EXTENSIONS", "cl_"),
        features: names("CL_DEVICE_OPENCL_C_FEATURES", "__opencl_c_"),
        address_bits: if number("CL_DEVICE_ADDRESS_BITS", 0) == 32 { 32 } else { 64 },
        max_work_group_size: number("CL_DEVICE_MAX_WORK_GROUP_SIZE", 0),
        max_work_item_sizes: [0, 1, 2].map(|it| number("CL_DEVICE_MAX_WORK_ITEM_SIZES", it)),
        max_image_size: has_images.then_some([u64::MAX; 2]),
        local_memory_bytes: number("CL_DEVICE_LOCAL_MEM_SIZE", 0),
        max_constant_buffer_bytes: number("CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", 0),
        ..DeviceInfo::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: &str = "Number of platforms                               2
  Platform Name                                   Portable Computing Language
  Platform Name                                   ARM Platform

  Platform Name                                   Portable Computing Language
  Device Name                                     cpu
  Device Version                                  OpenCL 3.0 PoCL
  Device Type                                     CPU

  Platform Name                                   ARM Platform
  Device Name                                     Mali-G610 r0p0
  Device Version                                  OpenCL 3.0 v1
  Device OpenCL C Version                         OpenCL C 3.0 v1
  Device OpenCL C features                        __opencl_c_images                      0xc00000 (3.0.0)
                                                  __opencl_c_int64                       0xc00000 (3.0.0)
  Device Type                                     GPU
  Max work item sizes                             1024x512x64
  Max work group size                             1024
  Address bits                                    64, Little-Endian
  Local memory size                               32768 (32KiB)
  Device Extensions                               cl_khr_fp16 cl_arm_core_id

NULL platform behavior
    Device Name                                   cpu
";

    const RAW: &str = "[ARM/*]  CL_PLATFORM_NAME                   ARM Platform
[ARM/0]  CL_DEVICE_NAME                     Mali-G610 r0p0
[ARM/0]  CL_DEVICE_VERSION                  OpenCL 3.0 v1
[ARM/0]  CL_DEVICE_OPENCL_C_VERSION         OpenCL C 3.0 v1
[ARM/0]  CL_DEVICE_OPENCL_C_FEATURES        __opencl_c_images:0xc00000 __opencl_c_int64:0xc00000
[ARM/0]  CL_DEVICE_TYPE                     CL_DEVICE_TYPE_GPU
[ARM/0]  CL_DEVICE_MAX_WORK_ITEM_SIZES      1024 512 64
[ARM/0]  CL_DEVICE_MAX_WORK_GROUP_SIZE      1024
[ARM/0]  CL_DEVICE_LOCAL_MEM_SIZE           32768
[ARM/0]  CL_DEVICE_EXTENSIONS               cl_khr_fp16 cl_arm_core_id
";

    #[test]
    fn each_form_gives_the_gpu() {
        let device = first_device(PLAIN).unwrap();
        assert_eq!([&device.name, &device.platform], ["Mali-G610 r0p0", "ARM Platform"]);
        assert_eq!(
            (device.max_work_item_sizes, device.local_memory_bytes),
            ([1024, 512, 64], 32768)
        );
        assert_eq!(Vec::from_iter(&device.features), ["__opencl_c_images", "__opencl_c_int64"]);
        assert_eq!(device.extensions.len(), 2);
        assert_eq!(first_device(RAW).as_ref(), Some(&device));
        assert_eq!(first_device(&PLAIN.replace('\n', "\r\n")), Some(device));
        assert_eq!(first_device("Number of platforms  0\n"), None);
    }
}
