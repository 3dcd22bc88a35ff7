//! The work-item functions.

use reference::Scope;

use super::Executor;
use crate::{
    module::{BuiltIn, Query},
    registers::Lane,
};

impl Executor<'_> {
    pub(super) fn query(&mut self, query: Query, call: &BuiltIn, lanes: &[Lane]) {
        if let Some(dimension) = call.arguments.first() {
            self.require_known(dimension.first, lanes, "asks about an uninitialised dimension");
        }
        let registers = self.registers;
        let dimension = |lane: Lane| {
            call.arguments.first().map_or(0, |it| registers.get(it.first, lane) as usize)
        };
        let is_constant = call.arguments.iter().all(|it| it.is_splat);
        for lanes in lanes.chunk_by(|a, b| is_constant || dimension(*a) == dimension(*b)) {
            self.query_along(query, dimension(lanes[0]), call, lanes);
        }
    }

    fn query_along(&mut self, query: Query, dimension: usize, call: &BuiltIn, lanes: &[Lane]) {
        let asks_id = &mut self.group.traits.asks_id;
        match query {
            Query::GlobalId | Query::LocalId | Query::GroupId => {
                asks_id.get_mut(dimension).into_iter().for_each(|it| *it = true)
            }
            Query::GlobalLinearId
            | Query::LocalLinearId
            | Query::SubGroupId
            | Query::SubGroupLocalId => *asks_id = [true; 3],
            _ => {}
        }
        let (range, group) = (&self.launch.range, &*self.group);
        let along = |sizes: [u64; 3], beyond: u64| sizes.get(dimension).copied().unwrap_or(beyond);
        let first = [0, 1, 2].map(|it| group.id[it] * range.local[it]);
        let sub_group_size = range.sub_group_size.min(self.launch.lanes() as u64);
        let local_ids = group.local_ids.get(dimension);
        let local_id = |lane: Lane| local_ids.map_or(0, |it| it[lane as usize]);
        let value = match query {
            Query::WorkDim => range.dimensions as u64,
            Query::GlobalSize => along(range.global, 1),
            Query::GlobalOffset => along(range.offset, 0),
            Query::LocalSize => along(group.size, 1),
            Query::EnqueuedLocalSize => along(range.local, 1),
            Query::GroupId => along(group.id, 0),
            Query::NumGroups => along(range.group_counts(), 1),
            Query::MaxSubGroupSize => sub_group_size,
            Query::NumSubGroups => group.size.iter().product::<u64>().div_ceil(sub_group_size),
            Query::EnqueuedNumSubGroups => (self.launch.lanes() as u64).div_ceil(sub_group_size),
            Query::LocalId => return self.set_result(call, 0, lanes, local_id),
            Query::GlobalId => {
                let start = along(range.offset, 0).wrapping_add(along(first, 0));
                return self.set_result(call, 0, lanes, |lane| start.wrapping_add(local_id(lane)));
            }
            Query::GlobalLinearId => {
                let id =
                    |lane: Lane, along: usize| first[along] + group.local_ids[along][lane as usize];
                return self.set_result(call, 0, lanes, |lane| {
                    (id(lane, 2) * range.global[1] + id(lane, 1)) * range.global[0] + id(lane, 0)
                });
            }
            Query::LocalLinearId => return self.set_result(call, 0, lanes, u64::from),
            Query::SubGroupId => {
                return self.set_result(call, 0, lanes, |lane| u64::from(lane) / sub_group_size);
            }
            Query::SubGroupLocalId => {
                return self.set_result(call, 0, lanes, |lane| u64::from(lane) % sub_group_size);
            }
            Query::SubGroupSize => {
                return self.set_result(call, 0, lanes, |lane| {
                    self.team(Scope::SubGroup, lane).len() as u64
                });
            }
        };
        self.set_result(call, 0, lanes, |_| value);
    }
}
