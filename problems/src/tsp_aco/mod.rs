//! The travelling salesman problem, by telling an ant colony which edges look good.

#[cfg(feature = "host")]
mod ants;
#[cfg(feature = "host")]
mod host;
mod skeleton;
#[cfg(test)]
mod tests;

#[cfg(feature = "host")]
pub use host::TspAco;
pub use skeleton::serve;

/// What a heuristic has in scope.
pub mod prelude {
    pub use crate::tsp::types::*;
}
