/// The share of the squared error that falls on the worst tenth of the rows.
pub fn worst_rows_share(instance: &Instance, solution: &Solution) -> f64 {
    let errors = solution.predictions.iter().zip(&instance.targets).map(|(fitted, target)| (fitted - target).powi(2));
    let errors: Vec<f64> = errors.sorted_by(|a, b| b.total_cmp(a)).collect();
    errors[..errors.len() / 10].iter().sum::<f64>() / errors.iter().sum::<f64>().max(f64::MIN_POSITIVE)
}

pub const FEATURES: &[Feature] = &[worst_rows_share];
