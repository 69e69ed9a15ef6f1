/// The share of the vehicles' capacity that is used.
pub fn capacity_used(instance: &Instance, routes: &Solution) -> f64 {
    let load: f64 = routes.iter().flatten().map(|&customer| instance.demands[customer]).sum();
    load / (routes.len() as f64 * instance.capacity)
}

pub const FEATURES: &[Feature] = &[capacity_used];
