use super::prelude::State;
use super::*;
use crate::control::testing::{assert_goal_cannot_be_faked, assert_matches_gymnasium};
use crate::testing::{solve, source_module, training_set};

source_module!(template, "template.rs");

fn pump(state: &State) -> usize {
    2 * usize::from(state.velocity >= 0.0)
}

#[test]
#[ignore = "needs the public data"]
fn car_moves_as_in_gymnasium() {
    assert_matches_gymnasium("mountain_car", 1e-12, pump);
}

#[test]
fn no_bytes_fake_the_goal() {
    assert_goal_cannot_be_faked(pump);
}

#[test]
fn random_policy_meets_the_same_starts_and_draws_every_time() {
    let costs = || -> Vec<f64> {
        let play = |start| solve(MountainCar::default(), start, |turn| serve(turn, template::choose_action));
        training_set(&MountainCar::default()).iter().map(|start| play(start).unwrap().cost).collect()
    };
    assert_eq!((costs().len(), costs()), (16, costs()));
}
