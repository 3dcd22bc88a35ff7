//! Repeated timings.

use std::time::Instant;

/// In milliseconds.
#[derive(Default)]
pub(crate) struct Samples(Vec<f64>);

impl Samples {
    pub(crate) fn add(&mut self, start: Instant, end: Instant) {
        self.0.push((end - start).as_secs_f64() * 1000.0);
    }

    pub(crate) fn median(&self) -> f64 {
        self.percentile(50)
    }

    /// By the nearest rank.
    pub(crate) fn percentile(&self, percent: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[(sorted.len() * percent).div_ceil(100).max(1) - 1]
    }
}

impl FromIterator<f64> for Samples {
    fn from_iter<T: IntoIterator<Item = f64>>(milliseconds: T) -> Self {
        Samples(milliseconds.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_rank() {
        let samples: Samples = (1..=200).rev().map(f64::from).collect();
        assert_eq!((samples.median(), samples.percentile(99)), (100.0, 198.0));
    }
}
