//! The real binary, spoken to as an editor or a shell would, with PoCL behind it.
#![cfg(target_os = "linux")]

mod check;
mod compile;
mod cpp;
mod debug_launch;
mod debug_motion;
mod debug_session;
mod debug_values;
mod devices;
mod diagnostics;
mod editing;
mod editor;
mod faults;
mod field_cases;
mod headers;
mod host_source;
mod lints;
mod machine;
mod messages;
mod preprocessed;
mod project;
mod real_kernels;
mod record;
mod reference;
mod rename;
mod rename_property;
mod run_command;
mod runs;
mod simulator;
mod simulator_oracles;
mod steps;
mod trust;
mod tune;
mod two_judges;
mod verdicts;
mod wrapped;
