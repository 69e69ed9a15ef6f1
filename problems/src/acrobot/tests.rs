use super::prelude::State;
use super::*;
use crate::control::testing::{assert_goal_cannot_be_faked, assert_matches_gymnasium};
use wasm_ahd_sdk::problem::Problem;

fn pump(state: &State) -> usize {
    2 * usize::from(state.omega2 >= 0.0)
}

#[test]
#[ignore = "needs the public data"]
fn pendulum_moves_as_in_gymnasium() {
    assert_matches_gymnasium("acrobot", 1e-9, pump);
}

#[test]
fn no_bytes_fake_the_goal() {
    assert_goal_cannot_be_faked(pump);
}

#[test]
fn start_that_is_impossible_or_at_the_goal_is_refused() {
    for (theta1, omega1) in [(f64::NAN, 0.0), (0.0, 13.0), (3.0, 0.0)] {
        assert!(Acrobot::default().view(&State { theta1, theta2: 0.0, omega1, omega2: 0.0 }).is_err());
    }
}
