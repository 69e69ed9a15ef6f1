/// Returns 0 for a torque of -1, 1 for none or 2 for a torque of 1. On the first step `last_action` is 0.
pub fn choose_action(state: &State, last_action: usize, random: &mut Random) -> usize {
    random.random_range(0..3)
}
