//! The minimum, maximum and mean of an array.

use protocol::runs::{Component, Statistics};

use crate::Array;

/// A struct of more numbers than this gets no statistics for each component.
const MAX_COMPONENTS: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct Tally {
    minimum: f64,
    maximum: f64,
    sum: f64,
    finite: u64,
    nans: u64,
    infinities: u64,
}

impl Array {
    /// The statistics of all numbers together, and of each component if an element has several.
    pub fn statistics(&self) -> (Statistics, Vec<Component>) {
        let tallies: Vec<Tally> =
            self.lanes.iter().map(|it| Tally::of(self.column(it, 0..self.count()))).collect();
        let all = tallies.iter().copied().fold(Tally::EMPTY, Tally::merge);
        let is_listed = (2..=MAX_COMPONENTS).contains(&tallies.len());
        let components =
            self.lanes.iter().zip(tallies).filter(|_| is_listed).map(|(lane, tally)| Component {
                name: lane.name().to_owned(),
                statistics: tally.statistics(),
            });
        (all.statistics(), components.collect())
    }
}

impl Tally {
    const EMPTY: Tally = Tally {
        minimum: f64::INFINITY,
        maximum: f64::NEG_INFINITY,
        sum: 0.0,
        finite: 0,
        nans: 0,
        infinities: 0,
    };

    pub(crate) fn of(numbers: impl Iterator<Item = f64>) -> Tally {
        let mut tally = Tally::EMPTY;
        for number in numbers {
            if number.is_finite() {
                // `f64::min` would look for NaN again.
                tally.minimum = if number < tally.minimum { number } else { tally.minimum };
                tally.maximum = if number > tally.maximum { number } else { tally.maximum };
                tally.sum += number;
                tally.finite += 1;
            } else if number.is_nan() {
                tally.nans += 1;
            } else {
                tally.infinities += 1;
            }
        }
        tally
    }

    /// The least and the greatest finite number.
    pub(crate) fn range(&self) -> Option<[f64; 2]> {
        (self.finite > 0).then_some([self.minimum, self.maximum])
    }

    fn merge(self, other: Tally) -> Tally {
        Tally {
            minimum: self.minimum.min(other.minimum),
            maximum: self.maximum.max(other.maximum),
            sum: self.sum + other.sum,
            finite: self.finite + other.finite,
            nans: self.nans + other.nans,
            infinities: self.infinities + other.infinities,
        }
    }

    fn statistics(self) -> Statistics {
        Statistics {
            minimum: self.range().map(|it| it[0]),
            maximum: self.range().map(|it| it[1]),
            mean: Some(self.sum / self.finite as f64).filter(|it| it.is_finite()),
            nans: self.nans,
            infinities: self.infinities,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::{Scalar, Type, fixtures::*};

    #[test]
    fn nan_and_infinity_are_counted_apart() {
        let values = json!([[1, "nan"], [-3, "nan"], [8, "inf"]]);
        let (all, parts) = array(&Type::Vector(Scalar::Float, 2), values).statistics();
        assert_eq!((all.minimum, all.maximum, all.mean), (Some(-3.0), Some(8.0), Some(2.0)));
        assert_eq!((all.nans, all.infinities), (2, 1));
        assert_eq!((parts[1].name.as_str(), parts[1].statistics.mean), ("y", None));
    }
}
