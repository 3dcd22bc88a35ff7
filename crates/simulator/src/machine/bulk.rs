//! Loads and stores for all work-items at once, in the usual case that there is nothing to report.
//!
//! Each function first makes sure of that, and else returns false. The work-items then go one by one through
//! `access.rs`, which has the only account of what is a mistake.

use super::{
    Executor,
    shared::{get, private_start, put},
};
use crate::{
    functions::number::Bits,
    launch::{Allocation, Home},
    module::Address,
    pointer,
    registers::{Lane, Register},
    sanitizer::race::{AccessKind, Record, Space},
};

impl<'a> Executor<'a> {
    /// The one allocation that all lanes point into, aligned and in bounds, and what to add to a pointer to get the
    /// offset of the access in it.
    #[inline]
    fn common_target(
        &self,
        address: &Address,
        size: u64,
        lanes: &[Lane],
    ) -> Option<(&'a Allocation, u64)> {
        let (launch, pointers) = (self.launch, &self.registers[address.pointer]);
        let first = pointers[lanes[0] as usize].get();
        let (allocation, shift) = (
            launch.allocation(first),
            (address.offset as u64).wrapping_sub(pointer::new(pointer::allocation(first), 0)),
        );
        let (mut highest, mut low_bits) =
            (0, if allocation.home == Home::Private { 0 } else { allocation.start });
        for &lane in lanes {
            let pointer = pointers[lane as usize].get();
            (highest, low_bits) = (pointer.wrapping_add(shift).max(highest), low_bits | pointer);
        }
        let is_plain = !address.is_volatile
            && self.group.log.is_none()
            && !self.registers.has_shadow(address.pointer, lanes);
        (is_plain
            && highest <= allocation.size.checked_sub(size)?
            && low_bits & (address.alignment - 1) == 0)
            .then_some((allocation, shift))
    }

    #[inline]
    pub(super) fn load_in_bulk<const N: usize>(
        &mut self,
        to: Register,
        address: &Address,
        lanes: &[Lane],
    ) -> bool {
        let Some((allocation, shift)) = self.common_target(address, to.ty.size(), lanes) else {
            return false;
        };
        let (registers, bits) = (self.registers, Bits::of(to.ty.scalar));
        let (pointers, group) = (&registers[address.pointer], &mut *self.group);
        // The bytes with their shadows, where the first lane's begin, and how far apart the lanes' are.
        let (values, shadows, start, stride) = match allocation.home {
            Home::Private => (
                &group.private.values,
                Some(&group.private.shadows),
                allocation.start * registers.lanes() as u64,
                allocation.size,
            ),
            Home::Local => (&group.local.values, Some(&group.local.shadows), allocation.start, 0),
            Home::ReadOnly(buffer) if self.memory.buffers[buffer].uninitialized.is_empty() => {
                (&self.memory.buffers[buffer].bytes, None, allocation.start, 0)
            }
            _ => return false,
        };
        let place = |lane: Lane| {
            (pointers[lane as usize].get().wrapping_add(shift) + start + stride * u64::from(lane))
                as usize
        };
        let mut shadow = 0;
        for (component, row) in to.rows().enumerate() {
            let target = &registers[row];
            for &lane in lanes {
                let at = place(lane) + component * N;
                target[lane as usize].set(bits.wrap(get::<N>(values, at)));
                shadow |= shadows.map_or(0, |it| get::<N>(it, at));
            }
            registers.clear_shadows(row, lanes);
        }
        if allocation.home == Home::Local && shadow == 0 {
            let (size, cell_size) = (to.ty.size() as usize, values.len() / group.local_cells.len());
            let (barrier, shift) = (group.clocks.barrier(Space::Local), cell_size.ilog2());
            for &lane in lanes {
                let read = Record::new(group.clocks.now, group.site, lane, AccessKind::Read);
                let at = place(lane);
                if (at | size) & (cell_size - 1) != 0 {
                    return false;
                }
                for cell in &mut group.local_cells[at >> shift..][..size >> shift] {
                    // Entering a read twice changes nothing.
                    if cell.write.time() >= barrier && cell.write.lane() != lane {
                        return false;
                    }
                    cell.enter_read(read, AccessKind::Read, barrier);
                }
            }
        }
        shadow == 0
    }

    #[inline]
    pub(super) fn store_in_bulk<const N: usize>(
        &mut self,
        address: &Address,
        from: Register,
        lanes: &[Lane],
    ) -> bool {
        let target = self
            .common_target(address, from.ty.size(), lanes)
            .filter(|it| it.0.home == Home::Private);
        let Some((allocation, shift)) = target else { return false };
        let (registers, start) =
            (self.registers, private_start(allocation, self.registers.lanes(), 0));
        let (pointers, private) = (&registers[address.pointer], &mut self.group.private);
        for (component, row) in from.rows().enumerate() {
            let source = &registers[row];
            for &lane in lanes {
                let offset = pointers[lane as usize].get().wrapping_add(shift)
                    + allocation.size * u64::from(lane);
                let at = start + offset as usize + component * N;
                put::<N>(&mut private.values, at, source[lane as usize].get());
                put::<N>(&mut private.shadows, at, 0);
            }
        }
        true
    }
}
