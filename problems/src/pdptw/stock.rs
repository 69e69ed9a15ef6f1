/// Returns one score for each of `instance.requests`, at random.
pub fn score(instance: &Instance, state: &State, random: &mut Random) -> Vec<f64> {
    instance.requests.iter().map(|_| random.random()).collect()
}
