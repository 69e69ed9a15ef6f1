/// The share of the square that the circles cover.
pub fn covered_area(instance: &Instance, circles: &Solution) -> f64 {
    circles.iter().map(|[_, _, radius]| std::f64::consts::PI * radius * radius).sum()
}

pub const FEATURES: &[Feature] = &[covered_area];
