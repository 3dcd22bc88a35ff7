//! A kernel with its arguments and sizes: all that its work-groups share and never change.

use std::{ops::Range, sync::Arc};

use base::{AddressSpace, Scalar};
use ir::{FunctionId, Layout, LayoutKind, Type};

use crate::{
    Buffer, Contents, Memory, Module, NdRange, Refusal, Sampler, Site,
    functions::number::{Bits, from_bytes},
    pointer,
    registers::Row,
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

#[derive(Clone)]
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
                    let start = launch.reserve(Home::Local, *size);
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
            if let (Home::Global(buffer), true) = (allocation.home, parameter.is_written) {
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
        let used = program.variables_of(function);
        let has_backward_goto =
            program.reachable_from(function).iter().any(|it| program[*it].has_backward_goto);
        let (arguments, private_size, local_size, written_buffers) = Default::default();
        let mut launch = Launch {
            module: module.clone(),
            function,
            range,
            allocations: vec![Allocation::default(); pointer::FIRST_VARIABLE],
            arguments,
            private_size,
            local_size,
            written_buffers,
            has_backward_goto,
        };
        for (index, (variable, buffer)) in program.variables.iter().zip(buffers).enumerate() {
            let home = match (buffer, variable.space) {
                (Some(buffer), _) => Allocation::of_buffer(*buffer, &memory.buffers[*buffer]).home,
                _ if used.binary_search(&ir::VariableId::new(index)).is_err() => Home::Nowhere,
                (_, AddressSpace::Local) => Home::Local,
                _ => Home::Private,
            };
            let start = launch.reserve(home, variable.layout.size);
            launch.allocations.push(Allocation::of_variable(variable, home, start));
            launch
                .written_buffers
                .extend(buffer.filter(|_| variable.space == AddressSpace::Global));
        }
        launch
    }

    /// Makes room in private or local memory, and returns where the bytes begin. Any other object begins at 0.
    pub(crate) fn reserve(&mut self, home: Home, size: u64) -> u64 {
        let (used, alignment) = match home {
            Home::Private => (&mut self.private_size, 1),
            Home::Local => (&mut self.local_size, BUFFER_ALIGNMENT),
            _ => return 0,
        };
        let start = (*used).min(u64::MAX / 2).next_multiple_of(alignment);
        *used = start.saturating_add(size);
        start
    }

    pub(crate) fn checked(self) -> Result<Launch, Refusal> {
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

    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The kernel.
    pub fn function(&self) -> FunctionId {
        self.function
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
    pub(crate) fn of_variable(variable: &ir::Variable, home: Home, start: u64) -> Allocation {
        let (layout, is_array) = match &variable.layout.kind {
            LayoutKind::Array(element, _) => (element, true),
            _ => (&variable.layout, false),
        };
        let (name, size, layout) =
            (variable.name.clone(), variable.layout.size, Some(layout.clone()));
        Allocation { name, home, start, size, layout, is_array, parameter: None }
    }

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
