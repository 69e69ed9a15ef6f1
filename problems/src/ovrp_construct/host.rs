//! The trusted half.

use crate::vrp::host::{Variant, Vrp};
use serde::{Deserialize, Serialize};
use wasm_ahd_sdk::problem::{Brief, Function, Part, Result};

/// The problem `ovrp-construct`.
pub type OvrpConstruct = Vrp<Open>;

/// No vehicle returns to the depot.
#[derive(Default, Serialize, Deserialize)]
pub struct Open {}

impl Variant for Open {
    const OPEN: bool = true;
    const REFERENCES: &str = include_str!("references.txt");
    /// The published costs of CVRPLIB are those of closed routes.
    const BEST_KNOWN: &str = "";

    fn brief(&self) -> Result<Brief> {
        let function = Function::new("select_next_node", Part::Sole, include_str!("template.rs"));
        Ok(Brief {
            summary: "Open vehicle routing: choose the next customer".into(),
            description: include_str!("description.md").into(),
            functions: vec![function.starter(include_str!("starter.rs"))],
            ..Brief::default()
        })
    }
}
