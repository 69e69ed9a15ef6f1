//! What a heuristic knows of a circle packing problem.

use serde::{Deserialize, Serialize};

/// The task.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Instance {
    /// How many circles to place.
    pub count: usize,
}

/// `[x, y, radius]` of each circle.
pub type Solution = Vec<[f64; 3]>;
