//! What a policy knows of the pendulum.

use serde::{Deserialize, Serialize};

/// The two links at one moment. Angles are in radians from -pi to pi, and a step lasts 0.2 seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// The angle of the first link; 0 hangs straight down.
    pub theta1: f64,
    /// The angle of the second link relative to the first; 0 is in line with it.
    pub theta2: f64,
    /// The rate of `theta1` per second, at most 4 pi either way.
    pub omega1: f64,
    /// The rate of `theta2` per second, at most 9 pi either way.
    pub omega2: f64,
}

impl State {
    /// The height of the free end above the pivot, from -2 to 2: `-cos(theta1) - cos(theta1 + theta2)`.
    pub fn height(&self) -> f64 {
        -libm::cos(self.theta1) - libm::cos(self.theta1 + self.theta2)
    }
}

/// The state in which an episode starts.
pub type Instance = State;

/// The action of each step: 0, 1 and 2 apply a torque of -1, 0 and 1.
pub type Solution = Vec<usize>;
