/// How many of its 6 inputs a LUT uses on average.
pub fn mean_lut_inputs(instance: &Instance, solution: &Solution) -> f64 {
    solution.luts.iter().map(|lut| lut.inputs.len()).sum::<usize>() as f64 / solution.luts.len().max(1) as f64
}

pub const FEATURES: &[Feature] = &[mean_lut_inputs];
