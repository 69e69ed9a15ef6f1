//! Ant System: the heuristic says once how desirable each choice is, and a colony of ants does the rest.
//!
//! An ant makes each choice with a probability proportional to pheromone times desirability. Pheromone starts at 1.
//! After each iteration a tenth of it evaporates, and every ant deposits on the choices that it made.
//!
//! The colony never calls the heuristic, so a problem runs it natively, in its `drive`.

use crate::guest::Illegal;
use crate::{Matrix, Random};
use rand::{Rng, SeedableRng};

/// The share of pheromone that outlasts an iteration.
const PERSISTENCE: f64 = 0.9;
/// Is added to every desirability, and is the least that one can be.
const LEAST_DESIRABILITY: f64 = 1e-9;

/// A problem as ants see it. Its choices are the entries of a matrix: arcs of a graph, or one row of items.
pub trait Terrain {
    /// What one ant builds.
    type Solution;

    /// Pheromone never falls below this.
    const LEAST_PHEROMONE: f64 = 0.0;

    /// Builds a solution from the ant's choices, and returns it with its cost. Lower is better: negate a profit.
    fn walk(&self, ant: &mut Ant) -> (Self::Solution, f64);

    /// Adds pheromone to the choices that make up a solution.
    fn deposit(&self, solution: &Self::Solution, cost: f64, pheromone: &mut Matrix);
}

/// Makes the choices of a walk.
pub struct Ant {
    /// For choices that pheromone does not guide, such as where to start.
    pub random: Random,
    weights: Matrix,
    running_totals: Vec<f64>,
}

impl Ant {
    /// Draws one of the `allowed` columns of `row`, and returns its position in `allowed`, which must not be empty.
    pub fn choose(&mut self, row: usize, allowed: &[usize]) -> usize {
        let weights = &self.weights[row];
        let mut total = 0.0;
        self.running_totals.clear();
        self.running_totals.extend(allowed.iter().map(|&column| {
            total += weights[column];
            total
        }));
        if total < f64::MIN_POSITIVE {
            // Drawn as a `u32`, whose width is the same on every host.
            return self.random.random_range(0..allowed.len() as u32) as usize;
        }
        let mark = self.random.random::<f64>() * total;
        self.running_totals.partition_point(|&sum| sum <= mark).min(allowed.len() - 1)
    }
}

/// The size of a search.
#[derive(Clone, Copy, Debug)]
pub struct Colony {
    /// Solutions built in each iteration; at least 1.
    pub ants: usize,
    /// Updates of the pheromone; at least 1.
    pub iterations: usize,
}

impl Colony {
    /// The best solution of any ant, the earliest among equals.
    ///
    /// The caller checks the shape of `desirability`. NaN and positive infinity in it are illegal; negative entries
    /// count as almost zero.
    pub fn search<T: Terrain>(self, terrain: &T, desirability: Matrix, seed: u64) -> Result<T::Solution, Illegal> {
        let desirability = normalised(desirability)?;
        let mut pheromone = Matrix::filled(desirability.rows(), desirability.columns(), 1.0);
        let mut ant =
            Ant { random: Random::seed_from_u64(seed), weights: desirability.clone(), running_totals: vec![] };
        let mut best: Option<(T::Solution, f64)> = None;
        for _ in 0..self.iterations {
            // Ants read only `weights`, so depositing as they finish is the same as depositing afterwards.
            pheromone.values_mut().iter_mut().for_each(|level| *level *= PERSISTENCE);
            for _ in 0..self.ants {
                let (solution, cost) = terrain.walk(&mut ant);
                terrain.deposit(&solution, cost, &mut pheromone);
                if best.as_ref().is_none_or(|&(_, least)| cost < least) {
                    best = Some((solution, cost));
                }
            }
            let entries = itertools::izip!(ant.weights.values_mut(), pheromone.values_mut(), desirability.values());
            for (weight, level, desirability) in entries {
                *level = level.max(T::LEAST_PHEROMONE);
                *weight = *level * desirability;
            }
        }
        Ok(best.expect("a colony has at least one ant and one iteration").0)
    }
}

/// Makes every entry positive, and each row's largest 1. That changes no probability, and no sum can then overflow.
fn normalised(mut desirability: Matrix) -> Result<Matrix, Illegal> {
    let rows = desirability.rows();
    for index in 0..rows {
        let row = &mut desirability[index];
        if let Some(column) = row.iter().position(|&value| value.is_nan() || value == f64::INFINITY) {
            let entry = if rows == 1 { format!("[{column}]") } else { format!("[{index}][{column}]") };
            return Err(Illegal::new(format!("desirability {entry} is {}", row[column])));
        }
        row.iter_mut().for_each(|value| *value = (*value + LEAST_DESIRABILITY).max(LEAST_DESIRABILITY));
        let largest = row.iter().copied().fold(0.0, f64::max);
        row.iter_mut().for_each(|value| *value /= largest);
    }
    Ok(desirability)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::RefCell;

    /// Each ant picks one of three items. The last is the cheapest, and the only one to get pheromone.
    #[derive(Default)]
    struct Items {
        picks: RefCell<[usize; 3]>,
    }

    impl Terrain for Items {
        type Solution = usize;

        fn walk(&self, ant: &mut Ant) -> (usize, f64) {
            let item = ant.choose(0, &[0, 1, 2]);
            self.picks.borrow_mut()[item] += 1;
            (item, -(item as f64))
        }

        fn deposit(&self, &item: &usize, _cost: f64, pheromone: &mut Matrix) {
            pheromone[0][item] += f64::from(item == 2);
        }
    }

    fn search(ants: usize, iterations: usize, desirability: [f64; 3]) -> Result<(usize, [usize; 3]), Illegal> {
        let items = Items::default();
        let best =
            Colony { ants, iterations }.search(&items, Matrix::from_fn(1, 3, |_, item| desirability[item]), 7)?;
        Ok((best, items.picks.into_inner()))
    }

    #[test]
    fn first_ants_choose_in_proportion_to_desirability_of_any_magnitude() {
        for unit in [1.0, f64::MAX / 3.5] {
            let (best, picks) = search(4000, 1, [unit, 3.0 * unit, f64::NEG_INFINITY]).unwrap();
            assert!(best == 1 && (900..1100).contains(&picks[0]) && picks[2] == 0, "{picks:?}");
        }
    }

    #[test]
    fn pheromone_draws_later_ants() {
        let (best, picks) = search(10, 100, [1.0; 3]).unwrap();
        assert!(best == 2 && picks[2] > 950, "{picks:?}");
    }

    #[test]
    fn weights_that_underflow_are_drawn_uniformly() {
        let mut ant = Ant { random: Random::seed_from_u64(7), weights: Matrix::zeros(1, 2), running_totals: vec![] };
        let seconds: usize = (0..1000).map(|_| ant.choose(0, &[0, 1])).sum();
        assert!((450..550).contains(&seconds));
    }

    #[test]
    fn nan_and_infinity_are_illegal() {
        assert_eq!(search(1, 1, [1.0, f64::NAN, 1.0]), Err(Illegal::new("desirability [1] is NaN")));
        assert_eq!(search(1, 1, [1.0, 1.0, f64::INFINITY]), Err(Illegal::new("desirability [2] is inf")));
    }
}
