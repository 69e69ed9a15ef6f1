/// Returns the next city, which must be one of `unvisited`.
///
/// Scores the nearest cities by a weighted sum, and takes the lowest.
pub fn select_next_node(current: usize, destination: usize, unvisited: &[usize], distance: &Matrix) -> usize {
    let others = (unvisited.len() - 1) as f64;
    let progress = 1.0 - unvisited.len() as f64 / distance.rows() as f64;
    let mut best = (f64::INFINITY, unvisited[0]);
    for &city in unvisited.iter().take(8) {
        let row = &distance[city];
        let onward = || unvisited.iter().filter(|&&other| other != city).map(|&other| row[other]);
        let step = distance[current][city];
        let home = distance[city][destination];
        let nearest = onward().fold(f64::INFINITY, f64::min);
        let farthest = onward().fold(0.0, f64::max);
        let mean = onward().sum::<f64>() / others;
        let score = 1.0 * step + 0.1 * nearest - 0.1 * mean - 0.1 * farthest - 0.1 * home + 0.1 * progress * home;
        if score < best.0 {
            best = (score, city);
        }
    }
    best.1
}
