use super::prelude::{Instance, Solution};
use super::*;
use crate::testing::{assert_close, fuzz_judge, solve, source_module};
use wasm_ahd_sdk::problem::Problem;

source_module!(template, "template.rs");

fn refusal(circles: Solution) -> String {
    CirclePacking::default().judge(&Instance { count: circles.len() }, &circles).unwrap_err().reason
}

#[test]
fn template_is_a_legal_grid() {
    let verdict = solve(CirclePacking::default(), &Instance { count: 26 }, |turn| serve(turn, template::pack_circles));
    assert_close(verdict.unwrap().cost, 26.0 / 12.0, 1e-7);
}

#[test]
fn nan_is_not_inside_the_square() {
    assert_eq!(refusal(vec![[0.5, f64::NAN, 0.5]; 26]), "circle 0, [0.5, NaN, 0.5], is not inside the square");
}

#[test]
fn least_overlap_is_refused_and_the_worst_is_named() {
    let slight = vec![[0.25, 0.25, 0.25], [0.75 - f64::EPSILON, 0.25, 0.25]];
    assert!(refusal(slight.clone()).starts_with("circles 0 and 1 overlap by 2.2"));
    assert_eq!(refusal([slight, vec![[0.25, 0.5, 0.125]]].concat()), "circles 0 and 2 overlap by 1.25e-1");
}

#[test]
fn no_bytes_pass_as_a_packing_that_is_not_one() {
    let touching = vec![[0.25, 0.25, 0.25], [0.75, 0.25, 0.25]];
    fuzz_judge(CirclePacking::default(), &Instance { count: 2 }, &touching, |circles, _| {
        let [[ax, ay, ar], [bx, by, br]] = circles[..] else { panic!("{circles:?}") };
        let gaps = [ar, br, ax.min(ay) - ar, bx.min(by) - br, 1.0 - ax.max(ay) - ar, 1.0 - bx.max(by) - br];
        assert!(gaps.iter().all(|&gap| gap > -1e-15) && (ax - bx).hypot(ay - by) > ar + br - 1e-15);
    });
}
