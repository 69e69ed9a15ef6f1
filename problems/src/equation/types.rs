//! What feature functions know of a fit. The equation itself sees only one row of inputs at a time.

use serde::{Deserialize, Serialize};
use wasm_ahd_sdk::Matrix;

/// Rows of measurements. Only feature functions are given these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instance {
    /// `inputs[row]` is the `x` that the equation gets for a row.
    pub inputs: Matrix,
    /// What the equation should give for each row.
    pub targets: Vec<f64>,
}

/// An equation after fitting.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Solution {
    /// The fitted `p`.
    pub parameters: Vec<f64>,
    /// What the equation gives for each row.
    pub predictions: Vec<f64>,
    /// The predictions for each held-out table; empty where one of them was not finite.
    #[doc(hidden)]
    #[serde(default)]
    pub held_out: Vec<Vec<f64>>,
}
