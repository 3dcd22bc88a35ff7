//! Reads a project's host code: how it builds its kernels, and whether it calls them rightly.
//!
//! ```text
//! source ── parse ──> items ── eval ──> facts ──┬─ options ──> HostOptions, for the `workspace` crate
//!                       (one function at a time) └─ link ──> checks, navigation
//! ```
//!
//! An [`Indexer`] keeps an [`Index`] of the workspace current. A [`Linker`] joins that to the kernels' signatures.
//! Where a value or a link is in doubt, nothing is reported.
//!
//! tree-sitter is C, so this crate does not build for WebAssembly. Like those that do, it has no I/O of its own.

mod ast;
mod checks;
mod eval;
mod facts;
mod index;
mod link;
mod navigation;
mod options;
mod parse;
mod paths;
mod reads;
mod shared;
mod sources;
mod symbols;
mod text;
mod types;
mod value;

pub use index::{Index, Indexer};
pub use link::{KernelCache, Linker};
pub use navigation::{Completion, Hint, Mentions};
