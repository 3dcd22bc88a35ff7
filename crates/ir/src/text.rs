//! The text form, for tests and for reading what the lowering did.

use std::fmt::{Display, Formatter, Result};

use base::Scalar;

use crate::{Address, Function, InstructionKind, LocalId, Operand, Program, Terminator};

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        for variable in &self.variables {
            writeln!(f, "{} {}: {} bytes", variable.space, variable.name, variable.layout.size)?;
        }
        self.functions.iter().try_for_each(|function| Printer { program: self, function }.print(f))
    }
}

struct Printer<'a> {
    program: &'a Program,
    function: &'a Function,
}

impl Printer<'_> {
    fn print(&self, f: &mut Formatter<'_>) -> Result {
        let function = self.function;
        let typed = |local: LocalId| format!("{}: {}", self.local(local), function[local].ty);
        let parameters = Vec::from_iter(function.parameters.iter().map(|it| typed(*it))).join(", ");
        let result = function.result.map_or(String::new(), |it| format!(" -> {}", typed(it)));
        writeln!(f, "{}({parameters}){result}", function.name)?;
        for (index, block) in function.blocks.iter().enumerate() {
            writeln!(f, "  b{index}:")?;
            for instruction in &block.instructions {
                let result = instruction.result.map_or(String::new(), |it| typed(it) + " = ");
                writeln!(f, "    {result}{}", self.instruction(&instruction.kind))?;
            }
            writeln!(f, "    {}", self.terminator(&block.terminator))?;
        }
        Ok(())
    }

    fn instruction(&self, kind: &InstructionKind) -> String {
        use InstructionKind::*;
        let operands = Vec::from_iter(kind.operands().into_iter().map(|it| self.operand(it)));
        let list = operands.join(", ");
        match kind {
            Statement(kind) => kind.to_string(),
            Copy(_) => list,
            Uninitialized => "uninitialized".to_owned(),
            Declare(_) => format!("declare {list}"),
            Zero(_) => format!("zero {list}"),
            Unary(op, _) => format!("{op}{list}"),
            Binary(op, ..) => operands.join(&format!(" {op} ")),
            MultiplyAdd(_) => format!("multiply_add {list}"),
            Convert { saturates, rounding, .. } => {
                let rounding = rounding.map_or(String::new(), |it| format!("_{it}"));
                format!("convert{}{rounding} {list}", if *saturates { "_sat" } else { "" })
            }
            Reinterpret(_) => format!("reinterpret {list}"),
            Shuffle(parts) => {
                let parts = operands.iter().zip(parts).map(|(name, it)| format!("{name}.{}", it.1));
                format!("({})", Vec::from_iter(parts).join(", "))
            }
            Insert { components, .. } => format!("insert {components:?} {list}"),
            Select { .. } => format!("select {list}"),
            Offset { stride, bound, .. } => {
                let bound =
                    bound.as_ref().map_or(String::new(), |it| format!(" below {}", it.length));
                format!("offset {} + {stride} * {}{bound}", operands[0], operands[1])
            }
            Load(address) => format!("load {}", self.address(address)),
            Store(address, _) => format!("store {}, {}", self.address(address), operands[1]),
            CopyMemory { to, from, layout } => {
                format!(
                    "copy {} bytes {} from {}",
                    layout.size,
                    self.address(to),
                    self.address(from)
                )
            }
            Atomic(atomic) => format!("atomic {} {list}", atomic.op),
            Barrier { scope, .. } => format!("barrier {scope:?} {list}"),
            Fence { .. } => format!("fence {list}"),
            Call(callee, _) => format!("call {}({list})", self.program[*callee].name),
            BuiltIn { function, is_second_result, .. } => {
                format!(
                    "{}({list}){}",
                    function.name(),
                    if *is_second_result { ".second" } else { "" }
                )
            }
            Opaque(what) => format!("opaque: {what}"),
        }
    }

    fn terminator(&self, terminator: &Terminator) -> String {
        let targets = terminator.successors().into_iter().map(|it| format!("b{}", it.index()));
        let targets = Vec::from_iter(targets).join(", ");
        match terminator {
            Terminator::Jump(_) => format!("jump {targets}"),
            Terminator::Branch { condition, .. } => {
                format!("branch {}: {targets}", self.operand(*condition))
            }
            Terminator::Switch { value, cases, .. } => {
                let values = Vec::from_iter(cases.iter().map(|it| it.values[0] as i64));
                format!("switch {} {values:?}: {targets}", self.operand(*value))
            }
            Terminator::Return => "return".to_owned(),
        }
    }

    fn address(&self, address: &Address) -> String {
        format!(
            "[{} + {}] align {}",
            self.operand(address.pointer),
            address.offset,
            address.alignment
        )
    }

    fn operand(&self, operand: Operand) -> String {
        match operand {
            Operand::Local(local) => self.local(local),
            Operand::Variable(variable) => format!("&{}", self.program[variable].name),
            Operand::Constant(ty, bits) => match ty.scalar {
                Scalar::Half => format!("{:?}h", half::f16::from_bits(bits as u16)),
                Scalar::Float => format!("{:?}f", f32::from_bits(bits as u32)),
                Scalar::Double => format!("{:?}", f64::from_bits(bits)),
                Scalar::ULong => bits.to_string(),
                _ => (bits as i64).to_string(),
            },
        }
    }

    fn local(&self, local: LocalId) -> String {
        self.function[local].name.clone().unwrap_or_else(|| format!("%{}", local.index()))
    }
}
