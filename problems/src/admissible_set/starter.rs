/// Returns the priority of a candidate, which must not be NaN. `vector` has `dimension` entries.
pub fn priority(vector: &[u8], dimension: usize, weight: usize) -> f64 {
    let mut score = 0.0;
    for (index, &entry) in vector.iter().enumerate() {
        let place = index as f64 / dimension as f64;
        let two = f64::from(entry == 2);
        let like_next = f64::from(entry == vector[(index + 1) % dimension]);
        let like_next_triple = f64::from(entry == vector[(index + 3) % dimension]);
        let like_mirror = f64::from(entry == vector[dimension - 1 - index]);
        score += -0.5 * two - 0.3 * two * place - 0.2 * like_next + 0.1 * like_next_triple + 0.1 * like_mirror;
    }
    score
}
