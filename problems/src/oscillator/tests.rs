use super::host::{driven, free};
use super::*;
use crate::input::Table;
use crate::testing::{assert_close, data_file, solve, source_module, training_set};
use std::collections::BTreeSet;
use wasm_ahd_sdk::problem::{Problem, Set};

source_module!(template, "../equation/template.rs");

#[test]
#[ignore = "needs the public data"]
fn laws_give_the_published_rows() {
    for row in Table::of_numbers(&data_file("regression/oscillator1/test_ood.csv")).unwrap().rows() {
        let [x, v, acceleration] = [0, 1, 2].map(|column| row.value(column).unwrap());
        assert_close(free([0.0, x, v]), acceleration, 1e-14);
    }
    for row in Table::of_numbers(&data_file("regression/oscillator2/test_ood.csv")).unwrap().rows() {
        let [t, x, v, acceleration] = [0, 1, 2, 3].map(|column| row.value(column).unwrap());
        assert_close(driven([t, x, v]), acceleration, 1e-14);
    }
}

#[test]
fn generated_rows_are_as_hard_for_a_line_as_the_published_ones() {
    let measurements = training_set(&Oscillator::default()).remove(0);
    let verdict = solve(Oscillator::default(), &measurements, |turn| serve(turn, template::equation)).unwrap();
    assert_close(verdict.cost, 4.19e-4, 0.3e-4);
}

#[test]
fn training_and_test_instances_share_no_row() {
    let problem = Oscillator::default();
    let [train, test] = [Set::Train, Set::Test].map(|set| {
        let views = problem.generate(set).unwrap().into_iter().map(|named| problem.view(&named.instance).unwrap());
        views.flat_map(|view| view.targets).map(f64::to_bits).collect::<BTreeSet<u64>>()
    });
    assert!(train.len() == 8000 && train.is_disjoint(&test));
}
