/// Returns one of `candidates`, or `depot` to end the route if `current` is not the depot.
///
/// `candidates` is ascending and never empty. `current_time` is when the vehicle can leave `current`. The last four
/// arguments are indexed by node.
pub fn select_next_node(
    current: usize,
    depot: usize,
    candidates: &[usize],
    remaining_capacity: f64,
    current_time: f64,
    demands: &[f64],
    distance: &Matrix,
    windows: &[Window],
    service_times: &[f64],
) -> usize {
    candidates[0]
}
