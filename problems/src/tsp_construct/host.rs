//! The trusted half.

use crate::network::host::Sets;
use crate::tsp::host::{Tsp, Variant};
use serde::{Deserialize, Serialize};
use wasm_ahd_sdk::problem::{Brief, Function, Part, Result};

/// The problem `tsp-construct`.
pub type TspConstruct = Tsp<NextCity>;

/// The heuristic chooses where to go next.
#[derive(Default, Serialize, Deserialize)]
pub struct NextCity {}

impl Variant for NextCity {
    const SETS: Sets = Sets { size: 50, train_count: 256, test_count: 1000 };

    fn brief(&self) -> Result<Brief> {
        let function = Function::new("select_next_node", Part::Sole, include_str!("template.rs"));
        Ok(Brief {
            summary: "Travelling salesman: choose the next city".into(),
            description: include_str!("description.md").into(),
            functions: vec![function.starter(include_str!("starter.rs"))],
            ..Brief::default()
        })
    }
}
