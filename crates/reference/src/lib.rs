//! The OpenCL API reference as data. It feeds the type checker, hovers, completion and the grammar.
//!
//! The items at the top level are about OpenCL C; [`host`] is about the API that launches kernels.
//! Everything is static or built on first use, and the crate builds for WebAssembly.

pub mod host;
mod kernel;
mod kind;
mod pattern;
mod placeholders;
mod search;
mod text;
pub mod vendors;

pub use kernel::constants::{CONSTANTS, Constant, Definition, constant};
pub use kernel::describe::{documentation, kind, markdown, summary};
pub use kernel::functions::{Function, Overload, Signature, function, functions};
pub use kernel::id::{BuiltIn, Effects, Scope, WorkItemQuery};
pub use kernel::needs::{Feature, Features, Needs, Version};
pub use kernel::special::Special;
pub use kernel::types::{
    Access, AddressSized, AddressSpace, Base, Image, Opaque, Pointer, Scalar, Type,
};
pub use kernel::words::{
    ATTRIBUTES, EXTENSIONS, FEATURES, KEYWORDS, Keyword, KeywordKind, TypeName, type_name,
    type_names,
};
pub use kind::Kind;
pub use search::{Entry, entries, find, page, word_at};
