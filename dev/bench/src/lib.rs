//! Drives the sidecar and clangd 19 over LSP in one run, and prints Markdown tables. Linux only.

pub mod adapter;
pub mod debugging;
pub mod definitions;
pub mod hosts;
pub mod launches;
mod plain;
pub mod recording;
mod samples;
pub mod sanitize;
pub mod scale;
mod server;
pub mod typing;
pub mod verdict;
mod workload;
