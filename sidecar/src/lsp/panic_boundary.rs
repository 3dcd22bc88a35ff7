//! The panic boundary, with LSP's error.

use super::client::{Error, ErrorCode, Result};

pub(super) fn catch_panic<T>(what: &str, work: impl FnOnce() -> T) -> Result<T> {
    crate::panic_boundary::catch_panic(what, work).map_err(|it| Error::new(ErrorCode::Internal, it))
}
