//! What the equation discovery problems share.
//!
//! The heuristic is an equation with free parameters. One guest fits them to the training rows. A fresh guest, which
//! never holds a target, then makes the predictions that the judge prices.

#[cfg(feature = "host")]
mod format;
#[cfg(feature = "host")]
pub mod host;
#[cfg(feature = "host")]
mod judge;
pub mod skeleton;
#[cfg(test)]
mod tests;
pub mod types;
