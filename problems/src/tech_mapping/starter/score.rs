/// Prefers LUTs with few readers, and other gates that many could share, unless they have often been tried in vain.
pub fn score(instance: &Instance, state: &State, rng: &mut Random) -> Vec<f64> {
    let rate = |node: usize| {
        if node < instance.first_gate {
            return f64::NEG_INFINITY;
        }
        let readers = state.references[node] as f64;
        let is_lut = readers.min(1.0);
        let fanout = (instance.fanouts[node] as f64).min(4.0);
        let idle = state.idle[node] as f64;
        let noise = rng.random::<f64>();
        0.2 * is_lut - 0.03 * readers + 0.03 * fanout - 0.002 * idle + 1.0 * noise
    };
    (0..instance.cuts.len()).map(rate).collect()
}
