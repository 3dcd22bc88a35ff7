//! The selected device as the front end sees it, with what its driver has said about predefined macros.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use base::DeviceInfo;
use project::BuildOptions;
use sema::{Define, Language};

/// The driver's predefined macros, by its options and then by name. `None` where the driver was asked and its log did
/// not tell.
type Answers = BTreeMap<Vec<String>, BTreeMap<String, Option<Define>>>;

/// The default stands for no device, and is a capable one.
#[derive(Default)]
pub struct Device {
    pub(crate) target: sema::Target,
    pub(crate) answers: Mutex<Answers>,
    pub(crate) info: Option<DeviceInfo>,
    /// Whether it stays in force for a file whose configuration has a `target`.
    pub(crate) outranks_targets: bool,
}

impl Device {
    pub(crate) fn new(info: &DeviceInfo) -> Device {
        // Without `-cl-std` the specification asks for 1.x, but these two take 3.0.
        let is_nvidia = info.platform.starts_with("NVIDIA");
        let prefers_3 = info.opencl_version >= 300
            && (is_nvidia || info.platform == "Portable Computing Language");
        let target = sema::Target {
            opencl_version: info.opencl_version,
            default_version: if prefers_3 { 300 } else { info.opencl_c_version.min(120) },
            extensions: info.extensions.clone(),
            features: info.features.clone(),
            has_images: info.max_image_size.is_some(),
            address_bits: info.address_bits,
            is_little_endian: info.is_little_endian,
            // The best guess until the driver is asked, which it never is in a workspace that is not trusted.
            compiler_macros: Vec::from_iter(
                is_nvidia.then(|| Define::from_option("__NV_CL_C_VERSION=__OPENCL_C_VERSION__")),
            ),
            rejects_other_vendors: false,
        };
        Device {
            target,
            answers: Mutex::default(),
            info: Some(info.clone()),
            outranks_targets: false,
        }
    }

    pub(crate) fn of_target(target: &project::Target) -> Device {
        let mut device = Device::new(&target.device);
        device.target.compiler_macros =
            target.macros.iter().map(|it| Define::from_option(it)).collect();
        device.target.rejects_other_vendors = true;
        device
    }

    /// Whether the driver was asked about this macro under these options.
    pub fn has_asked(&self, options: &BuildOptions, name: &str) -> bool {
        self.answers()
            .get(&options.driver_arguments())
            .is_some_and(|answers| answers.contains_key(name))
    }

    /// Records whether the driver predefines a macro. `None` if its log did not tell.
    pub fn record_macro(&self, options: &BuildOptions, name: String, answer: Option<Define>) {
        self.answers().entry(options.driver_arguments()).or_default().insert(name, answer);
    }

    /// Whether the driver has reported one of the `tested` macros since an analysis was made with `assumed`.
    pub(crate) fn has_newer_macros(
        &self,
        options: &BuildOptions,
        assumed: &sema::Target,
        tested: &[String],
    ) -> bool {
        self.recorded_macros(options).iter().any(|recorded| {
            let (Define::Set { name, .. } | Define::Unset(name)) = recorded;
            tested.contains(name) && !assumed.compiler_macros.contains(recorded)
        })
    }

    pub(crate) fn front_end_options(&self, options: &BuildOptions) -> sema::Options {
        let has = |flag| options.other.iter().any(|it| it == flag);
        let defines = options.macros.iter().flat_map(|option| {
            let set =
                option.value.clone().map(|value| Define::Set { name: option.head.clone(), value });
            [Define::Unset(option.name().to_owned())].into_iter().chain(set)
        });
        let mut target = self.target.clone();
        target.compiler_macros.extend(self.recorded_macros(options));
        sema::Options {
            language: options.standard.as_deref().and_then(Language::from_cl_std),
            defines: defines.collect(),
            include_folders: options.include_dirs.clone(),
            preludes: options.prelude.clone(),
            single_precision_constants: has("-cl-single-precision-constant"),
            fast_relaxed_math: has("-cl-fast-relaxed-math"),
            target,
        }
    }

    fn recorded_macros(&self, options: &BuildOptions) -> Vec<Define> {
        self.answers()
            .get(&options.driver_arguments())
            .into_iter()
            .flat_map(BTreeMap::values)
            .flatten()
            .cloned()
            .collect()
    }

    fn answers(&self) -> MutexGuard<'_, Answers> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
