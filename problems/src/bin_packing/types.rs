//! What feature functions know of a bin packing problem. The heuristic itself sees one item at a time.

use serde::{Deserialize, Serialize};

/// A sequence of items. Only feature functions are given it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instance {
    /// The room in an empty bin.
    pub capacity: u32,
    /// The size of each item, in the order of arrival.
    pub items: Vec<u32>,
}

/// The bin of each item. Bins are numbered from 0, and there are as many as items.
pub type Solution = Vec<usize>;
