//! The checks that every control problem passes.

use super::{Control, Task};
use crate::testing::{assert_close, fuzz_judge, golden, training_set};
use serde_json::Value;
use wasm_ahd_sdk::problem::Problem;
use wasm_ahd_sdk::skeleton::episode::play;

/// Compares single steps and whole episodes with Gymnasium's. `pump` is the policy of that name in the golden file.
pub fn assert_matches_gymnasium<T: Task>(name: &str, tolerance: f64, pump: fn(&T) -> usize) {
    let state = |numbers: &Value| serde_json::from_value::<T>(numbers.clone()).unwrap();
    let fields = |state: &T| serde_json::to_value(state).unwrap().as_object().unwrap().clone();
    for case in golden(&format!("{name}_steps")).as_array().unwrap() {
        let mut now = state(&case["start"]);
        for step in case["steps"].as_array().unwrap() {
            now = now.after(step["action"].as_u64().unwrap() as usize);
            for (actual, expected) in fields(&now).values().zip(fields(&state(&step["state"])).values()) {
                assert_close(actual.as_f64().unwrap(), expected.as_f64().unwrap(), tolerance);
            }
            assert_eq!(step["done"], now.at_goal());
        }
    }
    for (policy_name, policy) in [("pump", pump), ("idle", |_| 1)] {
        for case in golden(&format!("{name}_episode"))[policy_name].as_array().unwrap() {
            let start = state(&case["start"]);
            let actions = play(&start, |state, _| policy(state)).unwrap();
            assert_eq!(actions.len() as u64, case["steps"].as_u64().unwrap_or(500));
            let verdict = Control::default().judge(&start, &actions).unwrap();
            assert_close(verdict.cost, case["fitness"].as_f64().unwrap(), 1e-6);
        }
    }
}

/// Asserts that the judge gives a cost below 1 only to actions that end at the goal.
pub fn assert_goal_cannot_be_faked<T: Task>(pump: fn(&T) -> usize) {
    let start = training_set(&Control::<T>::default()).remove(0);
    let actions = play(&start, |state, _| pump(state)).unwrap();
    fuzz_judge(Control::default(), &start, &actions, |actions, verdict| {
        let last = actions.iter().fold(start.clone(), |state, &action| state.after(action));
        assert!(actions.iter().all(|&action| action < 3) && (last.at_goal() || verdict.cost >= 1.0));
    });
}
