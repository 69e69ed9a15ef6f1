//! Technology mapping: build a logic circuit from as few 6-input lookup tables as possible.

#[cfg(feature = "host")]
mod blif;
#[cfg(feature = "host")]
mod circuit;
mod cone;
mod cover;
#[cfg(feature = "host")]
mod cuts;
#[cfg(feature = "host")]
mod equivalence;
#[cfg(feature = "host")]
mod format;
#[cfg(feature = "host")]
mod generate;
#[cfg(feature = "host")]
mod host;
#[cfg(feature = "host")]
mod judge;
mod network;
mod search;
mod skeleton;
#[cfg(test)]
mod tests;
mod types;

#[cfg(feature = "host")]
pub use host::TechMapping;
pub use skeleton::serve;

/// What a heuristic has in scope.
pub mod prelude {
    pub use super::types::*;
}
