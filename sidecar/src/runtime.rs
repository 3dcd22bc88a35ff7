//! The threads that work off the main one, and the way to a driver.

use std::{env, io, time::Duration};

use driver::{Limits, Session};
use protocol::settings::Settings;
pub(crate) use syntax::limits::STACK_SIZE;
use tokio::runtime::{Builder, Runtime};

pub(crate) fn start() -> io::Result<Runtime> {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(2).max_blocking_threads(8).thread_stack_size(STACK_SIZE);
    builder.enable_all().build()
}

/// For the end of work that took far more memory than the server needs at rest. glibc would keep
/// what each thread has freed for that thread.
pub(crate) fn return_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it has no preconditions.
    unsafe {
        libc::malloc_trim(0);
    }
}

pub(crate) fn driver_session() -> Session {
    // The link leads to the running program even after an update has replaced its file.
    let link = std::path::Path::new("/proc/self/exe");
    let path = env::current_exe().ok().filter(|it| it.exists());
    Session::new(path.unwrap_or_else(|| link.to_owned()))
}

pub(crate) fn limits(settings: &Settings) -> Limits {
    const A_DAY: f64 = 86_400.0;
    Limits {
        time: Duration::from_secs_f64(settings.build_timeout.clamp(0.0, A_DAY)),
        memory: settings.build_memory_limit.saturating_mul(1 << 20),
    }
}
