//! Asks for the priority of every candidate. The host then makes the greedy choice.

use super::types::{Instance, TRIPLES};
use wasm_ahd_sdk::guest::Turn;

/// How many entries of each symbol's triple are not 0.
pub(super) const WEIGHTS: [usize; 7] = [0, 1, 1, 2, 2, 3, 3];

/// Answers a turn with the priorities of all candidates, in their order.
pub fn serve(turn: &mut Turn, priority: fn(&[u8], usize, usize) -> f64) {
    turn.answer(|turn| {
        let instance: Instance = turn.input();
        let (mut vector, mut priorities) = (Vec::new(), Vec::new());
        for_each_candidate(instance, |symbols| {
            vector.clear();
            symbols.iter().for_each(|&symbol| vector.extend(TRIPLES[usize::from(symbol)]));
            priorities.push(priority(&vector, instance.dimension, instance.weight));
        });
        Ok(priorities)
    });
}

/// Visits every string of symbols of the instance's length and weight, in lexicographic order.
pub(super) fn for_each_candidate(instance: Instance, mut visit: impl FnMut(&[u8])) {
    extend(&mut Vec::new(), instance.dimension / 3, instance.weight, &mut visit);
}

fn extend(prefix: &mut Vec<u8>, length: usize, weight: usize, visit: &mut dyn FnMut(&[u8])) {
    if length == 0 {
        return visit(prefix);
    }
    for (symbol, its_weight) in (0..).zip(WEIGHTS) {
        if its_weight <= weight && weight - its_weight <= 3 * (length - 1) {
            prefix.push(symbol);
            extend(prefix, length - 1, weight - its_weight, visit);
            prefix.pop();
        }
    }
}
