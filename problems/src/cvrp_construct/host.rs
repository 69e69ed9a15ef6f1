//! The trusted half.

use crate::vrp::host::{Variant, Vrp};
use serde::{Deserialize, Serialize};
use wasm_ahd_sdk::problem::{Brief, Function, Part, Result};

/// The problem `cvrp-construct`.
pub type CvrpConstruct = Vrp<Closed>;

/// Every vehicle returns to the depot.
#[derive(Default, Serialize, Deserialize)]
pub struct Closed {}

impl Variant for Closed {
    fn brief(&self) -> Result<Brief> {
        let function = Function::new("select_next_node", Part::Sole, include_str!("template.rs"));
        Ok(Brief {
            summary: "Capacitated vehicle routing: choose the next customer".into(),
            description: include_str!("description.md").into(),
            functions: vec![function.starter(include_str!("starter.rs"))],
            ..Brief::default()
        })
    }
}
