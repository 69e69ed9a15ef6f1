use super::*;
use crate::testing::{data_file, golden, solve, source_module, training_set};
use wasm_ahd_sdk::problem::{Halt, Illegal, Problem};

source_module!(template, "template.rs");

#[test]
#[ignore = "needs the public data"]
fn template_gives_the_profits_of_the_greedy_rule() {
    let instances = MkpConstruct::default().read(&data_file("mknap/mknapcb1.txt")).unwrap();
    for (name, expected) in golden("mknap_greedy").as_object().unwrap() {
        let knapsack = &instances.iter().find(|named| &named.name == name).unwrap().instance;
        let verdict = solve(MkpConstruct::default(), knapsack, |turn| serve(turn, template::priority)).unwrap();
        assert_eq!(Some(verdict.cost), expected.as_f64());
    }
}

#[test]
fn nan_score_is_illegal() {
    let knapsack = training_set(&MkpConstruct::default()).remove(0);
    let halt = solve(MkpConstruct::default(), &knapsack, |turn| serve(turn, |_, items, _| vec![f64::NAN; items.len()]));
    assert_eq!(halt, Err(Halt::Illegal(Illegal::at(0, "score 0 is NaN"))));
}
