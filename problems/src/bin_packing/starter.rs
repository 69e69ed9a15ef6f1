/// Returns one score for each entry of `bins`, the room left in every bin that the item fits, empty ones included.
pub fn priority(item: f64, bins: &[f64]) -> Vec<f64> {
    let capacity = bins[bins.len() - 1];
    let score = |room: f64| {
        let left = (room - item) / capacity;
        let snug = if left < 0.03 { 1.0 } else { 0.0 };
        let sliver = if left < 0.15 { left } else { 0.0 };
        let empty = if room == capacity { 1.0 } else { 0.0 };
        0.5 * snug - 1.0 * left - 4.0 * sliver - 0.1 * empty
    };
    // Most bins are empty, and they all score the same.
    let empty_score = score(capacity);
    bins.iter().map(|&room| if room == capacity { empty_score } else { score(room) }).collect()
}
