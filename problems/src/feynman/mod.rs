//! Equation discovery: formulas from the Feynman Lectures on Physics.

#[cfg(feature = "host")]
mod host;
#[cfg(test)]
mod tests;

pub use crate::equation::skeleton::serve;
#[cfg(feature = "host")]
pub use host::Feynman;

/// What a heuristic has in scope.
pub mod prelude {
    pub use crate::equation::types::*;
}
