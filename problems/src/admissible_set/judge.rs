//! FunSearch's conditions under which strings of symbols expand to an admissible set.

use super::skeleton::WEIGHTS;
use super::types::{Instance, Solution};
use wasm_ahd_sdk::problem::{Illegal, Verdict};

/// A string has a byte of a `u64` for each of its symbols.
pub(super) const MAX_DIMENSION: usize = 24;

/// Sorted symbols, as decimal digits, whose triples can be rotated so that no coordinate separates the three.
const UNSAFE_TRIPLES: [usize; 35] = [
    0, 11, 22, 33, 44, 55, 66, 111, 112, 122, 123, 124, 133, 144, 155, 166, 222, 233, 244, 255, 266, 333, 334, 344,
    345, 346, 355, 366, 444, 455, 466, 555, 556, 566, 666,
];

/// A growing set of strings, with the strings that it rules out.
pub(super) struct Selection {
    pub strings: Solution,
    /// Each has a byte for each position, and in it a bit for each symbol. A string is ruled out if some pattern has
    /// the bits of all its symbols.
    patterns: Vec<u64>,
    /// For two symbols, the bits of the third ones that are unsafe with them.
    unsafe_thirds: [[u8; 7]; 7],
}

impl Selection {
    pub fn new() -> Selection {
        let is_unsafe = |mut triple: [usize; 3]| {
            triple.sort_unstable();
            UNSAFE_TRIPLES.contains(&(100 * triple[0] + 10 * triple[1] + triple[2]))
        };
        let unsafe_thirds = std::array::from_fn(|a| std::array::from_fn(|b| symbols_where(|c| is_unsafe([a, b, c]))));
        Selection { strings: Vec::new(), patterns: Vec::new(), unsafe_thirds }
    }

    /// Adds a string unless it is ruled out, and says whether it did.
    pub fn offer(&mut self, string: &[u8]) -> bool {
        let symbols = || string.iter().map(|&symbol| usize::from(symbol));
        let bits = pattern(symbols().map(|symbol| 1 << symbol));
        if let Some(place) = self.patterns.iter().position(|pattern| bits & !pattern == 0) {
            // A few patterns rule out most strings, and this brings them to the front.
            self.patterns.swap(place, place / 2);
            return false;
        }
        // All strings have the same total weight, so one is no lighter at every position only if it is equal at each.
        self.patterns.push(pattern(symbols().map(|own| symbols_where(|other| WEIGHTS[other] == WEIGHTS[own]))));
        for earlier in &self.strings {
            self.patterns.push(pattern(symbols().zip(earlier).map(|(a, &b)| self.unsafe_thirds[a][usize::from(b)])));
        }
        self.strings.push(string.to_vec());
        true
    }
}

fn symbols_where(holds: impl Fn(usize) -> bool) -> u8 {
    (0..WEIGHTS.len()).filter(|&symbol| holds(symbol)).map(|symbol| 1 << symbol).sum()
}

fn pattern(positions: impl Iterator<Item = u8>) -> u64 {
    positions.fold(0, |pattern, symbols| pattern << 8 | u64::from(symbols))
}

/// The number of vectors that the strings expand to.
pub(super) fn judge(instance: &Instance, strings: &Solution) -> Result<Verdict, Illegal> {
    let mut selection = Selection::new();
    for (index, string) in strings.iter().enumerate() {
        let weight: Option<usize> = string.iter().map(|&symbol| WEIGHTS.get(usize::from(symbol))).sum();
        if string.len() != instance.dimension / 3 || weight != Some(instance.weight) {
            return Err(Illegal::new(format!("string {index} is not one of the candidates")));
        }
        if !selection.offer(string) {
            return Err(Illegal::new(format!("string {index} is not admissible together with those before it")));
        }
    }
    let rotations =
        |string: &Vec<u8>| 3u32.pow(string.iter().filter(|symbol| (1..=4).contains(*symbol)).count() as u32);
    Ok(Verdict::new(strings.iter().map(rotations).sum::<u32>().into()))
}
