//! The bits of constants.

use base::Scalar;
use half::f16;
use sema::Value;
use syntax::tree::{ExprId, ExprKind, Node};

use super::Lowerer;
use crate::{Operand, Type};

/// Converts a value as C does, to every component of `ty`.
pub(super) fn constant(ty: Type, value: Value) -> Operand {
    Operand::Constant(ty, bits(ty.scalar, value))
}

pub(super) fn integer(ty: Type, value: i128) -> Operand {
    constant(ty, Value::Int(value))
}

pub(super) fn bits(scalar: Scalar, value: Value) -> u64 {
    let (whole, real) = match value {
        Value::Int(whole) => (whole, whole as f64),
        Value::Float(real) => (real as i128, real),
    };
    let unused = 128 - 8 * scalar.size();
    match (scalar, value) {
        (Scalar::Bool, _) => (real != 0.0).into(),
        (Scalar::Half, _) => f16::from_f64(real).to_bits().into(),
        // Going through a double would round twice.
        (Scalar::Float, Value::Int(_)) => (whole as f32).to_bits().into(),
        (Scalar::Float, _) => (real as f32).to_bits().into(),
        (Scalar::Double, _) => real.to_bits(),
        _ if scalar.is_unsigned() => ((whole as u128) << unused >> unused) as u64,
        _ => (whole << unused >> unused) as u64,
    }
}

pub(super) fn value(scalar: Scalar, bits: u64) -> Value {
    match scalar {
        Scalar::Half => Value::Float(f16::from_bits(bits as u16).into()),
        Scalar::Float => Value::Float(f32::from_bits(bits as u32).into()),
        Scalar::Double => Value::Float(f64::from_bits(bits)),
        _ if scalar.is_unsigned() => Value::Int(bits.into()),
        _ => Value::Int((bits as i64).into()),
    }
}

/// The value of a built-in enumerator such as `memory_scope_device`, as a `uint`.
pub(super) fn enumerator(name: &str) -> Operand {
    match reference::constant(name).map(|it| it.definition) {
        Some(reference::Definition::Enumerator(value)) => integer(Type::UINT, value.into()),
        _ => unreachable!("{name} is an enumerator"),
    }
}

impl Lowerer<'_, '_> {
    /// The value of an expression that need not be evaluated. The front end also knows that of `(f(), 1)`, which must.
    pub(super) fn known_value(&self, expr: ExprId) -> Option<Value> {
        let is_comma = |node| matches!(node, Node::Expr(it) if matches!(self.tree[it].kind, ExprKind::Comma(_)));
        self.model.value(expr).filter(|_| !self.tree.walk(Node::Expr(expr)).any(is_comma))
    }
}
