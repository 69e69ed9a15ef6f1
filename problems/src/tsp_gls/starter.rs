/// Returns the guided distances: a matrix of the size of `distance`, with finite entries. It need not be symmetric.
///
/// Raises each edge of the tour by a weighted sum, which fades as the edge is penalised.
pub fn guide_distances(distance: &Matrix, tour: &[usize], penalties: &Matrix) -> Matrix {
    let mean = tour.iter().circular_tuple_windows().map(|(&a, &b)| distance[a][b]).sum::<f64>() / tour.len() as f64;
    let mut guided = distance.clone();
    for (&before, &a, &b, &after) in tour.iter().circular_tuple_windows() {
        let length = distance[a][b];
        let adjacent = distance[before][a] + distance[b][after];
        let bend = adjacent + length - distance[before][after];
        let count = penalties[a][b];
        let rise = (2.0 * length + 0.5 * mean - 0.1 * adjacent + 0.2 * bend) / (1.0 + 0.5 * count);
        guided[a][b] = length + rise;
        guided[b][a] = length + rise;
    }
    guided
}
