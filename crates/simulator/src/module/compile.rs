//! From the IR to operations. An instruction on vectors becomes one operation for each component.

use ir::{
    BinaryOp, FunctionId, Instruction, InstructionKind, Operand, Program, Terminator, Uniformity,
};

use super::{Address, Atomic, Compute, Entry, Module, Op, Source, Spread, rows::Rows, truth};
use crate::{
    Refusal, Site,
    functions::{Function, conversion, number::Bits, operator},
    profiler::Cost,
    registers::{Register, Row},
};

pub(super) struct Compiler<'a> {
    program: &'a Program,
    uniformity: &'a Uniformity,
    module: &'a mut Module,
    pub(super) rows: &'a mut Rows,
    /// Of the operations that are pushed now.
    pub(super) source: Source,
    refusal: Option<Refusal>,
}

pub(super) fn compile(program: Program, allocations: Vec<usize>) -> Module {
    let (ops, sources, entries, constants, loops) = Default::default();
    let mut module =
        Module { program: Program::default(), ops, sources, entries, rows: 0, constants, loops };
    let (uniformity, mut rows) = (Uniformity::new(&program), Rows::new(allocations));
    for (index, function) in program.functions.iter().enumerate() {
        let source = Source {
            range: function.name_range,
            function: FunctionId::new(index),
            heads: None,
            cost: Cost::default(),
        };
        Compiler {
            program: &program,
            uniformity: &uniformity,
            module: &mut module,
            rows: &mut rows,
            source,
            refusal: None,
        }
        .function(function);
    }
    let constants = rows.constants.into_iter().map(|(bits, row)| (row, bits)).collect();
    Module { program, rows: rows.count as usize, constants, ..module }
}

impl Compiler<'_> {
    fn function(&mut self, function: &ir::Function) {
        self.rows.begin(function);
        let (mut starts, mut ends) = (Vec::new(), Vec::new());
        for (index, block) in function.blocks.iter().enumerate() {
            starts.push(self.module.ops.len());
            self.block(function, ir::BlockId::new(index));
            ends.push(self.module.ops.len());
            self.source.range = block.range;
            self.push(Op::Return);
        }
        for (index, block) in function.blocks.iter().enumerate() {
            self.module.ops[ends[index]] = self.terminator(&block.terminator, &starts);
            for head in block.terminator.successors().into_iter().filter(|it| it.index() <= index) {
                self.module.sources[starts[head.index()]].heads =
                    Some(self.module.loops.len() as u32);
                self.module.loops.push(block.range);
            }
        }
        let parameters = function.parameters.iter().map(|it| self.rows.local(*it)).collect();
        let result = function.result.map(|it| self.rows.local(it));
        let named = (function.locals.iter().enumerate())
            .map(|(index, it)| it.name.is_some().then(|| self.rows.local(ir::LocalId::new(index))))
            .collect();
        self.module.entries.push(Entry {
            site: starts[0] as Site,
            parameters,
            result,
            named,
            refusal: self.refusal.take(),
        });
    }

    fn terminator(&mut self, terminator: &Terminator, starts: &[usize]) -> Op {
        let site = |block: ir::BlockId| starts[block.index()] as Site;
        match *terminator {
            Terminator::Return => Op::Return,
            Terminator::Jump(target) => Op::Jump(site(target)),
            Terminator::Branch { condition, then, otherwise } => Op::Branch {
                condition: self.row(condition),
                then: site(then),
                otherwise: site(otherwise),
            },
            Terminator::Switch { value, ref cases, default } => {
                let value = self.rows.operand(value);
                let numbers =
                    |case: &ir::Case| case.values.map(|it| Bits::of(value.ty.scalar).value(it));
                let mut cases =
                    Vec::from_iter(cases.iter().map(|it| (numbers(it), site(it.target))));
                cases.sort_unstable();
                Op::Switch { value, cases, default: site(default) }
            }
        }
    }

    fn block(&mut self, function: &ir::Function, block: ir::BlockId) {
        let (instructions, mut position) = (&function[block].instructions, 0);
        while let Some(instruction) = instructions.get(position) {
            // `%1 = a + b; x = %1` computes straight into `x`.
            let destination = instructions.get(position + 1).and_then(|next| match next.kind {
                InstructionKind::Copy(Operand::Local(copied))
                    if instruction.result == Some(copied)
                        && self.rows.dies_at(copied, position + 1)
                        && !matches!(instruction.kind, InstructionKind::Insert { .. }) =>
                {
                    next.result
                        .filter(|it| !instruction.kind.operands().contains(&Operand::Local(*it)))
                }
                _ => None,
            });
            self.source.range = instruction.range;
            let result = destination.or(instruction.result).map(|it| self.rows.local(it));
            // Shadows are slow, and most locals are assigned before they are read.
            let is_needless = matches!(instruction.kind, InstructionKind::Uninitialized)
                && !self.program.is_for_debugging
                && instruction
                    .result
                    .is_some_and(|it| !function.is_live_after(it, block, position));
            if !is_needless {
                self.instruction(instruction, result);
            }
            for _ in 0..=usize::from(destination.is_some()) {
                self.rows.release(&instructions[position], position);
                position += 1;
            }
        }
    }

    fn instruction(&mut self, instruction: &Instruction, result: Option<Register>) {
        use InstructionKind as Kind;
        let op = match (&instruction.kind, result) {
            (Kind::Opaque(what), _) => return self.refuse(what.clone()),
            (Kind::Call(callee, arguments), _) => return self.call(*callee, arguments, result),
            (Kind::BuiltIn { function, arguments, is_second_result }, _) => {
                let arguments = arguments.iter().map(|it| self.rows.operand(*it)).collect();
                return self.built_in(function, arguments, result, *is_second_result);
            }
            (Kind::Statement(kind), _) => Op::Statement(*kind),
            (Kind::Declare(variable), _) => Op::Declare(self.rows.allocations[variable.index()]),
            (Kind::Zero(variable), _) => Op::Zero(self.rows.allocations[variable.index()]),
            (Kind::Store(address, value), _) => {
                let variance = self.uniformity.of(self.source.function, *value);
                Op::Store(self.address(address), self.rows.operand(*value), variance)
            }
            (Kind::CopyMemory { to, from, layout }, _) => Op::CopyMemory {
                to: self.address(to),
                from: self.address(from),
                layout: layout.clone(),
            },
            (Kind::Barrier { scope, flags }, _) => {
                Op::Barrier { scope: *scope, flags: self.row(*flags) }
            }
            (Kind::Fence { flags, order, scope }, _) => Op::Fence {
                flags: self.row(*flags),
                order: self.row(*order),
                scope: self.row(*scope),
            },
            (Kind::Uninitialized, Some(to)) => {
                let name = instruction
                    .result
                    .and_then(|it| self.program[self.source.function][it].name.clone());
                Op::Uninitialized(to, name.unwrap_or_default())
            }
            (Kind::Load(address), Some(to)) => Op::Load(to, self.address(address)),
            (Kind::Offset { pointer, index, stride, bound }, Some(to)) => {
                let (pointer, index) = (self.row(*pointer), self.rows.operand(*index));
                Op::Offset { to: to.first, pointer, index, stride: *stride, bound: bound.clone() }
            }
            (Kind::Atomic(atomic), Some(to)) => Op::Atomic(Box::new(Atomic {
                op: atomic.op,
                function: operator::atomic(atomic.op, atomic.ty.scalar),
                to,
                address: self.address(&atomic.address),
                value: self.row(atomic.value),
                expected: self.row(atomic.expected),
                order: atomic.order.map(|it| self.row(it)),
                scope: self.row(atomic.scope),
            })),
            (kind, Some(to)) => return self.arithmetic(kind, to),
            (_, None) => return,
        };
        self.push(op);
    }

    fn arithmetic(&mut self, kind: &InstructionKind, to: Register) {
        let from = Vec::from_iter(kind.operands().into_iter().map(|it| self.rows.operand(it)));
        let (scalar, is_real) = (from[0].ty.scalar, from[0].ty.scalar.is_float());
        let flops = |count: u8| if is_real { count } else { 0 };
        let (flops, cycles) = match kind {
            InstructionKind::Binary(
                BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply,
                ..,
            ) => (flops(1), 1),
            // Most integers are divided by a constant, which takes a shift or a product.
            InstructionKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, ..) => {
                (flops(1), if is_real { Cost::LONG } else { 2 })
            }
            InstructionKind::MultiplyAdd(_) => (flops(2), 1),
            InstructionKind::Binary(..) | InstructionKind::Select { .. } => (0, 1),
            InstructionKind::Convert { .. } => (0, u8::from(is_real || to.ty.scalar.is_float())),
            _ => (0, 0),
        };
        self.source.cost = Cost { flops, cycles };
        match *kind {
            InstructionKind::Shuffle(ref parts) => {
                for (to, (from, part)) in to.rows().zip(from.iter().zip(parts)) {
                    self.push(Op::Copy { to, from: from.row(part.1.into()) });
                }
            }
            InstructionKind::Insert { ref components, .. } => {
                for (&component, from) in
                    components.iter().zip(from[0].rows()).filter(|it| *it.0 < to.ty.width)
                {
                    self.push(Op::Copy { to: to.row(component.into()), from });
                }
            }
            InstructionKind::Reinterpret(_) => self.reinterpret(to, from[0]),
            InstructionKind::Unary(op, _) => {
                let spread = if op == ir::UnaryOp::Complement {
                    Spread::Bitwise
                } else {
                    Spread::Everywhere
                };
                self.componentwise(to, &from, spread, op.name(), || operator::unary(op, scalar));
            }
            InstructionKind::Binary(op, ..) => {
                let spread = match op {
                    _ if is_real || op.is_comparison() => Spread::Everywhere,
                    BinaryOp::Add | BinaryOp::Subtract => Spread::Upward,
                    BinaryOp::Multiply => Spread::Product,
                    BinaryOp::Divide | BinaryOp::Remainder => Spread::Everywhere,
                    _ => Spread::Bitwise,
                };
                self.componentwise(to, &from, spread, op.name(), || {
                    operator::binary(op, scalar, truth(to.ty))
                });
            }
            InstructionKind::MultiplyAdd(_) => {
                self.componentwise(to, &from, Spread::Everywhere, "", || {
                    operator::multiply_add(scalar)
                });
            }
            InstructionKind::Select { .. } => {
                let mask = if to.ty.width > 1 { Bits::of(scalar).top() } else { u64::MAX };
                self.componentwise(to, &from, Spread::Copied, "", || operator::select(mask));
            }
            InstructionKind::Convert { saturates, rounding, .. } => {
                let is_exact = !is_real && !to.ty.scalar.is_float() && !saturates;
                let spread = if is_exact { Spread::Copied } else { Spread::Everywhere };
                self.componentwise(to, &from, spread, "", || {
                    conversion::convert(scalar, to.ty.scalar, saturates, rounding)
                });
            }
            _ => self.copy(to, from[0]),
        }
    }

    fn reinterpret(&mut self, to: Register, from: Register) {
        let (size, source_size) = (to.ty.scalar.size(), from.ty.scalar.size());
        let zero = self.rows.constant(0);
        let source =
            |index: usize| if index < from.ty.width.into() { from.row(index) } else { zero };
        for component in 0..usize::from(to.ty.width) {
            let (first, byte) = (component * size / source_size, component * size % source_size);
            let function = match size > source_size {
                true => conversion::join(from.ty.scalar, to.ty.scalar),
                false => conversion::extract(to.ty.scalar, byte),
            };
            let rows = (first..first + size.div_ceil(source_size)).map(source).collect();
            self.compute(to, component, (rows, from), function, Spread::Copied);
        }
    }

    fn call(&mut self, callee: FunctionId, arguments: &[Operand], result: Option<Register>) {
        let Entry { site, ref parameters, result: returned, .. } =
            self.module.entries[callee.index()];
        for (parameter, argument) in parameters.clone().into_iter().zip(arguments) {
            let argument = self.rows.operand(*argument);
            self.copy(parameter, argument);
        }
        self.push(Op::Call(site));
        result.zip(returned).into_iter().for_each(|(to, from)| self.copy(to, from));
    }

    fn copy(&mut self, to: Register, from: Register) {
        to.rows().zip(from.rows()).for_each(|(to, from)| self.push(Op::Copy { to, from }));
    }

    /// Each component of the result from the same one of each operand. A scalar operand serves for all.
    pub(super) fn componentwise(
        &mut self,
        to: Register,
        from: &[Register],
        spread: Spread,
        symbol: &'static str,
        function: impl Fn() -> Function,
    ) {
        for component in 0..usize::from(to.ty.width) {
            let (types, rows) = (
                [from[0].ty.scalar, to.ty.scalar],
                from.iter().map(|it| it.row(component)).collect(),
            );
            self.push(Op::Compute(Compute {
                to: to.row(component),
                from: rows,
                function: function(),
                types,
                spread,
                symbol,
            }));
        }
    }

    /// One component of the result from any rows, which begin with those of `first`.
    pub(super) fn compute(
        &mut self,
        to: Register,
        component: usize,
        (from, first): (Box<[Row]>, Register),
        function: Function,
        spread: Spread,
    ) {
        let types = [first.ty.scalar, to.ty.scalar];
        self.push(Op::Compute(Compute {
            to: to.row(component),
            from,
            function,
            types,
            spread,
            symbol: "",
        }));
    }

    pub(super) fn push(&mut self, op: Op) {
        self.module.ops.push(op);
        self.module.sources.push(self.source);
    }

    pub(super) fn refuse(&mut self, what: String) {
        self.refusal.get_or_insert(Refusal { what, range: self.source.range });
    }

    fn row(&mut self, operand: Operand) -> Row {
        self.rows.operand(operand).first
    }

    fn address(
        &mut self,
        &ir::Address { pointer, offset, alignment, is_volatile }: &ir::Address,
    ) -> Address {
        Address { pointer: self.row(pointer), offset: offset as i64, alignment, is_volatile }
    }
}
