//! What the multidimensional knapsack problems share.

#[cfg(feature = "host")]
mod format;
#[cfg(feature = "host")]
pub mod host;
#[cfg(feature = "host")]
pub mod judge;
pub mod packing;
#[cfg(test)]
mod tests;
pub mod types;
