//! Bounds that keep any input within a second and a small stack. Passing one gives one [`Code::Limit`](crate::Code).

/// Bytes in one file.
pub const FILE_BYTES: usize = 16 << 20;
/// Bytes read for one translation unit, counting a file each time that it is included.
pub const TOTAL_BYTES: usize = 96 << 20;
/// Files open at once.
pub const INCLUDE_DEPTH: usize = 200;
/// `#include` directives obeyed in one translation unit.
pub const INCLUDES: usize = 20_000;
/// Tokens in a translation unit after preprocessing.
pub const TOKENS: usize = 4_000_000;
/// Tokens that macro expansion may move, intermediate results included.
pub const EXPANSION_WORK: usize = 16_000_000;
/// Macro calls in one translation unit.
pub const EXPANSIONS: usize = 2_000_000;
/// Brackets, statements, prefix operators or macro arguments inside each other.
pub const NESTING: usize = 256;
/// The height of an expression's tree, which a long sum raises by one a term, and the length of an `else if` chain.
pub const CHAIN: usize = 4096;
/// Diagnostics that an analysis reports.
pub const DIAGNOSTICS: usize = 200;
/// Diagnostics that each pass collects, before duplicates are dropped.
pub const DIAGNOSTICS_IN_PASS: usize = 2 * DIAGNOSTICS;

/// The stack of a thread that runs the front end. The limits on nesting are set well inside it.
pub const STACK_SIZE: usize = 32 << 20;
