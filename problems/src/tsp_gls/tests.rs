use super::host::Guided;
use super::*;
use crate::network::{Metric, Network};
use crate::testing::{assert_close, configured, solve, source_module};
use crate::tsp::tests::{mean_length, public, rectangle};
use serde_json::json;
use wasm_ahd_sdk::Matrix;

source_module!(template, "template.rs");
source_module!(starter, "starter.rs");

#[test]
fn guided_distances_of_zero_do_not_shorten_the_tour() {
    let verdict = solve(TspGls::default(), &rectangle(), |turn| serve(turn, |_, _, _| Matrix::zeros(4, 4)));
    assert_eq!(verdict.unwrap().cost, 14.0);
}

#[test]
fn guidance_beats_none() {
    let mean = |serve| mean_length::<Guided>(json!({"train_count": 4, "steps": 100}), serve);
    let unguided = mean(|turn| serve(turn, |distance, _, _| distance.clone()));
    assert!(mean(|turn| serve(turn, template::guide_distances)) < unguided);
    assert!(mean(|turn| serve(turn, starter::guide_distances)) < unguided);
}

#[test]
#[ignore = "needs the public data"]
fn descent_alone_has_the_gaps_of_eoh() {
    for (name, optimum, gap) in [
        ("rd100", 7910.0, 9.31),
        ("pr124", 59030.0, 2.44),
        ("bier127", 118282.0, 1.79),
        ("kroA150", 26524.0, 7.10),
        ("u159", 42080.0, 5.95),
        ("kroB200", 29437.0, 5.36),
    ] {
        let unrounded = Network { metric: Metric::Exact, ..public(name) };
        let problem: TspGls = configured(json!({"steps": 0}));
        let length = solve(problem, &unrounded, |turn| serve(turn, template::guide_distances)).unwrap().cost;
        assert_close(100.0 * (length / optimum - 1.0), gap, 0.005);
    }
}
