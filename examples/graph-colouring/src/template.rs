/// Scores an uncoloured vertex. `colours` holds the colour of each vertex that has one.
pub fn priority(vertex: usize, graph: &Instance, colours: &[Option<usize>]) -> f64 {
    let around = &graph.neighbours[vertex];
    let degree = around.len() as f64;
    let open = around.iter().filter(|&&other| colours[other].is_none()).count() as f64;
    let saturation = around.iter().filter_map(|&other| colours[other]).sorted().dedup().count() as f64;
    1.0 * degree + 1.0 * open + 1.0 * saturation
}
