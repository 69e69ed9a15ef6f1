/// Returns the routes that the search starts from: one for each of the requests that look hardest to place.
pub fn init_solution(instance: &Instance, random: &mut Random) -> Solution {
    let difficulty = |request: &Request| {
        let (pickup, delivery) = (instance.nodes[request.pickup], instance.nodes[request.delivery]);
        let remoteness = instance.distance[0][request.pickup] + instance.distance[0][request.delivery];
        let leeway = pickup.latest - pickup.earliest + delivery.latest - delivery.earliest;
        let haul = instance.distance[request.pickup][request.delivery];
        1.0 * remoteness - 0.2 * leeway + 0.5 * haul + 0.1 * pickup.demand
    };
    let hardest = instance.requests.iter().sorted_by_key(|request| OrderedFloat(-difficulty(request)));
    hardest.take(instance.vehicles).map(|request| vec![0, request.pickup, request.delivery, 0]).collect()
}
