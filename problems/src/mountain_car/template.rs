/// Returns 0 to push left, 1 to coast or 2 to push right. On the first step `last_action` is 1.
pub fn choose_action(state: &State, last_action: usize, random: &mut Random) -> usize {
    random.random_range(0..3)
}
