//! The trusted half.

use crate::network::host::Sets;
use crate::tsp::host::{Tsp, Variant};
use serde::{Deserialize, Serialize};
use wasm_ahd_sdk::problem::{Brief, Function, Part, Result};

/// The problem `tsp-insertion`.
pub type TspInsertion = Tsp<Insertion>;

/// The heuristic chooses a city, and the skeleton its place in the tour.
#[derive(Default, Serialize, Deserialize)]
pub struct Insertion {}

impl Variant for Insertion {
    const SETS: Sets = Sets { size: 50, train_count: 64, test_count: 500 };

    fn brief(&self) -> Result<Brief> {
        let function = Function::new("select_city", Part::Sole, include_str!("template.rs"));
        Ok(Brief {
            summary: "Travelling salesman: choose the city to insert".into(),
            description: include_str!("description.md").into(),
            functions: vec![function.starter(include_str!("starter.rs"))],
            ..Brief::default()
        })
    }
}
