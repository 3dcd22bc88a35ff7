//! Calls of the program's own functions, and of the compiler intrinsics that built-in macros expand to.

use base::AddressSpace;
use sema::{SymbolId, SymbolKind};
use syntax::tree::ExprId;

use super::{Lowerer, Result, Rvalue, place::variable_address};
use crate::{InstructionKind, Operand};

impl Lowerer<'_, '_> {
    pub(super) fn call(&mut self, call: ExprId, arguments: &[ExprId]) -> Result<Rvalue> {
        let Some(callee) = self.model.callee(call) else { return self.intrinsic(call, arguments) };
        let symbol = self.model[callee.symbol];
        match (symbol.kind, reference::function(self.model.name(callee.symbol))) {
            (SymbolKind::Function, None) => self.user_call(call, callee.symbol, arguments),
            (SymbolKind::Function, _)
                if callee.signature.is_some()
                    && self.unit.analysis.body(callee.symbol).is_some() =>
            {
                self.user_call(call, callee.symbol, arguments)
            }
            (SymbolKind::BuiltInFunction | SymbolKind::Function, Some(function)) => {
                self.built_in(call, function, callee.signature, arguments)
            }
            _ => Err(self.unsupported("blocks")),
        }
    }

    pub(super) fn calls_user_function(&self, expr: ExprId) -> bool {
        self.model.callee(expr).is_some_and(|it| self.model[it.symbol].kind == SymbolKind::Function)
    }

    fn user_call(
        &mut self,
        call: ExprId,
        symbol: SymbolId,
        arguments: &[ExprId],
    ) -> Result<Rvalue> {
        let name = self.model.name(symbol);
        // A prototype inside a header's function has an id that only that function's model knows.
        let body = self.unit.analysis.body(symbol).filter(|it| it.model.name(symbol) == name);
        let body =
            body.ok_or_else(|| self.unsupported(format!("`{name}`, which has no body here")))?;
        let callee = self
            .unit
            .function(body)
            .ok_or_else(|| self.unsupported(format!("the recursion of `{name}`")))?;
        let function = &self.unit.program[callee];
        let result = function.result.map(|it| function[it].ty);
        let parameters = Vec::from_iter(function.parameters.iter().map(|it| function[*it].ty));

        let (mut operands, mut aggregate) = (Vec::new(), None);
        if self.is_record(self.model.type_of(call)) {
            let layout = self.layout(self.model.type_of(call))?;
            let variable = self.new_variable(format!("{name}()"), AddressSpace::Private, layout)?;
            self.code.emit(None, InstructionKind::Declare(variable));
            operands.push(Operand::Variable(variable));
            aggregate = Some(Rvalue::Aggregate(variable_address(variable)));
        }
        if operands.len() + arguments.len() != parameters.len() {
            return Err(self.unsupported(format!("`{name}` with these arguments")));
        }
        for &argument in arguments {
            operands.push(if self.is_record(self.model.type_of(argument)) {
                let address = self.aggregate(argument)?;
                let pointer = self.pointer(address);
                self.convert(pointer, parameters[operands.len()])?
            } else {
                self.operand_as(argument, parameters[operands.len()])
            });
        }
        let result = result.map(|it| self.code.local(it, None));
        self.code.emit(result, InstructionKind::Call(callee, operands));
        Ok(result
            .map(|it| Rvalue::Operand(Operand::Local(it)))
            .or(aggregate)
            .unwrap_or(Rvalue::Void))
    }

    fn intrinsic(&mut self, call: ExprId, arguments: &[ExprId]) -> Result<Rvalue> {
        let value = match (self.token_text(self.tree[call].range.first), arguments) {
            ("__builtin_astype", &[value, _]) => {
                let (ty, value) = (self.type_of(call)?, self.operand(value)?);
                self.reinterpret(value, ty)?
            }
            ("__builtin_convertvector", &[value, _]) => self.operand_as(value, self.type_of(call)?),
            _ => return Err(self.cause_of_unknown(call)),
        };
        Ok(Rvalue::Operand(value))
    }
}
