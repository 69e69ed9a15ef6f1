//! From a cover of the circuit to LUTs with truth tables.

use super::cone::Cones;
use super::cover::Cover;
use super::types::{Instance, Literal, Lut, Solution};
use serde::{Serialize, Serializer};

/// A cut for each gate. It is encoded as a [`Solution`], whose tables are thus worked out only when it is handed in.
pub(super) struct Mapping<'a> {
    pub instance: &'a Instance,
    pub choice: Vec<usize>,
}

impl Serialize for Mapping<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        network(self.instance, &Cover::new(self.instance, self.choice.clone())).serialize(serializer)
    }
}

/// The LUTs of a cover, and one more for each output that is a constant or the negation of a signal at hand.
fn network(instance: &Instance, cover: &Cover) -> Solution {
    // A LUT computes its gate in the polarity that an output wants, and its readers adapt at no cost.
    let mut computed: Vec<Literal> = (0..instance.cuts.len()).map(|node| Literal::new(node, false)).collect();
    for &output in instance.outputs.iter().filter(|output| output.node() >= instance.first_gate) {
        computed[output.node()] = output;
    }
    let mut cones = Cones::new(&instance.fanins, instance.first_gate);
    let mut signals: Vec<usize> = (0..instance.cuts.len()).collect();
    let mut luts = Vec::new();
    let mut add = |root: Literal, leaves: &[usize], signals: &[usize]| {
        let table = cones.table(root, leaves.iter().map(|&leaf| computed[leaf])).expect("a cut determines its gate");
        luts.push(Lut { inputs: leaves.iter().map(|&leaf| signals[leaf]).collect(), table, equals: Some(root) });
        instance.first_gate + luts.len() - 1
    };
    for gate in (0..instance.cuts.len()).filter(|&node| cover.is_lut(node)) {
        signals[gate] = add(computed[gate], cover.cut(gate), &signals);
    }
    let signal = |&output: &Literal| match output.node() {
        0 => add(output, &[], &signals),
        node if output == computed[node] => signals[node],
        node => add(output, &[node], &signals),
    };
    let outputs = instance.outputs.iter().map(signal).collect();
    Solution { luts, outputs }
}
