/// Returns one value for each item. Only their ratios matter; negative ones count as 0, and none may be NaN or infinite.
pub fn desirability(instance: &Instance) -> Vec<f64> {
    let demand = |constraint: usize| instance.weights.iter().map(|weights| weights[constraint]).sum::<f64>();
    let scarcity: Vec<f64> = (0..instance.weights.columns()).map(demand).collect();
    let value = |(profit, weights): (&f64, &[f64])| {
        let total: f64 = weights.iter().sum();
        let peak = weights.iter().copied().fold(0.0, f64::max);
        let scarce: f64 = weights.iter().zip(&scarcity).map(|(weight, scarcity)| weight * scarcity).sum();
        let efficiency = profit / (1.0 * total + 0.5 * peak + 0.1 * scarce + 0.001);
        efficiency.powf(1.5)
    };
    instance.profits.iter().zip(instance.weights.iter()).map(value).collect()
}
