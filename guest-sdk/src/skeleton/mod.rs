//! The searches that a heuristic steers. Each is budgeted in steps, and all but the ant colony run in the guest.

mod block;
pub mod colony;
pub mod construct;
pub mod episode;
pub mod fit;
pub mod genetic;
pub mod guided;
pub mod lns;
