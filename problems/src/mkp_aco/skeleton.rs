//! Asks the heuristic once. The colony then runs in the host.

use crate::mkp::types::Instance;
use wasm_ahd_sdk::guest::Turn;

/// Answers a turn with the desirability of each item.
pub fn serve(turn: &mut Turn, desirability: fn(&Instance) -> Vec<f64>) {
    turn.answer(|turn| Ok(desirability(&turn.input())));
}
