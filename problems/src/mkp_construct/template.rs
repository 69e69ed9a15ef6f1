/// Returns one score for each of `candidates`; none may be NaN.
///
/// `candidates` holds the items outside the knapsack that fit, in ascending order. `room` is what is left of each
/// capacity, from 0 to 1.
pub fn priority(instance: &Instance, candidates: &[usize], room: &[f64]) -> Vec<f64> {
    let total_weight = |item: usize| instance.weights[item].iter().sum::<f64>().max(1e-12);
    candidates.iter().map(|&item| instance.profits[item] / total_weight(item)).collect()
}
