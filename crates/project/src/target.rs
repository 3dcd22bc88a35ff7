//! A device that is not installed: a vendor's typical one, or the one in another machine's `clinfo` output.

mod clinfo;
mod vendors;

use base::DeviceInfo;

use crate::{Reader, manifest::Manifest};

/// The `target` of a configuration. Kernels are checked for it, and not given to the local driver.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    pub device: DeviceInfo,
    /// What its compiler predefines beyond the specification, each as `NAME` or `NAME=VALUE`.
    pub macros: &'static [&'static str],
}

impl Target {
    /// The values that name a vendor. Any other is a path.
    pub const NAMES: [&str; 6] = ["nvidia", "amd", "intel", "apple", "adreno", "mali"];

    pub(crate) fn read(
        written: &str,
        manifest: &Manifest,
        reader: &Reader<'_>,
    ) -> Result<Target, String> {
        if let Some(target) = vendors::typical(&written.to_ascii_lowercase()) {
            return Ok(target);
        }
        let file = reader.read(&manifest.resolve(written)).map_err(|error| {
            format!(
                "The target {written:?} is none of {}, and cannot be read as a file: {error}. Name a vendor, or a file \
                 with the output of `clinfo`.",
                Target::NAMES.join(", ")
            )
        })?;
        let device = clinfo::first_device(file.text()).ok_or_else(|| {
            format!(
                "{written} lists no device. Save the output of `clinfo` on the other machine in it."
            )
        })?;
        Ok(Target { macros: vendors::macros_of(&device), device })
    }
}
