//! The memory in use over time.

use std::ops::Range;

/// A segment tree with additions to a range and the maximum of a range, each in logarithmic time.
pub(super) struct Timeline {
    /// The place of time 0. Place 1 is the root, and the children of `p` are `2p` and `2p + 1`.
    first_leaf: usize,
    /// By how much the peak below a place exceeds that below its parent: 0 or less. The root holds the peak itself.
    excess: Vec<i64>,
}

impl Timeline {
    /// No memory in use at the times below `horizon`.
    pub fn new(horizon: usize) -> Timeline {
        let first_leaf = horizon.next_power_of_two();
        Timeline { first_leaf, excess: vec![0; 2 * first_leaf] }
    }

    /// The most memory in use at any time.
    pub fn peak(&self) -> i64 {
        self.excess[1]
    }

    /// The first time at which the peak is reached.
    pub fn peak_time(&self) -> usize {
        let mut place = 1;
        while place < self.first_leaf {
            place = 2 * place + usize::from(self.excess[2 * place] < 0);
        }
        place - self.first_leaf
    }

    /// Adds to the memory in use at each of `times`.
    pub fn add(&mut self, times: Range<usize>, amount: i64) {
        if !times.is_empty() && amount != 0 {
            self.add_below(1, 0..self.first_leaf, &times, amount);
        }
    }

    /// The most memory in use at any of `times`; 0 if there are none.
    pub fn highest(&self, times: Range<usize>) -> i64 {
        self.highest_below(1, 0..self.first_leaf, &times).unwrap_or(0)
    }

    fn add_below(&mut self, place: usize, span: Range<usize>, times: &Range<usize>, amount: i64) {
        if times.start <= span.start && span.end <= times.end {
            self.excess[place] += amount;
        } else if times.start < span.end && span.start < times.end {
            let middle = span.start.midpoint(span.end);
            self.add_below(2 * place, span.start..middle, times, amount);
            self.add_below(2 * place + 1, middle..span.end, times, amount);
            let rise = self.excess[2 * place].max(self.excess[2 * place + 1]);
            self.excess[2 * place] -= rise;
            self.excess[2 * place + 1] -= rise;
            self.excess[place] += rise;
        }
    }

    fn highest_below(&self, place: usize, span: Range<usize>, times: &Range<usize>) -> Option<i64> {
        if times.end <= span.start || span.end <= times.start {
            return None;
        }
        if times.start <= span.start && span.end <= times.end {
            return Some(self.excess[place]);
        }
        let middle = span.start.midpoint(span.end);
        let left = self.highest_below(2 * place, span.start..middle, times);
        let right = self.highest_below(2 * place + 1, middle..span.end, times);
        Some(self.excess[place] + left.max(right)?)
    }
}
