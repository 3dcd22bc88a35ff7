//! Checks an output against what it should be.

use std::{borrow::Borrow, cell::LazyCell};

use protocol::runs::{Comparison, Mismatch};

use crate::{Array, Lane, Number, number::Encoding};

const MISMATCHES_NAMED: usize = 10;

/// How far a number may be off. It must meet one of the two.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tolerance {
    /// For a real, a share of the wanted number. Small numbers are often the difference of larger ones and carry
    /// their error, so it is at least that share of the data's typical size, or of 1 if that is less. For an
    /// integer it is a plain distance.
    pub relative: f64,
    pub absolute: f64,
}

impl Array {
    /// Compares the elements that both have. NaN matches NaN.
    pub fn compare(&self, wanted: &Array, tolerance: Tolerance) -> Comparison {
        Array::compare_parts([self], wanted, tolerance)
    }

    /// Like [`Array::compare`], for an array that comes in consecutive parts.
    pub fn compare_parts(
        parts: impl IntoIterator<Item: Borrow<Array>>,
        wanted: &Array,
        tolerance: Tolerance,
    ) -> Comparison {
        let mut result = Comparison { tolerance: tolerance.relative, ..Comparison::default() };
        let (mut start, scales) = (0, LazyCell::new(|| wanted.scales()));
        for part in parts {
            let part: &Array = part.borrow();
            let count = part.count().min(wanted.count() - start);
            result.compared += (count * part.lanes.len()) as u64;
            let is_identical = part.element == wanted.element
                && wanted.bytes[start * wanted.stride..].starts_with(&part.bytes);
            for index in 0..if is_identical { 0 } else { count } {
                for ((lane, wanted_lane), &scale) in
                    part.lanes.iter().zip(&wanted.lanes).zip(&*scales)
                {
                    let (got, exact) =
                        (part.get(index, lane), wanted.get(start + index, wanted_lane));
                    // A reference in doubles is met by the nearest float.
                    let want =
                        if lane.scalar.is_float() { lane.scalar.convert(exact) } else { exact };
                    if is_close(got, want, scale, tolerance) {
                        continue;
                    }
                    result.mismatches += 1;
                    if result.first.len() < MISMATCHES_NAMED {
                        result.first.push(Mismatch {
                            index: (start + index) as u64,
                            component: lane.path.clone(),
                            actual: lane.scalar.format(got),
                            expected: wanted_lane.scalar.format(exact),
                        });
                    }
                }
            }
            start += count;
        }
        result
    }

    /// Whether every number is 0.
    pub fn is_zero(&self) -> bool {
        self.lanes.iter().all(|lane| self.column(lane, 0..self.count()).all(|it| it == 0.0))
    }

    /// The typical size of each lane, up to 1. A lane of zeros takes the smallest of the others.
    fn scales(&self) -> Vec<f64> {
        let sizes: Vec<Option<f64>> = self.lanes.iter().map(|it| self.typical_size(it)).collect();
        let smallest = sizes.iter().flatten().copied().fold(1.0, f64::min);
        sizes.into_iter().map(|it| it.unwrap_or(smallest).min(1.0)).collect()
    }

    /// The median size of the numbers other than 0, rounded down to a power of two. A few large numbers do not move
    /// it, as they would a mean.
    fn typical_size(&self, lane: &Lane) -> Option<f64> {
        const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
        let mut by_exponent = [0usize; 2048];
        for number in self.column(lane, 0..self.count()).filter(|it| it.is_finite() && *it != 0.0) {
            by_exponent[(number.abs().to_bits() >> FRACTION_BITS) as usize] += 1;
        }
        let (all, mut seen) = (by_exponent.iter().sum::<usize>(), 0);
        let median = by_exponent.iter().position(|count| {
            seen += count;
            *count > 0 && 2 * seen >= all
        })?;
        Some(f64::from_bits((median as u64) << FRACTION_BITS))
    }
}

fn is_close(
    got: Number,
    want: Number,
    scale: f64,
    Tolerance { relative, absolute }: Tolerance,
) -> bool {
    let tolerance = relative.max(absolute);
    match (got, want) {
        (Number::Integer(got), Number::Integer(want)) => {
            got == want || got.abs_diff(want) as f64 <= tolerance
        }
        (Number::Integer(_), Number::Real(want)) => (got.to_f64() - want).abs() <= tolerance,
        (Number::Real(got), _) => {
            let want = want.to_f64();
            let allowed = absolute.max(relative * want.abs().max(scale));
            let is_near = want.is_finite() && (got - want).abs() <= allowed;
            got == want || is_near || (got.is_nan() && want.is_nan())
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::{Scalar, Tolerance, Type, fixtures::*};

    fn wrong(types: [Scalar; 2], got: Value, want: Value, tolerance: f64) -> Vec<u64> {
        let [got, want] =
            [(types[0], got), (types[1], want)].map(|it| array(&Type::Scalar(it.0), it.1));
        let tolerance = Tolerance { relative: tolerance, absolute: 0.0 };
        got.compare(&want, tolerance).first.iter().map(|it| it.index).collect()
    }

    #[test]
    fn the_tolerance_shrinks_with_the_data() {
        let floats = [Scalar::Float; 2];
        assert_eq!(wrong(floats, json!([0, 2.00001e-10]), json!([1e-10, 2e-10]), 1e-5), [0]);
        // One large number hides nothing, and the rounding error of a difference is no mismatch.
        assert_eq!(wrong(floats, json!([1, 0, 0]), json!([1, 1e-10, 2e-10]), 1e-5), [1, 2]);
        assert_eq!(wrong(floats, json!([1, 3e-8, -1]), json!([1, -1e-8, -1]), 1e-5), [0; 0]);
        assert_eq!(wrong(floats, json!([1e-7, 1e-3]), json!([0, 0]), 1e-5), [1]);
    }

    #[test]
    fn each_component_has_its_own_scale() {
        let pair = Type::Vector(Scalar::Float, 2);
        let [got, want] = [json!([5, 0]), json!([5, 1e-10])].map(|it| array(&pair, it));
        let mismatches =
            |absolute| got.compare(&want, Tolerance { relative: 1e-5, absolute }).mismatches;
        assert_eq!((mismatches(0.0), mismatches(1e-9)), (1, 0));
    }

    #[test]
    fn the_tolerance_grows_with_reals_but_not_with_integers() {
        let (got, want) = (json!([0.005, 1005, 1020, 0.02]), json!([0, 1000, 1000, 0]));
        assert_eq!(wrong([Scalar::Float; 2], got, want, 0.01), [2, 3]);
        assert_eq!(wrong([Scalar::UChar; 2], json!([201, 202]), json!([200, 200]), 1.0), [1]);
        assert_eq!(wrong([Scalar::ULong; 2], json!([u64::MAX]), json!([u64::MAX - 1]), 0.0), [0]);
    }

    #[test]
    fn nan_and_infinity_match_only_themselves() {
        let got = json!(["nan", "nan", 1, "inf", 1, "-inf"]);
        let want = json!(["nan", 1, "nan", "inf", "inf", "inf"]);
        assert_eq!(wrong([Scalar::Float; 2], got, want, 1.0), [1, 2, 4, 5]);
    }

    #[test]
    fn a_double_is_met_by_the_nearest_float() {
        let types = [Scalar::Float, Scalar::Double];
        assert_eq!(wrong(types, json!([0.1, 0.1]), json!([0.1, 0.1000001]), 0.0), [1]);
    }

    #[test]
    fn padding_is_not_compared() {
        let want = array(&body(), json!([1]));
        let mut bytes = want.bytes().to_vec();
        (bytes[12], bytes[20]) = (9, 9);
        let result = want.with_bytes(bytes).compare(&want, Tolerance::default());
        assert_eq!((result.mismatches, result.first[0].component.as_str()), (1, ".ids[1]"));
    }
}
