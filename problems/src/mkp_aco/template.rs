/// Returns one value for each item. Only their ratios matter; negative ones count as 0, and none may be NaN or infinite.
pub fn desirability(instance: &Instance) -> Vec<f64> {
    let items = instance.profits.iter().zip(instance.weights.iter());
    items.map(|(profit, weights)| profit / weights.iter().sum::<f64>().max(1e-12)).collect()
}
