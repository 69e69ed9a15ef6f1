//! Equation discovery: the acceleration of a damped nonlinear oscillator.

#[cfg(feature = "host")]
mod host;
#[cfg(test)]
mod tests;

pub use crate::equation::skeleton::serve;
#[cfg(feature = "host")]
pub use host::Oscillator;

/// What a heuristic has in scope.
pub mod prelude {
    pub use crate::equation::types::*;
}
