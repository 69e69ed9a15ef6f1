//! Circles in the unit square with the largest sum of radii.

#[cfg(feature = "host")]
mod host;
mod skeleton;
#[cfg(test)]
mod tests;
mod types;

#[cfg(feature = "host")]
pub use host::CirclePacking;
pub use skeleton::serve;

/// What a heuristic has in scope.
pub mod prelude {
    pub use super::types::*;
}
