/// The share of the requests that no route serves.
pub fn unserved_share(instance: &Instance, routes: &Solution) -> f64 {
    let served = routes.iter().flatten().filter(|&&node| node != 0).count() / 2;
    1.0 - served as f64 / instance.requests.len() as f64
}

/// The share of the vehicles' time on the road that they spend waiting for windows to open.
pub fn waiting_share(instance: &Instance, routes: &Solution) -> f64 {
    let (mut waiting, mut total) = (0.0, 0.0);
    for route in routes {
        let mut time = 0.0;
        for (&from, &to) in route.iter().tuple_windows() {
            let (node, arrival) = (instance.nodes[to], time + instance.distance[from][to]);
            waiting += (node.earliest - arrival).max(0.0);
            time = arrival.max(node.earliest) + node.service;
        }
        total += time;
    }
    waiting / total
}

pub const FEATURES: &[Feature] = &[unserved_share, waiting_share];
