/// Returns the city to insert next, which must be one of `unvisited`.
///
/// `tour` is the closed tour so far, in order from city 0. `unvisited` is ascending and never empty.
pub fn select_city(coordinates: &[[f64; 2]], tour: &[usize], unvisited: &[usize], distance: &Matrix) -> usize {
    let last = tour[tour.len() - 1];
    *unvisited.iter().min_by(|&&a, &&b| distance[last][a].total_cmp(&distance[last][b])).unwrap()
}
