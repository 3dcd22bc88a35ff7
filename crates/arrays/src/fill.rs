//! Generated contents: a constant, indices or random numbers.

use serde_json::Value;

use crate::{Array, Number, Scalar, Type, ValueError};

#[derive(Debug, Clone, Copy)]
pub enum Fill<'a> {
    /// Every element is this one.
    Value(&'a Value),
    /// Every number of an element is the element's index.
    Index,
    /// Reals are at least `min` and below `max`, by default 0 and 1. Integers may equal both, by
    /// default 0 and 255 or what the type holds.
    Random { seed: u64, min: Option<f64>, max: Option<f64> },
}

impl Array {
    pub fn filled(element: &Type, count: usize, fill: Fill<'_>) -> Result<Array, ValueError> {
        let mut array = Array::zeroed(element, count).map_err(ValueError::new)?;
        match fill {
            Fill::Value(value) => {
                let one = element.encode(value)?;
                if one.iter().any(|it| *it != 0) {
                    array.bytes.chunks_exact_mut(one.len()).for_each(|it| it.copy_from_slice(&one));
                }
            }
            Fill::Index => array.set_all(|index, _| Number::Integer(index as i128)),
            Fill::Random { seed, min, max } => {
                let mut ranges = [Range::Reals(0.0, 1.0); Scalar::ALL.len()];
                for lane in &array.lanes {
                    ranges[lane.scalar as usize] = Range::new(lane.scalar, min, max)?;
                }
                let mut state = seed;
                array.set_all(|_, lane| {
                    ranges[lane.scalar as usize].pick(lane.scalar, split_mix(&mut state))
                });
            }
        }
        Ok(array)
    }
}

/// SplitMix64. Users keep expected values that depend on its numbers, so it is written out here,
/// where no library's next release can change them.
fn split_mix(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (*state ^ (*state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}

#[derive(Clone, Copy)]
enum Range {
    Reals(f64, f64),
    /// The first, and how many there are.
    Integers(i128, u128),
}

impl Range {
    fn new(scalar: Scalar, min: Option<f64>, max: Option<f64>) -> Result<Range, ValueError> {
        let low = min.unwrap_or(0.0);
        let high = max.unwrap_or(if scalar.is_float() { 1.0 } else { 255.0 });
        let (least, most) = scalar.range().into_inner();
        let (first, last) = (least.max(low.ceil() as i128), most.min(high.floor() as i128));
        match scalar.is_float() {
            true if low < high => Ok(Range::Reals(low, high)),
            false if first <= last => Ok(Range::Integers(first, (last - first + 1) as u128)),
            _ => Err(ValueError::new(format!(
                "has no {scalar} from {low} to {high} to choose. Change \"min\" or \"max\""
            ))),
        }
    }

    fn pick(self, scalar: Scalar, bits: u64) -> Number {
        match self {
            Range::Integers(first, count) => {
                Number::Integer(first + ((u128::from(bits) * count) >> 64) as i128)
            }
            Range::Reals(low, high) => {
                // No more digits than the type has, so that rounding cannot reach 1.
                let digits = match scalar {
                    Scalar::Half => 11,
                    Scalar::Float => 24,
                    _ => 53,
                };
                let unit = (bits >> (64 - digits)) as f64 / (1u64 << digits) as f64;
                Number::Real(low + (high - low) * unit)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::*;

    #[test]
    fn the_generator_is_split_mix_64() {
        let mut state = 0;
        let numbers = [(); 2].map(|()| split_mix(&mut state));
        assert_eq!(numbers, [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    }

    #[test]
    fn random_numbers_fill_their_range_and_no_more() {
        let range = |scalar, min, max| {
            let fill = Fill::Random { seed: 1, min, max };
            let all = Array::filled(&Type::Scalar(scalar), 20_000, fill)?.statistics().0;
            Ok::<_, ValueError>((all.minimum.unwrap(), all.maximum.unwrap()))
        };
        assert_eq!(range(Scalar::Char, None, None), Ok((0.0, 127.0)));
        assert_eq!(range(Scalar::Long, Some(-3.0), Some(3.0)), Ok((-3.0, 3.0)));
        assert_eq!(range(Scalar::Half, None, None), Ok((0.0, 2047.0 / 2048.0)));
        assert!(range(Scalar::ULong, None, Some(1e30)).unwrap().1 > 1.8e19);
        assert!(range(Scalar::UInt, Some(-5.0), Some(-1.0)).is_err());
        assert!(range(Scalar::Float, Some(2.0), None).is_err());
    }

    #[test]
    fn an_index_or_a_value_goes_into_every_component() {
        let int2 = Type::Vector(Scalar::Int, 2);
        let filled = |fill| text(&Array::filled(&int2, 3, fill).unwrap());
        assert_eq!(filled(Fill::Index), "0 0, 1 1, 2 2");
        assert_eq!(filled(Fill::Value(&json!([7, 8]))), "7 8, 7 8, 7 8");
        assert!(Array::filled(&int2, usize::MAX / 4, Fill::Index).is_err());
    }
}
