/// Returns one score for each of `instance.legs`, at random.
pub fn score(instance: &Instance, state: &State, random: &mut Random) -> Vec<f64> {
    instance.legs.iter().map(|_| random.random()).collect()
}
