//! Local proofs that LUTs equal the gates that they name.

use crate::tech_mapping::circuit::Circuit;
use crate::tech_mapping::cone::Cones;
use crate::tech_mapping::types::{Literal, Lut, Solution};

/// For each signal of the network, the signal of the circuit that it is proved to equal.
///
/// The proof is by induction. If a LUT's inputs equal certain signals, and its table is that of a gate as a function
/// of those signals, then it equals that gate. A false claim is merely left unproved.
pub(super) fn prove(circuit: &Circuit, solution: &Solution) -> Vec<Option<Literal>> {
    let mut cones = Cones::new(&circuit.fanins, circuit.first_gate());
    let mut proved: Vec<_> = (0..circuit.first_gate()).map(|node| Some(Literal::new(node, false))).collect();
    for Lut { inputs, table, equals } in &solution.luts {
        let mut holds = |claim: &Literal| {
            let leaves: Option<Vec<Literal>> = inputs.iter().map(|&input| proved[input]).collect();
            leaves.is_some_and(|leaves| cones.computes(*claim, &leaves, *table))
        };
        proved.push(equals.filter(|claim| claim.node() < circuit.fanins.len() && holds(claim)));
    }
    proved
}
