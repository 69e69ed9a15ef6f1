//! A dense table of numbers.
#![allow(unsafe_code)]

use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;
use std::ops::{Index, IndexMut, Range};

/// A dense table of `f64`. `matrix[i]` is row `i` as a slice, so `matrix[i][j]` reads or writes one entry.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    /// There are always `rows * columns` of them.
    values: Vec<f64>,
}

impl Matrix {
    /// A matrix with `value` in every entry.
    pub fn filled(rows: usize, columns: usize, value: f64) -> Matrix {
        Matrix { rows, columns, values: vec![value; rows.saturating_mul(columns)] }
    }

    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Matrix {
        Matrix::filled(rows, columns, 0.0)
    }

    /// A matrix whose entry `[i][j]` is `entry(i, j)`.
    pub fn from_fn(rows: usize, columns: usize, mut entry: impl FnMut(usize, usize) -> f64) -> Matrix {
        let mut values = Vec::with_capacity(rows * columns);
        for i in 0..rows {
            values.extend((0..columns).map(|j| entry(i, j)));
        }
        Matrix { rows, columns, values }
    }

    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    #[inline]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The number of rows, as for a `Vec<Vec<f64>>`.
    #[inline]
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Whether there are no rows.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// The rows, in order.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[f64]> + ExactSizeIterator + Clone {
        (0..self.rows).map(|i| &self[i])
    }

    /// Every entry, row by row.
    #[inline]
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Every entry, row by row, for writing.
    #[inline]
    pub fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    /// Where a row lies in `values`. Checking that again would cost a guest's inner loops two more branches a row.
    #[inline]
    #[track_caller]
    fn span(&self, row: usize) -> Range<usize> {
        if row >= self.rows {
            no_such_row(row, self.rows);
        }
        row * self.columns..row * self.columns + self.columns
    }
}

impl Index<usize> for Matrix {
    type Output = [f64];

    #[inline]
    #[track_caller]
    fn index(&self, row: usize) -> &[f64] {
        // SAFETY: the span of a row that exists lies within `values`.
        unsafe { self.values.get_unchecked(self.span(row)) }
    }
}

impl IndexMut<usize> for Matrix {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, row: usize) -> &mut [f64] {
        let span = self.span(row);
        // SAFETY: as for `index`.
        unsafe { self.values.get_unchecked_mut(span) }
    }
}

#[cold]
#[track_caller]
fn no_such_row(row: usize, rows: usize) -> ! {
    panic!("index out of bounds: the matrix has {rows} rows but the row is {row}")
}

/// A list of rows in text formats; in binary formats the entries are one block, which costs a guest a single copy.
impl Serialize for Matrix {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_seq(self.iter())
        } else {
            (self.rows, self.columns, Block(&self.values)).serialize(serializer)
        }
    }
}

struct Block<'a>(&'a [f64]);

impl Serialize for Block<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytemuck::cast_slice(self.0))
    }
}

impl<'de> Deserialize<'de> for Matrix {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Matrix, D::Error> {
        if deserializer.is_human_readable() {
            return deserializer.deserialize_seq(Rows);
        }
        let (rows, columns, block) = <(usize, usize, &[u8])>::deserialize(deserializer)?;
        if rows.checked_mul(columns).and_then(|entries| entries.checked_mul(8)) != Some(block.len()) {
            return Err(Error::custom("the matrix does not have the size that it claims"));
        }
        let mut matrix = Matrix::zeros(rows, columns);
        bytemuck::cast_slice_mut(&mut matrix.values).copy_from_slice(block);
        Ok(matrix)
    }
}

struct Rows;

impl<'de> Visitor<'de> for Rows {
    type Value = Matrix;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of rows of numbers")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<Matrix, A::Error> {
        let mut matrix = Matrix::default();
        while let Some(row) = rows.next_element::<Vec<f64>>()? {
            if matrix.rows > 0 && row.len() != matrix.columns {
                return Err(Error::custom(format!("a row has {} entries, the first {}", row.len(), matrix.columns)));
            }
            matrix.rows += 1;
            matrix.columns = row.len();
            matrix.values.extend(row);
        }
        Ok(matrix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::guest::{decode, encode};

    #[test]
    fn matrix_survives_both_encodings() {
        let matrix = Matrix::from_fn(2, 3, |i, j| (10 * i + j) as f64);
        assert_eq!(decode::<Matrix>(&encode(&matrix)).unwrap(), matrix);
        assert_eq!(serde_json::from_str::<Matrix>("[[0, 1, 2], [10, 11, 12]]").unwrap(), matrix);
    }

    #[test]
    #[should_panic = "capacity overflow"]
    fn a_size_that_would_wrap_around_is_refused() {
        Matrix::zeros(usize::MAX / 2 + 1, 2);
    }

    #[test]
    fn false_sizes_are_refused() {
        assert!(decode::<Matrix>(&encode(&(usize::MAX, 2_usize, Block(&[1.0])))).is_err());
        assert!(serde_json::from_str::<Matrix>("[[0, 1], [2]]").is_err());
    }
}
