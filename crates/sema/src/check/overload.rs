//! Choosing among overloads, by clang's rules: the best is no worse than any other in every argument.

use super::Checker;
use super::conversion::encloses;
use crate::model::ExprInfo;
use crate::{Scalar, SymbolId, Type, TypeKind};

/// A built-in, and its arguments' types with whether each may be a null pointer.
pub(super) type CallKey = (SymbolId, [Option<(Type, bool)>; 4]);

/// How well an argument fits a parameter, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Exact,
    AddsQualifier,
    ToGeneric,
    Promotion,
    Conversion,
    GenericConversion,
    /// A scalar becomes a vector.
    Widening,
    /// From here on, compilers warn.
    DropsQualifier,
    GenericDropsQualifier,
    /// A pointer to another type.
    OtherPointer,
    OtherGenericPointer,
    /// It does not fit.
    None,
}

/// A parameter. For a pointer it holds what that points to, which saves making the pointer's type.
#[derive(Clone, Copy)]
pub(super) struct Parameter {
    pub(super) ty: Type,
    pub(super) is_pointer: bool,
}

pub(super) enum Choice<T> {
    One(T),
    /// No overload is the best. These are the ones that none beats.
    Several(Vec<T>),
    None,
}

/// The viable overloads so far that no other is better than.
pub(super) struct ViableSet<T> {
    leaders: Vec<(T, Vec<Rank>)>,
}

impl<T> ViableSet<T> {
    pub(super) fn new() -> Self {
        ViableSet { leaders: Vec::new() }
    }

    pub(super) fn enter(&mut self, overload: T, ranks: &[Rank]) {
        if !self.leaders.iter().any(|(_, leader)| beats(leader, ranks)) {
            self.leaders.retain(|(_, leader)| !beats(ranks, leader));
            self.leaders.push((overload, ranks.to_vec()));
        }
    }

    pub(super) fn finish(mut self) -> Choice<T> {
        match self.leaders.len() {
            0 => Choice::None,
            1 => Choice::One(self.leaders.remove(0).0),
            _ => Choice::Several(self.leaders.into_iter().map(|(overload, _)| overload).collect()),
        }
    }
}

/// Whatever the other arguments say, an overload that earns a warning loses to one that does not.
fn beats(a: &[Rank], b: &[Rank]) -> bool {
    let warns_alone = |a: &[Rank], b: &[Rank]| {
        a.iter().zip(b).any(|(&a, &b)| a >= Rank::DropsQualifier && b < Rank::DropsQualifier)
    };
    !warns_alone(a, b) && (warns_alone(b, a) || a != b && a.iter().zip(b).all(|(a, b)| a <= b))
}

impl Checker<'_> {
    pub(super) fn parameter_of(&self, ty: Type) -> Parameter {
        match self.kind(ty) {
            TypeKind::Pointer(pointee) => Parameter { ty: pointee, is_pointer: true },
            _ => Parameter { ty, is_pointer: false },
        }
    }

    /// Fills `ranks`, and returns whether every argument fits.
    #[inline]
    pub(super) fn rank_all(
        &self,
        arguments: &[ExprInfo],
        parameters: impl Iterator<Item = Parameter>,
        ranks: &mut Vec<Rank>,
    ) -> bool {
        ranks.clear();
        for (&argument, parameter) in arguments.iter().zip(parameters) {
            match self.rank(argument, parameter) {
                Rank::None => return false,
                rank => ranks.push(rank),
            }
        }
        true
    }

    pub(super) fn rank(&self, argument: ExprInfo, parameter: Parameter) -> Rank {
        use TypeKind as Kind;
        match (self.kind(argument.ty), self.kind(parameter.ty)) {
            (Kind::Unknown, _) => Rank::Exact,
            (Kind::Pointer(pointee), _) if parameter.is_pointer && !self.is_null(argument) => {
                self.pointer_rank(pointee, parameter.ty)
            }
            _ if parameter.is_pointer && (self.is_null(argument) || self.may_be_zero(argument)) => {
                Rank::Conversion
            }
            _ if parameter.is_pointer => Rank::None,
            (_, Kind::Unknown) => Rank::Exact,
            (Kind::Vector(a, a_width), Kind::Vector(b, b_width))
                if (a, a_width) == (b, b_width) =>
            {
                Rank::Exact
            }
            (Kind::Vector(..), _) => Rank::None,
            (Kind::Scalar(from), Kind::Scalar(to)) if from == to => Rank::Exact,
            (Kind::Scalar(from), Kind::Scalar(Scalar::Int)) if from < Scalar::Int => {
                Rank::Promotion
            }
            (Kind::Scalar(Scalar::Float), Kind::Scalar(Scalar::Double)) => Rank::Promotion,
            (Kind::Scalar(_) | Kind::Enum(..), Kind::Vector(..)) => Rank::Widening,
            _ if self.model.is_same_type(argument.ty, parameter.ty) => Rank::Exact,
            _ if self.mismatch(argument, parameter.ty).is_none() => Rank::Conversion,
            _ => Rank::None,
        }
    }

    fn pointer_rank(&self, from: Type, to: Type) -> Rank {
        let is_same_space = from.address_space() == to.address_space();
        let (named, generic) = if !encloses(to.address_space(), from.address_space()) {
            (Rank::None, Rank::None)
        } else if from.is_const() && !to.is_const() || from.is_volatile() && !to.is_volatile() {
            if self.model.is_same_type(from, to) {
                (Rank::DropsQualifier, Rank::GenericDropsQualifier)
            } else {
                (Rank::OtherPointer, Rank::OtherGenericPointer)
            }
        } else if self.model.is_same_type(from, to) {
            let is_exact =
                (from.is_const(), from.is_volatile()) == (to.is_const(), to.is_volatile());
            (if is_exact { Rank::Exact } else { Rank::AddsQualifier }, Rank::ToGeneric)
        } else if self.kind(from) == TypeKind::Void || self.kind(to) == TypeKind::Void {
            (Rank::Conversion, Rank::GenericConversion)
        } else {
            (Rank::OtherPointer, Rank::OtherGenericPointer)
        };
        if is_same_space { named } else { generic }
    }
}
