/// Returns the strategy that each node starts with.
pub fn init_solution(instance: &Instance, rng: &mut Random) -> Vec<usize> {
    instance.advice.solution.clone()
}
