//! Small projects, each with its mistakes marked on their lines.

mod arguments;
mod fixture;
mod fuzz;
mod incremental;
mod launches;
mod layouts;
mod names;
mod navigation;
mod options;
mod pyopencl;
mod targets;
