/// Returns `(customer, facility)`: one of `unassigned`, and a facility whose `room` is at least its demand.
///
/// `served[facility]` lists its customers so far. `unassigned` is in ascending order and never empty.
pub fn select_next_assignment(
    instance: &Instance,
    served: &[Vec<usize>],
    unassigned: &[usize],
    room: &[u32],
) -> (usize, usize) {
    let urgency = |customer: usize| {
        let demand = instance.demands[customer] as f64;
        let (mut best, mut least, mut second) = (0, f64::MAX, f64::MAX);
        for facility in (0..room.len()).filter(|&facility| room[facility] >= instance.demands[customer]) {
            let share = demand / (room[facility] as f64 + 1.0);
            let price = instance.costs[facility][customer] + 0.5 * share;
            if price < least {
                (best, least, second) = (facility, price, least);
            } else if price < second {
                second = price;
            }
        }
        let regret = second - least;
        (1.0 * regret + 0.05 * demand - 0.1 * least, customer, best)
    };
    let (_, customer, facility) = unassigned.iter().copied().map(urgency).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    (customer, facility)
}
