/// Returns one score for each of `instance.requests`. The highest are taken out and inserted anew.
pub fn score(instance: &Instance, state: &State, random: &mut Random) -> Vec<f64> {
    let from_centre = &instance.distance[random.random_range(1..instance.nodes.len())];
    let remoteness = |request: &Request| from_centre[request.pickup].min(from_centre[request.delivery]);
    instance.requests.iter().map(|request| -remoteness(request) * random.random::<f64>()).collect()
}
