//! Evaluates a debugger's expression in a paused group.
//!
//! The expression is a small program with a machine of its own. For the time of an evaluation that machine borrows the
//! group's memory, and gets copies of the registers that the expression names. Its checks keep their own records, so
//! looking at a value changes nothing that the sanitizer finds later.

use std::{cell::RefCell, mem, sync::Arc};

use base::{AddressSpace, Check};
use ir::{Fragment, FunctionId, InstructionKind, VariableId};
use reference::BuiltIn;

use super::{Data, Executor, Machine, Stepper, inspect::read_register};
use crate::{
    Findings, Lane, Launch, Memory, Module, Printed,
    launch::{Allocation, Home},
    overlay::Overlay,
    pointer,
    registers::{Register, Registers, Shadow},
    sanitizer::race::Cell,
};

/// The work of one evaluation, which takes some tenths of a second.
const MAX_WORK: u64 = 200 << 20;

/// An expression that is compiled for one function of one launch.
pub struct Expression {
    /// The debugged launch, with the expression's code and its own variables added.
    launch: Launch,
    machine: RefCell<Machine>,
    /// The expression's registers that stand for the debugged function's, each with that one.
    shared: Vec<(Register, Register)>,
    /// The number of its first own allocation.
    first_own: usize,
    /// Where its own constants begin in local memory, with their contents.
    constants: Vec<(usize, Vec<u8>)>,
    value: Option<Register>,
    address: Option<(Register, u64)>,
    may_write: bool,
}

/// What an expression gives for one work-item.
#[derive(Clone, Debug)]
pub enum Evaluated {
    Void,
    Data(Data),
    /// An object in the memory of the debugged program.
    At(u64),
    /// An uninitialised value has decided a branch or an address.
    Unknown,
}

impl Expression {
    /// `fragment` was lowered for the function `frame` of the launch's program. The error names what cannot be simulated.
    pub fn new(
        fragment: Fragment,
        debugged: &Launch,
        frame: FunctionId,
    ) -> Result<Expression, String> {
        let Fragment { program, function, shared_locals, shared_variables, value, address } =
            fragment;
        program
            .validate()
            .map_err(|fault| format!("this expression, which it reads wrongly ({fault})"))?;
        let (mut launch, mut constants) = (debugged.clone(), Vec::new());
        let mut numbers = Vec::new();
        for (index, variable) in program.variables.iter().enumerate() {
            if let Some((_, theirs)) =
                shared_variables.iter().find(|it| it.0 == VariableId::new(index))
            {
                numbers.push(pointer::FIRST_VARIABLE + theirs.index());
                continue;
            }
            // The memory's buffers cannot be added to, so its constants go where the group has one copy of them.
            let home =
                if variable.space == AddressSpace::Private { Home::Private } else { Home::Local };
            let start = launch.reserve(home, variable.layout.size);
            if home == Home::Local {
                let mut contents = variable.contents.clone();
                contents.resize(variable.layout.size as usize, 0);
                constants.push((start as usize, contents));
            }
            numbers.push(launch.allocations.len());
            launch.allocations.push(Allocation::of_variable(variable, home, start));
        }
        let is_shared = |local| shared_locals.iter().any(|it| it.0 == local);
        let may_write = program[function].instructions().any(|it| it.result.is_some_and(is_shared))
            || program
                .functions
                .iter()
                .flat_map(|it| it.instructions())
                .any(|it| writes_memory(&it.kind));
        let has_backward_goto = program.functions.iter().any(|it| it.has_backward_goto);
        let module = Arc::new(Module::with_allocations(program, numbers));
        if let Some(refusal) = module.entries.iter().find_map(|it| it.refusal.as_ref()) {
            return Err(refusal.what.clone());
        }
        let register = |local| module.register(function, local);
        let shared = shared_locals
            .iter()
            .map(|it| (register(it.0), debugged.module.register(frame, it.1)))
            .collect();
        let (value, address) = (value.map(register), address.map(|it| (register(it.0), it.1)));
        let launch =
            Launch { module, function, has_backward_goto, arguments: Vec::new(), ..launch };
        let launch = launch.checked().map_err(|it| it.what)?;
        let (machine, first_own) =
            (Machine::without_memory(&launch).into(), debugged.allocations.len());
        Ok(Expression { launch, machine, shared, first_own, constants, value, address, may_write })
    }

    /// Whether it may change a variable or memory.
    pub fn may_write(&self) -> bool {
        self.may_write
    }

    /// Whether it calls a function that needs the other work-items, such as `work_group_reduce_add`.
    pub fn is_collective(&self) -> bool {
        self.launch.module.ops.iter().any(|it| it.gathers().is_some())
    }
}

fn writes_memory(kind: &InstructionKind) -> bool {
    match kind {
        InstructionKind::Store(..)
        | InstructionKind::CopyMemory { .. }
        | InstructionKind::Atomic(_) => true,
        InstructionKind::BuiltIn { function, .. } => {
            matches!(function.id(), BuiltIn::WriteImage(_) | BuiltIn::AsyncCopy)
        }
        _ => false,
    }
}

impl Stepper {
    /// Gives a result for each of the `lanes`, or says why one of them has none. What the expression writes stays, even
    /// after an error. Also returns what it has printed.
    pub fn evaluate(
        &mut self,
        memory: &Memory,
        expression: &Expression,
        lanes: &[Lane],
    ) -> Result<(Vec<Evaluated>, Printed), String> {
        let (launch, own) = (&expression.launch, &mut *expression.machine.borrow_mut());
        let sizes =
            [self.machine.group.private.values.len(), self.machine.group.local.values.len()];
        self.lend(expression, own, lanes);
        let mut executor =
            Executor { launch, memory, registers: &own.registers, group: &mut own.group };
        while executor.group.ending.is_none() && executor.group.work < MAX_WORK {
            executor.step(&mut |_, _| {});
        }
        self.take_memory_back(memory, own);
        let results = self.results(memory, expression, own, lanes);
        let Machine { registers, group } = &mut self.machine;
        group.private.resize(sizes[0]);
        group.local.resize(sizes[1]);
        if expression.may_write {
            expression.shared.iter().for_each(|&(ours, theirs)| {
                copy((&own.registers, ours), (registers, theirs), lanes)
            });
        }
        Ok((results?, mem::take(&mut own.group.printed)))
    }

    fn lend(&mut self, expression: &Expression, own: &mut Machine, lanes: &[Lane]) {
        let (launch, theirs, ours) = (&expression.launch, &mut self.machine.group, &mut own.group);
        ours.enter(launch, theirs.index);
        (ours.findings, ours.printed) = (Findings::default(), Printed::default());
        ours.control.lanes = lanes.to_vec();
        ours.overlay = Overlay::over(mem::take(&mut theirs.overlay));
        (ours.private, ours.local) = (mem::take(&mut theirs.private), mem::take(&mut theirs.local));
        ours.private.resize(launch.private_size as usize * launch.lanes());
        ours.local.resize(launch.local_size.next_multiple_of(4) as usize);
        if ours.local_cells.is_empty() {
            ours.local_cells = vec![Cell::default(); ours.local.values.len() / 4];
        }
        for (start, contents) in &expression.constants {
            ours.local.values[*start..][..contents.len()].copy_from_slice(contents);
        }
        for &(ours, theirs) in &expression.shared {
            copy((&self.machine.registers, theirs), (&own.registers, ours), lanes);
        }
    }

    fn take_memory_back(&mut self, memory: &Memory, own: &mut Machine) {
        let (theirs, ours) = (&mut self.machine.group, &mut own.group);
        theirs.overlay = mem::take(&mut ours.overlay).into_base(memory);
        (theirs.private, theirs.local) = (mem::take(&mut ours.private), mem::take(&mut ours.local));
    }

    /// Call it while the group's memory still has the expression's own variables.
    fn results(
        &self,
        memory: &Memory,
        expression: &Expression,
        own: &Machine,
        lanes: &[Lane],
    ) -> Result<Vec<Evaluated>, String> {
        use Check::*;
        let findings = &own.group.findings;
        let is_fatal = |check| {
            matches!(check, OutOfBounds | InvalidPointer | ReadOnlyWrite | DivisionByZero)
                || matches!(check, DivergentBarrier | GroupFunctionMisuse | ImageMisuse)
        };
        if let Some(finding) = findings.iter().find(|it| is_fatal(it.check)) {
            return Err(finding.message.clone());
        } else if own.group.ending.is_none() {
            return Err("The expression did not end. It may call an endless loop.".to_owned());
        }
        let is_unknown = findings.iter().any(|it| it.check == Uninitialized);
        let result = |&lane: &Lane| {
            let address =
                expression.address.map(|(it, size)| (own.registers.get(it.first, lane), size));
            match (address, expression.value) {
                _ if is_unknown => Evaluated::Unknown,
                (Some((pointer, _)), _) if pointer::allocation(pointer) < expression.first_own => {
                    Evaluated::At(pointer)
                }
                (_, Some(value)) => Evaluated::Data(read_register(&own.registers, value, lane)),
                (Some((pointer, size)), None) => {
                    (self.read(&expression.launch, memory, pointer, size, lane))
                        .map_or(Evaluated::Unknown, Evaluated::Data)
                }
                (None, None) => Evaluated::Void,
            }
        };
        Ok(lanes.iter().map(result).collect())
    }
}

/// Copies a register between two machines. An operation of one means nothing to the other, so an uninitialised value
/// takes on the origin that the target had.
fn copy(
    (from, source): (&Registers, Register),
    (to, target): (&Registers, Register),
    lanes: &[Lane],
) {
    for (source, target) in source.rows().zip(target.rows()) {
        for &lane in lanes {
            to.set(target, lane, from.get(source, lane));
            let shadow = Shadow { bits: from.shadow(source, lane).bits, ..to.shadow(target, lane) };
            to.set_shadow(target, lane, shadow);
        }
    }
}
