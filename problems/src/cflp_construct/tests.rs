use super::prelude::Instance;
use super::*;
use crate::testing::{fuzz_judge, golden, solve, source_module};
use serde_json::json;
use wasm_ahd_sdk::problem::{File, Halt, Illegal, Problem, Set};

source_module!(template, "template.rs");

fn small() -> Instance {
    serde_json::from_value(json!({"capacities": [5, 6], "demands": [3, 3], "costs": [[1, 2], [4, 8]]})).unwrap()
}

#[test]
#[ignore = "needs the public data"]
fn training_set_is_that_of_llm4ad() {
    let expected = &golden("generated_seed_2024")["cflp_50x16"];
    let instances = CflpConstruct::default().generate(Set::Train).unwrap();
    let seed =
        |instance| solve(CflpConstruct::default(), instance, |turn| serve(turn, template::select_next_assignment));
    assert_eq!(instances.iter().map(|named| seed(&named.instance).unwrap().cost).sum::<f64>() / 16.0, expected["seed"]);
    let optima: Vec<u32> = instances.iter().map(|named| named.best_known.unwrap() as u32).collect();
    assert_eq!(json!(optima), expected["optimum"]);
    assert_eq!(f64::from(optima.iter().sum::<u32>()) / 16.0, expected["optimum_mean"]);
}

#[test]
fn quitting_early_earns_nothing() {
    let halt = solve(CflpConstruct::default(), &small(), |turn| serve(turn, |_, _, _, _| (0, 2)));
    assert_eq!(halt, Err(Halt::Illegal(Illegal::at(0, "there is no facility 2"))));
    assert!(CflpConstruct::default().judge(&small(), &vec![0]).is_err());
}

#[test]
fn overloading_a_facility_is_illegal() {
    let halt = solve(CflpConstruct::default(), &small(), |turn| serve(turn, |_, _, unassigned, _| (unassigned[0], 0)));
    assert_eq!(halt, Err(Halt::Illegal(Illegal::at(1, "customer 1 needs 3, and facility 0 has room for 2"))));
}

#[test]
fn opening_costs_are_refused_by_name() {
    let file = File::new("a.json", r#"{"capacities": [5], "demands": [3], "costs": [[1]], "opening_costs": [9]}"#);
    assert!(CflpConstruct::default().read(&file).unwrap_err().to_string().contains("unknown field `opening_costs`"));
}

#[test]
fn no_bytes_pass_as_an_assignment_that_is_not_one() {
    fuzz_judge(CflpConstruct::default(), &small(), &vec![0, 1], |facilities, verdict| {
        assert!(
            [(vec![0, 1], 9.0), (vec![1, 0], 6.0), (vec![1, 1], 12.0)].contains(&(facilities.clone(), verdict.cost))
        );
    });
}
