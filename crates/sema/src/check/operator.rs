//! Unary, binary and conditional operators, on scalars, vectors and pointers.

use syntax::tree::{BinaryOp, ExprId, ExprKind, UnaryOp};
use syntax::{Code, Span, TokenId, TokenRange};

use super::conversion::{encloses, overlap};
use super::pragma::ClangExtension;
use super::{Checker, constant};
use crate::model::{Category, ExprInfo};
use crate::{AddressSpace, Scalar, Type, TypeKind};

pub(super) type Operand = (ExprId, ExprInfo);

/// Why two operands are incompatible.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OperandMismatch {
    Types,
    NeedsIntegers,
    ShiftCount,
    /// A scalar outranks the components, which have this type.
    Outranks(Scalar),
    AddressSpaces,
    Pointees,
}

impl OperandMismatch {
    /// A sentence with a space before it, or nothing.
    fn explanation(self) -> String {
        match self {
            OperandMismatch::Types => String::new(),
            OperandMismatch::NeedsIntegers => " It takes only integers.".to_owned(),
            OperandMismatch::ShiftCount => {
                " The count must be a scalar, or as wide as what is shifted.".to_owned()
            }
            OperandMismatch::Outranks(element) => format!(
                " The scalar outranks the vector's components, so cast it to `{}`.",
                element.name()
            ),
            OperandMismatch::AddressSpaces => " They point to different address spaces.".to_owned(),
            OperandMismatch::Pointees => " They point to different types.".to_owned(),
        }
    }
}

impl Checker<'_> {
    pub(super) fn unary(
        &mut self,
        expr: ExprId,
        op: UnaryOp,
        operand: ExprId,
        facts: ExprInfo,
    ) -> ExprInfo {
        let at = self.range(expr);
        if self.is_unknown(facts.ty) {
            return ExprInfo::UNKNOWN;
        } else if op == UnaryOp::AddressOf {
            return self.address_of(at, facts);
        } else if op.is_step() {
            self.check_writable(operand, facts, at);
        }
        let facts = self.load(operand, facts);
        let result = match (op, self.kind(facts.ty), self.model.shape(facts.ty)) {
            (_, TypeKind::Unknown | TypeKind::Atomic(_), _) => Some(ExprInfo::UNKNOWN),
            (UnaryOp::Dereference, TypeKind::Pointer(pointee), _) => Some(ExprInfo {
                category: Category::Lvalue,
                ..ExprInfo::computed(pointee, facts.is_runtime)
            }),
            (UnaryOp::Dereference, ..) => None,
            (UnaryOp::Not, TypeKind::Vector(element, width), _) => Some(ExprInfo::computed(
                Type::vector(constant::signed(element), width),
                facts.is_runtime,
            )),
            (UnaryOp::Not, ..) => self.is_testable(facts.ty).then(|| match self.truth(facts) {
                Some(truth) => ExprInfo::known(Type::INT, (!truth).into()),
                None => ExprInfo::computed(Type::INT, facts.is_runtime),
            }),
            (_, TypeKind::Vector(element, _), _) if op.is_step() && element.is_float() => None,
            (_, TypeKind::Pointer(_), _) | (_, _, Some(_)) if op.is_step() => {
                Some(ExprInfo::computed(facts.ty, true))
            }
            (UnaryOp::Complement, _, Some((element, _))) if element.is_float() => None,
            (_, TypeKind::Vector(..), _) => Some(ExprInfo::computed(facts.ty, facts.is_runtime)),
            (_, _, Some((scalar, _))) => Some(self.scalar_unary(op, (operand, facts), scalar)),
            _ => None,
        };
        result.unwrap_or_else(|| {
            self.error(
                Code::TypeMismatch,
                at,
                format!("`{}` cannot be applied to {}.", op.text(), self.quoted(facts.ty)),
            );
            ExprInfo::UNKNOWN
        })
    }

    fn scalar_unary(&mut self, op: UnaryOp, (operand, facts): Operand, scalar: Scalar) -> ExprInfo {
        let promoted = constant::promoted(scalar);
        let ty = Type::scalar(promoted);
        self.record_conversion(operand, ty);
        let facts = self.converted(facts, ty);
        let bits = match op {
            UnaryOp::Negate if promoted.is_float() => facts.bits ^ 1 << 63,
            UnaryOp::Negate => facts.bits.wrapping_neg(),
            UnaryOp::Complement => !facts.bits,
            _ => facts.bits,
        };
        ExprInfo { bits: constant::convert(bits, promoted, promoted), ..facts }
    }

    fn address_of(&mut self, at: TokenRange, facts: ExprInfo) -> ExprInfo {
        let complaint = match (facts.category, self.kind(facts.ty)) {
            (_, TypeKind::Function(_)) if self.allows(ClangExtension::FunctionPointers) => {
                return ExprInfo::UNKNOWN;
            }
            (_, TypeKind::Function(_)) => "OpenCL C has no pointers to functions.",
            (Category::Lvalue, _) => {
                return ExprInfo::value(
                    self.model.types.pointer_to(facts.ty.or_in_space(AddressSpace::Private)),
                );
            }
            (Category::Rvalue, _) => "This is a value and not a variable, so it has no address.",
            _ => "The components of a vector have no address.",
        };
        self.error(Code::TypeMismatch, at, complaint);
        ExprInfo::UNKNOWN
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        (left, left_facts): Operand,
        right: ExprId,
    ) -> ExprInfo {
        let left = (left, self.load(left, left_facts));
        let right = (right, self.operand(right));
        self.apply(op, left, right)
    }

    #[inline]
    pub(super) fn apply(&mut self, op: BinaryOp, left: Operand, right: Operand) -> ExprInfo {
        let is_runtime = left.1.is_runtime || right.1.is_runtime && !op.is_logical();
        let result = match (self.model.shape(left.1.ty), self.model.shape(right.1.ty)) {
            (Some((a, _)), Some((b, _)))
                if needs_integers(op) && (a.is_float() || b.is_float()) =>
            {
                Err(OperandMismatch::NeedsIntegers)
            }
            (Some((a, 1)), Some((b, 1))) => {
                return self.scalar_binary(op, (left, a), (right, b), is_runtime);
            }
            (Some(a), Some(b)) => self.vector_binary(op, (left, a), (right, b)),
            _ => self.other_binary(op, left.1, right.1),
        };
        match result {
            Ok(Type::UNKNOWN) => ExprInfo::UNKNOWN,
            Ok(ty) => ExprInfo::computed(ty, is_runtime),
            Err(why) => self.invalid_operands(self.range(left.0).last.next(), left, right, why),
        }
    }

    #[cold]
    fn invalid_operands(
        &mut self,
        operator: TokenId,
        left: Operand,
        right: Operand,
        why: OperandMismatch,
    ) -> ExprInfo {
        let (a, b) = (self.quoted(left.1.ty), self.quoted(right.1.ty));
        let message =
            format!("`{}` cannot combine {a} and {b}.{}", self.text(operator), why.explanation());
        let mut error = self.diagnostic(Code::TypeMismatch, operator, message);
        if why == OperandMismatch::Types {
            error = self.with_conversion(error, right.0, right.1.ty, left.1.ty);
        }
        for (expr, facts) in [left, right] {
            let (range, is_double) =
                (self.range(expr), self.kind(facts.ty) == TypeKind::Scalar(Scalar::Double));
            if why == OperandMismatch::Outranks(Scalar::Float)
                && is_double
                && matches!(self.tree[expr].kind, ExprKind::Number)
            {
                error = error.with_fix(
                    "Make the literal a `float`",
                    self.source.editable(range).map(Span::after),
                    "f",
                );
            }
        }
        self.report(error);
        ExprInfo::UNKNOWN
    }

    #[inline]
    fn scalar_binary(
        &mut self,
        op: BinaryOp,
        (left, a): (Operand, Scalar),
        (right, b): (Operand, Scalar),
        is_runtime: bool,
    ) -> ExprInfo {
        if op.is_logical() {
            let truth = match self.truth(left.1) {
                Some(truth) if truth == (op == BinaryOp::Or) => Some(truth),
                Some(_) => self.truth(right.1),
                None => None,
            };
            return truth.map_or(ExprInfo::computed(Type::INT, is_runtime), |truth| {
                ExprInfo::known(Type::INT, truth.into())
            });
        }
        let common = if op.is_shift() { constant::promoted(a) } else { constant::common(a, b) };
        if a != common {
            self.record_conversion(left.0, Type::scalar(common));
        }
        if b != common && !op.is_shift() {
            self.record_conversion(right.0, Type::scalar(common));
        }
        let ty = if op.is_comparison() { Type::INT } else { Type::scalar(common) };
        if left.1.is_known && right.1.is_known {
            let (left, right) = (
                constant::convert(left.1.bits, a, common),
                constant::convert(right.1.bits, b, common),
            );
            return constant::fold(op, common, left, right)
                .map_or(ExprInfo::value(ty), |bits| ExprInfo::known(ty, bits));
        }
        ExprInfo::computed(ty, is_runtime)
    }

    fn vector_binary(
        &mut self,
        op: BinaryOp,
        left: (Operand, (Scalar, u8)),
        right: (Operand, (Scalar, u8)),
    ) -> Result<Type, OperandMismatch> {
        let ((_, left_width), (_, right_width)) = (left.1, right.1);
        if op.is_shift() {
            let fits = left_width == right_width || right_width == 1;
            return if fits { Ok(left.0.1.ty) } else { Err(OperandMismatch::ShiftCount) };
        }
        let ty = self.common_vector(left, right)?;
        let (element, width) = if left_width > 1 { left.1 } else { right.1 };
        Ok(if op.is_comparison() || op.is_logical() {
            Type::vector(constant::signed(element), width)
        } else {
            ty
        })
    }

    /// The type of two vectors, or of a vector and a scalar that widens to it.
    fn common_vector(
        &mut self,
        left: (Operand, (Scalar, u8)),
        right: (Operand, (Scalar, u8)),
    ) -> Result<Type, OperandMismatch> {
        let (vector, other) = if left.1.1 > 1 { (left, right) } else { (right, left) };
        let (((_, vector_facts), (element, _)), ((other_expr, other_facts), (scalar, width))) =
            (vector, other);
        if width > 1 {
            return if vector.1 == other.1 {
                Ok(vector_facts.ty)
            } else {
                Err(OperandMismatch::Types)
            };
        }
        if scalar > element && !matches!(self.kind(other_facts.ty), TypeKind::Enum(..)) {
            return Err(OperandMismatch::Outranks(element));
        }
        self.record_conversion(other_expr, vector_facts.ty);
        Ok(vector_facts.ty)
    }

    /// At least one operand is no number.
    fn other_binary(
        &mut self,
        op: BinaryOp,
        left: ExprInfo,
        right: ExprInfo,
    ) -> Result<Type, OperandMismatch> {
        use TypeKind::*;
        let is_equality = matches!(op, BinaryOp::Equal | BinaryOp::NotEqual);
        match (self.kind(left.ty), self.kind(right.ty)) {
            (Unknown | Atomic(_), _) | (_, Unknown | Atomic(_)) => Ok(Type::UNKNOWN),
            _ if op.is_logical() && self.is_testable(left.ty) && self.is_testable(right.ty) => {
                Ok(Type::INT)
            }
            (Pointer(a), Pointer(b)) if op.is_comparison() || op == BinaryOp::Subtract => {
                if !overlap(a, b) && !self.is_null(left) && !self.is_null(right) {
                    return Err(OperandMismatch::AddressSpaces);
                } else if op.is_comparison() {
                    return Ok(Type::INT);
                } else if !self.model.is_same_type(a, b) {
                    return Err(OperandMismatch::Pointees);
                }
                Ok(self
                    .named_built_in("ptrdiff_t")
                    .unwrap_or(Type::scalar(constant::signed(self.model.size_type()))))
            }
            (Pointer(_), _)
                if matches!(op, BinaryOp::Add | BinaryOp::Subtract)
                    && self.is_integer(right.ty) =>
            {
                Ok(left.ty)
            }
            (_, Pointer(_)) if op == BinaryOp::Add && self.is_integer(left.ty) => Ok(right.ty),
            (Pointer(_), _) if op.is_comparison() && self.is_integer(right.ty) => Ok(Type::INT),
            (_, Pointer(_)) if op.is_comparison() && self.is_integer(left.ty) => Ok(Type::INT),
            (Opaque(_), _) | (_, Opaque(_)) if is_equality => Ok(Type::INT),
            _ => Err(OperandMismatch::Types),
        }
    }

    pub(super) fn conditional(
        &mut self,
        condition: ExprId,
        then: Option<ExprId>,
        otherwise: ExprId,
    ) -> ExprInfo {
        let test = self.operand(condition);
        let left = then.map_or((condition, test), |then| (then, self.operand(then)));
        let right = (otherwise, self.operand(otherwise));
        let question = self.range(condition).last.next();
        let shapes = (self.model.shape(left.1.ty), self.model.shape(right.1.ty));
        let test_shape = self.model.shape(test.ty);
        if test_shape.map_or_else(|| !self.is_testable(test.ty), |(element, _)| element.is_float())
        {
            let advice = if test_shape.is_some() { " Compare it with zero." } else { "" };
            let message =
                format!("The condition of `?:` cannot be {}.{advice}", self.quoted(test.ty));
            self.error(Code::TypeMismatch, self.range(condition), message);
            return ExprInfo::UNKNOWN;
        }
        let ty = match (shapes, test_shape) {
            _ if self.is_unknown(test.ty) => Ok(Type::UNKNOWN),
            // With a vector as the condition, the arms are not promoted.
            ((Some((a, 1)), Some((b, 1))), Some((_, width @ 2..))) => {
                Ok(Type::vector(a.max(b), width))
            }
            ((Some((a, 1)), Some((b, 1))), _) => Ok(Type::scalar(constant::common(a, b))),
            ((Some(a), Some(b)), _) => self.common_vector((left, a), (right, b)),
            _ => self.common_other(left.1, right.1),
        };
        let ty = match ty {
            Ok(Type::UNKNOWN) => return ExprInfo::UNKNOWN,
            Ok(ty) => ty,
            Err(why) => return self.invalid_operands(question, left, right, why),
        };
        if let Some(((mask, width @ 2..), result)) = test_shape.zip(self.model.shape(ty))
            && (mask.size(), width) != (result.0.size(), result.1)
        {
            let message = format!(
                "The condition {} must have as many components as {}, of the same size.",
                self.quoted(test.ty),
                self.quoted(ty)
            );
            self.error(Code::TypeMismatch, question, message);
        }
        self.record_conversion(left.0, ty);
        self.record_conversion(right.0, ty);
        match self.truth(test) {
            Some(truth) => self.converted(if truth { left.1 } else { right.1 }, ty),
            None => ExprInfo::computed(ty, test.is_runtime),
        }
    }

    /// The type of the arms of `?:`, when one is no number.
    fn common_other(&mut self, left: ExprInfo, right: ExprInfo) -> Result<Type, OperandMismatch> {
        use TypeKind::*;
        match (self.kind(left.ty), self.kind(right.ty)) {
            (Unknown, _) | (_, Unknown) => Ok(Type::UNKNOWN),
            (Void, _) | (_, Void) => Ok(Type::VOID),
            (Pointer(_) | Opaque(_), _) if self.is_integer(right.ty) || self.is_null(right) => {
                Ok(left.ty)
            }
            (_, Pointer(_) | Opaque(_)) if self.is_integer(left.ty) || self.is_null(left) => {
                Ok(right.ty)
            }
            (Pointer(a), Pointer(b)) if !overlap(a, b) => Err(OperandMismatch::AddressSpaces),
            (Pointer(a), Pointer(b)) => {
                let (wider, other) =
                    if encloses(a.address_space(), b.address_space()) { (a, b) } else { (b, a) };
                let pointee = if self.model.is_same_type(a, b) { other } else { Type::VOID };
                Ok(self.model.types.pointer_to(pointee.within(wider)))
            }
            _ if self.model.is_same_type(left.ty, right.ty) => Ok(left.ty),
            _ => Err(OperandMismatch::Types),
        }
    }
}

fn needs_integers(op: BinaryOp) -> bool {
    op.is_shift()
        || matches!(op, BinaryOp::Remainder | BinaryOp::BitAnd | BinaryOp::BitXor | BinaryOp::BitOr)
}
