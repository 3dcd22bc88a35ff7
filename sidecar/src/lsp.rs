//! The language server. Nothing outside this module knows LSP.
//!
//! [`server`] holds the state, the main loop and the request handlers. The modules beside it know nothing of the
//! server: they are the connection to the editor, and the conversions between LSP's types and ours.

mod client;
mod documents;
mod file_uri;
mod from_proto;
mod panic_boundary;
mod server;
mod to_proto;
mod transport;

pub(crate) use self::from_proto::options_of_folder;
pub(crate) use server::{completion_items, diagnostics_of, location_of, serve};
