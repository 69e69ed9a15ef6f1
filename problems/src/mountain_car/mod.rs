//! Mountain Car: a policy that rocks a weak car out of a valley.

#[cfg(feature = "host")]
mod host;
mod skeleton;
#[cfg(test)]
mod tests;
mod types;

#[cfg(feature = "host")]
pub use host::MountainCar;
pub use skeleton::serve;

/// What a heuristic has in scope.
pub mod prelude {
    pub use super::types::*;
}
