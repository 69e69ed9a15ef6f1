/// Returns the next city, which must be one of `unvisited`.
///
/// `unvisited` has at least two cities and is sorted by distance from `current`, nearest first. The tour ends by
/// returning to `destination`.
pub fn select_next_node(current: usize, destination: usize, unvisited: &[usize], distance: &Matrix) -> usize {
    unvisited[0]
}
