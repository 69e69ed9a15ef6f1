//! Text as lines and blank-separated words, with errors that name the file and line.

use super::File;
use anyhow::{Error, Result};
use std::fmt::Display;

const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// A number as files spell it. Reals are finite, and `1e3` or `5.0` will do for an integer.
pub trait Value: Sized {
    /// The number that a word spells, if it is one of this type.
    fn from_word(word: &str) -> Option<Self>;
}

impl Value for f64 {
    fn from_word(word: &str) -> Option<f64> {
        let typeset_negative = || Some(-word.strip_prefix('\u{2212}')?.parse::<f64>().ok()?);
        word.parse().ok().or_else(typeset_negative).filter(|value| value.is_finite())
    }
}

macro_rules! integer_values {
    ($($integer:ty),*) => {$(
        impl Value for $integer {
            fn from_word(word: &str) -> Option<$integer> {
                word.parse().ok().or_else(|| {
                    let real = f64::from_word(word).filter(|real| real.fract() == 0.0 && real.abs() < 1e15)?;
                    (real as i64).try_into().ok()
                })
            }
        }
    )*};
}
integer_values!(u8, u32, u64, usize, i32, i64);

/// A position in a file or in one of its lines. Blank lines are skipped. A copy looks ahead.
///
/// Each `what` completes "expected ...", such as "the number of jobs".
#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    file: &'a File,
    /// Begins at a word, or is empty.
    rest: &'a str,
    /// The line on which `rest` begins.
    next_line: usize,
    /// The line of what was last taken.
    last_line: usize,
    comment: Option<char>,
    /// What ends when `rest` does.
    extent: &'static str,
}

impl<'a> Scanner<'a> {
    /// The start of a file.
    pub fn new(file: &'a File) -> Scanner<'a> {
        let mut scanner = Scanner { file, rest: &file.text, next_line: 1, last_line: 1, comment: None, extent: "file" };
        scanner.skip_blanks();
        scanner
    }

    /// Also skips from each word that begins with `mark` to the end of its line.
    pub fn comments(mut self, mark: char) -> Scanner<'a> {
        self.comment = Some(mark);
        self.skip_blanks();
        self
    }

    /// Whether no word is left.
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// The text that is left, without blanks at its ends.
    pub fn text(&self) -> &'a str {
        self.rest.trim_end()
    }

    /// The line of what was last taken, from 1.
    pub fn line_number(&self) -> usize {
        self.last_line
    }

    /// Takes the rest of the line that holds the next word, as a scanner of its own.
    pub fn line(&mut self) -> Option<Scanner<'a>> {
        let rest = self.take_until(|letter| LINE_ENDS.contains(&letter))?;
        Some(Scanner { rest, next_line: self.last_line, extent: "line", ..*self })
    }

    /// Takes the remaining lines one by one.
    pub fn lines(mut self) -> impl Iterator<Item = Scanner<'a>> {
        std::iter::from_fn(move || self.line())
    }

    /// Takes the next word, on whatever line.
    pub fn word(&mut self) -> Option<&'a str> {
        self.take_until(char::is_whitespace)
    }

    /// Takes the remaining words one by one.
    pub fn words(mut self) -> impl Iterator<Item = &'a str> {
        std::iter::from_fn(move || self.word())
    }

    /// The next word, which stays in place.
    pub fn peek(&self) -> Option<&'a str> {
        self.words().next()
    }

    /// Whether the next word is a number.
    pub fn at_number(&self) -> bool {
        self.peek().and_then(f64::from_word).is_some()
    }

    /// Whether the next line holds numbers and nothing else.
    pub fn at_line_of_numbers(&self) -> bool {
        self.lines().next().is_some_and(|line| line.words().all(|word| f64::from_word(word).is_some()))
    }

    /// Skips titles and other text, up to a line that holds only numbers.
    pub fn skip_titles(&mut self) {
        while !self.at_line_of_numbers() && self.line().is_some() {}
    }

    /// Takes a number.
    pub fn value<T: Value>(&mut self, what: impl Display) -> Result<T> {
        let Some(word) = self.word() else {
            return Err(self.error(format!("expected {what}, found the end of the {}", self.extent)));
        };
        T::from_word(word).ok_or_else(|| self.error(format!("expected {what}, found `{word:.40}`")))
    }

    /// Takes `count` numbers; `what` names one. Memory grows only with the numbers that are really there.
    pub fn values<T: Value>(&mut self, count: usize, what: impl Display) -> Result<Vec<T>> {
        (0..count).map(|_| self.value(&what)).collect()
    }

    /// Takes numbers up to the end; `what` names one.
    pub fn remaining<T: Value>(mut self, what: impl Display) -> Result<Vec<T>> {
        std::iter::from_fn(|| (!self.is_empty()).then(|| self.value(&what))).collect()
    }

    /// Takes a size, which must be from 1 to `limit`.
    pub fn size(&mut self, what: impl Display, limit: usize) -> Result<usize> {
        match self.value::<u64>(&what)? {
            size if (1..=limit as u64).contains(&size) => Ok(size as usize),
            size => Err(self.error(format!("{what} is {size}, and must be from 1 to {limit}"))),
        }
    }

    /// Fails if a word is left.
    pub fn finish(mut self) -> Result<()> {
        match self.word() {
            Some(word) => Err(self.error(format!("expected the end of the {}, found `{word:.40}`", self.extent))),
            None => Ok(()),
        }
    }

    /// An error at the line of what was last taken.
    pub fn error(&self, message: impl Display) -> Error {
        self.file.error(self.last_line, message)
    }

    fn take_until(&mut self, is_end: impl Fn(char) -> bool) -> Option<&'a str> {
        if self.is_empty() {
            return None;
        }
        let (taken, rest) = self.rest.split_at(self.rest.find(is_end).unwrap_or(self.rest.len()));
        (self.rest, self.last_line) = (rest, self.next_line);
        self.skip_blanks();
        Some(taken)
    }

    fn skip_blanks(&mut self) {
        loop {
            let (blanks, rest) = self.rest.split_at(self.rest.len() - self.rest.trim_start().len());
            self.next_line += line_ends(blanks.as_bytes());
            self.rest = rest;
            if !self.comment.is_some_and(|mark| rest.starts_with(mark)) {
                return;
            }
            self.rest = &rest[rest.find(LINE_ENDS).unwrap_or(rest.len())..];
        }
    }
}

/// How many lines end in `text`, by LF, CRLF or CR.
pub(super) fn line_ends(text: &[u8]) -> usize {
    (0..text.len()).filter(|&at| text[at] == b'\n' || text[at] == b'\r' && text.get(at + 1) != Some(&b'\n')).count()
}
