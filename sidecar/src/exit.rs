//! The program's exit statuses.

/// How a command that did its work ends. One that could not returns an error, for status 2.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Fine = 0,
    /// The kernel has errors or its output is wrong; the editor left without a shutdown.
    Failed = 1,
}
