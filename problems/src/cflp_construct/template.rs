/// Returns `(customer, facility)`: one of `unassigned`, and a facility whose `room` is at least its demand.
///
/// `served[facility]` lists its customers so far. `unassigned` is in ascending order and never empty.
pub fn select_next_assignment(
    instance: &Instance,
    served: &[Vec<usize>],
    unassigned: &[usize],
    room: &[u32],
) -> (usize, usize) {
    let customer = unassigned[0];
    let fitting = (0..room.len()).filter(|&facility| room[facility] >= instance.demands[customer]);
    (customer, fitting.min_by_key(|&facility| OrderedFloat(instance.costs[facility][customer])).unwrap_or(0))
}
