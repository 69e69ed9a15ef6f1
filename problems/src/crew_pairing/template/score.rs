/// Returns one score for each of `instance.legs`. The highest lose their links and are linked anew.
pub fn score(instance: &Instance, state: &State, random: &mut Random) -> Vec<f64> {
    let airport = instance.legs[random.random_range(0..instance.legs.len())].from;
    instance.legs.iter().map(|leg| if leg.from == airport { random.random() } else { -1.0 }).collect()
}
