//! Real kernels for tests and benchmarks, and the comparison of the front end with clang on them.
//!
//! [`fetch`] downloads a [`Set`] into the user's cache the first time. The kernels are never committed.

pub mod agreement;
pub mod clang;
mod fetch;
pub mod front_end;
pub mod lowering;
pub mod mistakes;
pub mod piglit;
pub mod random;
pub mod seeded;

pub use fetch::{Corpus, Kernel, Set, cache_folder, fetch};

/// Applies `work` to every item on up to `jobs` threads, and keeps the order.
fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    jobs: usize,
    work: impl Fn(&T) -> anyhow::Result<R> + Sync,
) -> anyhow::Result<Vec<R>> {
    let chunk = items.len().div_ceil(jobs.max(1)).max(1);
    std::thread::scope(|scope| {
        let threads: Vec<_> = items
            .chunks(chunk)
            .map(|items| {
                let thread = std::thread::Builder::new().stack_size(syntax::limits::STACK_SIZE);
                thread
                    .spawn_scoped(scope, || items.iter().map(&work).collect::<Vec<_>>())
                    .expect("a thread can be started")
            })
            .collect();
        threads
            .into_iter()
            .flat_map(|thread| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect()
    })
}
