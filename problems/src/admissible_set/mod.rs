//! Large admissible sets, by giving each candidate a priority.

#[cfg(feature = "host")]
mod host;
#[cfg(feature = "host")]
mod judge;
mod skeleton;
#[cfg(test)]
mod tests;
mod types;

#[cfg(feature = "host")]
pub use host::AdmissibleSet;
pub use skeleton::serve;

/// What a heuristic has in scope.
pub mod prelude {
    pub use super::types::*;
}
