/// Returns the side of each vertex. If the fuel runs out, the last solution passed to `keep` is judged.
pub fn solve(graph: &Instance, rng: &mut Random, keep: &mut dyn FnMut(&Solution)) -> Solution {
    let mut around = vec![Vec::new(); graph.size];
    for &(a, b, weight) in &graph.edges {
        around[a].push((b, weight));
        around[b].push((a, weight));
    }
    let mut sides = vec![false; graph.size];
    for sweep in 1..=100 {
        for vertex in 0..graph.size {
            let change = |&(other, weight): &(usize, f64)| if sides[other] == sides[vertex] { weight } else { -weight };
            let gain: f64 = around[vertex].iter().map(change).sum();
            let noise = rng.random::<f64>() * f64::from(100 - sweep) / 100.0;
            let appeal = 1.0 * gain + 1.0 * noise;
            sides[vertex] ^= appeal > 0.0;
        }
    }
    sides
}
