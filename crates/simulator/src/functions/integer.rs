//! The built-ins of integers.

use base::Scalar;

use super::{Function, number::Bits, operator, total};

/// `scalar` is the first argument's type.
pub(crate) fn by_name(name: &str, scalar: Scalar, result: Scalar) -> Option<Function> {
    let (bits, result) = (Bits::of(scalar), Bits::of(result));
    let exact = move |function: fn(i128, i128) -> i128| {
        total(move |[a, b]| result.saturate(function(bits.value(a), bits.value(b))))
    };
    let high =
        move |a: u64, b: u64| (bits.value(a).wrapping_mul(bits.value(b)) >> bits.count) as u64;
    Some(match name {
        "min" => operator::min(scalar),
        "max" => operator::max(scalar),
        "clamp" => total(move |[x, low, high]| {
            bits.key(bits.key(x).max(bits.key(low)).min(bits.key(high)))
        }),
        "abs" => total(move |[x]| bits.value(x).unsigned_abs() as u64),
        "abs_diff" => exact(|a, b| (a - b).abs()),
        "add_sat" => exact(|a, b| a + b),
        "sub_sat" => exact(|a, b| a - b),
        "hadd" => exact(|a, b| (a + b) >> 1),
        "rhadd" => exact(|a, b| (a + b + 1) >> 1),
        "mul_hi" => total(move |[a, b]| bits.wrap(high(a, b))),
        "mad_hi" => total(move |[a, b, c]| bits.wrap(high(a, b).wrapping_add(c))),
        "mad_sat" => total(move |[a, b, c]| {
            bits.saturate(bits.value(a).saturating_mul(bits.value(b)).saturating_add(bits.value(c)))
        }),
        "mul24" => total(move |[a, b]| bits.wrap(a.wrapping_mul(b))),
        "mad24" => total(move |[a, b, c]| bits.wrap(a.wrapping_mul(b).wrapping_add(c))),
        "rotate" => total(move |[x, count]| {
            let (x, left) = (x & bits.mask, count as u32 & (bits.count - 1));
            bits.wrap(x << left | x >> (left.wrapping_neg() & (bits.count - 1)))
        }),
        "clz" => total(move |[x]| ((x & bits.mask).leading_zeros() - (64 - bits.count)).into()),
        "ctz" => total(move |[x]| x.trailing_zeros().min(bits.count).into()),
        "popcount" => total(move |[x]| (x & bits.mask).count_ones().into()),
        "upsample" => total(move |[high, low]| high << bits.count | low),
        "bit_reverse" => total(move |[x]| bits.wrap(x.reverse_bits() >> (64 - bits.count))),
        "bitfield_insert" => total(move |[base, insert, offset, count]| {
            let field = ones(count).unbounded_shl(offset as u32);
            bits.wrap(base & !field | insert.unbounded_shl(offset as u32) & field)
        }),
        "bitfield_extract_signed" | "bitfield_extract_unsigned" => {
            total(move |[base, offset, count]| {
                let field = (base & bits.mask).unbounded_shr(offset as u32) & ones(count);
                let sign = if result.is_signed() { ones(count) ^ ones(count) >> 1 } else { 0 };
                result.wrap((field ^ sign).wrapping_sub(sign))
            })
        }
        _ => return packed_dot(name, result),
    })
}

/// For integers and reals alike.
pub(crate) fn bitselect() -> Function {
    total(|[a, b, mask]| a & !mask | b & mask)
}

fn ones(count: u64) -> u64 {
    !u64::MAX.unbounded_shl(count as u32)
}

/// The dot product of the bytes of two `uint`s. Letters in the name say which are signed.
fn packed_dot(name: &str, result: Bits) -> Option<Function> {
    let (accumulates, signs) = match Vec::from_iter(name.split('_'))[..] {
        ["dot", "4x8packed", signs, _] => (false, signs.as_bytes()),
        ["dot", "acc", "sat", "4x8packed", signs, _] => (true, signs.as_bytes()),
        _ => return None,
    };
    let [left, right] =
        [0, 1].map(|it| Bits::of(if signs[it] == b's' { Scalar::Char } else { Scalar::UChar }));
    let dot = move |a: u64, b: u64| -> i128 {
        [0, 8, 16, 24]
            .map(|it| left.value(left.wrap(a >> it)) * right.value(right.wrap(b >> it)))
            .iter()
            .sum()
    };
    Some(match accumulates {
        true => total(move |[a, b, sum]| result.saturate(dot(a, b) + result.value(sum))),
        false => total(move |[a, b]| dot(a, b) as u64),
    })
}
