//! Capacitated vehicle routing, by telling an ant colony which arcs look good.

#[cfg(feature = "host")]
mod ants;
#[cfg(feature = "host")]
mod host;
mod skeleton;
#[cfg(test)]
mod tests;

#[cfg(feature = "host")]
pub use host::CvrpAco;
pub use skeleton::serve;

/// What a heuristic has in scope.
pub mod prelude {
    pub use crate::vrp::types::*;
}
