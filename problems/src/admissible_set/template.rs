/// Returns the priority of a candidate, which must not be NaN. `vector` has `dimension` entries.
pub fn priority(vector: &[u8], dimension: usize, weight: usize) -> f64 {
    0.0
}
