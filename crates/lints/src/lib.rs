//! Finds bugs in kernels that compilers accept. Like `sema`, it knows no file system, LSP or OpenCL.
//!
//! Keep a [`Linter`] for each open file, and give it each analysis and each [`sema::BodyEdit`].
//!
//! Every function of the file is walked once (`survey`), which serves the rules that look at one expression or one
//! variable. Only a function with a barrier, local memory or an update of global memory is also executed symbolically
//! (`flow`).
//!
//! To add a rule, write its file in `rules/`, list it in `base`'s `rule.rs`, and call it from `linter.rs`. The file's
//! doc comment becomes its part of docs/reference/lints.md, and the examples in it are run as tests.

mod built_in;
mod effects;
mod flow;
mod functions;
mod health;
mod linter;
mod report;
mod rules;
mod silence;
mod survey;

pub use base::Rule;
use base::{DeviceInfo, Severity};
pub use linter::Linter;
pub use silence::silencer;

#[derive(Clone, Debug, Default)]
pub struct Settings<'a> {
    /// The rules that do not have their default severity. `None` turns one off.
    pub severities: &'a [(Rule, Option<Severity>)],
    /// Without a device, `device-limit` finds nothing.
    pub device: Option<&'a DeviceInfo>,
}

impl Settings<'_> {
    /// `None` if the rule is off.
    fn severity(&self, rule: Rule) -> Option<Severity> {
        self.severities
            .iter()
            .find(|it| it.0 == rule)
            .map_or(Some(rule.default_severity()), |it| it.1)
    }
}
