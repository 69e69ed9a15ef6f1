/// The share of the chosen candidates' triples that are constant, and so add no rotations.
pub fn constant_triple_share(instance: &Instance, strings: &Solution) -> f64 {
    let constant = strings.iter().flatten().filter(|&&symbol| TRIPLES[symbol as usize].iter().all_equal()).count();
    constant as f64 / (strings.len() * instance.dimension / 3).max(1) as f64
}

pub const FEATURES: &[Feature] = &[constant_triple_share];
