//! Chooses the points to try next: some at random, and then by Bayesian optimisation.
//!
//! The same seed and the same times give the same choices on every machine.

use rustc_hash::FxHashSet;

use crate::{
    Space,
    model::{Model, Similarity},
};

/// With fewer times than this, there is nothing to learn from.
const RANDOM_START: usize = 8;
/// The model is given the best and the latest observations, and predicts for the neighbours of the best and a sample of
/// the rest. That bounds the time of a choice.
const MAX_OBSERVATIONS: usize = 200;
const MAX_CANDIDATES: usize = 2000;
/// How many standard deviations of doubt count as much as a better prediction.
const EXPLORATION: f64 = 1.0;

pub struct Search<'a> {
    space: &'a Space,
    /// The points that were not chosen yet, in a random order.
    untried: Vec<usize>,
    /// Each with its time, or `None` if it failed.
    observations: Vec<(usize, Option<f64>)>,
}

impl<'a> Search<'a> {
    pub fn new(space: &'a Space, seed: u64) -> Search<'a> {
        let mut untried = Vec::from_iter(0..space.count());
        untried.sort_by_cached_key(|it| split_mix(split_mix(seed) ^ *it as u64));
        Search { space, untried, observations: Vec::new() }
    }

    /// How many points to choose at once, so that they can be built together and the search still has turns to learn in.
    pub fn batch_size(budget: Option<usize>) -> usize {
        budget.map_or(8, |it| (it / 10).clamp(1, 16))
    }

    pub fn observe(&mut self, point: usize, time: Option<f64>) {
        self.observations.push((point, time));
    }

    /// Up to `count` points that it has not chosen before.
    pub fn choose(&mut self, count: usize) -> Vec<usize> {
        let count = count.min(self.untried.len());
        if self.observations.iter().filter(|it| it.1.is_some()).count() < RANDOM_START {
            return self.untried.drain(..count).collect();
        }
        let (scores, mut candidates) = (self.scores(), self.candidates());
        let observed = || scores.iter().map(|it| self.space.point(it.0));
        let points = observed().chain(candidates.iter().map(|it| self.space.point(*it)));
        let mut model = Model::new(self.similarity(&scores), points);
        scores.iter().enumerate().for_each(|(index, it)| _ = model.observe(index, it.1));
        let mut open = Vec::from_iter(0..candidates.len());
        let mut chosen = Vec::new();
        while chosen.len() < count && !open.is_empty() {
            let prediction = |position: usize| &model.predictions[scores.len() + open[position]];
            let promise = |position: usize| {
                prediction(position).mean - EXPLORATION * prediction(position).deviation()
            };
            let best =
                (0..open.len()).min_by(|a, b| promise(*a).total_cmp(&promise(*b))).unwrap_or(0);
            // Taking its prediction for its result makes the next choice of the batch look elsewhere.
            let mean = prediction(best).mean;
            let candidate = open.remove(best);
            model.observe(scores.len() + candidate, mean);
            chosen.push(candidate);
        }
        candidates = chosen.into_iter().map(|it| candidates[it]).collect();
        self.untried.retain(|it| !candidates.contains(it));
        let seen = MAX_CANDIDATES.min(self.untried.len());
        self.untried.rotate_left(seen);
        candidates
    }

    /// The observations to learn from, the best first. Speed is the score, with its sign turned, so that the slowest
    /// points, however slow, are all alike.
    fn scores(&self) -> Vec<(usize, f64)> {
        let speed = |time: Option<f64>| time.map_or(0.0, |it| 1.0 / it.max(1e-9));
        let mut all = Vec::from_iter(self.observations.iter().map(|it| (it.0, -speed(it.1))));
        let latest =
            FxHashSet::from_iter(all.iter().rev().take(MAX_OBSERVATIONS / 2).map(|it| it.0));
        all.sort_by(|a, b| a.1.total_cmp(&b.1));
        let kept = all
            .into_iter()
            .enumerate()
            .filter(|(rank, it)| *rank < MAX_OBSERVATIONS / 2 || latest.contains(&it.0));
        let all = Vec::from_iter(kept.map(|it| it.1));
        let mean = all.iter().map(|it| it.1).sum::<f64>() / all.len() as f64;
        let variance = all.iter().map(|it| (it.1 - mean).powi(2)).sum::<f64>() / all.len() as f64;
        all.into_iter()
            .map(|(point, score)| (point, (score - mean) / variance.sqrt().max(1e-300)))
            .collect()
    }

    fn candidates(&self) -> Vec<usize> {
        let timed = self.observations.iter().filter_map(|it| Some((it.0, it.1?)));
        let best =
            timed.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(&[][..], |it| self.space.point(it.0));
        let is_near = |point: &&usize| {
            self.space.point(**point).iter().zip(best).filter(|(a, b)| a != b).count() <= 2
        };
        let (sample, rest) = self.untried.split_at(MAX_CANDIDATES.min(self.untried.len()));
        sample.iter().chain(rest.iter().filter(is_near).take(MAX_CANDIDATES)).copied().collect()
    }

    /// The weights of the parameters under which the scores are likeliest, each chosen in turn from three.
    fn similarity(&self, scores: &[(usize, f64)]) -> Similarity {
        const MAX_FITTED: usize = 80;
        let (levels, scores) = (
            &self.space.levels,
            Vec::from_iter(scores.iter().step_by(scores.len().div_ceil(MAX_FITTED))),
        );
        let usual = (2.5 / levels.iter().filter(|it| **it > 1).count().max(1) as f64).min(0.8);
        let with = |weights: &[f64]| Similarity {
            parameters: weights.iter().copied().zip(levels.iter().copied()).collect(),
        };
        let likelihood = |weights: &[f64]| {
            let mut model =
                Model::new(with(weights), scores.iter().map(|it| self.space.point(it.0)));
            scores.iter().enumerate().map(|(index, it)| model.observe(index, it.1)).sum::<f64>()
        };
        let mut weights = vec![usual; levels.len()];
        let mut best = likelihood(&weights);
        for parameter in (0..levels.len()).filter(|it| levels[*it] > 1) {
            for weight in [usual / 4.0, usual * 3.0] {
                let old = std::mem::replace(&mut weights[parameter], weight);
                match likelihood(&weights) {
                    better if better > best + 0.5 => best = better,
                    _ => weights[parameter] = old,
                }
            }
        }
        with(&weights)
    }
}

/// SplitMix64's output function.
fn split_mix(state: u64) -> u64 {
    let mut bits = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Level;

    /// One best point, two parameters that interact, one that does nothing, and a level that fails.
    fn time(point: &[Level]) -> Option<f64> {
        let [a, b, c, _, e] = [0, 1, 2, 3, 4].map(|it| f64::from(point[it]));
        (c != 0.0).then_some(
            1.0 + 0.3 * (a - 3.0).abs()
                + 0.2 * (b - a + 1.0).abs()
                + 0.15 * (c - 2.0).abs()
                + 0.1 * e,
        )
    }

    fn tried(space: &Space, seed: u64, budget: usize) -> Vec<usize> {
        let (mut search, mut tried) = (Search::new(space, seed), Vec::new());
        while let batch @ [_, ..] =
            &search.choose(Search::batch_size(Some(budget)).min(budget - tried.len()))[..]
        {
            batch.iter().for_each(|it| search.observe(*it, time(space.point(*it))));
            tried.extend(batch);
        }
        tried
    }

    #[test]
    fn it_finds_what_chance_would_not() {
        let space = Space::new::<()>(&[5, 5, 4, 2, 4], &[]).unwrap();
        let has_best = |seed: &u64| {
            tried(&space, *seed, 60).iter().any(|it| time(space.point(*it)) == Some(1.0))
        };
        // Chance would find one of the 2 best of 800 points in 1.5 of 10 tunes.
        assert!((0..10).filter(has_best).count() >= 9);
    }

    #[test]
    fn a_seed_repeats_and_every_point_comes_once() {
        let space = Space::new::<()>(&[3, 2, 3, 2, 2], &[]).unwrap();
        let mut all = tried(&space, 1, 100);
        assert_eq!(all, tried(&space, 1, 100));
        assert_ne!(all, tried(&space, 2, 100));
        all.sort_unstable();
        assert_eq!(all, Vec::from_iter(0..72));
    }
}
