use super::prelude::Instance;
use super::*;
use crate::testing::{configured, solve, source_module};
use serde_json::json;
use wasm_ahd_sdk::problem::{Halt, Illegal, Problem, Set};

source_module!(template, "template.rs");

/// The profit on the first training instance, as a share of the optimum.
fn quality(problem: MkpAco, desirability: fn(&Instance) -> Vec<f64>) -> Result<f64, Halt> {
    let named = problem.generate(Set::Train).unwrap().remove(0);
    Ok(solve(problem, &named.instance, |turn| serve(turn, desirability))?.cost / named.best_known.unwrap())
}

#[test]
fn colony_is_repeatable_and_nears_the_optimum() {
    let searched = quality(MkpAco::default(), template::desirability).unwrap();
    assert_eq!(quality(MkpAco::default(), template::desirability), Ok(searched));
    let unguided = quality(configured(json!({"ants": 500, "steps": 1})), template::desirability).unwrap();
    assert!(unguided < searched && (0.9..=1.0).contains(&searched), "{unguided} {searched}");
}

#[test]
fn wrong_length_and_nan_are_illegal() {
    let illegal = |reason| Err(Halt::Illegal(Illegal::new(reason)));
    assert_eq!(quality(MkpAco::default(), |_| vec![1.0]), illegal("expected 100 values, one for each item, and got 1"));
    assert_eq!(quality(MkpAco::default(), |_| vec![f64::NAN; 100]), illegal("desirability [0] is NaN"));
}
