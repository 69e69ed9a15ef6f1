/// Prefers nodes that cost much or hold dear memory, and that have not lately been tried in vain.
pub fn score(instance: &Instance, state: &State, rng: &mut Random) -> Vec<f64> {
    let rate = |(index, node): (usize, &Node)| {
        let strategy = state.choice[index];
        let cost = instance.local_cost(&state.choice, index, strategy).sqrt().sqrt();
        let rent = (state.memory_price[index] * node.usages[strategy] as f64).sqrt().sqrt();
        let degree = (instance.incident[index].len() as f64).sqrt();
        let idle = state.idle[index] as f64;
        let noise = rng.random::<f64>();
        (10.0 + 1.0 * cost + 0.5 * rent + 0.5 * degree) / (4.0 + 0.5 * idle) / (0.001 + noise)
    };
    instance.nodes.iter().enumerate().map(rate).collect()
}
