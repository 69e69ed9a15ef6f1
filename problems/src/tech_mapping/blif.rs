//! The combinational part of the Berkeley Logic Interchange Format.

use itertools::Itertools;
use std::collections::{HashMap, HashSet};
use wasm_ahd_sdk::problem::{File, Result};

/// The contents of a file.
#[derive(Default)]
pub(super) struct Blif<'a> {
    pub name: Option<&'a str>,
    pub inputs: Vec<Port<'a>>,
    pub outputs: Vec<Port<'a>>,
    pub blocks: Vec<Block<'a>>,
}

/// A name in `.inputs` or `.outputs`.
pub(super) struct Port<'a> {
    pub line: usize,
    pub name: &'a str,
}

/// A `.names` block: its output has `value` exactly when one of the rows matches its inputs.
pub(super) struct Block<'a> {
    pub line: usize,
    pub inputs: Vec<&'a str>,
    pub output: &'a str,
    /// For each input a `0`, a `1`, or `-` for either.
    pub rows: Vec<&'a str>,
    pub value: bool,
}

impl<'a> Blif<'a> {
    /// Reads the syntax of a file. [`Blif::sort`] checks its wiring.
    pub fn parse(file: &'a File) -> Result<Blif<'a>> {
        let mut blif = Blif::default();
        let (mut in_block, mut ended) = (false, false);
        for (line, words) in statements(&file.text) {
            let ports = words[1..].iter().map(|&name| Port { line, name });
            let fault = |message: String| Err(file.error(line, message));
            match (words[0].to_ascii_lowercase().as_str(), &words[1..]) {
                _ if ended => return fault("only one model is supported, and text follows its `.end`".into()),
                (".model", _) if blif.name.is_some() => return fault("only one model is supported".into()),
                (".model", name) => blif.name = name.first().copied(),
                (".inputs", _) => blif.inputs.extend(ports),
                (".outputs", _) => blif.outputs.extend(ports),
                (".names", [inputs @ .., output]) => {
                    blif.blocks.push(Block { line, inputs: inputs.to_vec(), output, rows: Vec::new(), value: true });
                }
                (".names", []) => return fault("expected the name of a signal after `.names`".into()),
                (".end", _) => ended = true,
                (word, _) if word.starts_with('.') => {
                    return fault(format!("`{word:.40}` is not supported: only logic in `.names` blocks is"));
                }
                _ => match blif.blocks.last_mut().filter(|_| in_block) {
                    Some(block) => block.add_row(&words).map_err(|message| file.error(line, message))?,
                    None => return fault(format!("expected a directive such as `.names`, found `{:.40}`", words[0])),
                },
            }
            in_block = !words[0].starts_with('.') || words[0].eq_ignore_ascii_case(".names");
        }
        // A file cut short within its last block would otherwise be read as another circuit.
        if !ended {
            return Err(file.error(file.text.lines().count().max(1), "expected `.end`, found the end of the file"));
        }
        Ok(blif)
    }

    /// Puts each block after those that it reads. Fails on a loop, and on a signal that is undefined or defined twice.
    pub fn sort(&mut self, file: &File) -> Result<()> {
        let inputs = self.inputs.iter().map(|port| (port.line, port.name, None));
        let blocks = self.blocks.iter().enumerate().map(|(index, block)| (block.line, block.output, Some(index)));
        let mut drivers = HashMap::new();
        for (line, name, block) in inputs.chain(blocks) {
            if drivers.insert(name, block).is_some() {
                return Err(file.error(line, format!("`{name:.40}` is defined twice")));
            }
        }
        let driver = |line: usize, name: &str| {
            drivers.get(name).copied().ok_or_else(|| file.error(line, format!("`{name:.40}` is never defined")))
        };
        let mut listed = HashSet::new();
        for &Port { line, name } in &self.outputs {
            driver(line, name)?;
            if !listed.insert(name) {
                return Err(file.error(line, format!("the output `{name:.40}` is listed twice")));
            }
        }

        // Depth first, with a stack of its own: real circuits are tens of thousands of gates deep.
        let mut visits = vec![Visit::NotYet; self.blocks.len()];
        let mut sorted = 0;
        for root in 0..self.blocks.len() {
            let mut path = vec![(root, 0)];
            while let Some((index, followed)) = path.pop() {
                let block = &self.blocks[index];
                match (visits[index], block.inputs.get(followed)) {
                    (Visit::Placed(_), _) => {}
                    (Visit::OnPath, _) if followed == 0 => {
                        return Err(file.error(block.line, format!("`{:.40}` depends on itself", block.output)));
                    }
                    (_, Some(input)) => {
                        visits[index] = Visit::OnPath;
                        path.push((index, followed + 1));
                        path.extend(driver(block.line, input)?.map(|source| (source, 0)));
                    }
                    (_, None) => (visits[index], sorted) = (Visit::Placed(sorted), sorted + 1),
                }
            }
        }
        let placed = visits.into_iter().zip(self.blocks.drain(..)).sorted_unstable_by_key(|&(visit, _)| visit);
        self.blocks = placed.map(|(_, block)| block).collect();
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Visit {
    NotYet,
    OnPath,
    Placed(usize),
}

impl<'a> Block<'a> {
    fn add_row(&mut self, words: &[&'a str]) -> Result<(), String> {
        let is_pattern =
            |word: &str| word.len() == self.inputs.len() && word.bytes().all(|mark| b"01-".contains(&mark));
        let (pattern, value) = match *words {
            [value @ ("0" | "1")] if self.inputs.is_empty() => ("", value == "1"),
            [pattern, value @ ("0" | "1")] if is_pattern(pattern) => (pattern, value == "1"),
            _ => {
                let (count, found) = (self.inputs.len(), words.join(" "));
                return Err(format!("expected {count} of `0`, `1` and `-`, and then 0 or 1, found `{found:.40}`"));
            }
        };
        if !self.rows.is_empty() && value != self.value {
            return Err(format!("the rows of `{:.40}` end in both 0 and 1", self.output));
        }
        self.rows.push(pattern);
        self.value = value;
        Ok(())
    }
}

/// The words of each statement, with the line on which it begins. Comments are dropped and continued lines joined.
fn statements(text: &str) -> impl Iterator<Item = (usize, Vec<&str>)> {
    let mut lines = (1..).zip(text.lines().flat_map(|line| line.split('\r')));
    std::iter::from_fn(move || {
        let (mut first, mut words) = (0, Vec::new());
        for (line, text) in lines.by_ref() {
            let text = text.split('#').next().unwrap_or_default().trim_end();
            first = if words.is_empty() { line } else { first };
            words.extend(text.trim_end_matches('\\').split_whitespace());
            if !words.is_empty() && !text.ends_with('\\') {
                break;
            }
        }
        (!words.is_empty()).then_some((first, words))
    })
}
