//! Checks the invariants that the users of the IR rely on.

use crate::{
    Address, Function, Instruction, InstructionKind, Operand, Program, Terminator, Type, UnaryOp,
};

impl Program {
    /// Says which instruction breaks an invariant, if one does. That would be a fault of the lowering.
    pub fn validate(&self) -> Result<(), String> {
        for (position, function) in self.functions.iter().enumerate() {
            let wrong = |what: &dyn std::fmt::Debug| Err(format!("in {}: {what:?}", function.name));
            for (index, block) in function.blocks.iter().enumerate() {
                if let Some(invalid) =
                    block.instructions.iter().find(|it| !self.is_valid(position, it))
                {
                    return wrong(invalid);
                }
                let terminator = &block.terminator;
                let is_integer = |ty: Type| ty.width == 1 && !ty.scalar.is_float();
                if matches!(terminator, Terminator::Return) != (index + 1 == function.blocks.len())
                    || terminator.successors().iter().any(|it| it.index() >= function.blocks.len())
                    || !terminator.operand().is_none_or(|it| is_integer(function.type_of(it)))
                {
                    return wrong(terminator);
                }
            }
        }
        Ok(())
    }

    fn is_valid(&self, position: usize, instruction: &Instruction) -> bool {
        use InstructionKind::*;
        let function: &Function = &self.functions[position];
        let ty = |operand: &Operand| function.type_of(*operand);
        let is_address =
            |it: &Address| ty(&it.pointer).is_pointer && it.alignment.is_power_of_two();
        let result = instruction.result.map(|it| function[it].ty);
        let is_own_operand = (instruction.result)
            .is_some_and(|it| instruction.kind.operands().contains(&Operand::Local(it)));
        match (&instruction.kind, result) {
            (Copy(value), Some(result)) => ty(value) == result,
            (Insert { components, value }, Some(result)) => {
                ty(value) == Type::vector(result.scalar, components.len() as u8)
                    && components.iter().all(|it| *it < result.width.next_power_of_two())
            }
            _ if is_own_operand => false,
            (Uninitialized, Some(_)) | (Statement(_) | Declare(_) | Zero(_), None) => true,
            (Opaque(_) | BuiltIn { .. }, _) => true,
            (Unary(op, value), Some(result)) => {
                ty(value) == result && !(*op == UnaryOp::Complement && result.scalar.is_float())
            }
            (Binary(op, left, right), Some(result)) if op.is_comparison() => {
                ty(left) == ty(right) && result.width == ty(left).width && !result.scalar.is_float()
            }
            (Binary(op, left, right), Some(result)) => {
                [ty(left), ty(right)] == [result; 2]
                    && (*op <= crate::BinaryOp::Divide || !result.scalar.is_float())
            }
            (MultiplyAdd(operands), Some(result)) => {
                result.scalar.is_float() && operands.iter().all(|it| ty(it) == result)
            }
            (Convert { value, .. }, Some(result)) => ty(value).width == result.width,
            (Reinterpret(value), Some(result)) => ty(value).stride() == result.stride(),
            (Shuffle(parts), Some(result)) => {
                let fits = |(it, index): &(Operand, u8)| {
                    ty(it).scalar == result.scalar && *index < ty(it).width
                };
                parts.len() == usize::from(result.width) && parts.iter().all(fits)
            }
            (Select { condition, then, otherwise }, Some(result)) => {
                [ty(then), ty(otherwise)] == [result; 2] && ty(condition).width == result.width
            }
            (Offset { pointer, index, .. }, Some(result)) => {
                result.is_pointer
                    && ty(pointer).is_pointer
                    && ty(index).width == 1
                    && !ty(index).scalar.is_float()
            }
            (Load(address), Some(_)) | (Store(address, _), None) => is_address(address),
            (CopyMemory { to, from, .. }, None) => is_address(to) && is_address(from),
            (Atomic(it), Some(result)) => {
                is_address(&it.address)
                    && it.ty.width == 1
                    && [ty(&it.value), ty(&it.expected), result] == [it.ty; 3]
            }
            (Barrier { .. } | Fence { .. }, None) => {
                instruction.kind.operands().iter().all(|it| ty(it) == Type::UINT)
            }
            (Call(callee, arguments), _) if callee.index() < position => {
                let callee = &self[*callee];
                result == callee.result.map(|it| callee[it].ty)
                    && arguments
                        .iter()
                        .map(ty)
                        .eq(callee.parameters.iter().map(|it| callee[*it].ty))
            }
            _ => false,
        }
    }
}
