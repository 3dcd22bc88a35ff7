//! What OpenCL C declares before a kernel's first line.

pub(crate) mod constants;
pub(crate) mod describe;
pub(crate) mod functions;
pub(crate) mod id;
pub(crate) mod needs;
pub(crate) mod special;
mod table;
pub(crate) mod types;
pub(crate) mod words;
