//! Finds the mistakes in kernels that compilers accept. Like `sema`, it knows no file system, LSP or OpenCL.
//!
//! Keep a [`Linter`] beside each [`sema::Analyzer`], and give it each analysis.
//!
//! Every function of the file is walked once (`survey`), which serves the rules that look at one expression or one
//! variable. Only a function with a barrier, local memory or an update of global memory is also followed work-item by
//! work-item (`flow`).
//!
//! To add a rule, write its file in `rules/`, list it in `rule.rs`, and call it from `linter.rs`. The file's doc
//! comment becomes its part of docs/lints.md, and the examples in it are run as tests.

mod built_in;
mod effects;
mod flow;
mod health;
mod linter;
mod report;
mod rule;
mod rules;
mod silence;
mod survey;

use sema::{Fix, Note, Span};

pub use linter::Linter;
pub use rule::{Level, Rule};
pub use silence::silencer;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lint {
    pub rule: Rule,
    /// Never `Off`.
    pub level: Level,
    /// Plain text, with code between backticks.
    pub message: String,
    /// Always in the file that was asked about, as the edits of the fixes are.
    pub span: Span,
    pub notes: Vec<Note>,
    pub fixes: Vec<Fix>,
}

#[derive(Clone, Debug, Default)]
pub struct Settings<'a> {
    /// The rules that are not at their default level.
    pub levels: Vec<(Rule, Level)>,
    /// Without a device, `device-limit` finds nothing.
    pub limits: Option<&'a Limits>,
}

/// What a device has room for. Memory is in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits {
    pub device: String,
    pub local_memory: u64,
    pub constant_buffer: u64,
    pub work_group_size: u64,
    pub work_item_sizes: [u64; 3],
}
