//! Airline crew pairing, by large neighbourhood search.

#[cfg(feature = "host")]
mod calendar;
#[cfg(feature = "host")]
mod format;
#[cfg(feature = "host")]
mod host;
#[cfg(feature = "host")]
mod judge;
mod links;
mod skeleton;
#[cfg(test)]
mod tests;
#[cfg(feature = "host")]
mod timetable;
mod types;

#[cfg(feature = "host")]
pub use host::CrewPairing;
pub use skeleton::serve;

/// What a heuristic has in scope.
pub mod prelude {
    pub use super::types::*;
}
