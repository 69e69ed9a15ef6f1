//! Capacitated vehicle routing, by choosing the next customer step by step.

#[cfg(feature = "host")]
mod host;
#[cfg(test)]
mod tests;

pub use crate::vrp::skeleton::serve;
#[cfg(feature = "host")]
pub use host::CvrpConstruct;

/// What a heuristic has in scope.
pub mod prelude {
    pub use crate::vrp::types::*;
}
