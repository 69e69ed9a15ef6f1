/// Crosses a cheap, young member with one that differs much from it.
pub fn select_parents(instance: &Instance, population: &[Member], rng: &mut Random) -> (usize, usize) {
    let merit = |(rank, member): (usize, &Member)| {
        OrderedFloat(2.0 * rng.random::<f64>() - 1.0 * rank as f64 - 0.1 * member.age as f64)
    };
    let first = population.iter().enumerate().map(merit).position_max().unwrap();
    let appeal = |(rank, member): (usize, &Member)| {
        let differing = member.solution.iter().zip(&population[first].solution).filter(|(a, b)| a != b).count();
        let distance = differing as f64 / instance.nodes.len() as f64;
        OrderedFloat(10.0 * distance - 0.5 * rank as f64 + 2.0 * rng.random::<f64>())
    };
    (first, population.iter().enumerate().map(appeal).position_max().unwrap())
}
