//! The combinations of levels that meet all constraints.

use rustc_hash::FxHashMap;

use crate::Level;

const MAX_POINTS: usize = 2_000_000;
/// Of partial points that are looked at.
const MAX_STEPS: u64 = 50_000_000;

pub struct Space {
    /// How many each parameter has.
    pub(crate) levels: Vec<usize>,
    /// The points one after the other, with the last parameter changing fastest.
    flat: Vec<Level>,
    count: usize,
}

pub struct Constraint<'a, E> {
    /// The parameters that it depends on.
    pub parameters: Vec<usize>,
    /// Is given their levels. It is asked once for each combination of them.
    pub holds: &'a dyn Fn(&[Level]) -> Result<bool, E>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum SpaceError<E> {
    TooLarge,
    Constraint(E),
}

struct Enumeration<'a, E> {
    space: Space,
    constraints: &'a [Constraint<'a, E>],
    /// For each constraint, its answers so far.
    answers: Vec<FxHashMap<Vec<Level>, bool>>,
    steps: u64,
}

impl Space {
    pub fn new<E>(
        levels: &[usize],
        constraints: &[Constraint<'_, E>],
    ) -> Result<Space, SpaceError<E>> {
        if levels.iter().any(|it| *it > Level::MAX.into()) {
            return Err(SpaceError::TooLarge);
        }
        let space = Space { levels: levels.to_vec(), flat: Vec::new(), count: 0 };
        let answers = vec![FxHashMap::default(); constraints.len()];
        let mut enumeration = Enumeration { space, constraints, answers, steps: 0 };
        enumeration.extend(&mut Vec::new())?;
        Ok(enumeration.space)
    }

    /// A space of just these points.
    pub fn of_points(levels: &[usize], points: &[Vec<Level>]) -> Space {
        Space { levels: levels.to_vec(), flat: points.concat(), count: points.len() }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn point(&self, index: usize) -> &[Level] {
        &self.flat[index * self.levels.len()..][..self.levels.len()]
    }
}

impl<E> Enumeration<'_, E> {
    /// Adds the points that begin with `start`. A constraint is tested as soon as its last parameter has a level.
    fn extend(&mut self, start: &mut Vec<Level>) -> Result<(), SpaceError<E>> {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.space.count > MAX_POINTS {
            return Err(SpaceError::TooLarge);
        }
        for (constraint, answers) in self.constraints.iter().zip(&mut self.answers) {
            if constraint.parameters.iter().max().map_or(0, |it| it + 1) != start.len() {
                continue;
            }
            let levels = Vec::from_iter(constraint.parameters.iter().map(|it| start[*it]));
            let holds = match answers.get(&levels) {
                Some(known) => *known,
                None => {
                    let holds = (constraint.holds)(&levels).map_err(SpaceError::Constraint)?;
                    *answers.entry(levels).or_insert(holds)
                }
            };
            if !holds {
                return Ok(());
            }
        }
        let Some(&count) = self.space.levels.get(start.len()) else {
            self.space.flat.extend_from_slice(start);
            self.space.count += 1;
            return Ok(());
        };
        for level in 0..count as Level {
            start.push(level);
            self.extend(start)?;
            start.pop();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn a_constraint_prunes_and_is_asked_once_for_each_combination() {
        let asked = Cell::new(0);
        let holds = |levels: &[Level]| {
            asked.update(|it| it + 1);
            Ok::<_, ()>(levels[0] == levels[1])
        };
        let space = Space::new(&[2, 3, 2], &[Constraint { parameters: vec![2, 0], holds: &holds }])
            .unwrap();
        assert_eq!((space.count(), asked.get()), (6, 4));
        assert_eq!([space.point(1), space.point(5)], [[0, 1, 0], [1, 2, 1]]);
    }

    #[test]
    fn no_parameter_gives_one_point_and_too_many_an_error() {
        assert_eq!(Space::new::<()>(&[], &[]).unwrap().count(), 1);
        assert_eq!(Space::new::<()>(&[2000, 2000], &[]).err(), Some(SpaceError::TooLarge));
    }
}
