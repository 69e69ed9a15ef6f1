//! What a heuristic knows of a facility location problem.

use serde::{Deserialize, Serialize};
use wasm_ahd_sdk::Matrix;

/// Facilities and customers, both numbered from 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Instance {
    /// The total demand that each facility can serve.
    pub capacities: Vec<u32>,
    /// The demand of each customer.
    pub demands: Vec<u32>,
    /// `costs[facility][customer]` is the cost of serving all of that customer's demand from that facility.
    pub costs: Matrix,
}

/// The facility of each customer.
pub type Solution = Vec<usize>;
