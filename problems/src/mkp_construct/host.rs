//! The trusted half.

use crate::mkp::host::{Mkp, Search};
use serde::{Deserialize, Serialize};
use wasm_ahd_sdk::problem::{Brief, Function, Part, Result};

/// For one weight at one step.
const FUEL_PER_STEP: u64 = 2000;

/// The settings of `mkp-construct`.
pub type MkpConstruct = Mkp<Greedy>;

/// Construction has no settings of its own.
#[derive(Default, Serialize, Deserialize)]
pub struct Greedy {}

impl Search for Greedy {
    const TRAIN_COUNT: usize = 32;

    fn brief(&self) -> Result<Brief> {
        let function = Function::new("priority", Part::Sole, include_str!("template.rs"));
        Ok(Brief {
            summary: "Multidimensional knapsack: score the items that fit".into(),
            description: include_str!("description.md").into(),
            functions: vec![function.starter(include_str!("starter.rs"))],
            ..Brief::default()
        })
    }

    fn fuel_per_weight(items: u64) -> u64 {
        FUEL_PER_STEP * items
    }
}
