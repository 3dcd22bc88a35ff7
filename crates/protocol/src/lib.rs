//! What the extension and the sidecar say to each other beyond standard LSP.
//!
//! Clients are written against these shapes, so a field may be added but never renamed or given
//! another meaning. `docs/reference/lsp-extensions.md` describes them for the authors of other clients.

pub mod commands;
pub mod compile;
pub mod debug;
pub mod devices;
pub mod framing;
pub mod inactive;
pub mod recording;
pub mod runs;
pub mod settings;
pub mod status;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// Rises when a client of the previous number could no longer work with the server.
pub const VERSION: u32 = 1;

/// The `textDocument` queries that are served in a file of another language. They add to its own
/// extension's answers, without replacing or doubling its work.
pub const SHARED_QUERIES: [&str; 10] = [
    "inlayHint",
    "references",
    "codeLens",
    "completion",
    "hover",
    "signatureHelp",
    "definition",
    "declaration",
    "typeDefinition",
    "codeAction",
];

/// What `opencl-language-server handshake` prints, as one line of JSON.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handshake {
    /// The server's release.
    pub version: String,
    /// The server's [`VERSION`].
    pub protocol: u32,
}

/// A request from the client to the server.
pub trait Request {
    const METHOD: &'static str;
    type Params: Serialize + DeserializeOwned;
    type Result: Serialize + DeserializeOwned;
}

/// A notification from the server to the client.
pub trait Notification {
    const METHOD: &'static str;
    type Params: Serialize + DeserializeOwned;
}
