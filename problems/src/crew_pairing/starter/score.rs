/// Returns one score for each of `instance.legs`: high for costly legs near one leg in place and time.
pub fn score(instance: &Instance, state: &State, random: &mut Random) -> Vec<f64> {
    let centre = instance.legs[random.random_range(0..instance.legs.len())];
    let appeal = |(index, leg): (usize, &Leg)| {
        let same_airport = f64::from(leg.from == centre.from);
        let hours_apart = (leg.departure - centre.departure).abs() as f64 / 60.0;
        let cost = instance.link_cost(state.previous[index], index) / FEE;
        2.0 * same_airport - 0.05 * hours_apart + 0.2 * cost + 0.5 * random.random::<f64>()
    };
    instance.legs.iter().enumerate().map(appeal).collect()
}
