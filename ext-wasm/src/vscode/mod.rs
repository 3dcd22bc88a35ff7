//! Bindings to the parts of VS Code, Node and vscode-languageclient that the extension uses.
//!
//! They convert between JavaScript's values and Rust's, and decide nothing. A call that can throw
//! is declared with `catch`: an exception would otherwise unwind through Rust without running
//! destructors. Never hold a `RefCell` borrow across a call into JavaScript, which may call back.

pub(crate) mod changes;
pub(crate) mod commands;
pub(crate) mod context;
pub(crate) mod debug;
pub(crate) mod decorations;
pub(crate) mod env;
pub(crate) mod fetch;
pub(crate) mod fs;
pub(crate) mod js;
pub(crate) mod language_client;
pub(crate) mod languages;
pub(crate) mod node;
pub(crate) mod process;
pub(crate) mod progress;
pub(crate) mod registrations;
pub(crate) mod tasks;
pub(crate) mod types;
pub(crate) mod webview;
pub(crate) mod window;
pub(crate) mod workspace;
