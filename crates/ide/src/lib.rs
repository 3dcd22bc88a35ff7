//! The editor's features, one to a file. Each takes a [`Document`] and gives plain data.
//!
//! Nothing here knows the file system, LSP or OpenCL's runtime, and nothing starts a thread. Offsets
//! count bytes, and any offset is allowed. A feature sees only the active code of its analysis, so for
//! an offset where [`Document::is_inactive`], pass an analysis with that branch forced.

pub mod completion;
mod document;
#[cfg(test)]
mod fixture;
pub mod folding;
mod fuzzy;
pub mod highlights;
pub mod hover;
pub mod inlay_hints;
pub mod links;
pub mod markdown;
pub mod navigation;
pub mod outline;
mod overloads;
pub mod references;
pub mod rename;
mod resolve;
mod search;
pub mod semantic_tokens;
pub mod signature_help;
#[cfg(test)]
mod tests;
mod text;
pub mod workspace_symbols;

pub use document::Document;
pub use search::{Build, Location, Workspace};
pub use syntax::declarations::Kind;
