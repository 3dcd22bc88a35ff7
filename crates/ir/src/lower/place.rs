//! Expressions that name an object, and reading and writing one.

use base::AddressSpace;
use sema::{Length, SymbolKind, TypeKind, Value};
use syntax::{
    TokenId,
    tree::{ExprId, ExprKind, UnaryOp},
};

use super::{Binding, Lowerer, Result, Rvalue, constant};
use crate::{Address, Bound, InstructionKind, Layout, LocalId, Operand, Type, VariableId};

#[derive(Clone)]
pub(super) struct Place {
    pub(super) home: Home,
    /// The selected components, if it is a part of a vector.
    components: Option<Vec<u8>>,
}

#[derive(Clone, Copy)]
pub(super) enum Home {
    Local(LocalId),
    Memory(Address),
}

/// Why a place is wanted. A pointer may go one past an array's end, and an access may not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Access,
    AddressOf,
}

impl From<Home> for Place {
    fn from(home: Home) -> Place {
        Place { home, components: None }
    }
}

impl Place {
    /// `None` unless it is some adjacent bytes of memory. `ty` is its type, if that is no array or struct.
    pub(super) fn address(&self, ty: Option<Type>) -> Option<Address> {
        match (self.home, &self.components) {
            (Home::Memory(address), None) => Some(address),
            (Home::Memory(address), Some(components)) if is_contiguous(components) => {
                Some(moved(address, u64::from(components[0]) * ty?.scalar.size() as u64))
            }
            _ => None,
        }
    }
}

pub(super) fn address(pointer: Operand, alignment: u64) -> Address {
    Address { pointer, offset: 0, alignment, is_volatile: false }
}

pub(super) fn variable_address(variable: VariableId) -> Address {
    address(Operand::Variable(variable), 1)
}

/// `base`, some bytes further on.
pub(super) fn moved(base: Address, bytes: u64) -> Address {
    Address { offset: base.offset.wrapping_add(bytes), ..base }
}

impl Lowerer<'_, '_> {
    /// The object that an expression names. A value that is none is put in a temporary.
    pub(super) fn place(&mut self, expr: ExprId, usage: Use) -> Result<Place> {
        let ty = self.model.type_of(expr);
        if self.model.kind(ty) == TypeKind::Unknown {
            return Err(self.cause_of_unknown(expr));
        }
        let mut place =
            self.nested(self.tree[expr].range, |this| this.place_by_kind(expr, usage))?;
        if let Home::Memory(address) = &mut place.home {
            address.is_volatile |= ty.is_volatile();
        }
        Ok(place)
    }

    fn place_by_kind(&mut self, expr: ExprId, usage: Use) -> Result<Place> {
        let (ty, range) = (self.model.type_of(expr), self.tree[expr].range);
        let in_memory = |address| Ok(Home::Memory(address).into());
        match self.tree[expr].kind {
            ExprKind::Paren(inner) => self.place(inner, usage),
            ExprKind::Selection { associations, .. } => {
                let selected =
                    self.model.selected(associations).ok_or_else(|| self.cause_of_unknown(expr))?;
                self.place(selected, usage)
            }
            ExprKind::Name => match self.model.resolve(range.first) {
                // `__func__`
                None => in_memory(self.string(expr, self.code.function.name.clone().into_bytes())),
                Some(symbol)
                    if matches!(
                        self.model[symbol].kind,
                        SymbolKind::Variable | SymbolKind::Parameter
                    ) =>
                {
                    match self.binding(symbol)? {
                        Binding::Local(local) => Ok(Home::Local(local).into()),
                        Binding::Variable(variable) => in_memory(variable_address(variable)),
                    }
                }
                Some(_) => Err(self.cause_of_unknown(expr)),
            },
            ExprKind::String => in_memory(self.string(expr, self.string_bytes(expr))),
            ExprKind::Unary { op: UnaryOp::Dereference, operand } => {
                in_memory(address(self.operand_as(operand, Type::POINTER), self.alignment(ty)))
            }
            ExprKind::Index { base, index }
                if self.model.pointee(self.model.type_of(index)).is_some() =>
            {
                self.element(index, base, usage)
            }
            ExprKind::Index { base, index } => self.element(base, index, usage),
            ExprKind::Member { base, name: Some(name), .. } => self.member(base, name, usage),
            ExprKind::CompoundLiteral { list, .. } => {
                let layout = self.layout(ty)?;
                let variable = self.new_variable(self.text(expr), AddressSpace::Private, layout)?;
                self.initialize_private(variable, ty, list)?;
                in_memory(variable_address(variable))
            }
            _ => match self.rvalue(expr)? {
                Rvalue::Aggregate(address) => in_memory(address),
                Rvalue::Operand(value) => {
                    let local = self.code.local(self.code.type_of(value), None);
                    self.code.emit(Some(local), InstructionKind::Copy(value));
                    Ok(Home::Local(local).into())
                }
                Rvalue::Void => Err(self.cause_of_unknown(expr)),
            },
        }
    }

    pub(super) fn address_of(&mut self, expr: ExprId, usage: Use) -> Result<Address> {
        match self.place(expr, usage)?.home {
            Home::Memory(address) => Ok(address),
            Home::Local(_) => Err(self.unsupported(format!(
                "the address of `{}`, which is not in memory",
                self.text(expr)
            ))),
        }
    }

    fn member(&mut self, base: ExprId, name: TokenId, usage: Use) -> Result<Place> {
        let base_type = self.model.type_of(base);
        let (whole, mut place) = match self.model.pointee(base_type) {
            Some(whole) => {
                let pointer = self.operand_as(base, Type::POINTER);
                (whole, Home::Memory(address(pointer, self.alignment(whole))).into())
            }
            None => (base_type, self.place(base, usage)?),
        };
        if let TypeKind::Vector(_, width) = self.model.kind(whole) {
            let chosen = sema::swizzle_components(self.token_text(name), width);
            return Ok(select(place, chosen.map_err(|it| self.unsupported(it))?));
        }
        let offset = self.model.resolve(name).and_then(|it| self.model.offset_of(whole, it));
        match (&mut place.home, offset.filter(|_| self.model.layout(whole).is_some())) {
            (Home::Memory(address), Some(offset)) => *address = moved(*address, offset),
            _ => {
                return Err(self.unsupported(format!("the type `{}`", self.model.type_text(whole))));
            }
        }
        Ok(place)
    }

    fn element(&mut self, base: ExprId, index: ExprId, usage: Use) -> Result<Place> {
        let base_type = self.model.type_of(base);
        let (start, stride, length) = match self.model.kind(base_type) {
            TypeKind::Vector(scalar, width) => {
                let place = self.place(base, usage)?;
                if let Some(Value::Int(index)) = self.known_value(index)
                    && (0..width.into()).contains(&index)
                {
                    return Ok(select(place, vec![index as u8]));
                }
                (self.spilled(place, base)?, scalar.size() as i64, Some(width.into()))
            }
            TypeKind::Array(_, length) => {
                let length = match length {
                    Length::Known(length) if self.has_own_bound(base, length) => Some(length),
                    _ => None,
                };
                (self.address_of(base, usage)?, self.stride(base_type)?, length)
            }
            _ => {
                let alignment = self.model.pointee(base_type).map_or(1, |it| self.alignment(it));
                (
                    address(self.operand_as(base, Type::POINTER), alignment),
                    self.stride(base_type)?,
                    None,
                )
            }
        };
        let index = self.operand(index)?;
        let length = length.filter(|_| usage == Use::Access);
        if let Operand::Constant(_, index @ ..0x1000_0000) = index
            && length.is_none_or(|it| index < it)
        {
            return Ok(Home::Memory(moved(start, index.wrapping_mul(stride as u64))).into());
        }
        let bound = length.map(|length| Box::new(Bound { length, array: self.text(base) }));
        let kind = InstructionKind::Offset { pointer: start.pointer, index, stride, bound };
        let alignment = start.alignment.min(1 << stride.trailing_zeros().min(32));
        Ok(Home::Memory(Address {
            pointer: self.code.compute(Type::POINTER, kind),
            alignment,
            ..start
        })
        .into())
    }

    /// Whether an index is checked against the array's length, besides the end of its variable or buffer. Two idioms
    /// are left alone: `tile[0][i]` for any element of a matrix, and `data[1]` for a member of any length.
    fn has_own_bound(&self, array: ExprId, length: u64) -> bool {
        match self.tree[self.tree.without_parens(array)].kind {
            ExprKind::Member { .. } => length > 1,
            ExprKind::Index { index, .. } => {
                !matches!(self.tree[index].kind, ExprKind::Number)
                    || self.model.value(index) != Some(Value::Int(0))
            }
            _ => false,
        }
    }

    /// A vector in memory, so that a run-time index can select from it.
    fn spilled(&mut self, place: Place, vector: ExprId) -> Result<Address> {
        if let (Home::Memory(address), None) = (place.home, &place.components) {
            return Ok(address);
        }
        let ty = self.type_of(vector)?;
        let copy = variable_address(self.new_variable(
            self.text(vector),
            AddressSpace::Private,
            Layout::of(ty),
        )?);
        let value = self.read(&place, ty);
        self.code.emit(None, InstructionKind::Store(copy, value));
        Ok(copy)
    }

    /// The address as one pointer.
    pub(super) fn pointer(&mut self, Address { pointer, offset, .. }: Address) -> Operand {
        match offset {
            0 => pointer,
            _ => self.offset(pointer, constant::integer(Type::ULONG, offset.into()), 1),
        }
    }

    pub(super) fn offset(&mut self, pointer: Operand, index: Operand, stride: i64) -> Operand {
        self.code
            .compute(Type::POINTER, InstructionKind::Offset { pointer, index, stride, bound: None })
    }

    /// Only the selected components of a vector in memory are loaded, so that its other ones cannot race.
    pub(super) fn read(&mut self, place: &Place, ty: Type) -> Operand {
        match (place.home, &place.components) {
            (Home::Local(local), None) => Operand::Local(local),
            (Home::Local(local), Some(components)) => {
                self.swizzle(Operand::Local(local), components)
            }
            (Home::Memory(address), None) => self.code.compute(ty, InstructionKind::Load(address)),
            (Home::Memory(address), Some(components)) => {
                let size = ty.scalar.size() as u64;
                if is_contiguous(components) {
                    let first = moved(address, u64::from(components[0]) * size);
                    return self.code.compute(ty, InstructionKind::Load(first));
                }
                let load = |&index: &u8| {
                    let component = InstructionKind::Load(moved(address, u64::from(index) * size));
                    (self.code.compute(ty.component(), component), 0)
                };
                let parts = components.iter().map(load).collect();
                self.code.compute(ty, InstructionKind::Shuffle(parts))
            }
        }
    }

    pub(super) fn write(&mut self, place: &Place, mut value: Operand) {
        let size = self.code.type_of(value).scalar.size() as u64;
        match (place.home, &place.components) {
            (Home::Local(local), None) => self.code.emit(Some(local), InstructionKind::Copy(value)),
            (Home::Local(local), Some(components)) => {
                // As in `v.yx = v`.
                if value == Operand::Local(local) {
                    value =
                        self.code.compute(self.code.type_of(value), InstructionKind::Copy(value));
                }
                self.code.emit(
                    Some(local),
                    InstructionKind::Insert { components: components.clone(), value },
                );
            }
            (Home::Memory(address), None) => {
                self.code.emit(None, InstructionKind::Store(address, value))
            }
            (Home::Memory(address), Some(components)) if is_contiguous(components) => {
                self.code.emit(
                    None,
                    InstructionKind::Store(moved(address, u64::from(components[0]) * size), value),
                );
            }
            (Home::Memory(address), Some(components)) => {
                for (position, &index) in components.iter().enumerate() {
                    let component = self.swizzle(value, &[position as u8]);
                    self.code.emit(
                        None,
                        InstructionKind::Store(moved(address, u64::from(index) * size), component),
                    );
                }
            }
        }
    }
}

/// Some components of a vector, which may itself be a selection.
fn select(place: Place, chosen: Vec<u8>) -> Place {
    let components = match &place.components {
        Some(outer) => {
            chosen.iter().map(|it| outer[usize::from(*it).min(outer.len() - 1)]).collect()
        }
        None => chosen,
    };
    Place { components: Some(components), ..place }
}

fn is_contiguous(components: &[u8]) -> bool {
    components.windows(2).all(|it| it[1] == it[0] + 1)
}
