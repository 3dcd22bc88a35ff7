//! Calls of built-ins. Those that convert, load, store or synchronise become instructions of their own.

use base::Scalar;
use reference::{BuiltIn, Function, Special};
use sema::{FunctionType, TypeKind};
use syntax::tree::ExprId;

use super::{
    Lowerer, Result, Rvalue,
    constant::{enumerator, integer},
    place::address,
};
use crate::{Address, Atomic, AtomicOp, BinaryOp, InstructionKind, Operand, Rounding, Type};

/// A call whose arguments have been evaluated.
struct Call {
    function: &'static Function,
    /// The parts of its name: `["atomic", "fetch", "add"]`.
    words: Vec<&'static str>,
    arguments: Vec<Operand>,
    result: Option<Type>,
    /// What each pointer parameter points to.
    pointees: Vec<Type>,
}

impl Lowerer<'_, '_> {
    pub(super) fn built_in(
        &mut self,
        expr: ExprId,
        function: &'static Function,
        signature: Option<FunctionType>,
        arguments: &[ExprId],
    ) -> Result<Rvalue> {
        if function.special() == Some(Special::Pipe) || function.id() == BuiltIn::Pipe {
            return Err(self.unsupported("pipes"));
        } else if function.id() == BuiltIn::Enqueue {
            return Err(self.unsupported("enqueueing from the device"));
        }
        let signature = signature.ok_or_else(|| self.cause_of_unknown(expr))?;
        let parameters = &self.model[signature.parameters];
        let is_void = self.model.kind(signature.result) == TypeKind::Void;
        let result = if is_void { None } else { Some(self.value_type(signature.result)?) };
        let mut operands = Vec::new();
        for (index, &argument) in arguments.iter().enumerate() {
            operands.push(
                match parameters.get(index).filter(|it| self.model.kind(**it) != TypeKind::Unknown)
                {
                    Some(parameter) => self.operand_as(argument, self.value_type(*parameter)?),
                    None => self.operand(argument)?,
                },
            );
        }
        let pointees = parameters
            .iter()
            .filter_map(|it| self.value_type(self.model.pointee(*it)?).ok())
            .collect();
        let call = Call {
            function,
            words: function.name().split('_').collect(),
            arguments: operands,
            result,
            pointees,
        };
        let value = self.evaluated_built_in(&call).ok_or_else(|| self.cause_of_unknown(expr))?;
        Ok(value.map_or(Rvalue::Void, Rvalue::Operand))
    }

    /// `None` if the arguments do not fit, as where the program declares the function itself.
    fn evaluated_built_in(&mut self, call: &Call) -> Option<Option<Operand>> {
        let (saturates, rounding) =
            (call.words.contains(&"sat"), call.words.last().and_then(|it| Rounding::from_name(it)));
        let kind = match (call.function.id(), &call.words[..], &call.arguments[..]) {
            (BuiltIn::Conversion, ["as", ..], &[value]) => {
                return self.reinterpret(value, call.result?).ok().map(Some);
            }
            (BuiltIn::Conversion, _, &[value]) => {
                InstructionKind::Convert { value, saturates, rounding }
            }
            (_, ["select"], &[otherwise, then, condition]) => {
                InstructionKind::Select { condition, then, otherwise }
            }
            (BuiltIn::VectorLoad, _, &[index, pointer]) => {
                InstructionKind::Load(self.vector_address(call, pointer, index, call.result?))
            }
            (BuiltIn::HalfLoad, _, &[index, pointer]) => {
                let ty = Type::vector(Scalar::Half, call.result?.width);
                let address = self.vector_address(call, pointer, index, ty);
                let value = self.code.compute(ty, InstructionKind::Load(address));
                InstructionKind::Convert { value, saturates, rounding }
            }
            (BuiltIn::Store, ["atomic", "init"], &[pointer, value]) => {
                InstructionKind::Store(address(pointer, self.code.type_of(value).stride()), value)
            }
            (BuiltIn::Store, _, &[mut value, index, pointer]) if call.result.is_none() => {
                let ty =
                    Type::vector(call.pointees.first()?.scalar, self.code.type_of(value).width);
                if ty != self.code.type_of(value) {
                    value = self
                        .code
                        .compute(ty, InstructionKind::Convert { value, saturates, rounding });
                }
                InstructionKind::Store(self.vector_address(call, pointer, index, ty), value)
            }
            (BuiltIn::Store, _, [arguments @ .., pointer]) => {
                let ty = *call.pointees.first()?;
                let [first, second] =
                    [(call.result?, false), (ty, true)].map(|(ty, is_second_result)| {
                        let arguments = arguments.to_vec();
                        self.code.compute(
                            ty,
                            InstructionKind::BuiltIn {
                                function: call.function,
                                arguments,
                                is_second_result,
                            },
                        )
                    });
                self.code
                    .emit(None, InstructionKind::Store(address(*pointer, ty.stride()), second));
                return Some(Some(first));
            }
            (BuiltIn::Barrier(scope), _, &[flags, ..]) => InstructionKind::Barrier { scope, flags },
            (BuiltIn::Fence, _, &[flags, order, scope]) => {
                InstructionKind::Fence { flags, order, scope }
            }
            (BuiltIn::Fence, words, &[flags]) => {
                let order = enumerator(match words[0] {
                    "read" => "memory_order_acquire",
                    "write" => "memory_order_release",
                    _ => "memory_order_acq_rel",
                });
                InstructionKind::Fence { flags, order, scope: enumerator("memory_scope_device") }
            }
            (BuiltIn::Atomic { .. } | BuiltIn::AtomicLoad, ..) => return self.atomic(call),
            (BuiltIn::AsyncCopy, ["async", ..], arguments) => {
                // The size of an element, which no operand's type tells.
                let size = integer(Type::ULONG, call.pointees.first()?.stride().into());
                InstructionKind::BuiltIn {
                    function: call.function,
                    arguments: [arguments, &[size]].concat(),
                    is_second_result: false,
                }
            }
            _ => InstructionKind::BuiltIn {
                function: call.function,
                arguments: call.arguments.clone(),
                is_second_result: false,
            },
        };
        let result = call.result.map(|it| self.code.local(it, None));
        self.code.emit(result, kind);
        Some(result.map(Operand::Local))
    }

    /// Where `vloadn` or `vstoren` goes. Only the forms with an `a` count three components as four, and need more than
    /// a component's alignment.
    fn vector_address(
        &mut self,
        call: &Call,
        pointer: Operand,
        index: Operand,
        ty: Type,
    ) -> Address {
        let (stride, alignment) = match call.words[0] {
            "vloada" | "vstorea" => (ty.stride(), ty.stride()),
            _ => (ty.size(), ty.component().size()),
        };
        address(self.offset(pointer, index, stride as i64), alignment)
    }

    fn atomic(&mut self, call: &Call) -> Option<Option<Operand>> {
        let (&pointer, rest) = call.arguments.split_first()?;
        let ty = *call.pointees.first()?;
        let words = call.words[1..].strip_suffix(&["explicit"]).unwrap_or(&call.words[1..]);
        let (zero, one) = (integer(ty, 0), integer(ty, 1));
        let (op, value, expected, rest) = match (words, rest) {
            (["inc"], _) => (AtomicOp::Add, one, zero, None),
            (["dec"], _) => (AtomicOp::Subtract, one, zero, None),
            (["xchg"], &[value]) => (AtomicOp::Exchange, value, zero, None),
            (["cmpxchg"], &[expected, value]) => (AtomicOp::CompareExchange, value, expected, None),
            (["load"], rest) => (AtomicOp::Load, zero, zero, Some(rest)),
            (["flag", "clear"], rest) => (AtomicOp::Store, zero, zero, Some(rest)),
            (["flag", ..], rest) => (AtomicOp::Exchange, one, zero, Some(rest)),
            (["compare", ..], [expected, value, ..]) => {
                let expected =
                    self.code.compute(ty, InstructionKind::Load(address(*expected, ty.stride())));
                (AtomicOp::CompareExchange, *value, expected, Some(&rest[2..]))
            }
            ([op @ ("store" | "exchange")] | ["fetch", op], [value, rest @ ..]) => {
                (AtomicOp::from_name(op)?, *value, zero, Some(rest))
            }
            ([op], &[value]) => (AtomicOp::from_name(op)?, value, zero, None),
            _ => return None,
        };
        // A compare-exchange has a second order, for when it fails.
        let scope = rest
            .and_then(|it| it.get(if op == AtomicOp::CompareExchange { 2 } else { 1 }).copied());
        let atomic = Atomic {
            op,
            ty,
            address: address(pointer, ty.stride()),
            value: self.convert(value, ty).ok()?,
            expected,
            order: rest.map(|it| it.first().copied().unwrap_or(enumerator("memory_order_seq_cst"))),
            scope: scope.unwrap_or(enumerator("memory_scope_device")),
        };
        let before = self.code.compute(ty, InstructionKind::Atomic(Box::new(atomic)));
        Some(match call.result {
            Some(_) if words[0] == "compare" => {
                Some(self.report_exchange(before, expected, call.arguments[1])?)
            }
            Some(result) => Some(self.convert(before, result).ok()?),
            None => None,
        })
    }

    /// Whether a C11 compare-exchange found the bits that it expected. If not, it stores what it found.
    fn report_exchange(
        &mut self,
        found: Operand,
        expected: Operand,
        pointer: Operand,
    ) -> Option<Operand> {
        let size = self.code.type_of(found).size();
        let bits = if size == 8 { Type::ULONG } else { Type::UINT };
        let (left, right) =
            (self.reinterpret(found, bits).ok()?, self.reinterpret(expected, bits).ok()?);
        let is_same =
            self.code.compute(Type::BOOL, InstructionKind::Binary(BinaryOp::Equal, left, right));
        let [failure, end] = [(); 2].map(|()| self.code.new_block());
        self.branch_on(is_same, end, failure);
        self.code.begin(failure);
        self.code.emit(None, InstructionKind::Store(address(pointer, size), found));
        self.code.begin(end);
        Some(is_same)
    }
}
