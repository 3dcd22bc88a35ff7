//! How much of the differences between the times one parameter explains.

use rustc_hash::FxHashMap;

use crate::Level;

/// From 0 to 1: the share of the variance of the times' logarithms that goes with the level, less the share that chance
/// would give to so many levels. Statisticians call it epsilon squared.
pub fn importance(times: &[(Level, f64)]) -> f64 {
    let logs = Vec::from_iter(times.iter().map(|(level, time)| (*level, time.max(1e-9).ln())));
    let mut by_level: FxHashMap<Level, Vec<f64>> = FxHashMap::default();
    logs.iter().for_each(|(level, log)| by_level.entry(*level).or_default().push(*log));
    let all = squares(&Vec::from_iter(logs.iter().map(|it| it.1)));
    let within: f64 = by_level.values().map(|it| squares(it)).sum();
    let freedom = (logs.len() - by_level.len()).max(1) as f64;
    if all > 0.0 {
        (1.0 - within / freedom / (all / (logs.len() - 1) as f64)).clamp(0.0, 1.0)
    } else {
        0.0
    }
}

/// The sum of the squared distances from the mean.
fn squares(numbers: &[f64]) -> f64 {
    let mean = numbers.iter().sum::<f64>() / numbers.len() as f64;
    numbers.iter().map(|it| (it - mean).powi(2)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_parameter_that_goes_with_the_times_matters() {
        assert!(importance(&[(0, 1.0), (0, 1.1), (1, 4.0), (1, 4.2)]) > 0.95);
        assert_eq!(importance(&[(0, 1.0), (1, 1.1), (0, 4.0), (1, 4.2)]), 0.0);
        assert_eq!([importance(&[]), importance(&[(0, 1.0)])], [0.0; 2]);
    }
}
