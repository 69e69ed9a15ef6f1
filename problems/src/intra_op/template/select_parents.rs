/// Returns the indices in `population` of the two parents of the next child. They may be the same.
///
/// The population is sorted by cost, cheapest first, and at first has only one member.
pub fn select_parents(instance: &Instance, population: &[Member], rng: &mut Random) -> (usize, usize) {
    (rng.random_range(0..population.len()), rng.random_range(0..population.len()))
}
