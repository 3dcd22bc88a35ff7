//! Turns a panic into an error, so that a bug fails one request and not the server.

use std::panic::{self, AssertUnwindSafe};

pub(crate) fn catch_panic<T>(what: &str, work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        format!("A bug in the server stopped {what}: {text}")
    })
}
