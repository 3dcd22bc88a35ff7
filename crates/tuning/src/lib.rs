//! The mathematics of tuning, with no kernels in it: a parameter is a number of levels, and a point has a level for each.

mod importance;
mod model;
mod search;
mod space;

pub use importance::importance;
pub use search::Search;
pub use space::{Constraint, Space, SpaceError};

/// The index of a parameter's value.
pub type Level = u16;
