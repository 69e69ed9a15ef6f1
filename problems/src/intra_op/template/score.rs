/// Returns one score for each node. The regions around the highest are re-optimised.
pub fn score(instance: &Instance, state: &State, rng: &mut Random) -> Vec<f64> {
    instance.nodes.iter().map(|_| rng.random()).collect()
}
