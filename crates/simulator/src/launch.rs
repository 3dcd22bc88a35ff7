//! A kernel with its arguments and sizes: all that its work-groups share and never change.

use std::{ops::Range, sync::Arc};

use base::{AddressSpace, Scalar};
use ir::{FunctionId, Layout, LayoutKind, Type};

use crate::{
    Buffer, Contents, Memory, Module, Refusal, Sampler, Site,
    functions::number::{Bits, from_bytes},
    pointer,
    registers::{Lane, Row},
    sanitizer::race::{COPY_LANE, MAX_SITES},
};

/// Bounds the registers and the private memory of one group, and so what a kernel can make the simulator allocate.
const MAX_GROUP_BYTES: u64 = 2 << 30;
const MAX_LOCAL_BYTES: u64 = 32 << 20;
/// Devices align a buffer to their largest type.
const BUFFER_ALIGNMENT: u64 = 128;

#[derive(Clone, Debug)]
pub enum Argument {
    /// A number, a vector or a struct, as it lies in memory.
    Value(Vec<u8>),
    /// A buffer or an image of the [`Memory`], and the byte of it that the parameter points to.
    Buffer(usize, u64),
    /// A sub-buffer.
    Part(usize, Range<u64>),
    Null,
    /// Local memory of this many bytes.
    Local(u64),
    Sampler(Sampler),
}

/// Dimensions that are not used have a size of 1.
#[derive(Clone, Copy, Debug)]
pub struct NdRange {
    pub dimensions: usize,
    pub global: [u64; 3],
    pub local: [u64; 3],
    pub offset: [u64; 3],
    pub sub_group_size: u64,
}

pub struct Launch {
    pub(crate) module: Arc<Module>,
    pub(crate) function: FunctionId,
    pub(crate) range: NdRange,
    /// By the number that a pointer holds.
    pub(crate) allocations: Vec<Allocation>,
    pub(crate) arguments: Vec<(Row, u64)>,
    /// Of one work-item.
    pub(crate) private_size: u64,
    pub(crate) local_size: u64,
    /// The buffers that the kernel may write.
    pub(crate) written_buffers: Vec<usize>,
    /// Whether work-items may get out of step by a `goto`.
    pub(crate) has_backward_goto: bool,
}

/// An object that a pointer can point into.
#[derive(Clone, Default)]
pub(crate) struct Allocation {
    pub(crate) name: String,
    pub(crate) home: Home,
    /// Where it begins in its home. Private memory holds this object for every work-item, and then the next.
    pub(crate) start: u64,
    pub(crate) size: u64,
    /// That of an element if it is an array, and else of the whole.
    pub(crate) layout: Option<Arc<Layout>>,
    pub(crate) is_array: bool,
    /// The position of the first parameter that points to it.
    pub(crate) parameter: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub(crate) enum Home {
    #[default]
    Nowhere,
    Private,
    Local,
    /// With the index of a buffer. Nothing can race on this one, so it needs no shadow.
    ReadOnly(usize),
    Global(usize),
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

    pub(crate) fn group_id(&self, group: u64) -> [u64; 3] {
        unflatten(group, self.group_counts())
    }

    /// The last group along a dimension may be smaller than the others.
    pub(crate) fn group_size(&self, id: [u64; 3]) -> [u64; 3] {
        [0, 1, 2].map(|it| self.local[it].min(self.global[it] - id[it] * self.local[it]))
    }

    /// The index of the group that has the work-item with these ids, which are counted without the offset.
    pub fn group_of(&self, item: [u64; 3]) -> u64 {
        let counts = self.group_counts();
        (0..3).rev().fold(0, |index, it| {
            index * counts[it] + (item[it] / self.local[it]).min(counts[it] - 1)
        })
    }

    /// "work-item 5", or "work-item (5, 2)".
    pub(crate) fn name_work_item(&self, group: u64, lane: Lane) -> String {
        if lane == COPY_LANE {
            return "an asynchronous copy".to_owned();
        }
        let id = self.group_id(group);
        let local = unflatten(lane.into(), self.group_size(id));
        let global =
            [0, 1, 2].map(|it| self.offset[it].wrapping_add(id[it] * self.local[it] + local[it]));
        format!("work-item {}", self.tuple(global))
    }

    pub(crate) fn name_group(&self, group: u64) -> String {
        format!("work-group {}", self.tuple(self.group_id(group)))
    }

    fn tuple(&self, ids: [u64; 3]) -> String {
        let text = Vec::from_iter(ids.iter().take(self.dimensions).map(u64::to_string)).join(", ");
        if self.dimensions > 1 { format!("({text})") } else { text }
    }
}

pub(crate) fn unflatten(index: u64, [width, height, _]: [u64; 3]) -> [u64; 3] {
    [index % width, index / width % height, index / width / height]
}

impl Launch {
    /// `kernel` is an index into the program's kernels. `arguments` has one for each of its parameters.
    pub fn new(
        module: &Arc<Module>,
        kernel: usize,
        arguments: &[Argument],
        mut range: NdRange,
        memory: &mut Memory,
    ) -> Result<Launch, Refusal> {
        module.refusal(kernel).cloned().map_or(Ok(()), Err)?;
        memory.load(module)?;
        let kernel = &module.program.kernels[kernel];
        range.sub_group_size = kernel.required_sub_group_size.unwrap_or(range.sub_group_size);
        let mut launch = Launch::without_arguments(module, kernel.function, range, memory);
        let registers = &module.entries[kernel.function.index()].parameters;
        // Each buffer has one number in all launches, so a pointer that one of them stores is good in the next.
        let first_buffer = launch.allocations.len();
        launch.allocations.extend(
            memory.buffers.iter().enumerate().map(|(index, it)| Allocation::of_buffer(index, it)),
        );
        for (position, (parameter, argument)) in kernel.parameters.iter().zip(arguments).enumerate()
        {
            let register = registers[position];
            let (mut number, mut offset) = (launch.allocations.len(), 0);
            match argument {
                Argument::Value(bytes) if parameter.is_struct => {
                    let index =
                        memory.add(Buffer::new(bytes.clone(), Contents::Given, false, None));
                    launch.allocations.push(Allocation::of_buffer(index, &memory.buffers[index]));
                }
                Argument::Buffer(index, start) => (number, offset) = (first_buffer + index, *start),
                Argument::Part(index, bytes) => {
                    let whole = Allocation::of_buffer(*index, &memory.buffers[*index]);
                    let [start, end] = [bytes.start, bytes.end].map(|it| it.min(whole.size));
                    launch.allocations.push(Allocation {
                        start,
                        size: end.saturating_sub(start),
                        ..whole
                    });
                }
                Argument::Local(size) => {
                    let start = reserve(&mut launch.local_size, *size);
                    launch.allocations.push(Allocation {
                        home: Home::Local,
                        start,
                        size: *size,
                        ..Allocation::default()
                    });
                }
                Argument::Value(_) | Argument::Null | Argument::Sampler(_) => {
                    launch.arguments.extend(register.rows().zip(components(argument, register.ty)));
                    continue;
                }
            }
            let allocation = &mut launch.allocations[number];
            if allocation.parameter.is_none() {
                let bytes = || Layout::of(Type::of(Scalar::UChar));
                allocation.layout = Some(parameter.pointee.clone().unwrap_or_else(bytes));
                (allocation.name, allocation.parameter, allocation.is_array) =
                    (parameter.name.clone(), Some(position), !parameter.is_struct);
            }
            if let (Home::Global(buffer), false) = (allocation.home, parameter.is_const) {
                launch.written_buffers.push(buffer);
            }
            launch.arguments.push((register.first, pointer::new(number, offset)));
        }
        launch.checked()
    }

    pub(crate) fn of_initializer(
        module: &Arc<Module>,
        function: FunctionId,
        memory: &Memory,
    ) -> Result<Launch, Refusal> {
        Launch::without_arguments(module, function, NdRange::new(&[1], &[1], &[], 1), memory)
            .checked()
    }

    fn without_arguments(
        module: &Arc<Module>,
        function: FunctionId,
        range: NdRange,
        memory: &Memory,
    ) -> Launch {
        let (program, buffers) =
            (&module.program, memory.variable_buffers(module).unwrap_or_default());
        let (used, mut written_buffers) = (program.variables_of(function), Vec::new());
        let (mut private_size, mut local_size) = (0u64, 0);
        let mut allocations = vec![Allocation::default(); pointer::FIRST_VARIABLE];
        for (index, (variable, buffer)) in program.variables.iter().zip(buffers).enumerate() {
            let size = variable.layout.size;
            let (home, start) = match (buffer, variable.space) {
                (Some(buffer), _) => {
                    (Allocation::of_buffer(*buffer, &memory.buffers[*buffer]).home, 0)
                }
                _ if used.binary_search(&ir::VariableId::new(index)).is_err() => (Home::Nowhere, 0),
                (_, AddressSpace::Local) => (Home::Local, reserve(&mut local_size, size)),
                _ => {
                    private_size += size;
                    (Home::Private, private_size - size)
                }
            };
            written_buffers.extend(buffer.filter(|_| variable.space == AddressSpace::Global));
            let (layout, is_array) = match &variable.layout.kind {
                LayoutKind::Array(element, _) => (element, true),
                _ => (&variable.layout, false),
            };
            allocations.push(Allocation {
                name: variable.name.clone(),
                home,
                start,
                size,
                layout: Some(layout.clone()),
                is_array,
                parameter: None,
            });
        }
        let has_backward_goto =
            program.reachable_from(function).iter().any(|it| program[*it].has_backward_goto);
        Launch {
            module: module.clone(),
            function,
            range,
            allocations,
            arguments: Vec::new(),
            private_size,
            local_size,
            written_buffers,
            has_backward_goto,
        }
    }

    fn checked(self) -> Result<Launch, Refusal> {
        let lanes = self.range.local.iter().fold(1u64, |all, it| all.saturating_mul(*it));
        let what = if lanes >= COPY_LANE.into() {
            format!("a work-group of {lanes} work-items")
        } else if self.local_size > MAX_LOCAL_BYTES {
            format!("{} bytes of local memory", self.local_size)
        } else if self.machine_size() > MAX_GROUP_BYTES {
            format!("this much private memory for each of {lanes} work-items in a group")
        } else if self.module.ops.len() > MAX_SITES
            || self.allocations.len() > pointer::MAX_ALLOCATIONS
        {
            "a program of this size".to_owned()
        } else {
            return Ok(self);
        };
        Err(Refusal { what, range: self.name_range() })
    }

    pub fn range(&self) -> &NdRange {
        &self.range
    }

    /// The kernel's name in its definition.
    pub fn name_range(&self) -> ir::TokenRange {
        self.module.program[self.function].name_range
    }

    /// About how many bytes a [`Machine`](crate::Machine) for it takes.
    pub fn machine_size(&self) -> u64 {
        let lanes = self.range.local.iter().fold(1u64, |all, it| all.saturating_mul(*it));
        (2 * self.private_size + 8 * self.module.rows as u64)
            .saturating_mul(lanes)
            .saturating_add(self.local_size.saturating_mul(8))
    }

    pub(crate) fn lanes(&self) -> usize {
        self.range.local.iter().product::<u64>() as usize
    }

    pub(crate) fn entry(&self) -> Site {
        self.module.entries[self.function.index()].site
    }

    /// A pointer that was made of an integer may have any number, and is then as good as null.
    #[inline]
    pub(crate) fn allocation(&self, pointer: u64) -> &Allocation {
        self.allocations
            .get(pointer::allocation(pointer))
            .unwrap_or(&self.allocations[pointer::NULL])
    }

    /// The allocation that has a byte of a buffer, and the byte's offset in it. A parameter's is preferred.
    pub(crate) fn allocation_at(&self, buffer: usize, byte: u64) -> Option<(&Allocation, u64)> {
        let holds = |it: &&Allocation| {
            it.home == Home::Global(buffer) && (it.start..it.start + it.size).contains(&byte)
        };
        self.allocations
            .iter()
            .filter(holds)
            .max_by_key(|it| it.layout.is_some())
            .map(|it| (it, byte - it.start))
    }
}

impl Allocation {
    fn of_buffer(index: usize, buffer: &Buffer) -> Allocation {
        let home = if buffer.is_writable { Home::Global(index) } else { Home::ReadOnly(index) };
        Allocation {
            name: "a buffer".to_owned(),
            home,
            size: buffer.bytes.len() as u64,
            ..Allocation::default()
        }
    }

    /// Names some bytes in the source's terms, such as `bodies[3].mass`. They may lie outside.
    pub(crate) fn name_part(&self, offset: i64, size: u64) -> String {
        let Some(layout) = &self.layout else { return self.name.clone() };
        let element = layout.size.max(1) as i64;
        let (index, inside) = (offset.div_euclid(element), offset.rem_euclid(element) as u64);
        let path = layout.path_to(inside..(inside + size).min(layout.size).max(inside + 1));
        match (self.is_array, index) {
            (false, 0) => format!("{}{path}", self.name),
            (false, _) => format!("(&{})[{index}]{path}", self.name),
            (true, _) => format!("{}[{index}]{path}", self.name),
        }
    }
}

/// Returns where the bytes begin.
fn reserve(used: &mut u64, size: u64) -> u64 {
    let start = (*used).min(u64::MAX / 2).next_multiple_of(BUFFER_ALIGNMENT);
    *used = start.saturating_add(size);
    start
}

fn components(argument: &Argument, ty: Type) -> Vec<u64> {
    let size = ty.scalar.size();
    (0..usize::from(ty.width))
        .map(|index| match argument {
            Argument::Value(bytes) => {
                Bits::of(ty.scalar).wrap(from_bytes(bytes.iter().skip(index * size).take(size)))
            }
            Argument::Sampler(sampler) => sampler.0.into(),
            _ => 0,
        })
        .collect()
}
