//! Lowers a debugger's expression, which reads and writes the variables of a program that is running.

use sema::{Analysis, Expression, TypeKind};

use super::{Binding, Lowerer, Result, Unit, layouts::value_type, place::Use};
use crate::{FunctionId, InstructionKind, LocalId, Operand, Program, Type, VariableId};

/// An expression as a program of its own, with the functions that it calls.
pub struct Fragment {
    pub program: Program,
    /// Evaluates the expression. It has no parameters.
    pub function: FunctionId,
    /// The function's locals that stand for those of the debugged function, each with that one.
    pub shared_locals: Vec<(LocalId, LocalId)>,
    /// The same for variables.
    pub shared_variables: Vec<(VariableId, VariableId)>,
    /// Gets the result, if that is a scalar, a vector or a pointer.
    pub value: Option<LocalId>,
    /// Gets the address of the result, if that is in memory. With the result's size.
    pub address: Option<(LocalId, u64)>,
}

/// `expression` stands in the function `frame` of `debuggee`, which was lowered from `analysis`. The error names what
/// cannot be lowered.
pub fn lower_expression(
    analysis: &Analysis,
    expression: &Expression,
    debuggee: &Program,
    frame: FunctionId,
) -> std::result::Result<Fragment, String> {
    let mut unit = Unit::new(analysis);
    let (mut shared_locals, mut shared_variables) = (Vec::new(), Vec::new());
    let mut share = |program: &mut Program, theirs: VariableId| {
        let ours = VariableId::new(program.variables.len());
        program.variables.push(debuggee[theirs].without_contents());
        shared_variables.push((ours, theirs));
        ours
    };
    for &(name, variable) in &debuggee.lasting {
        unit.lasting.insert(name, share(&mut unit.program, variable));
    }
    let (Expression { model, root }, named) = (expression, expression.symbols());
    let range = model.tree()[*root].range;
    let mut lowerer = Lowerer::new(&mut unit, model, &debuggee[frame].name, range);
    for &(symbol, binding) in debuggee[frame].bindings.iter().filter(|it| named.contains(&it.0)) {
        let own = match binding {
            Binding::Variable(it) => Binding::Variable(share(&mut lowerer.unit.program, it)),
            Binding::Local(theirs) => {
                let ours = lowerer.code.local(debuggee[frame][theirs].ty, Some(model.name(symbol)));
                shared_locals.push((ours, theirs));
                Binding::Local(ours)
            }
        };
        lowerer.bindings.insert(symbol, own);
    }
    let (value, address) = lowerer.evaluation(*root).map_err(|it| it.what)?;
    for initializer in std::mem::take(&mut lowerer.unit.program.initializers).into_iter().rev() {
        lowerer.code.emit_on_entry(None, InstructionKind::Call(initializer, Vec::new()));
    }
    let function = lowerer.finish();
    Ok(Fragment {
        program: unit.finish(),
        function,
        shared_locals,
        shared_variables,
        value,
        address,
    })
}

/// [`Fragment::value`] and [`Fragment::address`].
type Results = (Option<LocalId>, Option<(LocalId, u64)>);

impl Lowerer<'_, '_> {
    fn evaluation(&mut self, root: syntax::tree::ExprId) -> Result<Results> {
        let ty = self.model.type_of(root);
        if self.model.kind(ty) == TypeKind::Void {
            return self.rvalue(root).map(|_| (None, None));
        } else if self.known_value(root).is_some() {
            let value = self.operand(root)?;
            return Ok((Some(self.keep(value)), None));
        }
        let place = self.place(root, Use::Access)?;
        let value_type = value_type(self.model, ty);
        let size = value_type.map_or(self.layout(ty)?.size, Type::size);
        let value = value_type.map(|it| self.read(&place, it)).map(|it| self.keep(it));
        let pointer = place.address(value_type).map(|it| self.pointer(it));
        Ok((value, pointer.map(|it| (self.keep(it), size))))
    }

    /// Copies a value to a local that outlives the function, as one with a name does.
    fn keep(&mut self, value: Operand) -> LocalId {
        let local = self.code.local(self.code.type_of(value), Some("the result"));
        self.code.emit(Some(local), InstructionKind::Copy(value));
        local
    }
}
