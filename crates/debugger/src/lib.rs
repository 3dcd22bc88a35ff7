//! Debugs a run in the simulator. It knows no protocol, and has no I/O, thread or clock: a [`Host`] supplies those.
//!
//! One work-group runs at a time, with its work-items in step. One of them is in *focus*: a step lasts until that one
//! reaches another line, whatever the others must do in the meantime.
//!
//! The simulator is deterministic, so the state of a run is a function of its time. `timeline` can go to any time by
//! running again from a snapshot, and all that goes backward is built on that.

mod breakpoint;
mod debugger;
mod kernel;
mod line_table;
mod timeline;
mod value;

pub use breakpoint::{Access, Breakpoint, Location, Watchpoint};
pub use debugger::{
    Debugger, Frame, Halt, Host, Motion, Output, Reason, Scope, StackFrame, Start, Stop, Thread,
};
pub use kernel::Kernel;
pub use simulator::Lane;
pub use value::{Children, Description, Value, Variable};

/// A run, before its first launch.
pub struct Debuggee {
    /// One for each step of the run.
    pub kernels: Vec<Kernel>,
    /// The step of each launch. It is not empty.
    pub order: Vec<usize>,
    pub memory: simulator::Memory,
}
