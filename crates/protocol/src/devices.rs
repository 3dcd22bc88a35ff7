//! The machine's platforms and devices.

use serde::{Deserialize, Serialize};

/// The ID and the name by which the built-in simulator is selected. No driver's device has them.
pub const SIMULATOR_ID: u32 = 1;
pub const SIMULATOR_NAME: &str = "simulator";

/// Lists the platforms and devices, waiting for the drivers if they have not answered yet.
pub enum ListDevices {}

impl crate::Request for ListDevices {
    const METHOD: &'static str = "opencl/devices";
    type Params = ListDevicesParams;
    type Result = DeviceList;
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ListDevicesParams {
    /// Loads the drivers anew, which finds those installed since the last listing.
    pub refresh: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DeviceList {
    #[serde(flatten)]
    pub inventory: Inventory,
    /// The [`Device::id`] that builds use, or [`SIMULATOR_ID`].
    pub selected: Option<u32>,
}

/// The same JSON as the `clinfo` subcommand prints.
pub enum Info {}

impl crate::Request for Info {
    const METHOD: &'static str = "opencl/info";
    type Params = InfoParams;
    type Result = serde_json::Value;
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct InfoParams {}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Inventory {
    pub platforms: Vec<Platform>,
    /// What is missing or broken. Never empty when there is no device.
    pub problems: Vec<SetupProblem>,
}

impl Inventory {
    pub fn devices(&self) -> impl Iterator<Item = &Device> {
        self.platforms.iter().flat_map(|platform| &platform.devices)
    }

    pub fn device(&self, id: u32) -> Option<&Device> {
        self.devices().find(|device| device.id == id)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SetupProblem {
    /// A few words on what is wrong.
    pub summary: String,
    /// What to install or change.
    pub advice: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Platform {
    pub id: u32,
    pub name: String,
    pub properties: Vec<Property>,
    pub devices: Vec<Device>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Device {
    /// Unique on this machine; the value for `deviceID`.
    pub id: u32,
    /// Unique on this machine: the second of two identical cards ends in `#2`.
    pub name: String,
    pub kind: DeviceKind,
    /// Whether the device is available and has a compiler.
    pub usable: bool,
    /// Properties of one group are adjacent.
    pub properties: Vec<Property>,
}

impl Device {
    /// The value of a query such as `CL_DEVICE_LOCAL_MEM_SIZE`, if the device answers it.
    pub fn value(&self, name: &str) -> Option<&serde_json::Value> {
        self.properties.iter().find(|it| it.name == name).map(|it| &it.value)
    }
}

/// In the order in which the automatic choice prefers them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeviceKind {
    Gpu,
    Accelerator,
    Cpu,
    #[default]
    Other,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Property {
    /// The query's name: `CL_DEVICE_LOCAL_MEM_SIZE`.
    pub name: String,
    /// A readable name: `Local memory size`.
    pub label: String,
    /// The heading that it goes under: `Memory`.
    pub group: String,
    /// As `clinfo` prints it: a number, a string, or an array of either.
    pub value: serde_json::Value,
    /// The value on one line, with its unit: `48 KiB`.
    pub display: String,
}
