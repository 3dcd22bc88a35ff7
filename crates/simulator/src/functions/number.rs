//! Between the bits of a component and the number that they mean.

use base::Scalar;
use half::f16;

use super::{Function, total};

/// The width and the signedness of a type. Reals count as unsigned.
#[derive(Clone, Copy)]
pub(crate) struct Bits {
    pub(crate) count: u32,
    pub(crate) mask: u64,
    /// The sign bit of a signed integer, and otherwise 0.
    sign: u64,
}

impl Bits {
    pub(crate) fn of(scalar: Scalar) -> Bits {
        let count = 8 * scalar.size() as u32;
        let is_signed = !scalar.is_unsigned() && !scalar.is_float();
        Bits { count, mask: u64::MAX >> (64 - count), sign: u64::from(is_signed) << (count - 1) }
    }

    /// Cuts a value to the type, and extends it again.
    #[inline]
    pub(crate) fn wrap(self, value: u64) -> u64 {
        ((value & self.mask) ^ self.sign).wrapping_sub(self.sign)
    }

    pub(crate) fn is_signed(self) -> bool {
        self.sign != 0
    }

    pub(crate) fn top(self) -> u64 {
        1 << (self.count - 1)
    }

    #[inline]
    pub(crate) fn value(self, bits: u64) -> i128 {
        if self.is_signed() { (bits as i64).into() } else { bits.into() }
    }

    /// A key that orders integers as their values are ordered.
    #[inline]
    pub(crate) fn key(self, bits: u64) -> u64 {
        bits ^ u64::from(self.is_signed()) << 63
    }

    /// The least and the greatest integer.
    #[inline]
    pub(crate) fn limits(self) -> (i128, i128) {
        (-i128::from(self.sign), i128::from(self.mask - self.sign))
    }

    #[inline]
    pub(crate) fn saturate(self, value: i128) -> u64 {
        let (least, greatest) = self.limits();
        value.clamp(least, greatest) as u64
    }
}

#[inline]
pub(crate) fn to_real(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        Scalar::Float => f32::from_bits(bits as u32).into(),
        Scalar::Half => f16::from_bits(bits as u16).into(),
        _ => f64::from_bits(bits),
    }
}

/// Up to eight bytes, the lowest first.
pub(crate) fn from_bytes<'a>(bytes: impl DoubleEndedIterator<Item = &'a u8>) -> u64 {
    bytes.rev().fold(0, |all, it| all << 8 | u64::from(*it))
}

/// Rounds to the nearest.
#[inline]
pub(crate) fn from_real(scalar: Scalar, value: f64) -> u64 {
    match scalar {
        Scalar::Float => (value as f32).to_bits().into(),
        Scalar::Half => to_half(value),
        _ => value.to_bits(),
    }
}

/// Goes through a `float` that is rounded to odd, which makes the second rounding the only one that counts.
fn to_half(value: f64) -> u64 {
    let nearest = value as f32;
    let bits = match nearest.to_bits() {
        bits if f64::from(nearest) == value || !nearest.is_finite() => bits,
        bits if f64::from(nearest).abs() > value.abs() => (bits - 1) | 1,
        bits => bits | 1,
    };
    f16::from_f32(f32::from_bits(bits)).to_bits().into()
}

/// The neighbouring real above or below.
pub(crate) fn next_real(scalar: Scalar, bits: u64, is_up: bool) -> u64 {
    let sign = Bits::of(scalar).top();
    match bits & !sign {
        0 if is_up => 1,
        0 => sign | 1,
        _ if is_up == (bits & sign == 0) => bits + 1,
        _ => bits - 1,
    }
}

/// A function of reals. It is computed in `f64` and then rounded, which is exact for the arithmetic operators and the
/// square root, and within one unit in the last place for the other functions of `float` and `half`.
pub(crate) fn real<const N: usize>(
    scalar: Scalar,
    function: impl Fn([f64; N]) -> f64 + Send + Sync + 'static,
) -> Function {
    of_reals(scalar, move |scalar, operands| from_real(scalar, function(operands)))
}

/// A function from reals to any bits. `float` gets a loop of its own, without a test of the type.
pub(crate) fn of_reals<const N: usize>(
    scalar: Scalar,
    function: impl Fn(Scalar, [f64; N]) -> u64 + Send + Sync + 'static,
) -> Function {
    let reals =
        |scalar, operands: [u64; N]| std::array::from_fn(|it| to_real(scalar, operands[it]));
    match scalar {
        Scalar::Float => {
            total(move |operands| function(Scalar::Float, reals(Scalar::Float, operands)))
        }
        _ => total(move |operands| function(scalar, reals(scalar, operands))),
    }
}

/// The nearest `double` to a component. Bits above its type's are ignored.
pub fn to_number(scalar: Scalar, bits: u64) -> f64 {
    let own = Bits::of(scalar);
    if scalar.is_float() { to_real(scalar, bits) } else { own.value(own.wrap(bits)) as f64 }
}

/// A component as a message shows it. Bits above its type's are ignored.
pub fn show(scalar: Scalar, bits: u64) -> String {
    match scalar {
        Scalar::Double => format!("{:?}", f64::from_bits(bits)),
        Scalar::Float | Scalar::Half => format!("{:?}", to_real(scalar, bits) as f32),
        _ => Bits::of(scalar).value(Bits::of(scalar).wrap(bits)).to_string(),
    }
}
