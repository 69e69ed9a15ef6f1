//! What a heuristic knows. The model is shown the public items here, with their doc comments.

use serde::{Deserialize, Serialize};

/// The work for one machine.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Instance {
    /// The jobs, numbered from 0.
    pub jobs: Vec<Job>,
}

/// One piece of work.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// How long it takes; above 0.
    pub duration: f64,
    /// When it should end.
    pub due: f64,
    /// The cost of each unit of time that it is late.
    pub weight: f64,
}

/// The numbers of the jobs, in the order in which they are done.
pub type Solution = Vec<usize>;
