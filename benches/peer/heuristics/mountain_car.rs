pub fn choose_action(state: &State, _last_action: usize, _random: &mut Random) -> usize {
    2 * usize::from(state.velocity > 0.0)
}
