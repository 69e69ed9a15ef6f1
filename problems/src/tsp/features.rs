/// The share of the tour's length that its longest edge takes.
pub fn longest_edge_share(instance: &Instance, tour: &Solution) -> f64 {
    let edges: Vec<f64> = tour.iter().circular_tuple_windows().map(|(&a, &b)| instance.distance[a][b]).collect();
    edges.iter().copied().fold(0.0, f64::max) / edges.iter().sum::<f64>()
}

pub const FEATURES: &[Feature] = &[longest_edge_share];
