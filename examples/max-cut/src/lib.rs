//! Maximum cut with weights of both signs. There is no skeleton: the model writes the whole solver.

#[cfg(feature = "host")]
mod host;
mod types;

#[cfg(feature = "host")]
pub use host::Definition;

/// What a heuristic has in scope.
pub mod prelude {
    pub use crate::types::*;
}
