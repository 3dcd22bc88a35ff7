//! The arithmetic of scalars: promotions, conversions and folding.

use syntax::Code;
use syntax::tree::{BinaryOp, ExprId};

use super::Checker;
use crate::model::ExprInfo;
use crate::{Scalar, Value};

pub(super) fn promoted(scalar: Scalar) -> Scalar {
    scalar.max(Scalar::Int)
}

/// C's usual arithmetic conversions. With OpenCL's fixed sizes, the higher rank always holds the lower.
pub fn common(left: Scalar, right: Scalar) -> Scalar {
    promoted(left.max(right))
}

/// The signed integer of the same size.
pub(super) fn signed(scalar: Scalar) -> Scalar {
    match scalar.size() {
        1 => Scalar::Char,
        2 => Scalar::Short,
        4 => Scalar::Int,
        _ => Scalar::Long,
    }
}

/// Converts a value that is held as `ExprInfo::bits` are.
pub(super) fn convert(bits: u64, from: Scalar, to: Scalar) -> u64 {
    let float = match from {
        _ if from.is_float() => f64::from_bits(bits),
        _ if from.is_unsigned() => bits as f64,
        _ => bits as i64 as f64,
    };
    let integer = match to {
        _ if !from.is_float() => bits,
        Scalar::ULong => float as u64,
        _ => float as i64 as u64,
    };
    match to {
        Scalar::Bool => (float != 0.0).into(),
        Scalar::Char => integer as i8 as u64,
        Scalar::UChar => integer as u8 as u64,
        Scalar::Short => integer as i16 as u64,
        Scalar::UShort => integer as u16 as u64,
        Scalar::Int => integer as i32 as u64,
        Scalar::UInt => integer as u32 as u64,
        Scalar::Long | Scalar::ULong => integer,
        Scalar::Half => half::f16::from_f64(float).to_f64().to_bits(),
        Scalar::Float => f64::from(float as f32).to_bits(),
        Scalar::Double => float.to_bits(),
    }
}

/// Applies an operator to two values of the type `operands`. A comparison gives 0 or 1.
pub(super) fn fold(op: BinaryOp, operands: Scalar, left: u64, right: u64) -> Option<u64> {
    if !operands.is_float() {
        // OpenCL takes a shift's count modulo the width.
        let right = if op.is_shift() { right % (operands.size() as u64 * 8) } else { right };
        return Some(convert(op.apply(left, right, operands.is_unsigned())?, operands, operands));
    }
    let (left, right) = (f64::from_bits(left), f64::from_bits(right));
    let number = |value: f64| convert(value.to_bits(), Scalar::Double, operands);
    Some(match op {
        BinaryOp::Add => number(left + right),
        BinaryOp::Subtract => number(left - right),
        BinaryOp::Multiply => number(left * right),
        BinaryOp::Divide => number(left / right),
        BinaryOp::Less => (left < right).into(),
        BinaryOp::Greater => (left > right).into(),
        BinaryOp::LessEqual => (left <= right).into(),
        BinaryOp::GreaterEqual => (left >= right).into(),
        BinaryOp::Equal => (left == right).into(),
        BinaryOp::NotEqual => (left != right).into(),
        _ => return None,
    })
}

impl Checker<'_> {
    /// Checks what must be an integer constant, such as "An array's size". Gives its value if that can be computed.
    pub(super) fn integer_constant(&mut self, expr: ExprId, what: &str) -> Option<i128> {
        let facts = self.operand(expr);
        if !self.is_integer(facts.ty) {
            self.error(
                Code::TypeMismatch,
                self.range(expr),
                format!("{what} must be an integer, not {}.", self.quoted(facts.ty)),
            );
        } else if facts.is_runtime {
            self.error(
                Code::NotConstant,
                self.range(expr),
                format!("{what} must be known when the program is built."),
            );
        }
        match self.model.value_of(facts)? {
            Value::Int(value) => Some(value),
            Value::Float(_) => None,
        }
    }

    /// Whether it is an integer scalar, or may be one.
    pub(super) fn is_integer(&self, ty: crate::Type) -> bool {
        self.model
            .shape(ty)
            .map_or_else(|| self.is_unknown(ty), |(scalar, width)| width == 1 && !scalar.is_float())
    }

    /// Whether a known scalar or pointer is other than zero.
    pub(super) fn truth(&self, facts: ExprInfo) -> Option<bool> {
        let scalar = self.model.shape(facts.ty).map_or(Scalar::ULong, |(scalar, _)| scalar);
        facts.is_known.then(|| convert(facts.bits, scalar, Scalar::Bool) != 0)
    }
}
