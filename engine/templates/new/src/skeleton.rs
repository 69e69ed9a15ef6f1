//! The algorithm around the heuristic. It runs in the sandbox, and calls the heuristic as a plain function.

use crate::types::{Instance, Job};
use wasm_ahd_sdk::guest::{Illegal, Turn};
use wasm_ahd_sdk::skeleton::construct::highest;

/// The signature of the function in `template.rs`.
type Priority = fn(&Job, f64) -> f64;

/// Answers with the order that comes of always doing the waiting job of highest priority next.
pub fn serve(turn: &mut Turn, priority: Priority) {
    turn.answer(|turn| {
        let Instance { jobs } = turn.input();
        let mut waiting: Vec<usize> = (0..jobs.len()).collect();
        let (mut order, mut now) = (Vec::new(), 0.0);
        while !waiting.is_empty() {
            let scores: Vec<f64> = waiting.iter().map(|&job| priority(&jobs[job], now)).collect();
            let best = highest(&scores, waiting.len()).map_err(|reason| Illegal::at(order.len(), reason))?;
            let job = waiting.remove(best);
            now += jobs[job].duration;
            order.push(job);
        }
        Ok(order)
    });
}
