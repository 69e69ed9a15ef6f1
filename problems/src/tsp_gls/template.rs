/// Returns the guided distances: a matrix of the size of `distance`, with finite entries. It need not be symmetric.
///
/// `tour` lists each city once and ends with city 0. `penalties[a][b]` is how often that edge has been penalised.
pub fn guide_distances(distance: &Matrix, tour: &[usize], penalties: &Matrix) -> Matrix {
    let mut guided = distance.clone();
    for (&a, &b) in tour.iter().circular_tuple_windows() {
        guided[a][b] += distance[a][b] / (1.0 + penalties[a][b]);
        guided[b][a] = guided[a][b];
    }
    guided
}
