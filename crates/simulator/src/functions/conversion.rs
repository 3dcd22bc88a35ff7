//! Conversions between scalars, with rounding and saturation.

use std::cmp::Ordering;

use base::Scalar;
use ir::Rounding;

use super::{
    Function, checked,
    number::{Bits, from_real, next_real, to_real},
    total, variadic,
};

/// A real beyond an integer type's range gives the nearest end, as on GPUs. Without `saturates` that is flagged.
pub(crate) fn convert(
    from: Scalar,
    to: Scalar,
    saturates: bool,
    rounding: Option<Rounding>,
) -> Function {
    let (source, target) = (Bits::of(from), Bits::of(to));
    let is_nearest = matches!(rounding, None | Some(Rounding::NearestEven));
    match (from.is_float(), to.is_float()) {
        (false, false) if saturates => total(move |[a]| target.saturate(source.value(a))),
        (false, false) => total(move |[a]| target.wrap(a)),
        (true, false) => {
            // Both are powers of two, or 0, and so exact.
            let (least, end) = (target.limits().0 as f64, (target.limits().1 + 1) as f64);
            checked(move |[a]| {
                let real = to_real(from, a);
                let real = match rounding {
                    Some(Rounding::NearestEven) => real.round_ties_even(),
                    Some(Rounding::Up) => real.ceil(),
                    Some(Rounding::Down) => real.floor(),
                    Some(Rounding::TowardZero) | None => real,
                };
                match real < end && (real >= least || real > least - 1.0) {
                    true if target.is_signed() => (real as i64 as u64, false),
                    true => (real as u64, false),
                    false => (target.saturate(real as i128), !saturates),
                }
            })
        }
        (false, true) if is_nearest && from.size() < 8 => {
            total(move |[a]| from_real(to, a as i64 as f64))
        }
        (false, true) => total(move |[a]| {
            let exact = source.value(a);
            let nearest = if to == Scalar::Float {
                (exact as f32).to_bits().into()
            } else {
                from_real(to, exact as f64)
            };
            directed(to, nearest, Some((to_real(to, nearest) as i128).cmp(&exact)), rounding)
        }),
        (true, true) => total(move |[a]| {
            let exact = to_real(from, a);
            let nearest = from_real(to, exact);
            directed(to, nearest, to_real(to, nearest).partial_cmp(&exact), rounding)
        }),
    }
}

/// Corrects the nearest real, which compares to the exact value as `error` says.
fn directed(
    scalar: Scalar,
    nearest: u64,
    error: Option<Ordering>,
    rounding: Option<Rounding>,
) -> u64 {
    let is_negative = nearest & Bits::of(scalar).top() != 0;
    match (rounding, error, is_negative) {
        (Some(Rounding::Up), Some(Ordering::Less), _)
        | (Some(Rounding::TowardZero), Some(Ordering::Less), true) => {
            next_real(scalar, nearest, true)
        }
        (Some(Rounding::Down), Some(Ordering::Greater), _)
        | (Some(Rounding::TowardZero), Some(Ordering::Greater), false) => {
            next_real(scalar, nearest, false)
        }
        _ => nearest,
    }
}

/// The part of a component that begins at this byte.
pub(crate) fn extract(to: Scalar, byte: usize) -> Function {
    let bits = Bits::of(to);
    total(move |[a]| bits.wrap(a >> (8 * byte)))
}

/// Several components as the bytes of one, the lowest first.
pub(crate) fn join(from: Scalar, to: Scalar) -> Function {
    let (source, target) = (Bits::of(from), Bits::of(to));
    variadic(move |parts| {
        target.wrap(parts.iter().rev().fold(0, |all, it| all << source.count | it & source.mask))
    })
}
