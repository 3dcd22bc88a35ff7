//! Which of a kernel's pointer parameters it may write through.
//!
//! Each pointer has a set of the parameters that it may come from, whatever the path. One that is loaded from memory or
//! made of an integer may come from any.

use reference::BuiltIn;

use crate::{AtomicOp, FunctionId, InstructionKind, Operand, Program};

/// A bit for each parameter. Those after the last bit share it.
type Origins = u128;

impl Program {
    /// One answer for each parameter of the function.
    pub(crate) fn written_parameters(&self, kernel: FunctionId) -> Vec<bool> {
        let bit = |position: usize| 1 << position.min(Origins::BITS as usize - 1);
        let mut origins =
            Vec::from_iter(self.functions.iter().map(|it| vec![0 as Origins; it.locals.len()]));
        for (position, local) in self[kernel].parameters.iter().enumerate() {
            origins[kernel.index()][local.index()] = bit(position);
        }
        let (functions, mut written) = (self.reachable_from(kernel), 0);
        loop {
            let before = origins.clone();
            for &function in functions.iter().rev() {
                written |= self.propagate_origins(function, &mut origins);
            }
            if origins == before {
                break;
            }
        }
        (0..self[kernel].parameters.len()).map(|it| written & bit(it) != 0).collect()
    }

    /// Passes over one function. Returns the origins of the pointers that it writes through.
    fn propagate_origins(&self, id: FunctionId, origins: &mut [Vec<Origins>]) -> Origins {
        let (function, mut written) = (&self[id], 0);
        for instruction in function.instructions() {
            let of = |origins: &[Vec<Origins>], operand: &Operand| match operand {
                Operand::Local(local) => origins[id.index()][local.index()],
                Operand::Constant(..) | Operand::Variable(_) => 0,
            };
            let operands = instruction.kind.operands();
            let is_write = match &instruction.kind {
                InstructionKind::Store(..) | InstructionKind::CopyMemory { .. } => true,
                InstructionKind::Atomic(atomic) => atomic.op != AtomicOp::Load,
                InstructionKind::BuiltIn { function, .. } => {
                    matches!(function.id(), BuiltIn::WriteImage(_) | BuiltIn::AsyncCopy)
                }
                _ => false,
            };
            written |= operands.first().filter(|_| is_write).map_or(0, |it| of(origins, it));
            let of_result = match &instruction.kind {
                InstructionKind::Call(callee, _) => {
                    for (parameter, argument) in self[*callee].parameters.iter().zip(&operands) {
                        origins[callee.index()][parameter.index()] |= of(origins, argument);
                    }
                    self[*callee].result.map_or(0, |it| origins[callee.index()][it.index()])
                }
                InstructionKind::Uninitialized => 0,
                InstructionKind::Load(_) | InstructionKind::Atomic(_) => Origins::MAX,
                _ => match operands.first() {
                    Some(it) if function.type_of(*it).is_pointer => of(origins, it),
                    _ => Origins::MAX,
                },
            };
            if let Some(result) = instruction.result.filter(|it| function[*it].ty.is_pointer) {
                origins[id.index()][result.index()] |= of_result;
            }
        }
        written
    }
}
