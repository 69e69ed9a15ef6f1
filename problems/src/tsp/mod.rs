//! What the travelling salesman problems share.

#[cfg(feature = "host")]
mod format;
#[cfg(feature = "host")]
pub mod host;
#[cfg(test)]
pub mod tests;
pub mod types;
