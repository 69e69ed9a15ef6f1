//! The gates that are LUTs, kept up to date as cuts change.

use super::types::{Cut, Instance, State};
use rand::Rng;
use wasm_ahd_sdk::Random;

/// How many LUTs behind a gate are counted when its cuts are compared. Without a limit, chains take quadratic time.
const HORIZON: usize = 12;

/// A cut for every gate. The LUTs are the gates that the outputs reach through those cuts.
pub(super) struct Cover<'a> {
    instance: &'a Instance,
    pub state: State,
    /// The gates that have become LUTs since this was last emptied.
    pub arrivals: Vec<usize>,
    pending: Vec<usize>,
    released: Vec<usize>,
}

impl<'a> Cover<'a> {
    /// The cover in which each gate takes the cut that `choice` names, which must exist.
    pub fn new(instance: &'a Instance, choice: Vec<usize>) -> Cover<'a> {
        let state = State { references: vec![0; choice.len()], idle: vec![0; choice.len()], choice, lut_count: 0 };
        let mut cover = Cover { instance, state, arrivals: Vec::new(), pending: Vec::new(), released: Vec::new() };
        instance.outputs.iter().for_each(|output| cover.hold(&[output.node()]));
        cover
    }

    /// The chosen cut of a gate.
    pub fn cut(&self, gate: usize) -> &'a Cut {
        &self.instance.cuts[gate][self.state.choice[gate]]
    }

    /// Whether a node is a LUT.
    pub fn is_lut(&self, node: usize) -> bool {
        self.state.references[node] > 0 && node >= self.instance.first_gate
    }

    /// Adds a reader to each of `nodes`, and makes LUTs of all the gates that are then needed.
    pub fn hold(&mut self, nodes: &[usize]) {
        self.pending.extend(nodes);
        while let Some(node) = self.pending.pop() {
            self.state.references[node] += 1;
            if self.state.references[node] == 1 && node >= self.instance.first_gate {
                self.state.lut_count += 1;
                self.arrivals.push(node);
                self.pending.extend(self.cut(node));
            }
        }
    }

    /// The inverse of [`Cover::hold`].
    pub fn release(&mut self, nodes: &[usize]) {
        self.pending.extend(nodes);
        while let Some(node) = self.pending.pop() {
            self.state.references[node] -= 1;
            if self.state.references[node] == 0 && node >= self.instance.first_gate {
                self.state.lut_count -= 1;
                self.pending.extend(self.cut(node));
            }
        }
    }

    /// Gives a gate another cut.
    pub fn switch(&mut self, gate: usize, choice: usize) {
        let old = self.cut(gate);
        self.state.choice[gate] = choice;
        if self.is_lut(gate) {
            // In this order, what both cuts need is never touched.
            self.hold(self.cut(gate));
            self.release(old);
        }
    }

    /// The cut of a LUT that needs the fewest other LUTs, among those without the leaf `shunned`. Ties fall at random.
    pub fn best_cut(&mut self, lut: usize, shunned: Option<usize>, random: &mut Random) -> Option<usize> {
        self.suspend(lut);
        let cuts = &self.instance.cuts[lut];
        let (mut best, mut least, mut ties) = (None, 2 * HORIZON, 0);
        for (index, cut) in cuts.iter().enumerate() {
            if shunned.is_some_and(|leaf| cut.contains(&leaf)) {
                continue;
            }
            let Some(needed) = self.needed(cut, least) else { continue };
            ties = if needed < least { 1 } else { ties + 1 };
            least = needed;
            if ties == 1 || random.random_ratio(1, ties) {
                best = Some(index);
            }
        }
        self.released.drain(..).for_each(|node| self.state.references[node] += 1);
        best
    }

    /// Takes away the references of a LUT and of the nearest LUTs that only it needs, and lists them in `released`.
    fn suspend(&mut self, lut: usize) {
        self.pending.push(lut);
        for next in 0..HORIZON {
            let Some(&gate) = self.pending.get(next) else { break };
            for &leaf in self.cut(gate) {
                self.state.references[leaf] -= 1;
                self.released.push(leaf);
                if self.state.references[leaf] == 0 && leaf >= self.instance.first_gate {
                    self.pending.push(leaf);
                }
            }
        }
        self.pending.clear();
    }

    /// How many gates would have to become LUTs to feed a cut, if at most `limit`.
    fn needed(&mut self, mut cut: &'a Cut, limit: usize) -> Option<usize> {
        let mut count = 0;
        loop {
            for &leaf in cut {
                if self.state.references[leaf] == 0 && leaf >= self.instance.first_gate && !self.pending.contains(&leaf)
                {
                    self.pending.push(leaf);
                }
            }
            if self.pending.len() > limit || self.pending.len() == count {
                let total = self.pending.len();
                self.pending.clear();
                return (total <= limit).then_some(total);
            }
            cut = self.cut(self.pending[count]);
            count += 1;
        }
    }
}
