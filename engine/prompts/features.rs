/// A placeholder that shows the format: replace it with features that say something of a solution.
pub fn constant(instance: &Instance, solution: &Solution) -> f64 {
    1.0
}

pub const FEATURES: &[Feature] = &[constant];
