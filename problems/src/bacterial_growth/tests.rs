use super::host::growth_rate;
use super::*;
use crate::input::Table;
use crate::testing::{assert_close, data_file, solve, training_set};

#[test]
#[ignore = "needs the public data"]
fn law_gives_the_published_rows() {
    let file = data_file("regression/bactgrow/test_ood.csv");
    for row in Table::of_numbers(&file).unwrap().rows() {
        assert_close(growth_rate([0, 1, 2, 3].map(|column| row.value(column).unwrap())), row.value(4).unwrap(), 1e-14);
    }
}

#[test]
fn fit_recovers_the_constants_of_the_true_form() {
    let equation = |x: &[f64], p: &[f64]| p[0] * growth_rate([x[0], x[1], x[2] + p[1], x[3] * (p[2] + 0.1)]);
    let measurements = training_set(&BacterialGrowth::default()).remove(0);
    let verdict = solve(BacterialGrowth::default(), &measurements, |turn| serve(turn, equation)).unwrap();
    assert!(verdict.metrics["test_ood_nmse"] < 1e-20, "{verdict:?}");
}
