/// Returns one score for each node. The highest are freed.
pub fn score(instance: &Instance, state: &State, rng: &mut Random) -> Vec<f64> {
    instance.cuts.iter().map(|_| rng.random()).collect()
}
