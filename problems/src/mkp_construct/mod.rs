//! The multidimensional knapsack problem, by adding one item at a time.

#[cfg(feature = "host")]
mod host;
mod skeleton;
#[cfg(test)]
mod tests;

#[cfg(feature = "host")]
pub use host::MkpConstruct;
pub use skeleton::serve;

/// What a heuristic has in scope.
pub mod prelude {
    pub use crate::mkp::types::*;
}
