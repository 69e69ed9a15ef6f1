/// Returns one of `unvisited`, which is sorted by distance from `current`, nearest first.
pub fn select_next_node(current: usize, destination: usize, unvisited: &[usize], distance: &Matrix) -> usize {
    unvisited[0]
}
