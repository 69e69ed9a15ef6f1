pub fn choose_action(state: &State, _last_action: usize, _random: &mut Random) -> usize {
    2 * usize::from(state.omega2 > 0.0)
}
