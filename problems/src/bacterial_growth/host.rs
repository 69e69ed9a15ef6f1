//! The law of LLM-SR's `bactgrow` tables.

use crate::equation::host::{Discovery, Law, Subject};
use crate::input::Stream;
use libm::{exp, pow, sin, tanh};
use std::f64::consts::PI;

/// The settings of `bacterial-growth`.
pub type BacterialGrowth = Discovery<Culture>;

/// A bacterial culture.
pub struct Culture;

impl Subject for Culture {
    const SUMMARY: &'static str = "Equation discovery: the growth rate of bacteria";
    const DESCRIPTION: &'static str = include_str!("description.md");
    const STARTER: &'static str = include_str!("starter.rs");
    const LAWS: &'static [Law] = &[Law {
        name: "bactgrow",
        inputs: "`x[0]` is the population density and `x[1]` the substrate concentration, both from 1 to 5. \
                 `x[2]` is the temperature in degrees Celsius, from 1 to 40, and `x[3]` the pH, from 2 to 12.",
        rows: |stream, count| rows(stream, count, [(1.0, 5.0), (1.0, 5.0), (1.0, 40.0), (2.0, 12.0)]),
        outlying_rows: Some(|stream, count| rows(stream, count, [(1.0, 10.0), (1.0, 10.0), (1.0, 60.0), (1.0, 14.0)])),
    }];
}

fn rows(stream: &mut Stream, count: usize, ranges: [(f64, f64); 4]) -> Vec<Vec<f64>> {
    let inputs = (0..count).map(|_| ranges.map(|(low, high)| stream.between(low, high)));
    inputs.map(|inputs| [&inputs[..], &[growth_rate(inputs)]].concat()).collect()
}

pub(super) fn growth_rate([density, substrate, temperature, ph]: [f64; 4]) -> f64 {
    let feeding = substrate / (1.0 + substrate);
    let warmth = tanh(0.4 * (temperature - 20.0)) / (1.0 + 0.005 * pow(temperature - 35.0, 4.0));
    let acidity = exp(-(ph - 7.0).abs()) * pow(sin(PI * (ph - 2.0) / 10.0), 2.0);
    0.5 * density * feeding * warmth * acidity
}
