//! Turns a panic into an error response, so that a bug fails one request and not the server.

use std::panic::{self, AssertUnwindSafe};

use super::client::{Error, ErrorCode, Result};

pub(super) fn catch_panic<T>(what: &str, work: impl FnOnce() -> T) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Error::new(ErrorCode::Internal, format!("A bug in the server stopped {what}: {text}"))
    })
}
