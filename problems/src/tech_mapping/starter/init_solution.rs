/// Gives each gate in turn the cut whose leaves seem cheapest, sharing the cost of a leaf among its readers.
pub fn init_solution(instance: &Instance, rng: &mut Random) -> Vec<usize> {
    let mut choice = vec![0; instance.cuts.len()];
    let mut share = vec![0.0; instance.cuts.len()];
    for gate in instance.first_gate..instance.cuts.len() {
        let rating = |cut: &Cut| {
            let flow: f64 = cut.iter().map(|&leaf| share[leaf]).sum();
            let lone_leaves = cut.iter().filter(|&&leaf| instance.fanouts[leaf] == 1).count() as f64;
            let size = cut.len() as f64;
            1.0 * flow + 0.05 * lone_leaves + 0.01 * size
        };
        let ratings = instance.cuts[gate].iter().map(|cut| OrderedFloat(rating(cut)));
        let (best, OrderedFloat(least)) = ratings.enumerate().min_by_key(|&(_, rating)| rating).unwrap();
        choice[gate] = best;
        share[gate] = (1.0 + least) / (0.2 + 0.8 * instance.fanouts[gate] as f64);
    }
    choice
}
