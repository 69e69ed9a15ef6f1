/// Returns how desirable it is to go from `a` to `b`, for all pairs: a matrix of the size of `distance`.
///
/// Only ratios within a row matter. Entries below 1e-9 count as 1e-9; NaN and positive infinity are illegal, except
/// on the diagonal, which is ignored. `distance` has 1 on its diagonal and no zeros.
pub fn desirability(distance: &Matrix) -> Matrix {
    Matrix::from_fn(distance.rows(), distance.columns(), |a, b| 1.0 / distance[a][b])
}
