/// Returns for each node an index into its `cuts`. The entries of the nodes that are no gates are ignored.
pub fn init_solution(instance: &Instance, rng: &mut Random) -> Vec<usize> {
    vec![0; instance.cuts.len()]
}
