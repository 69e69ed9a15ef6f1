/// The share of the pairings that pay the fee.
pub fn fee_share(instance: &Instance, pairings: &Solution) -> f64 {
    let firsts = pairings.iter().filter_map(|pairing| pairing.first());
    firsts.filter(|&&leg| instance.legs[leg].from != instance.base).count() as f64 / pairings.len() as f64
}

/// The paid minutes on the ground for each leg.
pub fn paid_wait_per_leg(instance: &Instance, pairings: &Solution) -> f64 {
    let gaps = pairings.iter().flat_map(|pairing| pairing.windows(2)).map(|link| instance.gap(link[0], link[1]));
    gaps.filter(|&gap| gap < MIN_REST).sum::<i64>() as f64 / instance.legs.len() as f64
}

pub const FEATURES: &[Feature] = &[fee_share, paid_wait_per_leg];
