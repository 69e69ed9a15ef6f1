//! Pickup and delivery with time windows, by large neighbourhood search.

mod fleet;
#[cfg(feature = "host")]
mod format;
#[cfg(feature = "host")]
mod host;
#[cfg(feature = "host")]
mod judge;
#[cfg(feature = "host")]
mod orders;
mod route;
mod skeleton;
#[cfg(test)]
mod tests;
mod types;

#[cfg(feature = "host")]
pub use host::Pdptw;
pub use skeleton::serve;

/// What a heuristic has in scope.
pub mod prelude {
    pub use super::types::*;
}
