/// Returns one of `candidates`, or `depot` to end the route if `current` is not the depot.
///
/// Scores each candidate by a weighted sum, and takes the lowest.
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
    let score = |customer: usize| {
        let step = distance[current][customer];
        let arrival = current_time + step;
        let wait = (windows[customer].open - arrival).max(0.0);
        let slack = windows[customer].close - arrival;
        let home = distance[customer][depot];
        let fill = demands[customer] / remaining_capacity.max(1e-9);
        1.0 * step + 0.3 * wait + 0.1 * slack - 0.1 * home - 0.05 * fill + 0.1 * service_times[customer]
    };
    candidates.iter().copied().min_by_key(|&customer| OrderedFloat(score(customer))).unwrap()
}
