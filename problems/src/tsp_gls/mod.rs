//! The travelling salesman problem, by guiding a local search.

#[cfg(feature = "host")]
mod host;
mod skeleton;
#[cfg(test)]
mod tests;

#[cfg(feature = "host")]
pub use host::TspGls;
pub use skeleton::serve;

/// What a heuristic has in scope.
pub mod prelude {
    pub use crate::tsp::types::*;
}
