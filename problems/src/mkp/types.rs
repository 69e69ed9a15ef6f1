//! What a heuristic knows of a multidimensional knapsack problem.

use serde::{Deserialize, Serialize};
use wasm_ahd_sdk::Matrix;

/// Items and constraints, both numbered from 0.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Instance {
    /// The profit of each item, scaled so that the largest is 1.
    pub profits: Vec<f64>,
    /// `weights[item][constraint]`, scaled so that every capacity is 1. A weight may be 0.
    pub weights: Matrix,
    /// The weights and capacities as given, in which fit is decided.
    #[doc(hidden)]
    pub unscaled: (Matrix, Vec<f64>),
}

/// The items in the knapsack, in the order in which they were added.
pub type Solution = Vec<usize>;
