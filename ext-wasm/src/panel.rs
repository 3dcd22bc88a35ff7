//! What the panels beside the editor share.
//!
//! A panel is HTML that is written in Rust. Its script only puts that in place, and sends back the action that a
//! control carries.

#[cfg(target_arch = "wasm32")]
pub(crate) mod editor;
pub(crate) mod html;
