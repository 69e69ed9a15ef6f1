//! Loops of the kinds that heuristics are made of. The benchmark runs this one file natively and as a guest.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

type Matrix = [Vec<f64>];
type Kernel = fn(&Matrix) -> f64;

pub const KERNELS: [(&str, Kernel); 7] = [
    ("mean and spread", mean_and_spread),
    ("greedy rollouts", greedy_rollouts),
    ("sorting", sorting),
    ("2-opt", two_opt),
    ("shortest paths", shortest_paths),
    ("hash map", hash_map),
    ("softmax", softmax),
];

/// Runs a kernel on seeded tables of 50 by 50.
pub fn run(kernel: usize, rounds: usize) -> f64 {
    let mut state = 1_u64;
    let mut next = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        f64::from((state >> 33) as u32) / 2e9
    };
    let size = std::hint::black_box(50);
    let mut round = || KERNELS[kernel].1(&(0..size).map(|_| (0..size).map(|_| next()).collect()).collect::<Vec<_>>());
    (0..rounds).map(|_| round()).sum()
}

fn mean_and_spread(distance: &Matrix) -> f64 {
    let mut total = 0.0;
    for first in 0..distance.len() - 1 {
        for (city, row) in distance.iter().enumerate().skip(first) {
            let rest: Vec<f64> = (first..row.len()).filter(|&other| other != city).map(|other| row[other]).collect();
            let mean = rest.iter().sum::<f64>() / rest.len() as f64;
            total += mean + rest.iter().map(|value| (value - mean).powi(2)).sum::<f64>().sqrt();
        }
    }
    total
}

fn greedy_rollouts(distance: &Matrix) -> f64 {
    let mut total = 0.0;
    for mut at in 0..distance.len() {
        let mut left: Vec<usize> = (0..distance.len()).collect();
        while let Some(next) = (0..left.len()).min_by(|&a, &b| distance[at][left[a]].total_cmp(&distance[at][left[b]]))
        {
            total += distance[at][left[next]];
            at = left.swap_remove(next);
        }
    }
    total
}

fn sorting(distance: &Matrix) -> f64 {
    let median = |row: &Vec<f64>| {
        let mut order: Vec<usize> = (0..row.len()).collect();
        order.sort_by(|&a, &b| row[a].total_cmp(&row[b]));
        row[order[row.len() / 2]]
    };
    distance.iter().map(median).sum()
}

fn two_opt(distance: &Matrix) -> f64 {
    let mut tour: Vec<usize> = (0..distance.len()).collect();
    for _ in 0..30 {
        for i in 1..tour.len() - 2 {
            for j in i + 1..tour.len() - 1 {
                let (a, b, c, d) = (tour[i - 1], tour[i], tour[j], tour[j + 1]);
                if distance[a][c] + distance[b][d] < distance[a][b] + distance[c][d] {
                    tour[i..=j].reverse();
                }
            }
        }
    }
    tour.windows(2).map(|pair| distance[pair[0]][pair[1]]).sum()
}

fn shortest_paths(distance: &Matrix) -> f64 {
    let mut total = 0;
    for source in 0..10 {
        let mut best = vec![u32::MAX; distance.len()];
        let mut queue = BinaryHeap::from([Reverse((0, source))]);
        while let Some(Reverse((length, at))) = queue.pop() {
            for (next, step) in distance[at].iter().enumerate() {
                let through = length + (step * 1000.0) as u32;
                if through < best[next] {
                    best[next] = through;
                    queue.push(Reverse((through, next)));
                }
            }
        }
        total += best.iter().sum::<u32>();
    }
    total.into()
}

fn hash_map(distance: &Matrix) -> f64 {
    let mut counts = HashMap::new();
    for (row, values) in distance.iter().enumerate() {
        for value in values {
            *counts.entry((row, (value * 20.0) as usize)).or_insert(0) += 1;
        }
    }
    counts.len() as f64
}

fn softmax(distance: &Matrix) -> f64 {
    distance.iter().map(|row| row.iter().map(|value| (-value).exp() * value.powf(1.5)).sum::<f64>().ln()).sum()
}
