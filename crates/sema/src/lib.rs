//! The names, types, constants and errors of OpenCL C. It knows no file system and starts no thread.
//!
//! # Getting an analysis
//!
//! Give an [`Analyzer`] a [`Request`]. It keeps what it learned from leading includes, for that file and for others
//! that begin with the same text. [`analyze`] does it all once and keeps nothing.
//!
//! After an edit, try [`Analysis::edit_body`] on the last analysis first: it analyses only the function that changed.
//!
//! An [`Analysis`] is immutable, `Send + Sync` and cheap to clone. It has the [`diagnostics`](Analysis::diagnostics)
//! with their fixes, the preprocessor's [`source`](Analysis::source), and a [`Model`].
//!
//! # Asking it things
//!
//! | To get | Call |
//! |---|---|
//! | What a name means, and its uses | [`Analysis::symbol_at`], [`Analysis::references`], [`SymbolRef::definition`] |
//! | The same for macros | `macro_at`, `macro_references` and `macros_at` of [`Preprocessed`](syntax::Preprocessed) |
//! | A macro's expansion | `expansions_in`, `expansion_result` and `render` of the same |
//! | Includes, skipped code | its `includes`, `root_include`, `inactive_ranges`, `headers`, `failed_lookups` |
//! | From a token to a place | its `spelling`, `display` and `editable` |
//! | Completion | [`Model::symbols`], [`Analysis::member_base_at`], [`Model::members`], [`Dialect::has`] |
//! | The call around the cursor | [`Analysis::exprs_at`], [`Model::callee`] |
//! | Outline | [`Model::sites`], [`Symbol::container`] |
//! | Semantic tokens | [`Model::resolve`] for each of `tokens_from` |
//! | Hover | [`Model::declaration_text`], [`Symbol::value`], [`Model::record`], [`SymbolRef::doc_comment`] |
//! | Kernels and their parameters | [`Model::functions`], [`Model::kind`], [`Type::address_space`], [`Model::layout`] |
//! | The tree | [`Analysis::body`], [`Model::tree`] |
//! | An expression | [`Model::type_of`], [`Model::converted_type`], [`Model::value`] |
//! | A debugger's expression | [`Analysis::expression_at`], [`Model::locals_at`] |
//! | Inactive code | [`Analysis::is_inactive`], [`Analysis::with_branch`] |
//! | Comments | [`syntax::trivia::comments`] |
//!
//! # Models
//!
//! Ids ([`SymbolId`], [`Type`], and the tree's) mean something only to a [`Model`]. The main one covers every
//! declaration and all bodies of the main file. When the headers are large, each of their function bodies is checked on
//! first use into a model of its own, which also knows all the ids of the headers' declarations. So take the model that
//! comes with a [`Body`] or a [`SymbolRef`]. A [`TokenId`](syntax::TokenId) is the same in all of them.
//!
//! # C++ for OpenCL
//!
//! It gets symbols and sites, and names resolve to them by name alone. Its tree is empty, its types are unknown, and it
//! has no diagnostics but limits.

mod analysis;
mod check;
mod cpp;
mod model;
mod options;
mod predefined;
mod query;
mod symbol;
mod symbol_id;
mod types;
mod value;

pub use analysis::{Analysis, Analyzer, Body, BodyEdit, Expression, Request, analyze};
pub use check::{common_type, pragma::extensions, swizzle_components};
pub use model::{Callee, Model};
pub use options::{Define, Dialect, Language, Options, Target};
pub use query::SymbolRef;
pub use symbol::{Field, Function, Record, Site, Symbol, SymbolKind};
pub use symbol_id::SymbolId;
pub use syntax::tree::{Access, AddressSpace, Scalar};
pub use syntax::{
    Code, Diagnostic, Edit, FileId, Fix, LoadError, Loader, MemoryLoader, Note, Severity, Source,
    Span,
};
pub use types::{FunctionType, Layout, Length, Type, TypeKind};
pub use value::Value;
