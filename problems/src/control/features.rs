/// The share of steps on which the action changes.
pub fn switch_share(instance: &Instance, actions: &Solution) -> f64 {
    actions.windows(2).filter(|pair| pair[0] != pair[1]).count() as f64 / actions.len() as f64
}

/// The share of steps on which no force is applied.
pub fn idle_share(instance: &Instance, actions: &Solution) -> f64 {
    actions.iter().filter(|&&action| action == 1).count() as f64 / actions.len() as f64
}

pub const FEATURES: &[Feature] = &[switch_share, idle_share];
