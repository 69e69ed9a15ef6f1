use serde::{Deserialize, Serialize};

/// Cities, numbered from 0.
#[derive(Clone, Serialize, Deserialize)]
pub struct Instance {
    /// `[x, y]` of each city.
    pub points: Vec<[f64; 2]>,
}

/// Every city once, in the order visited.
pub type Solution = Vec<usize>;

impl Instance {
    /// The straight distance between two cities.
    pub fn distance(&self, a: usize, b: usize) -> f64 {
        let [x, y] = [0, 1].map(|axis| self.points[a][axis] - self.points[b][axis]);
        (x * x + y * y).sqrt()
    }
}
