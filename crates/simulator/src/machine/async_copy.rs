//! Asynchronous copies. The data moves at once, but the accesses stay in flight until the group waits for their event,
//! and until then they race with every other access to the same bytes.

use base::Check;

use super::{
    Executor,
    shared::{Accessor, Word},
};
use crate::{
    Culprit, Finding, Site,
    finding::Key,
    launch::Home,
    module::BuiltIn,
    pointer,
    registers::Lane,
    sanitizer::{
        bounds::Demand,
        race::{AccessKind, COPY_LANE},
    },
};

#[derive(Clone, Default)]
pub(super) struct Copies {
    /// Events count from 1.
    last_event: u64,
    in_flight: Vec<Copy>,
}

#[derive(Clone)]
struct Copy {
    event: u64,
    site: Site,
    /// The pointer and the size of each access.
    accesses: Vec<(u64, usize)>,
}

impl Copies {
    pub(super) fn is_any_in_flight(&self) -> bool {
        !self.in_flight.is_empty()
    }
}

impl Executor<'_> {
    /// The arguments are the destination, the source, the count, perhaps a stride, an event, and an element's size.
    pub(super) fn async_copy(&mut self, call: &BuiltIn, lanes: &[Lane]) {
        let callee = format!("`{}`", call.name);
        call.arguments
            .iter()
            .for_each(|it| self.require_same(&callee, "arguments", it.first, lanes));
        let values =
            Vec::from_iter((0..call.arguments.len()).map(|it| self.argument(call, it, lanes[0])));
        let (&[to, from, count, event, size], stride) = (
            match values[..] {
                [to, from, count, _, event, size] | [to, from, count, event, size] => {
                    &[to, from, count, event, size]
                }
                _ => return,
            },
            if values.len() == 6 { values[3] } else { 1 },
        );
        let event = match event {
            0 => self.group.copies.last_event + 1,
            _ => self.checked_event(event),
        };
        self.group.copies.last_event = self.group.copies.last_event.max(event);
        self.set_result(call, 0, lanes, |_| event);

        let (launch, unit) = (self.launch, size.clamp(1, 4) as usize);
        let mut accesses = Vec::new();
        for index in 0..count {
            // The stride is that of the side in global memory.
            let [source, target] = [(from, false), (to, true)].map(|(pointer, is_write)| {
                let allocation = launch.allocation(pointer);
                let step =
                    if allocation.home == Home::Local { size } else { size.wrapping_mul(stride) };
                let pointer = pointer::add(pointer, index.wrapping_mul(step) as i64);
                let offset = self.check_access(
                    allocation,
                    pointer,
                    COPY_LANE,
                    &Demand { offset: 0, size, alignment: size, is_write, ty: None },
                )?;
                self.log_access(COPY_LANE, pointer, size, is_write);
                Some((pointer, allocation, offset))
            });
            let Some((source, target)) = source.zip(target) else { break };
            for inside in (0..size).step_by(unit) {
                let mut word: Word = self.access_sized(
                    unit,
                    source.1,
                    source.2 + inside,
                    Accessor::new(COPY_LANE, AccessKind::Read),
                    None,
                );
                if word.shadow != 0 && target.1.home != Home::Local {
                    let shadow = self.loaded_shadow(word.shadow, source.0, source.2 + inside);
                    word.shadow = self.uninitialized_store(
                        shadow,
                        COPY_LANE,
                        (target.1, target.2 + inside, unit as u64),
                        false,
                    );
                }
                self.access_sized(
                    unit,
                    target.1,
                    target.2 + inside,
                    Accessor::new(COPY_LANE, AccessKind::Write),
                    Some(word),
                );
                accesses.extend([source.0, target.0].map(|it| (it + inside, unit)));
            }
            self.group.work += 4 * size;
        }
        // A loop that never waits must not fill the memory.
        let site = self.group.site;
        self.group.copies.in_flight.retain(|it| it.site != site || it.accesses != accesses);
        self.group.copies.in_flight.push(Copy { event, site, accesses });
    }

    pub(super) fn wait_for_copies(&mut self, call: &BuiltIn, lanes: &[Lane]) {
        let [count, _] = call.arguments[..] else { return };
        self.require_same("`wait_group_events`", "counts", count.first, lanes);
        let in_flight = Vec::from_iter(self.group.copies.in_flight.iter().map(|it| it.event));
        for index in 0..self.argument(call, 0, lanes[0]) as i64 {
            let (mut events, mut is_uninitialized) = (Vec::new(), false);
            for &lane in lanes {
                let (pointer, launch) = (self.argument(call, 1, lane), self.launch);
                let demand =
                    Demand { offset: 8 * index, size: 8, alignment: 8, is_write: false, ty: None };
                let Some(offset) =
                    self.check_access(launch.allocation(pointer), pointer, lane, &demand)
                else {
                    return;
                };
                let word = self.access_sized(
                    8,
                    launch.allocation(pointer),
                    offset,
                    Accessor::new(lane, AccessKind::Read),
                    None,
                );
                self.uninitialized_use(
                    self.loaded_shadow(word.shadow, pointer, offset),
                    lane,
                    |_| "waits for an uninitialised event".to_owned(),
                );
                is_uninitialized |= word.shadow != 0;
                events.push(word.value);
            }
            if events.iter().any(|it| *it != events[0]) {
                let message = "The work-items of a group give `wait_group_events` different events. All must pass the same.";
                self.report_here(Check::GroupFunctionMisuse, lanes[0], |_| message.to_owned());
            }
            let event = events[0];
            if !in_flight.contains(&event) && !is_uninitialized {
                let message = "This waits for an event that no copy in flight has. Pass what a copy has returned, and wait for it once.";
                self.report_here(Check::AsyncCopyMisuse, lanes[0], |_| message.to_owned());
            }
            for copy in
                Vec::from_iter(self.group.copies.in_flight.extract_if(.., |it| it.event == event))
            {
                for (pointer, size) in copy.accesses {
                    self.land_copy(
                        self.launch.allocation(pointer),
                        pointer::offset(pointer) as u64,
                        size,
                    );
                }
            }
        }
    }

    /// Reports an event that no copy has given.
    fn checked_event(&mut self, event: u64) -> u64 {
        if event > self.group.copies.last_event {
            let message = "This event comes from no asynchronous copy. Pass what a copy has returned, or 0 for a new event.";
            self.report_here(Check::AsyncCopyMisuse, 0, |_| message.to_owned());
            return self.group.copies.last_event + 1;
        }
        event
    }

    pub(super) fn check_copies_were_awaited(&mut self) {
        for copy in &self.group.copies.in_flight {
            let (check, range) = (Check::AsyncCopyMisuse, self.launch.module.range(copy.site));
            let group = self.launch.range.name_group(self.group.index);
            let message = format!(
                "The kernel ends in {group} while this copy is in flight. Give its event to `wait_group_events` first."
            );
            let culprit = Some(Culprit { site: copy.site, tick: None, ..self.culprit(0) });
            let finding = Finding { culprit, ..Finding::new(check, range, message) };
            self.group.findings.add(Key::at(check, range), finding);
        }
    }
}
