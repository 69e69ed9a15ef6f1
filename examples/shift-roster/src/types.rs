use serde::{Deserialize, Serialize};

/// The work and the staff of one ward. Days are numbered from 0.
#[derive(Clone, Serialize, Deserialize)]
pub struct Instance {
    /// The day of each shift.
    pub days: Vec<usize>,
    /// How many shifts each person's contract has.
    pub contracts: Vec<usize>,
    /// `requests[person][day]`: the cost of working on that day, which is 0 unless it was asked off.
    pub requests: Vec<Vec<f64>>,
}

/// The person on each shift.
pub type Solution = Vec<usize>;

impl Instance {
    /// The violations and the cost of one person's shifts.
    pub fn burden(&self, roster: &[usize], person: usize) -> (usize, f64) {
        let days: Vec<usize> = roster.iter().zip(&self.days).filter(|it| *it.0 == person).map(|it| *it.1).collect();
        let doubles = (0..days.len()).filter(|&shift| days[..shift].contains(&days[shift])).count();
        let overtime = days.len().saturating_sub(self.contracts[person]) as f64;
        (doubles, days.iter().fold(overtime * overtime, |cost, &day| cost + self.requests[person][day]))
    }
}
