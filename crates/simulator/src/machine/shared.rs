//! Reads and writes one component in any kind of memory, with its shadow, and checks it for races.

use std::ops::Range;

use super::Executor;
use crate::{
    Contents,
    launch::{Allocation, Home},
    overlay::LINE_SIZE,
    registers::Lane,
    sanitizer::race::{AccessKind, COPY_LANE, IN_FLIGHT, Record, Space},
};

/// What it costs to check a component of writable global memory.
const GLOBAL_WORK: u64 = 24;

/// Private or local memory, with a shadow for each bit.
#[derive(Clone, Default)]
pub(super) struct Bytes {
    pub(super) values: Vec<u8>,
    pub(super) shadows: Vec<u8>,
}

/// Some bytes of memory, and which of their bits are uninitialised.
#[derive(Clone, Copy, Default)]
pub(super) struct Word {
    pub(super) value: u64,
    pub(super) shadow: u64,
}

/// Who accesses memory, and how.
#[derive(Clone, Copy)]
pub(super) struct Accessor {
    pub(super) lane: Lane,
    pub(super) kind: AccessKind,
    /// How other groups see it. They may take a uniform value as varying, or an atomic as plain.
    pub(super) kind_between_groups: AccessKind,
}

impl Accessor {
    pub(super) fn new(lane: Lane, kind: AccessKind) -> Accessor {
        Accessor { lane, kind, kind_between_groups: kind }
    }
}

impl Bytes {
    pub(super) fn new(size: usize) -> Bytes {
        Bytes { values: vec![0; size], shadows: vec![0; size] }
    }

    /// Bytes that are added are zeros, which count as a value.
    pub(super) fn resize(&mut self, size: usize) {
        self.values.resize(size, 0);
        self.shadows.resize(size, 0);
    }

    pub(super) fn forget(&mut self, range: Range<usize>) {
        self.values[range.clone()].fill(0);
        self.shadows[range].fill(u8::MAX);
    }

    /// Stores the word if there is one, and returns the earlier.
    #[inline(always)]
    fn exchange<const N: usize>(&mut self, at: usize, word: Option<Word>) -> Word {
        let earlier =
            Word { value: get::<N>(&self.values, at), shadow: get::<N>(&self.shadows, at) };
        if let Some(word) = word {
            put::<N>(&mut self.values, at, word.value);
            put::<N>(&mut self.shadows, at, word.shadow);
        }
        earlier
    }
}

#[inline(always)]
pub(super) fn get<const N: usize>(bytes: &[u8], at: usize) -> u64 {
    let mut word = [0; 8];
    word[..N].copy_from_slice(&bytes[at..at + N]);
    u64::from_le_bytes(word)
}

#[inline(always)]
pub(super) fn put<const N: usize>(bytes: &mut [u8], at: usize, value: u64) {
    bytes[at..at + N].copy_from_slice(&value.to_le_bytes()[..N]);
}

/// From a bit for each of `N` bytes to a shadow of their bits.
#[inline(always)]
fn widen<const N: usize>(mask: u64) -> u64 {
    match mask & ((1 << N) - 1) {
        0 => 0,
        mask => (0..N).fold(0, |all, byte| all | ((mask >> byte & 1) * (0xff << (8 * byte)))),
    }
}

#[inline(always)]
fn narrow<const N: usize>(shadow: u64) -> u64 {
    match shadow {
        0 => 0,
        _ => (0..N).fold(0, |all, byte| all | u64::from(shadow >> (8 * byte) & 0xff != 0) << byte),
    }
}

/// Where a work-item's copy of a private variable begins, in a machine for this many `lanes`.
#[inline(always)]
pub(super) fn private_start(allocation: &Allocation, lanes: usize, lane: Lane) -> usize {
    allocation.start as usize * lanes + allocation.size as usize * lane as usize
}

impl Executor<'_> {
    /// As [`Executor::access`], for a size of 1, 2, 4 or 8.
    pub(super) fn access_sized(
        &mut self,
        size: usize,
        allocation: &Allocation,
        offset: u64,
        accessor: Accessor,
        word: Option<Word>,
    ) -> Word {
        match size {
            1 => self.access::<1>(allocation, offset, accessor, word),
            2 => self.access::<2>(allocation, offset, accessor, word),
            4 => self.access::<4>(allocation, offset, accessor, word),
            _ => self.access::<8>(allocation, offset, accessor, word),
        }
    }

    /// Reads `N` bytes that have passed [`Executor::check_access`], and stores `word` in them if there is one.
    #[inline(always)]
    pub(super) fn access<const N: usize>(
        &mut self,
        allocation: &Allocation,
        offset: u64,
        accessor: Accessor,
        word: Option<Word>,
    ) -> Word {
        let at = (allocation.start + offset) as usize;
        match allocation.home {
            Home::Private => {
                let at = private_start(allocation, self.registers.lanes(), accessor.lane)
                    + offset as usize;
                self.group.private.exchange::<N>(at, word)
            }
            Home::Local => self.access_local::<N>(allocation, offset, accessor, word),
            Home::Global(_) | Home::ReadOnly(_) if at % LINE_SIZE + N > LINE_SIZE => {
                self.access_bytewise(N, allocation, offset, accessor, word)
            }
            Home::Global(buffer) => {
                self.access_global::<N>(allocation, (buffer, offset), accessor, word)
            }
            Home::ReadOnly(buffer) => {
                let buffer = &self.memory.buffers[buffer];
                let shadow = buffer
                    .uninitialized
                    .get(at / LINE_SIZE)
                    .map_or(0, |it| widen::<N>(it >> (at % LINE_SIZE)));
                Word { value: get::<N>(&buffer.bytes, at), shadow }
            }
            Home::Nowhere => Word::default(),
        }
    }

    /// For a misaligned component that lies in two lines.
    #[cold]
    fn access_bytewise(
        &mut self,
        size: usize,
        allocation: &Allocation,
        offset: u64,
        accessor: Accessor,
        word: Option<Word>,
    ) -> Word {
        (0..size as u64).fold(Word::default(), |all, byte| {
            let part = word
                .map(|it| Word { value: it.value >> (8 * byte), shadow: it.shadow >> (8 * byte) });
            let earlier = self.access::<1>(allocation, offset + byte, accessor, part);
            Word {
                value: all.value | earlier.value << (8 * byte),
                shadow: all.shadow | earlier.shadow << (8 * byte),
            }
        })
    }

    #[inline(always)]
    fn record(&self, Accessor { lane, kind, .. }: Accessor) -> Record {
        Record::new(
            if lane == COPY_LANE { IN_FLIGHT } else { self.group.clocks.now },
            self.group.site,
            lane,
            kind,
        )
    }

    #[inline(always)]
    fn access_local<const N: usize>(
        &mut self,
        allocation: &Allocation,
        offset: u64,
        accessor: Accessor,
        word: Option<Word>,
    ) -> Word {
        let (at, record) = ((allocation.start + offset) as usize, self.record(accessor));
        let earlier = self.group.local.exchange::<N>(at, word);
        let is_same = self.note_change::<N>(earlier, word);
        let group = &mut *self.group;
        let mut race = None;
        for cell in local_cells(&mut group.local_cells, group.local.values.len(), at, N) {
            race = race.or(cell.enter(record, accessor.kind, is_same, &group.clocks, Space::Local));
        }
        if let Some(other) = race {
            self.race(allocation, offset, N, [other, record]);
        }
        earlier
    }

    #[inline(always)]
    fn access_global<const N: usize>(
        &mut self,
        allocation: &Allocation,
        (buffer, offset): (usize, u64),
        accessor: Accessor,
        word: Option<Word>,
    ) -> Word {
        let (at, record) = ((allocation.start + offset) as usize, self.record(accessor));
        let group = &mut *self.group;
        group.work += GLOBAL_WORK;
        let (line, cells) = group.overlay.find(self.memory, buffer, at, N);
        let (start, mut kind) = (at % LINE_SIZE, accessor.kind_between_groups);
        let (mask, written) = (((1 << N) - 1) << start, line.touches.written());
        let earlier = Word {
            value: get::<N>(&line.bytes, start),
            shadow: widen::<N>(line.uninitialized >> start),
        };
        let is_same = word.is_none_or(|it| (it.value ^ earlier.value) << (64 - 8 * N) == 0);
        let is_input = word.is_none() && mask & !written != 0;
        let reads_zeros = is_input && line.unwritten & mask & !written != 0;
        match word {
            Some(word) => {
                put::<N>(&mut line.bytes, start, word.value);
                line.uninitialized = line.uninitialized & !mask | narrow::<N>(word.shadow) << start;
                // Other groups see only the last value, and would miss that there were two.
                if kind == AccessKind::UniformWrite && written & mask != 0 && !is_same {
                    kind = AccessKind::Write;
                }
            }
            None => line.inputs |= mask & !written,
        }
        line.touches.0[kind as usize] |= mask;
        if !group.clocks.has_acquired_device(accessor.lane) {
            line.unordered.0[kind as usize] |= mask;
        }
        let mut race = None;
        for cell in cells {
            race =
                race.or(cell.enter(record, accessor.kind, is_same, &group.clocks, Space::Global));
        }
        self.note_change::<N>(earlier, word);
        if let Some(other) = race {
            self.race(allocation, offset, N, [other, record]);
        }
        if reads_zeros && self.memory.buffers[buffer].contents == Contents::Blank {
            self.reads_zeros(allocation, buffer, (offset, N as u64), accessor.lane);
        }
        earlier
    }

    /// Returns whether shared memory is as it was. If not, no loop is merely spinning.
    #[inline(always)]
    fn note_change<const N: usize>(&mut self, earlier: Word, word: Option<Word>) -> bool {
        let is_same = word.is_none_or(|it| (it.value ^ earlier.value) << (64 - 8 * N) == 0);
        if !is_same {
            self.group.control.idle_turns = 0;
        }
        is_same
    }

    /// Orders the accesses that a finished copy has made to these bytes before all that follows.
    pub(super) fn land_copy(&mut self, allocation: &Allocation, offset: u64, size: usize) {
        let (at, group) = ((allocation.start + offset) as usize, &mut *self.group);
        let cells = match allocation.home {
            Home::Local => local_cells(&mut group.local_cells, group.local.values.len(), at, size),
            Home::Global(buffer) => {
                group.overlay.find(self.memory, buffer, at, size.min(LINE_SIZE - at % LINE_SIZE)).1
            }
            _ => &mut [],
        };
        cells.iter_mut().for_each(|it| it.land_copies());
    }
}

/// The cells of some bytes. There is one for each four bytes of local memory, until a smaller part is accessed.
#[inline(always)]
fn local_cells<T: Copy>(cells: &mut Vec<T>, bytes: usize, at: usize, size: usize) -> &mut [T] {
    if cells.len() < bytes && (at | size).is_multiple_of(4) {
        return &mut cells[at / 4..][..size / 4];
    }
    if cells.len() < bytes {
        *cells = cells.iter().flat_map(|it| [*it; 4]).collect();
    }
    &mut cells[at..][..size]
}
