//! A device's limits, and the work-group sizes that follow from it.

use base::DeviceInfo;
use driver::launch::Binding;
use project::{BuildOptions, Diagnostic};
use protocol::runs::{Resources, text};

use crate::{Step, plan::Call, sizes::Sizes};

/// More would make Tune slow, and tell little more.
const MAX_CANDIDATE_SIZES: usize = 24;

/// What a device allows a program that is built with certain options.
pub(crate) struct DeviceLimits {
    pub(crate) device: DeviceInfo,
    allows_uneven_groups: bool,
}

impl DeviceLimits {
    pub(crate) fn new(device: &DeviceInfo, options: &BuildOptions) -> DeviceLimits {
        let is_version_1 = options.standard.as_deref().is_none_or(|it| it.starts_with("CL1"));
        DeviceLimits {
            device: device.clone(),
            allows_uneven_groups: !is_version_1
                && device.has_non_uniform_work_groups
                && !options.other.iter().any(|it| it == "-cl-uniform-work-group-size"),
        }
    }

    /// The local size to launch a step with, once it is checked. `None` leaves it to the driver. Without the `call`,
    /// its arguments are left out of account.
    pub(crate) fn local_size(
        &self,
        step: &Step<'_>,
        sizes: &Sizes,
        call: Option<&Call>,
        resources: &Resources,
        is_needed: bool,
    ) -> Result<Option<Vec<u64>>, Diagnostic> {
        let (global, wanted) = (&sizes.global[..], sizes.local.as_deref());
        let wrong = |message: String| step.error_at(&["local"], message);
        let required = resources.required_work_group;
        let needs_one = is_needed || call.is_some_and(Call::needs_local_size);
        let local = (wanted
            .or(required.as_ref().map(|it| &it[..global.len()]))
            .map(<[u64]>::to_vec))
        .or_else(|| needs_one.then(|| default_local_size(global, resources.largest_work_group)));
        if let Some(local) = &local {
            let sides = [0, 1, 2].map(|it| local.get(it).copied().unwrap_or(1));
            if let Some(required) = required.filter(|it| *it != sides) {
                let (required, local) = (text::size(&required), text::size(local));
                return Err(wrong(format!(
                    "The kernel's reqd_work_group_size is {required}, so it cannot run in groups of {local}."
                )));
            }
            self.check_local(global, local).map_err(wrong)?;
        }

        let bindings =
            call.map(|it| it.bindings(local.as_deref().map_or(1, product))).unwrap_or_default();
        let size = bindings.iter().fold(resources.local_memory, |all, binding| match binding {
            Binding::Local(size) => all.saturating_add(*size),
            _ => all,
        });
        if size > self.device.local_memory_bytes {
            let (size, limit) = (text::bytes(size), text::bytes(self.device.local_memory_bytes));
            return Err(wrong(format!(
                "A work-group would need {size} of local memory, but {} has {limit}. Make the \
                 groups or their arrays smaller.",
                self.device.name
            )));
        }
        Ok(local)
    }

    /// The kernel's own largest work-group is not asked: NVIDIA's driver launches larger ones.
    pub(crate) fn check_local(&self, global: &[u64], local: &[u64]) -> Result<(), String> {
        let (size, device) = (text::size(local), &self.device.name);
        if local.len() != global.len() || local.contains(&0) {
            let needed = text::counted(global.len() as u64, "number");
            return Err(format!("The local size needs {needed} above 0, as \"global\" has."));
        }
        let items = product(local);
        if items > self.device.max_work_group_size {
            return Err(format!(
                "The local size {size} does not fit: {device} takes at most {} work-items in a \
                 group, not {items}. Choose a smaller one.",
                self.device.max_work_group_size
            ));
        }
        if local.iter().zip(&self.device.max_work_item_sizes).any(|(size, most)| size > most) {
            let most = text::size(&self.device.max_work_item_sizes);
            return Err(format!(
                "The local size {size} does not fit: no side may pass {most} on {device}."
            ));
        }
        let rounded: Vec<u64> = global
            .iter()
            .zip(local)
            .map(|(all, it)| all.div_ceil(*it).saturating_mul(*it))
            .collect();
        if rounded != global && !self.allows_uneven_groups {
            return Err(format!(
                "The local size {size} does not divide the global size {}. Choose one that does, or \
                 round the global size up to {} and let the extra work-items return.",
                text::size(global),
                text::size(&rounded)
            ));
        }
        Ok(())
    }
}

pub(crate) fn product(sizes: &[u64]) -> u64 {
    sizes.iter().fold(1, |all, it| all.saturating_mul(*it))
}

/// Local sizes that divide the global size, from small to large: near the powers of two, and no
/// taller than wide, since the first dimension is the one that runs along memory.
pub(crate) fn candidate_local_sizes(global: &[u64], largest: u64) -> Vec<Vec<u64>> {
    let largest = largest.clamp(1, 1024);
    let sides = |all: u64| {
        let below = |power: u32| (1..=1 << power).rfind(|it| all.is_multiple_of(*it)).unwrap_or(1);
        let mut sides: Vec<u64> = (0..=largest.ilog2()).map(below).collect();
        sides.dedup();
        sides
    };
    let mut sizes = vec![Vec::new()];
    let mut widest = None;
    for sides in global.iter().map(|it| sides(*it)) {
        let fits = |size: &[u64], side: u64| {
            size.last().is_none_or(|last| side <= *last || Some(*last) == widest)
                && product(size) * side <= largest
        };
        sizes = (sizes.iter())
            .flat_map(|size: &Vec<u64>| {
                sides.iter().filter(|it| fits(size, **it)).map(|it| [size, &[*it][..]].concat())
            })
            .collect();
        widest = sides.last().copied();
    }
    sizes.sort_by_key(|it| (product(it), it[0]));
    let least = sizes.last().map_or(1, |it| (product(it) / 4).min(16 * global.len() as u64));
    sizes.retain(|it| product(it) >= least);
    let step = sizes.len().div_ceil(MAX_CANDIDATE_SIZES).max(1);
    sizes.into_iter().step_by(step).collect()
}

/// For a launch that needs a size although the entry gives none: the squarest near 64 work-items.
pub(crate) fn default_local_size(global: &[u64], largest: u64) -> Vec<u64> {
    let sizes = candidate_local_sizes(global, largest.min(64)).into_iter();
    let best = sizes.min_by_key(|it| (u64::MAX - product(it), it.iter().max().copied()));
    best.unwrap_or_else(|| vec![1; global.len()])
}

/// What a GPU's driver tends to choose: up to 256 work-items, with as many as possible along the first dimension.
pub(crate) fn wide_local_size(global: &[u64], largest: u64) -> Vec<u64> {
    let mut room = largest.clamp(1, 256);
    let side = |all: &u64| {
        let side = (1..=room).rfind(|it| all.is_multiple_of(*it)).unwrap_or(1);
        room /= side;
        side
    };
    global.iter().map(side).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sensible_sizes_divide_and_fit() {
        assert_eq!(candidate_local_sizes(&[4096], 256), [[16], [32], [64], [128], [256]]);
        assert_eq!(candidate_local_sizes(&[1000], 256), [[25], [50], [125], [250]]);
        assert_eq!(candidate_local_sizes(&[1031], 256), [[1]]);
        for global in [&[1920, 1080][..], &[2, 4096], &[64, 64, 64], &[1, 1, 512]] {
            let sizes = candidate_local_sizes(global, 4096);
            assert!((3..=MAX_CANDIDATE_SIZES).contains(&sizes.len()), "{sizes:?}");
            for size in sizes {
                assert!(global.iter().zip(&size).all(|(all, it)| all % it == 0), "{size:?}");
                assert!((32..=1024).contains(&product(&size)), "{size:?}");
            }
        }
    }

    #[test]
    fn the_modest_size_is_square() {
        assert_eq!(default_local_size(&[512, 512], 1024), [8, 8]);
        assert_eq!(default_local_size(&[8], 1024), [8]);
    }
}
