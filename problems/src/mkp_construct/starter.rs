/// Returns one score for each of `candidates`; none may be NaN.
///
/// `candidates` holds the items outside the knapsack that fit, in ascending order. `room` is what is left of each
/// capacity, from 0 to 1.
pub fn priority(instance: &Instance, candidates: &[usize], room: &[f64]) -> Vec<f64> {
    let score = |item: usize| {
        let profit = instance.profits[item];
        let weight: f64 = instance.weights[item].iter().sum();
        let shares = instance.weights[item].iter().zip(room).map(|(weight, room)| weight / (room + 0.05));
        let (share, peak) = shares.fold((0.0, 0.0), |(sum, peak), share| (sum + share, share.max(peak)));
        profit / (1.0 * weight + 0.5 * share + 0.5 * peak + 0.001)
    };
    candidates.iter().map(|&item| score(item)).collect()
}
