/// Follows the advice, unless another strategy suits the node's memory and its neighbours much better.
pub fn init_solution(instance: &Instance, rng: &mut Random) -> Vec<usize> {
    let mut choice = instance.advice.solution.clone();
    for (index, node) in instance.nodes.iter().enumerate() {
        let lifetime = (node.end - node.start) as f64 / instance.horizon as f64;
        let rating = |strategy: usize| {
            let cost = instance.local_cost(&choice, index, strategy).ln_1p();
            let regret = instance.advice.regret[index][strategy].ln_1p();
            let usage = (node.usages[strategy] as f64).ln_1p();
            let change = f64::from(strategy != choice[index]);
            1.0 * cost + 0.2 * regret + 0.5 * usage + 2.0 * lifetime * usage + 1.0 * change
        };
        choice[index] = (0..node.costs.len()).min_by_key(|&strategy| OrderedFloat(rating(strategy))).unwrap();
    }
    choice
}
