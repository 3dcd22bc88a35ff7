//! Executes kernels, and checks all that they do.
//!
//! A [`Machine`] runs one work-group at a time, with all its work-items in step: a register holds a value for each of
//! them, and an operation runs for those that wait at it. The group reads the [`Memory`] as it was, and keeps its own
//! writes apart in an [`Outcome`]. A [`Tally`] then commits the outcomes one by one.
//!
//! So the caller may run groups on many threads. One whose outcome [is stale](Outcome::is_stale) is run again, and
//! the results are always those of running the groups one after the other, in the order of the commits.
//!
//! A debugger runs a group with a [`Stepper`] instead, and a profiler with [`Machine::profile`].
//!
//! The crate has no unsafe code, so no kernel can reach outside its allocations.

#![forbid(unsafe_code)]

mod finding;
mod functions;
mod image;
mod launch;
mod machine;
mod memory;
mod module;
mod nd_range;
mod overlay;
mod pointer;
mod printf;
mod profiler;
mod registers;
mod sanitizer;
mod tally;
mod trace;

pub use finding::{Culprit, Finding, Findings};
pub use functions::number::{show, to_number};
pub use image::{Image, Sampler};
pub use launch::{Argument, Launch};
pub use machine::{
    Data, Ending, Evaluated, Expression, LoggedAccess, Machine, Outcome, Pace, Pointee, Region,
    Space, Stepper,
};
pub use memory::{Buffer, Checkpoint, Contents, Memory};
pub use module::Module;
pub use nd_range::NdRange;
pub use printf::Printed;
pub use profiler::{
    ACCESS_CYCLES, AccessCounts, AccessKey, BranchCounts, Counts, GpuModel, MemoryKind, Request,
    SiteCounts,
};
pub use registers::Lane;
pub use tally::Tally;
pub use trace::{Watch, Witness};

/// The index of an operation in its module.
pub type Site = u32;

/// Something that cannot be simulated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// Words that name it: "inline assembly".
    pub what: String,
    pub range: ir::TokenRange,
}
