//! The laws of LLM-SR's `oscillator1` and `oscillator2` tables.

use crate::equation::host::{Discovery, Law, Subject};
use crate::input::Stream;
use libm::{cos, exp, sin};
use wasm_ahd_sdk::skeleton::episode::runge_kutta;

/// The longest step of integration.
const TIME_STEP: f64 = 0.01;

/// The settings of `oscillator`.
pub type Oscillator = Discovery<Motion>;

/// The motion of an oscillator.
pub struct Motion;

impl Subject for Motion {
    const SUMMARY: &'static str = "Equation discovery: the acceleration of a nonlinear oscillator";
    const DESCRIPTION: &'static str = include_str!("description.md");
    const STARTER: &'static str = include_str!("starter.rs");
    const LAWS: &'static [Law] = &[
        Law {
            name: "oscillator1",
            inputs: "`x[0]` is the position and `x[1]` the velocity.",
            rows: |stream, count| without_time(trajectory(stream, count, 30.0, free)),
            outlying_rows: Some(|stream, count| without_time(trajectory(stream, count, 0.0, free))),
        },
        Law {
            name: "oscillator2",
            inputs: "`x[0]` is the time, `x[1]` the position and `x[2]` the velocity. There is a driving force.",
            rows: |stream, count| trajectory(stream, count, 30.0, driven),
            outlying_rows: Some(|stream, count| trajectory(stream, count, 0.0, driven)),
        },
    ];
}

pub(super) fn free([_, x, v]: [f64; 3]) -> f64 {
    0.8 * sin(x) - 0.5 * v * v * v - 0.2 * x * x * x - 0.5 * x * v - x * cos(x)
}

pub(super) fn driven([t, x, v]: [f64; 3]) -> f64 {
    0.3 * sin(t) - 0.5 * v * v * v - x * v - 5.0 * x * exp(0.5 * x)
}

/// Time, position, velocity and acceleration at random times in the 20 seconds after `from`.
///
/// There is only one trajectory, so the times are what keeps any two tables apart.
fn trajectory(stream: &mut Stream, count: usize, from: f64, acceleration: fn([f64; 3]) -> f64) -> Vec<Vec<f64>> {
    let mut times: Vec<f64> = (0..count).map(|_| stream.between(from, from + 20.0)).collect();
    times.sort_by(f64::total_cmp);
    let rates = |state: [f64; 3]| [1.0, state[2], acceleration(state)];
    let mut state = [0.0, 0.5, 0.5];
    let row_at = |time: f64| {
        while time - state[0] > TIME_STEP {
            state = runge_kutta(state, TIME_STEP, rates);
        }
        let [t, x, v] = runge_kutta(state, time - state[0], rates);
        vec![t, x, v, acceleration([t, x, v])]
    };
    times.into_iter().map(row_at).collect()
}

fn without_time(rows: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    rows.into_iter().map(|row| row[1..].to_vec()).collect()
}
