//! The travelling salesman problem, by choosing which city to insert next.

#[cfg(feature = "host")]
mod host;
mod skeleton;
#[cfg(test)]
mod tests;

#[cfg(feature = "host")]
pub use host::TspInsertion;
pub use skeleton::serve;

/// What a heuristic has in scope.
pub mod prelude {
    pub use crate::tsp::types::*;
}
