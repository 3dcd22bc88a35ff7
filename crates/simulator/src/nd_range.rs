//! The sizes of a launch, and the ids of its work-groups and work-items.

use crate::{Lane, sanitizer::race::COPY_LANE};

/// Dimensions that are not used have a size of 1.
#[derive(Clone, Copy, Debug)]
pub struct NdRange {
    pub dimensions: usize,
    pub global: [u64; 3],
    pub local: [u64; 3],
    pub offset: [u64; 3],
    pub sub_group_size: u64,
}

impl NdRange {
    /// `global`, `local` and `offset` have one number for each dimension. `offset` may be empty.
    pub fn new(global: &[u64], local: &[u64], offset: &[u64], sub_group_size: u64) -> NdRange {
        let padded = |sizes: &[u64], least: u64| {
            [0, 1, 2].map(|it| sizes.get(it).map_or(least, |it| least.max(*it)))
        };
        let (dimensions, sub_group_size) = (global.len(), sub_group_size.max(1));
        NdRange {
            dimensions,
            global: padded(global, 1),
            local: padded(local, 1),
            offset: padded(offset, 0),
            sub_group_size,
        }
    }

    pub fn group_counts(&self) -> [u64; 3] {
        [0, 1, 2].map(|it| self.global[it].div_ceil(self.local[it]))
    }

    pub fn groups(&self) -> u64 {
        self.group_counts().iter().product()
    }

    pub fn group_id(&self, group: u64) -> [u64; 3] {
        unflatten(group, self.group_counts())
    }

    /// The last group along a dimension may be smaller than the others.
    pub fn group_size(&self, id: [u64; 3]) -> [u64; 3] {
        [0, 1, 2].map(|it| self.local[it].min(self.global[it] - id[it] * self.local[it]))
    }

    /// The index of the group that has the work-item with these ids, which are counted without the offset.
    pub fn group_of(&self, item: [u64; 3]) -> u64 {
        let counts = self.group_counts();
        (0..3).rev().fold(0, |index, it| {
            index * counts[it] + (item[it] / self.local[it]).min(counts[it] - 1)
        })
    }

    /// The group and the lane of the work-item with these global ids. `None` if the launch has no such work-item.
    pub fn locate(&self, ids: &[u64]) -> Option<(u64, Lane)> {
        let mut item = [0; 3];
        for (along, id) in ids.iter().enumerate() {
            item[along] =
                id.checked_sub(*self.offset.get(along)?).filter(|it| *it < self.global[along])?;
        }
        let group = self.group_of(item);
        let size = self.group_size(self.group_id(group));
        let lane = (0..3).rev().fold(0, |lane, it| lane * size[it] + item[it] % self.local[it]);
        Some((group, lane as Lane))
    }

    pub fn local_id(&self, group: u64, lane: Lane) -> [u64; 3] {
        unflatten(lane.into(), self.group_size(self.group_id(group)))
    }

    pub fn global_id(&self, group: u64, lane: Lane) -> [u64; 3] {
        let (id, local) = (self.group_id(group), self.local_id(group, lane));
        [0, 1, 2].map(|it| self.offset[it].wrapping_add(id[it] * self.local[it] + local[it]))
    }

    /// "work-item 5", or "work-item (5, 2)".
    pub fn name_work_item(&self, group: u64, lane: Lane) -> String {
        match lane {
            COPY_LANE => "an asynchronous copy".to_owned(),
            _ => format!("work-item {}", self.tuple(self.global_id(group, lane))),
        }
    }

    pub fn name_group(&self, group: u64) -> String {
        format!("work-group {}", self.tuple(self.group_id(group)))
    }

    /// "5", or "(5, 2)".
    pub fn tuple(&self, ids: [u64; 3]) -> String {
        let text = Vec::from_iter(ids.iter().take(self.dimensions).map(u64::to_string)).join(", ");
        if self.dimensions > 1 { format!("({text})") } else { text }
    }
}

pub(crate) fn unflatten(index: u64, [width, height, _]: [u64; 3]) -> [u64; 3] {
    [index % width, index / width % height, index / width / height]
}
