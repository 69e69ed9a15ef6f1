//! Formulas of the SRSD benchmark, named by their numbers in the Feynman Lectures, with its ranges of inputs.

use crate::equation::host::{Discovery, Law, Subject};
use crate::input::Stream;
use libm::{cos, exp, exp10, hypot, sin};
use std::f64::consts::{FRAC_PI_2, TAU};

/// The settings of `feynman`.
pub type Feynman = Discovery<Physics>;

/// A formula of physics.
pub struct Physics;

/// A law from the distribution of each input and the formula. Every formula is finite on its whole range.
macro_rules! law {
    ($name:literal, $count:literal: $($input:ident ~ $draw:expr),+ => $formula:expr) => {
        Law {
            name: $name,
            inputs: concat!("The length of `x` is ", $count, "."),
            rows: |stream, count| {
                let row = |_| {
                    let [$($input),+]: [f64; $count] = [$($draw(stream)),+];
                    vec![$($input),+, $formula]
                };
                (0..count).map(row).collect()
            },
            outlying_rows: None,
        }
    };
}

impl Subject for Physics {
    const SUMMARY: &'static str = "Equation discovery: a formula of physics, or any table";
    const DESCRIPTION: &'static str = include_str!("description.md");
    const STARTER: &'static str = include_str!("starter.rs");
    const LAWS: &'static [Law] = &[
        law!("I.6.20", 2: q ~ signed, s ~ positive => gaussian(q / s) / s),
        law!("I.6.20a", 1: q ~ signed => gaussian(q)),
        law!("I.6.20b", 3: q ~ signed, r ~ signed, s ~ positive => gaussian((q - r) / s) / s),
        law!("I.8.14", 4: a ~ signed, b ~ signed, c ~ signed, d ~ signed => hypot(a - b, c - d)),
        law!("I.12.11", 5: q ~ signed, e ~ positive, b ~ positive, v ~ positive, h ~ acute => q * (e + b * v * sin(h))),
        law!("I.13.4", 4: m ~ positive, u ~ signed, v ~ signed, w ~ signed => m * (u * u + v * v + w * w) / 2.0),
        law!("I.18.12", 3: r ~ positive, f ~ positive, h ~ angle => r * f * sin(h)),
        law!("I.27.6", 3: a ~ small, n ~ positive, b ~ small => 1.0 / (1.0 / a + n / b)),
        law!("I.37.4", 3: a ~ small, b ~ small, h ~ angle => a + b + 2.0 * (a * b).sqrt() * cos(h)),
    ];
}

fn gaussian(deviation: f64) -> f64 {
    exp(-deviation * deviation / 2.0) / TAU.sqrt()
}

/// Log-uniform from 0.1 to 10.
fn positive(stream: &mut Stream) -> f64 {
    exp10(stream.between(-1.0, 1.0))
}

fn signed(stream: &mut Stream) -> f64 {
    positive(stream) * [1.0, -1.0][stream.index(2)]
}

fn small(stream: &mut Stream) -> f64 {
    positive(stream) / 100.0
}

fn acute(stream: &mut Stream) -> f64 {
    stream.between(0.0, FRAC_PI_2)
}

fn angle(stream: &mut Stream) -> f64 {
    stream.between(0.0, TAU)
}
