//! Atomic functions and fences. The work-items of a strand take their turns in the order of their lanes.

use ir::AtomicOp;

use super::{
    Executor,
    shared::{Accessor, Word},
};
use crate::{
    functions::number::Bits,
    launch::Home,
    module::Atomic,
    pointer,
    registers::{Lane, Row},
    sanitizer::{
        race::{AccessKind, Space},
        synchronization::{FenceFlags, Ordering},
    },
};

impl Executor<'_> {
    pub(super) fn atomic(&mut self, atomic: &Atomic, lanes: &[Lane]) {
        let (registers, Atomic { op, to, address, .. }) = (self.registers, atomic);
        let (bits, size) = (Bits::of(to.ty.scalar), to.ty.scalar.size());
        let ordering = |lane| Ordering {
            order: atomic.order.map(|it| registers.get(it, lane)),
            scope: registers.get(atomic.scope, lane),
        };
        if self.group.clocks.may_release(ordering(lanes[0])) && *op != AtomicOp::Load {
            self.group.clocks.tick();
        }
        (self.group.traits.uses_atomics, self.group.control.has_polled) = (true, true);
        for operand in [atomic.value, atomic.expected] {
            self.require_initialized(
                operand,
                lanes,
                "gives an atomic function an uninitialised value",
            );
        }
        registers.fill(to.first, lanes, |_| 0);
        let demand = address.demand(size as u64, Some(to.ty), *op != AtomicOp::Load);
        self.for_each_target(address, demand, lanes, |this, lane, allocation, offset| {
            let (ordering, pointer) = (ordering(lane), registers.get(address.pointer, lane));
            let location = pointer::new(pointer::allocation(pointer), offset);
            let in_buffer = match allocation.home {
                Home::Global(buffer) => Some((buffer, (allocation.start + offset) as usize)),
                _ => None,
            };
            // One whose scope is the work-group is a plain access to other groups.
            let accessor = |kind, plain| Accessor {
                lane,
                kind,
                kind_between_groups: if ordering.reaches_device() { kind } else { plain },
            };
            let mut old = 0;
            if *op != AtomicOp::Store {
                let word = this.access_sized(
                    size,
                    allocation,
                    offset,
                    accessor(AccessKind::AtomicRead, AccessKind::Read),
                    None,
                );
                old = bits.wrap(word.value);
                registers.set(to.first, lane, old);
                let shadow = this.loaded_shadow(bits.wrap(word.shadow), pointer, offset);
                match op {
                    _ if word.shadow == 0 => {}
                    _ if this.memory.has_gaps => this.group.ending = Some(super::Ending::Abandoned),
                    AtomicOp::Load | AtomicOp::Exchange => {
                        registers.set_shadow(to.first, lane, shadow)
                    }
                    _ => this.uninitialized_use(shadow, lane, |_| {
                        "atomically updates an uninitialised value".to_owned()
                    }),
                }
                let is_released = in_buffer.is_some_and(|it| this.memory.releases.contains(&it));
                this.group.clocks.atomic_read(lane, location, ordering, is_released);
            }
            if *op == AtomicOp::Load
                || *op == AtomicOp::CompareExchange && old != registers.get(atomic.expected, lane)
            {
                return;
            }
            let word = Word {
                value: atomic.function.evaluate(&[old, registers.get(atomic.value, lane)]).0,
                shadow: 0,
            };
            this.access_sized(
                size,
                allocation,
                offset,
                accessor(AccessKind::AtomicWrite, AccessKind::Write),
                Some(word),
            );
            let space = if in_buffer.is_some() { Space::Global } else { Space::Local };
            if this.group.clocks.atomic_write(lane, location, ordering, space)
                && this.group.releases.last() != in_buffer.as_ref()
            {
                this.group.releases.extend(in_buffer);
            }
        });
    }

    pub(super) fn fence(&mut self, rows: [Row; 3], lanes: &[Lane]) {
        self.group.clocks.tick();
        for &lane in lanes {
            let [flags, order, scope] = rows.map(|it| self.registers.get(it, lane));
            self.group.clocks.fence(
                lane,
                FenceFlags(flags),
                Ordering { order: Some(order), scope },
            );
        }
    }
}
