//! The GPU that the counts are for.

use driver::devices::Target;
use protocol::{devices::DeviceKind, runs::GpuModel};
use workspace::Unit;

/// A word in the name of a vendor or its platform, and its GPUs' name, warp width, sector size and banks.
const VENDORS: [(&str, &str, [u64; 3]); 7] = [
    ("nvidia", "an NVIDIA GPU", [32, 32, 32]),
    ("amd", "an AMD GPU", [64, 64, 32]),
    ("advanced micro", "an AMD GPU", [64, 64, 32]),
    ("intel", "an Intel GPU", [16, 64, 16]),
    ("qualcomm", "an Adreno GPU", [64, 64, 32]),
    // Its local memory is global memory.
    ("arm", "a Mali GPU", [16, 64, 0]),
    ("apple", "an Apple GPU", [32, 64, 32]),
];

/// That of the device if it is a GPU, or else of the configuration's target, or else NVIDIA's.
pub(super) fn of(device: Option<&Target>, unit: &Unit) -> GpuModel {
    let gpu = device.filter(|it| it.device.kind == DeviceKind::Gpu).map(|it| &it.device);
    let text = |name: &str| gpu?.value(name)?.as_str();
    let names = [
        text("CL_DEVICE_VENDOR"),
        unit.context.target.as_ref().map(|it| it.device.platform.as_str()),
    ];
    let vendor = names
        .into_iter()
        .flatten()
        .find_map(|name| VENDORS.iter().find(|it| name.to_lowercase().contains(it.0)));
    let (_, name, [usual_width, sector_bytes, banks]) = *vendor.unwrap_or(&VENDORS[0]);
    let own_width = gpu
        .and_then(|it| it.value("CL_DEVICE_WAVEFRONT_WIDTH_AMD")?.as_u64())
        .filter(|it| (1..=64).contains(it));
    GpuModel {
        name: name.to_owned(),
        is_assumed: vendor.is_none(),
        warp_width: own_width.unwrap_or(usual_width),
        sector_bytes,
        banks,
    }
}
