//! The operators.

use base::Scalar;
use ir::{AtomicOp, BinaryOp, UnaryOp};

use super::{
    Function, checked,
    number::{Bits, of_reals, real},
    total,
};

pub(crate) fn unary(op: UnaryOp, scalar: Scalar) -> Function {
    let bits = Bits::of(scalar);
    match op {
        UnaryOp::Complement => total(move |[a]| bits.wrap(!a)),
        UnaryOp::Negate if scalar.is_float() => total(move |[a]| a ^ bits.top()),
        UnaryOp::Negate => checked(move |[a]| {
            let result = bits.wrap(a.wrapping_neg());
            (result, overflow_is_undefined(scalar) && a != 0 && result == a)
        }),
    }
}

/// Vectors of `char` and `short` are not promoted, and programs count on their wrapping around.
fn overflow_is_undefined(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::Int | Scalar::Long)
}

/// `truth` is what a comparison gives if it holds.
pub(crate) fn binary(op: BinaryOp, scalar: Scalar, truth: u64) -> Function {
    if scalar.is_float() {
        real_binary(op, scalar, truth)
    } else {
        integer_binary(op, scalar, truth)
    }
}

fn real_binary(op: BinaryOp, scalar: Scalar, truth: u64) -> Function {
    let told = move |holds: bool| if holds { truth } else { 0 };
    match op {
        BinaryOp::Add => real(scalar, |[a, b]| a + b),
        BinaryOp::Subtract => real(scalar, |[a, b]| a - b),
        BinaryOp::Multiply => real(scalar, |[a, b]| a * b),
        BinaryOp::Equal => of_reals(scalar, move |_, [a, b]| told(a == b)),
        BinaryOp::NotEqual => of_reals(scalar, move |_, [a, b]| told(a != b)),
        BinaryOp::Less => of_reals(scalar, move |_, [a, b]| told(a < b)),
        BinaryOp::LessEqual => of_reals(scalar, move |_, [a, b]| told(a <= b)),
        BinaryOp::Greater => of_reals(scalar, move |_, [a, b]| told(a > b)),
        BinaryOp::GreaterEqual => of_reals(scalar, move |_, [a, b]| told(a >= b)),
        // Reals have no other operator.
        _ => real(scalar, |[a, b]| a / b),
    }
}

fn integer_binary(op: BinaryOp, scalar: Scalar, truth: u64) -> Function {
    let (bits, told) = (Bits::of(scalar), move |holds: bool| if holds { truth } else { 0 });
    let in_int = move |exact: u64| (bits.wrap(exact), bits.wrap(exact) != exact);
    let in_long = |(value, overflows): (i64, bool)| (value as u64, overflows);
    let count = move |count: u64| count as u32 & (bits.count - 1);
    match (op, scalar) {
        (BinaryOp::Add, Scalar::Int) => checked(move |[a, b]| in_int(a.wrapping_add(b))),
        (BinaryOp::Subtract, Scalar::Int) => checked(move |[a, b]| in_int(a.wrapping_sub(b))),
        (BinaryOp::Multiply, Scalar::Int) => checked(move |[a, b]| in_int(a.wrapping_mul(b))),
        (BinaryOp::Add, Scalar::Long) => {
            checked(move |[a, b]| in_long((a as i64).overflowing_add(b as i64)))
        }
        (BinaryOp::Subtract, Scalar::Long) => {
            checked(move |[a, b]| in_long((a as i64).overflowing_sub(b as i64)))
        }
        (BinaryOp::Multiply, Scalar::Long) => {
            checked(move |[a, b]| in_long((a as i64).overflowing_mul(b as i64)))
        }
        (BinaryOp::Add, _) => total(move |[a, b]| bits.wrap(a.wrapping_add(b))),
        (BinaryOp::Subtract, _) => total(move |[a, b]| bits.wrap(a.wrapping_sub(b))),
        (BinaryOp::Multiply, _) => total(move |[a, b]| bits.wrap(a.wrapping_mul(b))),
        (BinaryOp::Divide | BinaryOp::Remainder, _) => checked(move |[a, b]| {
            let (quotient, remainder) = match b {
                0 => return (0, true),
                _ if bits.is_signed() => (
                    (a as i64).wrapping_div(b as i64) as u64,
                    (a as i64).wrapping_rem(b as i64) as u64,
                ),
                _ => (a / b, a % b),
            };
            let overflows =
                overflow_is_undefined(scalar) && b == u64::MAX && a == bits.wrap(bits.top());
            (if op == BinaryOp::Divide { bits.wrap(quotient) } else { remainder }, overflows)
        }),
        (BinaryOp::And, _) => total(|[a, b]| a & b),
        (BinaryOp::Or, _) => total(|[a, b]| a | b),
        (BinaryOp::Xor, _) => total(|[a, b]| a ^ b),
        (BinaryOp::ShiftLeft, _) => total(move |[a, b]| bits.wrap(a << count(b))),
        (BinaryOp::ShiftRight, _) if bits.is_signed() => {
            total(move |[a, b]| (a as i64 >> count(b)) as u64)
        }
        (BinaryOp::ShiftRight, _) => total(move |[a, b]| a >> count(b)),
        (BinaryOp::Equal, _) => total(move |[a, b]| told(a == b)),
        (BinaryOp::NotEqual, _) => total(move |[a, b]| told(a != b)),
        (BinaryOp::Less, _) => total(move |[a, b]| told(bits.key(a) < bits.key(b))),
        (BinaryOp::LessEqual, _) => total(move |[a, b]| told(bits.key(a) <= bits.key(b))),
        (BinaryOp::Greater, _) => total(move |[a, b]| told(bits.key(a) > bits.key(b))),
        (BinaryOp::GreaterEqual, _) => total(move |[a, b]| told(bits.key(a) >= bits.key(b))),
    }
}

pub(crate) fn multiply_add(scalar: Scalar) -> Function {
    match scalar {
        Scalar::Double => real(scalar, |[a, b, c]| libm::fma(a, b, c)),
        // The product is exact in an `f64`.
        _ => real(scalar, |[a, b, c]| a * b + c),
    }
}

/// Of a condition, and the values for true and for false. Only the bits of `mask` count in the condition.
pub(crate) fn select(mask: u64) -> Function {
    total(move |[condition, then, otherwise]| if condition & mask != 0 { then } else { otherwise })
}

pub(crate) fn min(scalar: Scalar) -> Function {
    let bits = Bits::of(scalar);
    match scalar.is_float() {
        true => real(scalar, |[a, b]| super::math::fmin(a, b)),
        false => total(move |[a, b]| if bits.key(b) < bits.key(a) { b } else { a }),
    }
}

pub(crate) fn max(scalar: Scalar) -> Function {
    let bits = Bits::of(scalar);
    match scalar.is_float() {
        true => real(scalar, |[a, b]| super::math::fmax(a, b)),
        false => total(move |[a, b]| if bits.key(b) > bits.key(a) { b } else { a }),
    }
}

/// The new value, from the one in memory and the operand.
pub(crate) fn atomic(op: AtomicOp, scalar: Scalar) -> Function {
    match op {
        AtomicOp::Load => total(|[old, _]| old),
        AtomicOp::Store | AtomicOp::Exchange | AtomicOp::CompareExchange => total(|[_, new]| new),
        AtomicOp::Min => min(scalar),
        AtomicOp::Max => max(scalar),
        AtomicOp::Add => binary(BinaryOp::Add, scalar, 1),
        AtomicOp::Subtract => binary(BinaryOp::Subtract, scalar, 1),
        AtomicOp::And => binary(BinaryOp::And, scalar, 1),
        AtomicOp::Or => binary(BinaryOp::Or, scalar, 1),
        AtomicOp::Xor => binary(BinaryOp::Xor, scalar, 1),
    }
}
