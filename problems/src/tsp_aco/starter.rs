/// Returns how desirable it is to go from `a` to `b`, for all pairs: a matrix of the size of `distance`.
///
/// Desirability falls with a weighted sum of the edge's length and of what it costs beyond the best at its ends.
pub fn desirability(distance: &Matrix) -> Matrix {
    let size = distance.rows();
    let nearest: Vec<f64> = distance.iter().map(|row| row.iter().copied().fold(f64::INFINITY, f64::min)).collect();
    let mean: Vec<f64> = distance.iter().map(|row| row.iter().sum::<f64>() / size as f64).collect();
    Matrix::from_fn(size, size, |a, b| {
        let length = distance[a][b];
        let regret = 2.0 * length - nearest[a] - nearest[b];
        let centrality = length / (mean[a] + mean[b]);
        let cost = 1.0 * length + 0.2 * regret + 0.2 * centrality + 0.01;
        cost.abs().powf(-2.0)
    })
}
