//! What a policy knows of the car.

use serde::{Deserialize, Serialize};

/// The car at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// From -1.2 (a wall, which stops the car) to 0.6. The valley floor is near -0.52, and the goal is at 0.5.
    pub position: f64,
    /// The change of position in one step, from -0.07 to 0.07.
    pub velocity: f64,
}

/// The state in which an episode starts.
pub type Instance = State;

/// The action of each step: 0 pushes left, 1 coasts and 2 pushes right.
pub type Solution = Vec<usize>;
