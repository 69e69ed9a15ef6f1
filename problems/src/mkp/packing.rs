//! A knapsack that is being filled.

use super::types::Solution;
use wasm_ahd_sdk::Matrix;

/// The items taken so far, and those that still fit.
#[derive(Clone)]
pub struct Packing<'a> {
    weights: &'a Matrix,
    /// What is left of each capacity.
    pub room: Vec<f64>,
    /// The items outside that fit, in ascending order.
    pub fitting: Vec<usize>,
    /// The items inside.
    pub items: Solution,
}

impl<'a> Packing<'a> {
    /// An empty knapsack. `weights` has a row for each item.
    pub fn new(weights: &'a Matrix, capacities: &[f64]) -> Packing<'a> {
        let room = capacities.iter().map(|&capacity| with_slack(capacity)).collect();
        let mut packing = Packing { weights, room, fitting: (0..weights.rows()).collect(), items: Vec::new() };
        packing.drop_misfits();
        packing
    }

    /// Adds the item at this position of `fitting`.
    pub fn take(&mut self, position: usize) {
        let item = self.fitting.remove(position);
        self.room.iter_mut().zip(&self.weights[item]).for_each(|(room, weight)| *room -= weight);
        self.items.push(item);
        self.drop_misfits();
    }

    fn drop_misfits(&mut self) {
        self.fitting.retain(|&item| self.weights[item].iter().zip(&self.room).all(|(weight, room)| weight <= room));
    }
}

/// Lets decimal weights fill a capacity exactly in spite of rounding, and never admits one whole unit too many.
pub(super) fn with_slack(capacity: f64) -> f64 {
    capacity + (capacity * 1e-12).min(0.25)
}
