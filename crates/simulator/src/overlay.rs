//! One work-group's view of writable global memory: a copy of each line that it has touched, and how it did.

use rustc_hash::FxHashMap;

use crate::{
    Memory,
    sanitizer::race::{AccessKind, Cell},
};

/// So that a `u64` has a bit for each byte.
pub(crate) const LINE_SIZE: usize = 64;

#[derive(Clone, Default)]
pub(crate) struct Overlay {
    /// In the order of their first access.
    pub(crate) lines: Vec<Line>,
    pub(crate) cells: Vec<Cell>,
    positions: FxHashMap<(u32, u32), u32>,
    /// The position of the line that was found last.
    last: usize,
    /// What it reads before it reads the memory. A debugger's expression has the group's overlay here.
    base: Option<Box<Overlay>>,
}

#[derive(Clone)]
pub(crate) struct Line {
    pub(crate) buffer: usize,
    pub(crate) index: usize,
    pub(crate) bytes: [u8; LINE_SIZE],
    pub(crate) uninitialized: u64,
    pub(crate) unwritten: u64,
    pub(crate) touches: Touches,
    /// The touches that did not come after an acquire from another group.
    pub(crate) unordered: Touches,
    /// The bytes that were read before the group wrote them.
    pub(crate) inputs: u64,
    /// The bytes that a debugger has set. They race with nothing.
    edited: u64,
    /// The position of its first cell.
    first_cell: usize,
    /// A cell stands for `1 << shift` bytes: four, until a smaller part is accessed.
    pub(crate) shift: u32,
}

/// For each [`AccessKind`], the bytes of a line that were accessed so.
#[derive(Clone, Copy, Default)]
pub(crate) struct Touches(pub(crate) [u64; 5]);

impl Touches {
    pub(crate) fn of(self, kind: AccessKind) -> u64 {
        self.0[kind as usize]
    }

    pub(crate) fn read(self) -> u64 {
        self.of(AccessKind::Read) | self.of(AccessKind::AtomicRead)
    }

    #[inline]
    pub(crate) fn written(self) -> u64 {
        self.of(AccessKind::Write)
            | self.of(AccessKind::UniformWrite)
            | self.of(AccessKind::AtomicWrite)
    }

    pub(crate) fn union(self, other: Touches) -> Touches {
        Touches(std::array::from_fn(|it| self.0[it] | other.0[it]))
    }
}

impl Overlay {
    /// With room for as much as the last group needed.
    pub(crate) fn like(other: &Overlay) -> Overlay {
        let positions = FxHashMap::with_capacity_and_hasher(other.lines.len(), Default::default());
        Overlay {
            lines: Vec::with_capacity(other.lines.len()),
            cells: Vec::with_capacity(other.cells.len()),
            positions,
            ..Overlay::default()
        }
    }

    pub(crate) fn over(base: Overlay) -> Overlay {
        Overlay { base: Some(Box::new(base)), ..Overlay::default() }
    }

    /// The overlay that this one was made [over](Self::over), with this one's writes as edits.
    pub(crate) fn into_base(self, memory: &Memory) -> Overlay {
        let mut base = *self.base.unwrap_or_default();
        for line in self.lines.iter().filter(|it| it.touches.written() != 0) {
            let (target, _) = base.find(memory, line.buffer, line.index * LINE_SIZE, 4);
            (target.bytes, target.uninitialized) = (line.bytes, line.uninitialized);
            target.edited |= line.touches.written();
            target.unwritten &= !target.edited;
        }
        base
    }

    pub(crate) fn line(&self, buffer: usize, index: usize) -> Option<&Line> {
        self.positions.get(&(buffer as u32, index as u32)).map(|it| &self.lines[*it as usize])
    }

    /// The line that has these bytes, and their cells.
    #[inline]
    pub(crate) fn find(
        &mut self,
        memory: &Memory,
        buffer: usize,
        at: usize,
        size: usize,
    ) -> (&mut Line, &mut [Cell]) {
        let index = at / LINE_SIZE;
        if self.lines.get(self.last).is_none_or(|it| it.index != index || it.buffer != buffer) {
            self.look_up(memory, buffer, index);
        }
        let line = &mut self.lines[self.last];
        if line.shift != 0 && !(at | size).is_multiple_of(4) {
            let words = std::mem::replace(&mut line.first_cell, self.cells.len());
            (0..LINE_SIZE).for_each(|byte| self.cells.push(self.cells[words + byte / 4]));
            line.shift = 0;
        }
        let cells = &mut self.cells[line.first_cell + ((at % LINE_SIZE) >> line.shift)..]
            [..size >> line.shift];
        (line, cells)
    }

    fn look_up(&mut self, memory: &Memory, buffer: usize, index: usize) {
        let next = self.lines.len();
        self.last =
            *self.positions.entry((buffer as u32, index as u32)).or_insert(next as u32) as usize;
        if self.last < next {
            return;
        }
        let source = &memory.buffers[buffer];
        let mask = |masks: &[u64]| masks.get(index).copied().unwrap_or(0);
        let mut bytes = [0; LINE_SIZE];
        let rest = &source.bytes[index * LINE_SIZE..];
        match rest.first_chunk() {
            Some(whole) => bytes = *whole,
            None => bytes[..rest.len()].copy_from_slice(rest),
        }
        let (touches, unordered, first_cell) =
            (Touches::default(), Touches::default(), self.cells.len());
        let (mut uninitialized, unwritten) = (mask(&source.uninitialized), mask(&source.unwritten));
        if let Some(line) = self.base.as_ref().and_then(|it| it.line(buffer, index)) {
            (bytes, uninitialized) = (line.bytes, line.uninitialized);
        }
        self.lines.push(Line {
            buffer,
            index,
            bytes,
            uninitialized,
            unwritten,
            touches,
            unordered,
            inputs: 0,
            edited: 0,
            first_cell,
            shift: 2,
        });
        self.cells.resize(first_cell + LINE_SIZE / 4, Cell::default());
    }

    pub(crate) fn cell(&self, line: &Line, byte: u32) -> &Cell {
        &self.cells[line.first_cell + (byte >> line.shift) as usize]
    }

    /// What the group has done to one byte.
    pub(crate) fn touches_at(&self, buffer: usize, at: usize) -> Touches {
        self.line(buffer, at / LINE_SIZE).map_or(Touches::default(), |line| {
            Touches(line.touches.0.map(|it| it >> (at % LINE_SIZE) & 1))
        })
    }

    /// Stores what the group has written.
    pub(crate) fn write_back(&self, memory: &mut Memory) {
        for line in &self.lines {
            let (buffer, written) =
                (&mut memory.buffers[line.buffer], line.touches.written() | line.edited);
            buffer.is_read |= line.inputs != 0;
            if written == 0 {
                continue;
            }
            buffer.is_written = true;
            let bytes = &mut buffer.bytes[line.index * LINE_SIZE..];
            match written {
                u64::MAX => bytes[..LINE_SIZE].copy_from_slice(&line.bytes),
                _ => bits(written).for_each(|it| bytes[it as usize] = line.bytes[it as usize]),
            }
            if line.uninitialized != 0 && buffer.uninitialized.is_empty() {
                buffer.uninitialized = vec![0; buffer.bytes.len().div_ceil(LINE_SIZE)];
            }
            if let Some(mask) = buffer.uninitialized.get_mut(line.index) {
                *mask = *mask & !written | line.uninitialized & written;
            }
            if let Some(mask) = buffer.unwritten.get_mut(line.index) {
                *mask &= !written;
            }
        }
    }
}

/// The positions of the bits that are set.
pub(crate) fn bits(mask: u64) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(mask), |it| Some(it & it.wrapping_sub(1)))
        .take_while(|it| *it != 0)
        .map(u64::trailing_zeros)
}
