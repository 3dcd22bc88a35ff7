//! Implicit conversions and casts.

use syntax::tree::{ExprId, ExprKind};
use syntax::{Code, Diagnostic, Edit, Fix, TokenId, TokenRange};

use super::{Checker, constant};
use crate::model::ExprInfo;
use crate::{AddressSpace, Type, TypeKind};

/// Why a value is converted.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Assign,
    Initialize,
    Pass,
    Return,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mismatch {
    Type,
    /// What the two pointers point to.
    AddressSpace(AddressSpace, AddressSpace),
}

/// Whether a pointer to `outer` can hold any pointer to `inner`.
pub(super) fn encloses(outer: Option<AddressSpace>, inner: Option<AddressSpace>) -> bool {
    outer == inner || outer == Some(AddressSpace::Generic) && inner != Some(AddressSpace::Constant)
}

pub(super) fn overlap(left: Type, right: Type) -> bool {
    encloses(left.address_space(), right.address_space())
        || encloses(right.address_space(), left.address_space())
}

impl Checker<'_> {
    /// Converts the value of `expr` as by assignment. An error runs from `first` to the end of `expr`.
    #[inline]
    pub(super) fn convert(
        &mut self,
        expr: ExprId,
        facts: ExprInfo,
        to: Type,
        purpose: Purpose,
        first: TokenId,
    ) -> ExprInfo {
        let to = to.unqualified();
        if facts.ty == to {
            return facts;
        }
        if let Some(mismatch) = self.mismatch(facts, to) {
            self.report_mismatch(expr, (facts.ty, to), mismatch, purpose, first);
            return ExprInfo::value(to);
        }
        self.record_conversion(expr, to);
        self.converted(facts, to)
    }

    /// The value after a conversion that is allowed.
    pub(super) fn converted(&self, facts: ExprInfo, to: Type) -> ExprInfo {
        match (self.model.shape(facts.ty), self.model.shape(to)) {
            (Some((from, 1)), Some((scalar, 1))) if facts.is_known => {
                ExprInfo::known(to, constant::convert(facts.bits, from, scalar))
            }
            _ if self.is_zero(facts) && matches!(self.kind(to), TypeKind::Pointer(_)) => {
                ExprInfo::known(to, 0)
            }
            _ => ExprInfo::computed(to, facts.is_runtime),
        }
    }

    /// Whether it is the constant 0, or might be for all that could be computed.
    pub(super) fn may_be_zero(&self, facts: ExprInfo) -> bool {
        self.is_integer(facts.ty) && !facts.is_runtime && (!facts.is_known || facts.bits == 0)
    }

    fn is_zero(&self, facts: ExprInfo) -> bool {
        facts.is_known && facts.bits == 0
    }

    /// `NULL`, which fits every address space.
    pub(super) fn is_null(&self, facts: ExprInfo) -> bool {
        self.is_zero(facts)
            && matches!(self.kind(facts.ty), TypeKind::Pointer(pointee) if self.kind(pointee) == TypeKind::Void)
    }

    /// Whether it can be a condition.
    pub(super) fn is_testable(&self, ty: Type) -> bool {
        !matches!(
            self.kind(ty),
            TypeKind::Void | TypeKind::Vector(..) | TypeKind::Record(_) | TypeKind::Image(_)
        )
    }

    /// Pointers to different types only earn a warning from compilers, so they match here.
    pub(super) fn mismatch(&self, facts: ExprInfo, to: Type) -> Option<Mismatch> {
        use TypeKind::*;
        let fits = match (self.kind(facts.ty), self.kind(to)) {
            (Unknown, _) | (_, Unknown) => true,
            (Scalar(_) | Enum(..) | Atomic(_), Scalar(_) | Enum(..) | Atomic(_) | Vector(..)) => {
                true
            }
            (Pointer(_), Scalar(crate::Scalar::Bool)) => true,
            (Pointer(_), Pointer(_) | Block(_) | Opaque(_)) if self.is_null(facts) => true,
            (Pointer(from), Pointer(to)) => return self.pointer_mismatch(from, to),
            (Scalar(_) | Enum(..), Pointer(_) | Block(_)) => self.may_be_zero(facts),
            (Scalar(_) | Enum(..), Opaque(_)) => self.is_integer(facts.ty),
            (Block(_), Block(_)) => true,
            (Void, _) => false,
            _ => self.model.is_same_type(facts.ty, to),
        };
        (!fits).then_some(Mismatch::Type)
    }

    fn pointer_mismatch(&self, from: Type, to: Type) -> Option<Mismatch> {
        let spaces = |from: Type, to: Type| {
            Some(Mismatch::AddressSpace(from.address_space()?, to.address_space()?))
        };
        match (self.kind(from), self.kind(to)) {
            _ if !encloses(to.address_space(), from.address_space()) => spaces(from, to),
            (TypeKind::Pointer(from), TypeKind::Pointer(to))
                if from.address_space() != to.address_space() =>
            {
                spaces(from, to)
            }
            _ => None,
        }
    }

    #[cold]
    fn report_mismatch(
        &mut self,
        expr: ExprId,
        (from, to): (Type, Type),
        mismatch: Mismatch,
        purpose: Purpose,
        first: TokenId,
    ) {
        let (given, wanted) = (self.quoted(from), self.quoted(to));
        let what = match purpose {
            Purpose::Assign => format!("Cannot assign {given} to {wanted}"),
            Purpose::Initialize => format!("Cannot initialize {wanted} with {given}"),
            Purpose::Pass => format!("Cannot pass {given} to a parameter of type {wanted}"),
            Purpose::Return => {
                format!("Cannot return {given} from a function that returns {wanted}")
            }
        };
        let last = self.range(expr).last;
        let at = TokenRange { first: first.min(last), last };
        let error = match mismatch {
            Mismatch::AddressSpace(from, to) => {
                let message = format!(
                    "{what}: a pointer to `{}` memory cannot point to `{}` memory.",
                    to.name(),
                    from.name()
                );
                self.diagnostic(Code::AddressSpace, at, message)
            }
            Mismatch::Type => self.with_conversion(
                self.diagnostic(Code::TypeMismatch, at, format!("{what}.")),
                expr,
                from,
                to,
            ),
        };
        self.report(error);
    }

    /// Between vectors of one width, offers the `convert_` function.
    pub(super) fn with_conversion(
        &self,
        mut error: Diagnostic,
        expr: ExprId,
        from: Type,
        to: Type,
    ) -> Diagnostic {
        let (TypeKind::Vector(_, given), TypeKind::Vector(element, wanted)) =
            (self.kind(from), self.kind(to))
        else {
            return error;
        };
        if given != wanted {
            error.message.push_str(&format!(" One has {given} components and the other {wanted}."));
            return error;
        }
        let function = format!("convert_{}{wanted}", element.name());
        error.message.push_str(&format!(" Vectors convert only through `{function}`."));
        if let Some(span) = self.source.editable(self.range(expr)) {
            let has_parens = matches!(self.tree[expr].kind, ExprKind::Paren(_));
            let open = Edit {
                span: span.before(),
                text: format!("{function}{}", if has_parens { "" } else { "(" }),
            };
            let close = (!has_parens).then(|| Edit { span: span.after(), text: ")".to_owned() });
            error.fixes.push(Fix {
                title: format!("Convert with `{function}`"),
                edits: [open].into_iter().chain(close).collect(),
            });
        }
        error
    }

    pub(super) fn cast(
        &mut self,
        at: TokenRange,
        (operand, facts): (ExprId, ExprInfo),
        to: Type,
    ) -> ExprInfo {
        use TypeKind::*;
        let to = to.unqualified();
        let is_valid = match (self.kind(facts.ty), self.kind(to)) {
            (_, Unknown) => return ExprInfo::UNKNOWN,
            (Unknown, _) | (_, Void | Opaque(_) | Block(_)) | (Opaque(_) | Block(_), _) => true,
            (Scalar(_) | Enum(..) | Atomic(_), Scalar(_) | Enum(..) | Vector(..)) => true,
            (Scalar(_) | Enum(..), Pointer(_)) => self.is_integer(facts.ty),
            (Pointer(_), Scalar(_) | Enum(..)) => self.is_integer(to),
            (Pointer(from), Pointer(pointee)) => {
                if !overlap(from, pointee) && !self.is_null(facts) {
                    let message = format!(
                        "Cannot cast {} to {}: a cast cannot change the address space.",
                        self.quoted(facts.ty),
                        self.quoted(to)
                    );
                    self.error(Code::AddressSpace, at, message);
                }
                true
            }
            (_, Record(record))
                if self.model.record(record).is_some_and(|record| record.is_union) =>
            {
                true
            }
            _ => self.model.is_same_type(facts.ty, to),
        };
        if !is_valid {
            let error = self.diagnostic(
                Code::TypeMismatch,
                at,
                format!("Cannot cast {} to {}.", self.quoted(facts.ty), self.quoted(to)),
            );
            self.report(self.with_conversion(error, operand, facts.ty, to));
            return ExprInfo::value(to);
        }
        self.converted(facts, to)
    }
}
