/// The mean share of a capacity that is left unused.
pub fn mean_slack(instance: &Instance, items: &Solution) -> f64 {
    let used: f64 = items.iter().flat_map(|&item| &instance.weights[item]).sum();
    1.0 - used / instance.weights.columns() as f64
}

pub const FEATURES: &[Feature] = &[mean_slack];
