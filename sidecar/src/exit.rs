//! The program's exit statuses.

/// The exit status of a command that ran to its end. A command that could not run returns an error, which is status 2.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Success = 0,
    /// The kernel has errors or its output is wrong; the editor left without a shutdown.
    Failed = 1,
}
