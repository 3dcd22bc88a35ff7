//! Debugging: starts the sidecar's debug adapter, and adds to VS Code's own debugger what only a kernel has.

#[cfg(target_arch = "wasm32")]
mod annotations;
#[cfg(target_arch = "wasm32")]
pub(crate) mod editor;
mod group;

/// The debugger's `type` in package.json and launch.json.
const KIND: &str = "opencl";
