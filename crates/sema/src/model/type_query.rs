//! Inspecting and comparing types.

use super::Model;
use crate::{Access, Length, Scalar, SymbolId, Type, TypeKind};

impl Model {
    #[inline]
    pub fn kind(&self, ty: Type) -> TypeKind {
        match self.types.entry(ty).kind {
            TypeKind::Array(element, length) => TypeKind::Array(element.within(ty), length),
            kind => kind,
        }
    }

    /// The typedef through which the type was named, which may be a built-in such as `size_t`.
    pub fn typedef_of(&self, ty: Type) -> Option<SymbolId> {
        self.types.entry(ty).alias.map(|(typedef, _)| typedef)
    }

    /// What the type's typedef was declared as.
    pub fn aliased(&self, ty: Type) -> Option<Type> {
        self.types.entry(ty).alias.map(|(_, aliased)| aliased)
    }

    /// What a pointer points to, or an array's element.
    pub fn pointee(&self, ty: Type) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Pointer(pointee) | TypeKind::Array(pointee, _) => Some(pointee),
            _ => None,
        }
    }

    /// The element and width of a vector, or with a width of 1 a scalar or an enum.
    #[inline]
    pub fn shape(&self, ty: Type) -> Option<(Scalar, u8)> {
        match self.types.entry(ty).kind {
            TypeKind::Scalar(scalar) | TypeKind::Enum(_, scalar) => Some((scalar, 1)),
            TypeKind::Vector(scalar, width) => Some((scalar, width)),
            _ => None,
        }
    }

    /// `size_t`, without the name.
    pub fn size_type(&self) -> Scalar {
        if self.dialect.address_bits == 32 { Scalar::UInt } else { Scalar::ULong }
    }

    /// Whether the types are compatible, apart from their own qualifiers. The unknown type is the same as any.
    pub fn is_same_type(&self, left: Type, right: Type) -> bool {
        self.is_same_within(left, right, &mut 1000)
    }

    /// Typedefs can build types of any depth, so one that takes over `steps` counts as the same.
    fn is_same_within(&self, left: Type, right: Type, steps: &mut u32) -> bool {
        if left.unqualified() == right.unqualified() || *steps == 0 {
            return true;
        }
        *steps -= 1;
        let access = |ty: Type| ty.access().unwrap_or(Access::ReadOnly);
        match (self.kind(left), self.kind(right)) {
            (TypeKind::Unknown, _) | (_, TypeKind::Unknown) => true,
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => {
                a.has_same_cv_and_space(b) && self.is_same_within(a, b, steps)
            }
            (TypeKind::Array(_, Length::Known(a)), TypeKind::Array(_, Length::Known(b)))
                if a != b =>
            {
                false
            }
            (TypeKind::Array(a, _), TypeKind::Array(b, _))
            | (TypeKind::Block(a), TypeKind::Block(b)) => self.is_same_within(a, b, steps),
            (TypeKind::Pipe(a), TypeKind::Pipe(b)) => {
                access(left) == access(right) && self.is_same_within(a, b, steps)
            }
            (TypeKind::Image(a), TypeKind::Image(b)) => a == b && access(left) == access(right),
            (TypeKind::Function(a), TypeKind::Function(b)) => {
                let mut pairs = self[a.parameters]
                    .iter()
                    .zip(&self[b.parameters])
                    .chain([(&a.result, &b.result)]);
                a.parameters.len() == b.parameters.len()
                    && pairs.all(|(&a, &b)| self.is_same_within(a, b, steps))
            }
            (TypeKind::Enum(a, _), TypeKind::Enum(b, _)) => a == b,
            (TypeKind::Enum(_, a), TypeKind::Scalar(b))
            | (TypeKind::Scalar(a), TypeKind::Enum(_, b)) => a == b,
            (a, b) => a == b,
        }
    }
}
