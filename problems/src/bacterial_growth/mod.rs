//! Equation discovery: the growth rate of a bacterial culture.

#[cfg(feature = "host")]
mod host;
#[cfg(test)]
mod tests;

pub use crate::equation::skeleton::serve;
#[cfg(feature = "host")]
pub use host::BacterialGrowth;

/// What a heuristic has in scope.
pub mod prelude {
    pub use crate::equation::types::*;
}
