//! The travelling salesman problem, by choosing the next city step by step.

#[cfg(feature = "host")]
mod host;
mod skeleton;
#[cfg(test)]
mod tests;

#[cfg(feature = "host")]
pub use host::TspConstruct;
pub use skeleton::serve;

/// What a heuristic has in scope.
pub mod prelude {
    pub use crate::tsp::types::*;
}
