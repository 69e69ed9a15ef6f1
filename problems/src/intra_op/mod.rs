//! Intra-operator parallelism: choose how to shard each operation of a model, within a memory limit.

mod elimination;
#[cfg(feature = "host")]
mod format;
#[cfg(feature = "host")]
mod generate;
#[cfg(feature = "host")]
mod graph;
#[cfg(feature = "host")]
mod host;
#[cfg(feature = "host")]
mod judge;
#[cfg(feature = "host")]
mod passing;
mod prices;
mod region;
#[cfg(feature = "host")]
mod relaxation;
mod search;
mod skeleton;
mod state;
#[cfg(test)]
mod tests;
mod timeline;
mod types;

#[cfg(feature = "host")]
pub use host::IntraOp;
pub use skeleton::{serve, serve_genetic};

/// What a heuristic has in scope.
pub mod prelude {
    pub use super::types::*;
}
