/// Returns how desirable it is to go from `a` to `b`, for all pairs: a matrix of the size of `distance`.
///
/// Desirability falls with a weighted sum, in which an arc's saving over two trips from the depot counts for it.
pub fn desirability(distance: &Matrix, coordinates: &[[f64; 2]], demands: &[f64], capacity: f64) -> Matrix {
    let bearing =
        |node: usize| (coordinates[node][1] - coordinates[0][1]).atan2(coordinates[node][0] - coordinates[0][0]);
    let bearings: Vec<f64> = (0..demands.len()).map(bearing).collect();
    Matrix::from_fn(demands.len(), demands.len(), |a, b| {
        let length = distance[a][b];
        if a == 0 || b == 0 {
            return 0.5 * (length + 0.2).powf(-1.0);
        }
        let saving = distance[0][a] + distance[0][b] - length;
        let turn = 1.0 - (bearings[a] - bearings[b]).cos();
        let fill = (demands[a] + demands[b]) / capacity.max(1e-9);
        let cost = 1.0 * length + 0.05 * turn + 0.05 * fill + 0.01;
        (0.5 + 1.0 * saving) * cost.abs().powf(-2.0)
    })
}
