//! What a heuristic knows of a travelling salesman problem.

use crate::network::Network;
use serde::Deserialize;
use wasm_ahd_sdk::Matrix;

/// Cities, numbered from 0.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Network")]
pub struct Instance {
    /// `distance[a][b]`, symmetric, and scaled so that the cities span about the unit square.
    pub distance: Matrix,
    /// `[x, y]` of each city, within the unit square. All are zero if the instance gives only distances.
    pub coordinates: Vec<[f64; 2]>,
}

/// Every city once, in the order visited. The tour returns from the last to the first.
pub type Solution = Vec<usize>;

#[doc(hidden)]
impl From<Network> for Instance {
    fn from(network: Network) -> Instance {
        Instance { distance: network.scaled_distances(), coordinates: network.scaled_points() }
    }
}
