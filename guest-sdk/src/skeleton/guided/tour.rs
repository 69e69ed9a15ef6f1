//! A tour, and the two moves that change it.

use crate::Matrix;
use itertools::Itertools;

#[derive(Clone, Copy)]
pub enum Move {
    /// Replaces the edges into the two nodes by one between them and one between their predecessors.
    TwoOpt(usize, usize),
    /// Puts the first node directly after the second.
    Relocate(usize, usize),
}

/// A cycle through all nodes.
#[derive(Clone)]
pub struct Tour {
    pub next: Vec<usize>,
    pub previous: Vec<usize>,
}

impl Tour {
    /// From node 0, always to the nearest node not yet visited.
    pub fn nearest_neighbour(distance: &Matrix) -> Tour {
        let size = distance.rows();
        let mut tour = Tour { next: vec![0; size], previous: vec![0; size] };
        let mut unvisited: Vec<usize> = (1..size).collect();
        let mut current = 0;
        while let Some(place) = unvisited.iter().map(|&node| distance[current][node]).position_min_by(f64::total_cmp) {
            let nearest = unvisited.remove(place);
            tour.link(current, nearest);
            current = nearest;
        }
        tour.link(current, 0);
        tour
    }

    /// The nodes in order, ending with node 0.
    pub fn nodes(&self) -> Vec<usize> {
        std::iter::successors(Some(self.next[0]), |&node| Some(self.next[node])).take(self.next.len()).collect()
    }

    pub fn length(&self, distance: &Matrix) -> f64 {
        distance.iter().zip(&self.next).map(|(row, &next)| row[next]).sum()
    }

    /// What taking a node out of the tour saves.
    #[inline(always)]
    pub fn saving(&self, node: usize, cost: &Matrix) -> f64 {
        let (before, after) = (self.previous[node], self.next[node]);
        cost[before][node] + cost[node][after] - cost[before][after]
    }

    /// The cost of the edges that a move removes, less that of those it adds. A move that changes nothing gains 0.
    #[inline(always)]
    pub fn gain(&self, candidate: Move, cost: &Matrix) -> f64 {
        match candidate {
            Move::TwoOpt(i, j) => match (self.previous[i], self.previous[j]) {
                (a, b) if a == j || b == i => 0.0,
                (a, b) => cost[a][i] + cost[b][j] - cost[a][b] - cost[i][j],
            },
            Move::Relocate(i, j) => match self.next[j] {
                after if after == i || j == i => 0.0,
                after => self.saving(i, cost) + cost[j][after] - cost[j][i] - cost[i][after],
            },
        }
    }

    /// Applies a move whose gain is not 0.
    pub fn apply(&mut self, chosen: Move) {
        match chosen {
            Move::TwoOpt(i, j) => {
                let (a, b) = (self.previous[i], self.previous[j]);
                let mut node = i;
                while node != j {
                    std::mem::swap(&mut self.previous[node], &mut self.next[node]);
                    node = self.previous[node];
                }
                self.link(a, b);
                self.link(i, j);
            }
            Move::Relocate(i, j) => {
                self.link(self.previous[i], self.next[i]);
                self.link(i, self.next[j]);
                self.link(j, i);
            }
        }
    }

    fn link(&mut self, from: usize, to: usize) {
        self.next[from] = to;
        self.previous[to] = from;
    }
}
