//! The work-items of the group side by side.

use protocol::debug::{Cell, GroupValues};
use simulator::Lane;

use super::{Debugger, Frame};

/// The neighbours of the work-item in focus that are listed as threads. An editor's list cannot hold a thousand.
const NEIGHBOURS: Lane = 32;
/// The most strands that each have one more work-item in the list.
const STRANDS: usize = 16;

pub struct Thread {
    pub lane: Lane,
    pub name: String,
}

impl Debugger {
    /// The neighbours of the work-item in focus, and one work-item for each other place where some are waiting.
    pub fn threads(&self) -> Vec<Thread> {
        let (stepper, first) = (&self.timeline.stepper, self.focus - self.focus % NEIGHBOURS);
        let mut lanes = Vec::from_iter(first..self.lane_count().min(first + NEIGHBOURS));
        for (strand, ..) in stepper.strands().take(STRANDS) {
            if !strand.iter().any(|it| lanes.contains(it)) {
                lanes.extend(strand.first());
            }
        }
        lanes.sort_unstable();
        let thread = |lane: Lane| {
            let state = match stepper.strands().position(|it| it.0.contains(&lane)) {
                Some(0) => "",
                Some(_) => " · waiting",
                None => " · ended",
            };
            Thread { lane, name: self.who(lane) + state }
        };
        lanes.into_iter().map(thread).collect()
    }

    /// An expression of this frame in each work-item of the group. One that is elsewhere has a value only if it can
    /// see the variables that the expression names.
    pub fn group_values(&mut self, frame: Frame, text: &str) -> Result<GroupValues, String> {
        let (kernels, site) = (self.timeline.kernels.clone(), self.site(frame)?);
        let kernel = &kernels[self.timeline.step_index()];
        let (expression, module) = (kernel.compile(site, text)?, kernel.module());
        let mut cells = vec![Cell::default(); self.lane_count() as usize];
        let strands = Vec::from_iter(self.timeline.stepper.strands().map(|it| it.0.to_vec()));
        for lanes in strands {
            let (sites, is_active) = (self.sites(lanes[0]), lanes.contains(&frame.lane));
            let line = self.stack(lanes[0]).first().map(|it| it.place.start().line + 1);
            lanes
                .iter()
                .for_each(|it| cells[*it as usize] = Cell { is_active, line, ..Cell::default() });
            let own =
                sites.into_iter().find(|it| module.function_at(*it) == module.function_at(site));
            let visible =
                own.map(|it| kernel.model.locals_at(kernel.position(it))).unwrap_or_default();
            if !expression.locals.iter().all(|it| visible.contains(it)) {
                continue;
            }
            for (lane, result) in lanes.iter().zip(self.evaluate_for(&expression, &lanes)) {
                let cell = &mut cells[*lane as usize];
                match result {
                    Ok(value) => {
                        cell.value = Some(self.describe(&value, false).text);
                        cell.number = self.number(&value).filter(|it| it.is_finite());
                    }
                    Err(error) => cell.error = Some(error),
                }
            }
        }
        let (range, group) = (kernel.launch.range(), self.timeline.stepper.group());
        let cut = |ids: [u64; 3]| ids[..range.dimensions].to_vec();
        Ok(GroupValues {
            group: cut(range.group_id(group)),
            size: cut(range.group_size(range.group_id(group))),
            first: cut(range.global_id(group, 0)),
            focus: frame.lane as usize,
            cells,
        })
    }
}
