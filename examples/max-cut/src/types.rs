use serde::{Deserialize, Serialize};

/// An undirected graph, with vertices numbered from 0.
#[derive(Clone, Serialize, Deserialize)]
pub struct Instance {
    /// How many vertices there are.
    pub size: usize,
    /// The two ends and the weight of each edge.
    pub edges: Vec<(usize, usize, f64)>,
}

/// The side of each vertex.
pub type Solution = Vec<bool>;
