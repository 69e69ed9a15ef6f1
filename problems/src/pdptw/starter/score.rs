/// Returns one score for each of `instance.requests`: high for those close to one node in space and time.
pub fn score(instance: &Instance, state: &State, random: &mut Random) -> Vec<f64> {
    let centre = match state.bank.choose(random) {
        Some(&request) if random.random::<f64>() < 0.5 => instance.requests[request].pickup,
        _ => random.random_range(1..instance.nodes.len()),
    };
    let from_centre = &instance.distance[centre];
    let centre_time = state.visits[centre].map_or(instance.nodes[centre].earliest, |visit| visit.start);
    let appeal = |node: usize| {
        let Some(visit) = &state.visits[node] else { return 0.0 };
        let time_apart = (visit.start - centre_time).abs();
        0.1 * visit.detour + 0.05 * visit.wait - 1.0 * from_centre[node] - 0.02 * time_apart
    };
    let best_appeal = |request: &Request| appeal(request.pickup).max(appeal(request.delivery));
    instance.requests.iter().map(|request| best_appeal(request) * (0.02 + random.random::<f64>())).collect()
}
