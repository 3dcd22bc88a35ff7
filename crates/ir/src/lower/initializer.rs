//! Initializers and string literals.

use base::{AddressSpace, Scalar};
use sema::{TypeKind, Value};
use syntax::{
    literal,
    tree::{Designator, ExprId, ExprKind},
};

use super::{
    Lowerer, Result, constant,
    place::{Use, moved, variable_address},
};
use crate::{Address, InstructionKind, Layout, Operand, Type, Variable, VariableId};

/// Each element of `[first ... last] = value` is a store of its own.
const MAX_DESIGNATED_RANGE: i128 = 1 << 16;

impl Lowerer<'_, '_> {
    /// What a list leaves out is zero.
    pub(super) fn initialize_private(
        &mut self,
        variable: VariableId,
        ty: sema::Type,
        value: ExprId,
    ) -> Result<()> {
        if matches!(self.tree[value].kind, ExprKind::InitializerList(_))
            || matches!(self.model.kind(ty), TypeKind::Array(..))
        {
            self.code.emit(None, InstructionKind::Zero(variable));
        }
        self.initialize(variable, 0, ty, value)
    }

    /// Initializes the part of a variable that has this offset and type.
    pub(super) fn initialize(
        &mut self,
        variable: VariableId,
        offset: u64,
        ty: sema::Type,
        value: ExprId,
    ) -> Result<()> {
        let to = moved(variable_address(variable), offset);
        match (self.model.kind(ty), self.tree[self.tree.without_parens(value)].kind) {
            (TypeKind::Array(..) | TypeKind::Record(_), ExprKind::InitializerList(elements)) => {
                for &element in &self.tree[elements] {
                    let (value, repeats) = self.designated(element)?;
                    let Some((start, part)) = self.model.initialized_part(value) else {
                        // `char name[] = { "text" }`
                        if matches!(self.tree[value].kind, ExprKind::String)
                            && self.tree[elements].len() == 1
                        {
                            self.initialize(variable, offset, ty, value)?;
                        }
                        continue;
                    };
                    for back in 0..repeats {
                        let earlier = if back == 0 { 0 } else { back * self.layout(part)?.size };
                        self.initialize(
                            variable,
                            (offset + start).saturating_sub(earlier),
                            part,
                            value,
                        )?;
                    }
                }
            }
            (TypeKind::Array(..) | TypeKind::Record(_), ExprKind::CompoundLiteral { list, .. })
                if self.unit.program[variable].space != AddressSpace::Private =>
            {
                self.initialize(variable, offset, ty, list)?;
            }
            (TypeKind::Array(..), ExprKind::String) => {
                let room = self.layout(ty)?.size as usize;
                for (index, byte) in self.string_bytes(value).into_iter().take(room).enumerate() {
                    self.initialize_with(
                        variable,
                        offset + index as u64,
                        constant::integer(Type::of(Scalar::UChar), byte.into()),
                    );
                }
            }
            (TypeKind::Array(..), _) => {
                let (from, layout) =
                    (self.address_of(value, Use::Access)?, self.layout(self.model.type_of(value))?);
                self.code.emit(None, InstructionKind::CopyMemory { to, from, layout });
            }
            (TypeKind::Record(_), _) => self.copy_aggregate(to, value)?,
            _ => {
                let value = self.initial_value(self.value_type(ty)?, value)?;
                self.initialize_with(variable, offset, value);
            }
        }
        Ok(())
    }

    /// An element's value, and how many parts it initializes. Those end with the one that the front end has noted.
    fn designated(&self, element: ExprId) -> Result<(ExprId, u64)> {
        let ExprKind::Designated { designators, value } = self.tree[element].kind else {
            return Ok((element, 1));
        };
        let mut repeats = 1;
        for designator in &self.tree[designators] {
            repeats = match *designator {
                _ if repeats > 1 => {
                    return Err(self.unsupported("a range of designators before another"));
                }
                Designator::Index { first, last: Some(last) } => {
                    match [first, last].map(|it| self.model.value(it)) {
                        [Some(Value::Int(first)), Some(Value::Int(last))]
                            if last - first < MAX_DESIGNATED_RANGE =>
                        {
                            last - first + 1
                        }
                        _ => return Err(self.unsupported("this range of designators")),
                    }
                }
                _ => 1,
            };
        }
        Ok((value, repeats.max(0) as u64))
    }

    /// The value of a scalar's or a vector's initializer, which may have braces.
    pub(super) fn initial_value(&mut self, ty: Type, value: ExprId) -> Result<Operand> {
        match self.tree[value].kind {
            ExprKind::InitializerList(elements) => match self.tree[elements] {
                [] => Ok(Operand::Constant(ty, 0)),
                [first, ..] if ty.width == 1 => self.initial_value(ty, first),
                _ => self.vector(ty, &self.tree[elements]),
            },
            _ => Ok(self.operand_as(value, ty)),
        }
    }

    /// A constant goes straight into the contents of a variable that outlives its function.
    fn initialize_with(&mut self, id: VariableId, offset: u64, value: Operand) {
        let variable = &mut self.unit.program.variables[id.index()];
        match value {
            Operand::Constant(ty, bits) if variable.space != AddressSpace::Private => {
                let (start, end) = (offset as usize, (offset + ty.size()) as usize);
                if end as u64 <= variable.layout.size {
                    variable.contents.resize(end.max(variable.contents.len()), 0);
                    for component in variable.contents[start..end].chunks_mut(ty.scalar.size()) {
                        component.copy_from_slice(&bits.to_le_bytes()[..ty.scalar.size()]);
                    }
                }
            }
            _ => self
                .code
                .emit(None, InstructionKind::Store(moved(variable_address(id), offset), value)),
        }
    }

    /// The bytes of adjacent literals, without the final zero.
    pub(super) fn string_bytes(&self, literal: ExprId) -> Vec<u8> {
        let source = self.model.source();
        let parts = source.tokens(self.tree[self.tree.without_parens(literal)].range);
        parts.iter().flat_map(|it| literal::unquote(source.text(*it))).collect()
    }

    pub(super) fn string(&mut self, expr: ExprId, contents: Vec<u8>) -> Address {
        let layout = Layout::array(Layout::of(Type::of(Scalar::Char)), contents.len() as u64 + 1);
        let variable =
            Variable { name: self.text(expr), space: AddressSpace::Constant, layout, contents };
        self.unit.program.variables.push(variable);
        variable_address(VariableId::new(self.unit.program.variables.len() - 1))
    }
}
