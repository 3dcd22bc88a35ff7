//! Loads, stores and copies.

use base::AddressSpace;
use ir::{Layout, Variance};

use super::{
    Executor,
    shared::{Accessor, Word, private_start},
};
use crate::{
    functions::number::{Bits, to_real},
    launch::{Allocation, Home},
    module::{Address, BuiltIn},
    pointer,
    registers::{Lane, Register, Shadow},
    sanitizer::{bounds::Demand, race::AccessKind, uninitialized::is_unused_component},
};

/// What a load or a store costs beyond another operation.
const ACCESS_WORK: u64 = 4;

/// An access of one work-item, for whoever observes the group.
#[derive(Clone, Copy)]
pub struct LoggedAccess {
    pub(crate) lane: Lane,
    /// To the first byte.
    pub(crate) pointer: u64,
    pub(crate) size: u64,
    pub is_write: bool,
}

impl Address {
    pub(super) fn demand(&self, size: u64, ty: Option<ir::Type>, is_write: bool) -> Demand {
        Demand { offset: self.offset, size, alignment: self.alignment, is_write, ty }
    }
}

impl<'a> Executor<'a> {
    /// Calls `access` for each lane whose pointer passes the checks, with its allocation and offset.
    #[inline(always)]
    pub(super) fn for_each_target(
        &mut self,
        address: &Address,
        demand: Demand,
        lanes: &[Lane],
        mut access: impl FnMut(&mut Self, Lane, &'a Allocation, u64),
    ) {
        let (launch, registers) = (self.launch, self.registers);
        let (pointers, has_shadow) =
            (&registers[address.pointer], registers.has_shadow(address.pointer, lanes));
        if has_shadow {
            self.require_known(
                address.pointer,
                lanes,
                "accesses memory through an uninitialised pointer or index",
            );
        }
        self.group.control.has_polled |= address.is_volatile;
        for &lane in lanes
            .iter()
            .filter(|it| !has_shadow || registers.shadow(address.pointer, **it).bits == 0)
        {
            let pointer = pointers[lane as usize].get();
            let allocation = launch.allocation(pointer);
            if let Some(offset) = self.check_access(allocation, pointer, lane, &demand) {
                self.log_access(
                    lane,
                    pointer::new(pointer::allocation(pointer), offset),
                    demand.size,
                    demand.is_write,
                );
                access(self, lane, allocation, offset);
            }
        }
    }

    #[inline(always)]
    pub(super) fn log_access(&mut self, lane: Lane, pointer: u64, size: u64, is_write: bool) {
        if let Some(log) = &mut self.group.log {
            log.push(LoggedAccess { lane, pointer, size, is_write });
        }
    }

    pub(super) fn load(&mut self, to: Register, address: &Address, lanes: &[Lane]) {
        match to.ty.scalar.size() {
            1 => self.load_components::<1>(to, address, lanes),
            2 => self.load_components::<2>(to, address, lanes),
            4 => self.load_components::<4>(to, address, lanes),
            _ => self.load_components::<8>(to, address, lanes),
        }
    }

    /// A load that fails its checks gives zeros, so that one mistake causes no others.
    #[inline(never)]
    fn load_components<const N: usize>(&mut self, to: Register, address: &Address, lanes: &[Lane]) {
        self.group.work += ACCESS_WORK * lanes.len() as u64;
        if self.load_in_bulk::<N>(to, address, lanes) {
            return;
        }
        let (registers, bits) = (self.registers, Bits::of(to.ty.scalar));
        let kind = if address.is_volatile { AccessKind::AtomicRead } else { AccessKind::Read };
        to.rows().for_each(|row| registers.fill(row, lanes, |_| 0));
        self.for_each_target(
            address,
            address.demand(to.ty.size(), Some(to.ty), false),
            lanes,
            |this, lane, allocation, offset| {
                for component in 0..u32::from(to.ty.width) {
                    let (row, offset) =
                        (to.first + component, offset + u64::from(component) * N as u64);
                    let word =
                        this.access::<N>(allocation, offset, Accessor::new(lane, kind), None);
                    registers.set(row, lane, bits.wrap(word.value));
                    if word.shadow != 0 {
                        registers.set_shadow(
                            row,
                            lane,
                            this.loaded_shadow(
                                bits.wrap(word.shadow),
                                registers.get(address.pointer, lane),
                                offset,
                            ),
                        );
                    }
                }
            },
        );
    }

    /// The shadow of bits that were read at an offset in the pointer's allocation.
    pub(super) fn loaded_shadow(&self, bits: u64, pointer: u64, offset: u64) -> Shadow {
        Shadow {
            bits,
            origin: self.group.site,
            pointer: pointer::new(pointer::allocation(pointer), offset),
            is_computed: false,
        }
    }

    pub(super) fn store(
        &mut self,
        address: &Address,
        from: Register,
        variance: Variance,
        lanes: &[Lane],
    ) {
        if from.ty.scalar.is_float() {
            let is_finite = |row| {
                lanes
                    .iter()
                    .all(|it| to_real(from.ty.scalar, self.registers.get(row, *it)).is_finite())
            };
            self.group.traits.stores_non_finite |= !from.rows().all(is_finite);
        }
        match from.ty.scalar.size() {
            1 => self.store_components::<1>(address, from, variance, lanes),
            2 => self.store_components::<2>(address, from, variance, lanes),
            4 => self.store_components::<4>(address, from, variance, lanes),
            _ => self.store_components::<8>(address, from, variance, lanes),
        }
    }

    #[inline(never)]
    fn store_components<const N: usize>(
        &mut self,
        address: &Address,
        from: Register,
        variance: Variance,
        lanes: &[Lane],
    ) {
        let registers = self.registers;
        let kind_within = |most: Variance| {
            if variance <= most { AccessKind::UniformWrite } else { AccessKind::Write }
        };
        let (kind, kind_between_groups) =
            (kind_within(Variance::PerGroup), kind_within(Variance::Uniform));
        let has_shadow = from.rows().any(|row| registers.has_shadow(row, lanes));
        self.group.work += ACCESS_WORK * lanes.len() as u64;
        if !has_shadow && self.store_in_bulk::<N>(address, from, lanes) {
            return;
        }
        self.for_each_target(
            address,
            address.demand(from.ty.size(), Some(from.ty), true),
            lanes,
            |this, lane, allocation, offset| {
                for (component, row) in from.rows().enumerate() {
                    let offset = offset + (component * N) as u64;
                    let mut word = Word {
                        value: registers.get(row, lane),
                        shadow: if has_shadow { registers.shadow(row, lane).bits } else { 0 },
                    };
                    if word.shadow != 0 && matches!(allocation.home, Home::Global(_)) {
                        let is_unused = is_unused_component(registers, from, component, lane);
                        word.shadow = this.uninitialized_store(
                            registers.shadow(row, lane),
                            lane,
                            (allocation, offset, N as u64),
                            is_unused,
                        );
                    }
                    this.access::<N>(
                        allocation,
                        offset,
                        Accessor { lane, kind, kind_between_groups },
                        Some(word),
                    );
                }
            },
        );
    }

    pub(super) fn copy_memory(
        &mut self,
        to: &Address,
        from: &Address,
        layout: &Layout,
        lanes: &[Lane],
    ) {
        let unit = 1 << (layout.size | 4).trailing_zeros();
        let mut words = Vec::new();
        for lane in lanes.chunks(1) {
            words.clear();
            let mut start = 0;
            self.for_each_target(
                from,
                from.demand(layout.size, None, false),
                lane,
                |this, lane, allocation, offset| {
                    let offsets = (offset..offset + layout.size).step_by(unit);
                    words.extend(offsets.map(|it| {
                        this.access_sized(
                            unit,
                            allocation,
                            it,
                            Accessor::new(lane, AccessKind::Read),
                            None,
                        )
                    }));
                    start = offset;
                },
            );
            let source = self.registers.get(from.pointer, lane[0]);
            self.for_each_target(
                to,
                to.demand(layout.size, None, true),
                lane,
                |this, lane, allocation, offset| {
                    for (index, inside) in (0..layout.size).step_by(unit).enumerate() {
                        let mut word = words.get(index).copied().unwrap_or_default();
                        if word.shadow != 0 && matches!(allocation.home, Home::Global(_)) {
                            let shadow = this.loaded_shadow(word.shadow, source, start + inside);
                            let is_harmless = (inside..inside + unit as u64).all(|byte| {
                                may_stay_uninitialized(layout, &words, unit as u64, byte)
                            });
                            word.shadow = this.uninitialized_store(
                                shadow,
                                lane,
                                (allocation, offset + inside, unit as u64),
                                is_harmless,
                            );
                        }
                        this.access_sized(
                            unit,
                            allocation,
                            offset + inside,
                            Accessor::new(lane, AccessKind::Write),
                            Some(word),
                        );
                    }
                },
            );
            self.group.work += layout.size;
        }
    }

    /// Fills a private variable with zeros, which count as a value or do not.
    pub(super) fn reset_variable(&mut self, allocation: usize, lanes: &[Lane], has_value: bool) {
        let allocation = &self.launch.allocations[allocation];
        for run in lanes.chunk_by(|a, b| a + 1 == *b).filter(|_| allocation.home == Home::Private) {
            let start = private_start(allocation, self.registers.lanes(), run[0]);
            let bytes = start..start + run.len() * allocation.size as usize;
            self.group.work += bytes.len() as u64 / 16;
            self.group.private.forget(bytes.clone());
            if has_value {
                self.group.private.shadows[bytes].fill(0);
            }
        }
    }

    /// The bytes up to the next zero. `None` if they cannot be read.
    pub(super) fn read_string(&mut self, pointer: u64, lane: Lane) -> Option<Vec<u8>> {
        let (allocation, mut bytes) = (self.launch.allocation(pointer), Vec::new());
        loop {
            let demand = Demand {
                offset: bytes.len() as i64,
                size: 1,
                alignment: 1,
                is_write: false,
                ty: None,
            };
            let offset = self.check_access(allocation, pointer, lane, &demand)?;
            self.group.work += 1;
            match self
                .access_sized(1, allocation, offset, Accessor::new(lane, AccessKind::Read), None)
                .value
            {
                0 => return Some(bytes),
                byte => bytes.push(byte as u8),
            }
        }
    }

    /// `to_global`, `to_local` and `to_private`, or without a space `get_fence`.
    pub(super) fn address_space(
        &mut self,
        wanted: Option<AddressSpace>,
        call: &BuiltIn,
        lanes: &[Lane],
    ) {
        self.set_result(call, 0, lanes, |lane| {
            let pointer = self.argument(call, 0, lane);
            let (space, fence_flag) = match self.launch.allocation(pointer).home {
                Home::Local => (AddressSpace::Local, 1),
                Home::Global(_) | Home::ReadOnly(_) => (AddressSpace::Global, 2),
                Home::Private | Home::Nowhere => (AddressSpace::Private, 0),
            };
            wanted.map_or(fence_flag, |it| if it == space { pointer } else { 0 })
        });
    }
}

/// Whether a byte of a copied struct has a value, is padding, or lies in a vector of which another part has a value.
fn may_stay_uninitialized(layout: &Layout, words: &[Word], unit: u64, byte: u64) -> bool {
    let has_value =
        |byte: u64| words[(byte / unit) as usize].shadow >> (8 * (byte % unit)) & 0xff == 0;
    has_value(byte)
        || layout
            .value_at(byte)
            .is_none_or(|(start, ty)| ty.width > 1 && (start..start + ty.size()).any(has_value))
}
