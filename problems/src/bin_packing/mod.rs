//! Online bin packing, by scoring the bins for each item as it arrives.

#[cfg(feature = "host")]
mod format;
#[cfg(feature = "host")]
mod host;
#[cfg(feature = "host")]
mod judge;
mod skeleton;
#[cfg(test)]
mod tests;
mod types;

#[cfg(feature = "host")]
pub use host::BinPacking;
pub use skeleton::serve;

/// What a heuristic has in scope.
pub mod prelude {
    pub use super::types::*;
}
