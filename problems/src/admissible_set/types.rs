//! What a heuristic knows of an admissible set problem.

use serde::{Deserialize, Serialize};

/// The vectors that a set is made of.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instance {
    /// The length of a vector, a multiple of 3.
    pub dimension: usize,
    /// How many of its entries are not 0.
    pub weight: usize,
}

/// The triple of entries that each symbol stands for.
pub const TRIPLES: [[u8; 3]; 7] = [[0, 0, 0], [0, 0, 1], [0, 0, 2], [0, 1, 2], [0, 2, 1], [1, 1, 1], [2, 2, 2]];

/// The chosen candidates, in the order chosen. Each is `dimension / 3` symbols, which are indices of `TRIPLES`.
pub type Solution = Vec<Vec<u8>>;
