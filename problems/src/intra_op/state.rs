//! Keeps the cost and the memory of a solution up to date as strategies change.

use super::region::neighbours;
use super::timeline::Timeline;
use super::types::{Instance, Node, Solution, State};
use wasm_ahd_sdk::guest::Illegal;
use wasm_ahd_sdk::prelude::OrderedFloat;

impl State {
    /// The state of a solution whose strategies all exist.
    pub(super) fn new(instance: &Instance, choice: Solution) -> State {
        let mut timeline = Timeline::new(instance.horizon);
        let mut cost = 0;
        for (node, &strategy) in instance.nodes.iter().zip(&choice) {
            timeline.add(node.start..node.end, node.usages[strategy] as i64);
            cost += u128::from(node.costs[strategy]);
        }
        for (index, edge) in instance.edges.iter().enumerate() {
            cost += u128::from(instance.edge_cost(index, edge.from, choice[edge.from], choice[edge.to]));
        }
        State { memory_price: vec![0.0; choice.len()], idle: vec![0; choice.len()], choice, cost, timeline }
    }

    /// By how much the peak of memory is over the limit.
    pub(super) fn overflow(&self, instance: &Instance) -> u64 {
        (self.timeline.peak() as u64).saturating_sub(instance.usage_limit)
    }

    /// The cost of each strategy of a node, with the price of its memory.
    pub(super) fn priced_costs(&self, instance: &Instance, node: usize) -> Vec<f64> {
        let (Node { costs, usages, .. }, price) = (&instance.nodes[node], self.memory_price[node]);
        costs.iter().zip(usages).map(|(&cost, &usage)| cost as f64 + price * usage as f64).collect()
    }

    /// Gives a node a strategy, and returns the one that it had.
    pub(super) fn assign(&mut self, instance: &Instance, node: usize, new: usize) -> usize {
        let old = std::mem::replace(&mut self.choice[node], new);
        if old != new {
            let Node { start, end, costs, usages } = &instance.nodes[node];
            self.timeline.add(*start..*end, usages[new] as i64 - usages[old] as i64);
            self.cost = self.cost + u128::from(costs[new]) - u128::from(costs[old]);
            for &edge in &instance.incident[node] {
                let other = self.choice[instance.edges[edge].other(node)];
                self.cost += u128::from(instance.edge_cost(edge, node, new, other));
                self.cost -= u128::from(instance.edge_cost(edge, node, old, other));
            }
        }
        old
    }

    /// Becomes the state of another solution.
    pub(super) fn load(&mut self, instance: &Instance, solution: &Solution) {
        for (node, &strategy) in solution.iter().enumerate() {
            self.assign(instance, node, strategy);
        }
    }

    /// Makes `(node, strategy)` changes, unless they raise the peak of memory above the limit. Then the error is the
    /// time of that peak.
    pub(super) fn try_changes(&mut self, instance: &Instance, changes: &mut [(usize, usize)]) -> Result<(), usize> {
        let overflow = self.overflow(instance);
        self.exchange(instance, changes);
        if self.overflow(instance) > overflow {
            let time = self.timeline.peak_time();
            self.exchange(instance, changes);
            return Err(time);
        }
        changes.iter().for_each(|&(node, _)| self.idle[node] = 0);
        Ok(())
    }

    /// Takes the best of another solution. The nodes on which the two differ fall into connected parts, whose costs do
    /// not depend on each other; each part is taken if it is no dearer and fits.
    pub(super) fn absorb(&mut self, instance: &Instance, other: &Solution) {
        let mut differs: Vec<bool> = self.choice.iter().zip(other).map(|(a, b)| a != b).collect();
        let (mut part, mut frontier) = (Vec::new(), Vec::new());
        for seed in 0..differs.len() {
            frontier.push(seed);
            while let Some(node) = frontier.pop() {
                if std::mem::take(&mut differs[node]) {
                    part.push((node, other[node]));
                    frontier.extend(neighbours(instance, node));
                }
            }
            let cost = self.cost;
            if self.try_changes(instance, &mut part).is_ok() && self.cost > cost {
                self.exchange(instance, &mut part);
            }
            part.clear();
        }
    }

    /// Makes `(node, strategy)` changes and leaves the old strategies in their place, so a second call undoes them.
    fn exchange(&mut self, instance: &Instance, changes: &mut [(usize, usize)]) {
        for (node, strategy) in changes {
            *strategy = self.assign(instance, *node, *strategy);
        }
    }

    /// Gives nodes their leanest strategy, least added cost for each unit freed first, until the solution fits.
    ///
    /// A node is changed only if the limit is passed while it holds memory. So the result fits if any solution does.
    pub(super) fn fit(&mut self, instance: &Instance) {
        if self.overflow(instance) == 0 {
            return;
        }
        let mut savings = Vec::new();
        for (node, Node { usages, .. }) in instance.nodes.iter().enumerate() {
            let cost = |strategy| instance.local_cost(&self.choice, node, strategy);
            let by_usage = (0..usages.len()).map(|strategy| (usages[strategy], OrderedFloat(cost(strategy)), strategy));
            let now = self.choice[node];
            if let Some((usage, lean_cost, lean)) = by_usage.min().filter(|&(usage, ..)| usage < usages[now]) {
                savings.push(((lean_cost - cost(now)) / (usages[now] - usage) as f64, node, lean));
            }
        }
        savings.sort_unstable();
        for (_, node, lean) in savings {
            let Node { start, end, .. } = instance.nodes[node];
            if self.timeline.highest(start..end) as u64 > instance.usage_limit {
                self.assign(instance, node, lean);
            }
        }
    }
}

/// Fails unless the solution names one existing strategy for each node.
pub(super) fn check_strategies(nodes: &[Node], solution: &Solution) -> Result<(), Illegal> {
    if solution.len() != nodes.len() {
        return Err(Illegal::new(format!("expected {} strategies, one a node, got {}", nodes.len(), solution.len())));
    }
    for (index, (node, &strategy)) in nodes.iter().zip(solution).enumerate() {
        let count = node.costs.len();
        if strategy >= count {
            return Err(Illegal::new(format!("node {index} has the strategies 0..{count}, and not {strategy}")));
        }
    }
    Ok(())
}
