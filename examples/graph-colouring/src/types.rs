use serde::{Deserialize, Serialize};

/// An undirected graph, with vertices numbered from 0.
#[derive(Clone, Serialize, Deserialize)]
pub struct Instance {
    /// The neighbours of each vertex.
    pub neighbours: Vec<Vec<usize>>,
}

/// The colour of each vertex.
pub type Solution = Vec<usize>;
