//! Acrobot: a policy that swings a double pendulum up.

#[cfg(feature = "host")]
mod host;
mod skeleton;
#[cfg(test)]
mod tests;
mod types;

#[cfg(feature = "host")]
pub use host::Acrobot;
pub use skeleton::serve;

/// What a heuristic has in scope.
pub mod prelude {
    pub use super::types::*;
}
