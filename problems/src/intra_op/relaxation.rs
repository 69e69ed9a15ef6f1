//! Advice from a relaxation of the whole graph, worked out once for all heuristics.
//!
//! A poor local optimum often differs from a good solution in half its nodes, which no search of regions bridges.
//! Messages passed over the whole graph do, with prices in place of the memory limit.

use super::passing::{Direction, Passing};
use super::prices::Prices;
use super::types::{Advice, Instance, State};
use itertools::Itertools;
use std::ops::RangeInclusive;

/// How many rounds are made, each a sweep in either direction.
const ROUNDS: RangeInclusive<usize> = 80..=300;
/// Within that range, the rounds times the entries of the edges' tables come to this.
const WORK: usize = 500_000_000;
/// The share by which prices move in the first round.
const FIRST_PACE: f64 = 0.3;
/// About how many times less they move in the last.
const SLOWING: f64 = 10.0;

/// The advice for an instance, whose own `advice` is not read.
pub(super) fn advise(instance: &Instance) -> Advice {
    let leanest = instance.nodes.iter().filter_map(|node| node.usages.iter().position_min()).collect_vec();
    let (mut state, mut best) = (State::new(instance, leanest.clone()), State::new(instance, leanest));
    let mut passing = Passing::new(instance, &state);
    let mut prices = Prices::new(vec![0.0; instance.horizon]);
    let entries: usize = instance.edges.iter().map(|edge| instance.tables[edge.table].len()).sum();
    let rounds = (WORK / entries.max(1)).clamp(*ROUNDS.start(), *ROUNDS.end());
    for round in 0..rounds {
        // Some graphs give far better solutions forward, and others backward. The better one steers the prices.
        let [backward, forward] = [Direction::Backward, Direction::Forward].map(|direction| {
            passing.sweep(direction, &mut state);
            let outcome = (state.cost, (state.overflow(instance) > 0).then(|| state.timeline.peak_time()));
            keep_best(instance, &mut state, &mut best);
            outcome
        });
        if let (_, Some(time)) = backward.min(forward) {
            prices.note_shortage(time);
        }
        let pace = FIRST_PACE / (1.0 + SLOWING * round as f64 / rounds as f64);
        prices.update(instance, best.cost, 1.5 * pace, pace);
        prices.charge(instance, &mut state);
    }
    let regret = (0..instance.nodes.len()).map(|node| passing.regret(node, &state)).collect();
    Advice { solution: best.choice, regret, prices: prices.by_time }
}

/// Improves `best` with the parts of `state`, or the other way round if that gives more.
fn keep_best(instance: &Instance, state: &mut State, best: &mut State) {
    best.absorb(instance, &state.choice);
    state.fit(instance);
    state.absorb(instance, &best.choice);
    if state.cost < best.cost {
        best.load(instance, &state.choice);
    }
}
