//! The multidimensional knapsack problem, by an ant colony.

#[cfg(feature = "host")]
mod host;
mod skeleton;
#[cfg(test)]
mod tests;

#[cfg(feature = "host")]
pub use host::MkpAco;
pub use skeleton::serve;

/// What a heuristic has in scope.
pub mod prelude {
    pub use crate::mkp::types::*;
}
