/// Returns one score for each shift of the current roster. Those that score highest are given out again.
pub fn score(ward: &Instance, roster: &Solution, rng: &mut Random) -> Vec<f64> {
    let burdens: Vec<(usize, f64)> = (0..ward.contracts.len()).map(|person| ward.burden(roster, person)).collect();
    let rate = |(&person, &day): (&usize, &usize)| {
        let (request, burden, noise) = (ward.requests[person][day], burdens[person].1, rng.random::<f64>());
        1.0 * request + 1.0 * burden + 1.0 * noise
    };
    roster.iter().zip(&ward.days).map(rate).collect()
}
