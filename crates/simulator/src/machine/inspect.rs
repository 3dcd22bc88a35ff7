//! Reads a paused group's registers and memory, and leaves no trace of it.

use std::ops::Range;

use ir::{FunctionId, LocalId, VariableId};

use super::{LoggedAccess, Stepper, shared::private_start};
use crate::{
    Lane, Launch, Memory,
    launch::{Allocation, Home},
    overlay::LINE_SIZE,
    pointer,
    registers::{Register, Registers},
    sanitizer::race::COPY_LANE,
};

/// The bytes of a value, as they lie in memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Data {
    pub bytes: Vec<u8>,
    /// For each byte, whether it lacks a value.
    pub is_uninitialized: Vec<bool>,
}

/// Some bytes of memory, whichever pointer they are reached by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub space: Space,
    pub bytes: Range<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// With the buffer's index in the [`Memory`].
    Buffer(usize),
    Local,
    Private(Lane),
}

/// The variable or buffer that a pointer points into.
pub struct Pointee<'a> {
    pub name: &'a str,
    /// Of the pointer. It may lie outside.
    pub offset: i64,
    pub size: u64,
}

impl Data {
    /// Of a scalar or a pointer.
    pub fn bits(&self) -> u64 {
        crate::functions::number::from_bytes(self.bytes.iter())
    }
}

impl Region {
    pub fn has_byte(&self, buffer: usize, byte: u64) -> bool {
        self.space == Space::Buffer(buffer) && self.bytes.contains(&byte)
    }

    pub fn overlaps(&self, other: &Region) -> bool {
        self.space == other.space
            && self.bytes.start < other.bytes.end
            && other.bytes.start < self.bytes.end
    }
}

impl LoggedAccess {
    pub fn region(&self, launch: &Launch) -> Option<Region> {
        launch.region(self.pointer, self.size, self.lane)
    }

    /// The whole group makes an asynchronous copy, and its first work-item stands for it.
    pub fn work_item(&self) -> Lane {
        if self.lane == COPY_LANE { 0 } else { self.lane }
    }
}

impl Launch {
    pub fn address_of(&self, variable: VariableId) -> u64 {
        pointer::new(pointer::FIRST_VARIABLE + variable.index(), 0)
    }

    /// `None` for a pointer to nothing.
    pub fn pointee(&self, pointer: u64) -> Option<Pointee<'_>> {
        let Allocation { name, size, home, .. } = self.allocation(pointer);
        (*home != Home::Nowhere).then(|| Pointee {
            name,
            offset: pointer::offset(pointer),
            size: *size,
        })
    }

    /// `None` unless all the bytes lie in the pointer's variable or buffer.
    pub fn region(&self, pointer: u64, size: u64, lane: Lane) -> Option<Region> {
        let allocation = self.allocation(pointer);
        let offset = u64::try_from(pointer::offset(pointer)).ok()?;
        let space = match allocation.home {
            _ if offset.saturating_add(size) > allocation.size => return None,
            Home::Nowhere => return None,
            Home::Private => Space::Private(lane),
            Home::Local => Space::Local,
            Home::Global(buffer) | Home::ReadOnly(buffer) => Space::Buffer(buffer),
        };
        Some(Region { space, bytes: allocation.start + offset..allocation.start + offset + size })
    }

    /// Names some bytes in the source's terms, such as `bodies[3].mass`.
    pub fn name_bytes(&self, pointer: u64, size: u64) -> String {
        self.allocation(pointer).name_part(pointer::offset(pointer), size)
    }

    /// The pixels along each side of the image that an image parameter stands for.
    pub fn image_size(&self, memory: &Memory, pointer: u64) -> Option<Vec<u64>> {
        let image = crate::image::of(memory, self.allocation(pointer))?;
        Some(image.size[..image.shape.dimensions()].to_vec())
    }

    /// The indices of the buffers that the kernel may write.
    pub fn written_buffers(&self) -> &[usize] {
        &self.written_buffers
    }

    /// The parameter or the variable by which the kernel knows a buffer.
    pub fn buffer_name(&self, buffer: usize) -> Option<&str> {
        let is_it = |it: &&Allocation| it.home == Home::Global(buffer) && it.layout.is_some();
        self.allocations.iter().find(is_it).map(|it| &*it.name)
    }
}

impl Stepper {
    /// `local` must have a name.
    pub fn read_local(
        &self,
        launch: &Launch,
        function: FunctionId,
        local: LocalId,
        lane: Lane,
    ) -> Data {
        read_register(&self.machine.registers, launch.module.register(function, local), lane)
    }

    /// `None` unless all the bytes lie in the pointer's variable or buffer.
    pub fn read(
        &self,
        launch: &Launch,
        memory: &Memory,
        pointer: u64,
        size: u64,
        lane: Lane,
    ) -> Option<Data> {
        let Region { space, bytes } = launch.region(pointer, size, lane)?;
        let (group, bytes) = (&self.machine.group, bytes.start as usize..bytes.end as usize);
        let (source, bytes) = match space {
            Space::Local => (&group.local, bytes),
            Space::Private(lane) => {
                let start = private_start(launch.allocation(pointer), launch.lanes(), lane)
                    + pointer::offset(pointer) as usize;
                (&group.private, start..start + bytes.len())
            }
            Space::Buffer(buffer) => {
                let stored = &memory.buffers[buffer];
                let byte = |at: usize| {
                    let (index, inside) = (at / LINE_SIZE, at % LINE_SIZE);
                    let (value, mask) = match group.overlay.line(buffer, index) {
                        Some(line) => (line.bytes[inside], line.uninitialized),
                        None => (
                            stored.bytes[at],
                            stored.uninitialized.get(index).copied().unwrap_or(0),
                        ),
                    };
                    (value, mask >> inside & 1 != 0)
                };
                let (bytes, is_uninitialized) = bytes.map(byte).unzip();
                return Some(Data { bytes, is_uninitialized });
            }
        };
        let is_uninitialized = source.shadows[bytes.clone()].iter().map(|it| *it != 0).collect();
        Some(Data { bytes: source.values[bytes].to_vec(), is_uninitialized })
    }

    /// Whether the group has written this byte of a buffer.
    pub fn has_written(&self, buffer: usize, byte: u64) -> bool {
        self.machine.group.overlay.touches_at(buffer, byte as usize).written() != 0
    }

    /// Whether the group has read bytes of a buffer that it had not written.
    pub fn has_read_input(&self, buffer: usize) -> bool {
        self.machine.group.overlay.lines.iter().any(|it| it.buffer == buffer && it.inputs != 0)
    }
}

pub(super) fn read_register(registers: &Registers, register: Register, lane: Lane) -> Data {
    let (size, mut data) = (register.ty.scalar.size(), Data::default());
    for row in register.rows() {
        data.bytes.extend(&registers.get(row, lane).to_le_bytes()[..size]);
        let shadow = registers.shadow(row, lane).bits.to_le_bytes();
        data.is_uninitialized.extend(shadow[..size].iter().map(|it| *it != 0));
    }
    data
}
