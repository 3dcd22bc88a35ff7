//! A Gaussian process that predicts a point's score from those of the points that are like it.
//!
//! Observations are added one at a time. Each extends the Cholesky factor by a row, and updates every candidate's mean
//! and variance at a cost that is linear in the observations so far.

use crate::Level;

/// The variance that no parameter explains, such as that of the timing.
const NOISE: f64 = 0.03;

/// How alike two points are, from 1 down to 0.
pub(crate) struct Similarity {
    /// For each parameter, how much a difference in it counts, and its number of levels.
    pub(crate) parameters: Vec<(f64, usize)>,
}

#[derive(Clone)]
pub(crate) struct Prediction<'a> {
    point: &'a [Level],
    /// Its covariances with the observations, in the basis of the Cholesky factor.
    projection: Vec<f64>,
    pub(crate) mean: f64,
    variance: f64,
}

pub(crate) struct Model<'a> {
    similarity: Similarity,
    pub(crate) predictions: Vec<Prediction<'a>>,
}

impl Similarity {
    fn of(&self, a: &[Level], b: &[Level]) -> f64 {
        // Neighbouring levels are more alike than distant ones, as values are usually listed in order.
        let distance =
            |((weight, levels), (a, b)): (&(f64, usize), (&Level, &Level))| match a.abs_diff(*b) {
                0 => 0.0,
                steps => weight * (0.4 + 0.6 * f64::from(steps) / (levels - 1) as f64),
            };
        (-self.parameters.iter().zip(a.iter().zip(b)).map(distance).sum::<f64>()).exp()
    }
}

impl Prediction<'_> {
    pub(crate) fn deviation(&self) -> f64 {
        self.variance.max(0.0).sqrt()
    }
}

impl<'a> Model<'a> {
    /// Scores are expected to have a mean of 0 and a variance of 1.
    pub(crate) fn new(
        similarity: Similarity,
        points: impl Iterator<Item = &'a [Level]>,
    ) -> Model<'a> {
        let prior = |point| Prediction { point, projection: Vec::new(), mean: 0.0, variance: 1.0 };
        Model { similarity, predictions: points.map(prior).collect() }
    }

    /// Takes in the score of one of its points. Returns the logarithm of that score's likelihood, up to a constant.
    pub(crate) fn observe(&mut self, index: usize, score: f64) -> f64 {
        let observed = self.predictions[index].clone();
        let scale = (observed.variance.max(0.0) + NOISE).sqrt();
        let surprise = (score - observed.mean) / scale;
        for other in &mut self.predictions {
            let explained: f64 =
                other.projection.iter().zip(&observed.projection).map(|(a, b)| a * b).sum();
            let share = (self.similarity.of(other.point, observed.point) - explained) / scale;
            other.projection.push(share);
            other.mean += share * surprise;
            other.variance -= share * share;
        }
        -surprise * surprise / 2.0 - scale.ln()
    }
}
