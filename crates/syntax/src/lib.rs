//! The lexer, preprocessor and parser of OpenCL C. Any input gives a result plus diagnostics.
//!
//! ```text
//! text ── lexer ── preprocess ──> Preprocessed (tokens, macros, includes) ── parse ──> Tree
//! ```
//!
//! - [`lexer`] cuts any text into raw tokens, whatever the options. Use it for what the preprocessor drops: comments,
//!   directives and inactive branches.
//! - [`Preprocessed`] holds the expanded tokens of a whole translation unit, each named by a [`TokenId`], and maps them
//!   back to files: [`spelling`](Preprocessed::spelling), [`display`](Preprocessed::display),
//!   [`editable`](Preprocessed::editable) and [`tokens_spelled_at`](Preprocessed::tokens_spelled_at).
//! - [`tree::Tree`] holds declarations, statements and expressions in arenas. Every node knows its tokens.
//!
//! Both results can be frozen after a file's leading includes and continued cheaply, or cut back to the start of a
//! function to read its body again. `sema` does both, and is the crate to start from.
//! Files come through [`Loader`] alone. Offsets count bytes.

pub mod declarations;
mod layered;
pub mod lexer;
pub mod limits;
pub mod literal;
mod names;
pub mod parse;
pub mod preprocess;
mod source;
mod token;
mod token_kind;
pub mod tree;
pub mod trivia;

pub use base::{Code, Diagnostic, Edit, FileId, Fix, Note, Severity, Span, TokenId};
pub use layered::{Layered, List};
pub use names::{Name, Names};
pub use preprocess::{Expansion, Include, Macro, MacroId, MacroMention, Preprocessed};
pub use source::{LoadError, Loader, MemoryLoader, Source, SourceFile, normalize_path};
pub use token::{ExpansionId, Token, TokenRange};
pub use token_kind::{KEYWORDS, TokenKind};
