//! What the recorder must remember of the program's objects, because no driver can be asked for it.
//!
//! Objects are keyed by their handles. A driver may reuse a handle, and the new object then replaces the old.

use std::{
    cell::Cell,
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, AtomicUsize},
    },
};

pub(crate) static OBJECTS: Mutex<Objects> = Mutex::new(Objects {
    programs: BTreeMap::new(),
    binaries: BTreeMap::new(),
    builds: BTreeSet::new(),
    functions: BTreeMap::new(),
    kernels: BTreeMap::new(),
    memories: BTreeSet::new(),
    samplers: BTreeSet::new(),
    svm: BTreeMap::new(),
    unprofiled_queues: BTreeSet::new(),
});

/// How many user events the program has made and not completed. Waiting for the device could then wait for ever.
pub(crate) static OPEN_USER_EVENTS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// Whether this thread is in one of the program's event callbacks, where it must not wait for the device.
    pub(crate) static IS_IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

pub(crate) struct Objects {
    pub(crate) programs: BTreeMap<usize, Program>,
    /// The programs whose binaries were fetched, by the binary's hash.
    pub(crate) binaries: BTreeMap<u64, Program>,
    /// The keys of the builds that the journal has.
    pub(crate) builds: BTreeSet<u64>,
    /// By the build's key and the kernel's name.
    pub(crate) functions: BTreeMap<(u64, String), Arc<Function>>,
    pub(crate) kernels: BTreeMap<usize, Kernel>,
    /// The buffers and images that exist.
    pub(crate) memories: BTreeSet<usize>,
    pub(crate) samplers: BTreeSet<usize>,
    /// The size of each allocation of shared virtual memory, by its address.
    pub(crate) svm: BTreeMap<usize, usize>,
    /// The queues that profile only because the recorder asked for it.
    pub(crate) unprofiled_queues: BTreeSet<usize>,
}

#[derive(Clone, Default)]
pub(crate) struct Program {
    /// `None` for one that was made from a binary of unknown source.
    pub(crate) source: Option<Arc<str>>,
    /// The names and texts of the headers that `clCompileProgram` was given.
    pub(crate) headers: Vec<(String, Arc<str>)>,
    pub(crate) options: String,
    /// Whether it was made from a binary, on which the options of a further build have no effect.
    pub(crate) is_compiled: bool,
    /// The key of its last build: a hash of the source, the headers and the options.
    pub(crate) build: u64,
}

/// A kernel function of one build. All kernel objects for it share this.
pub(crate) struct Function {
    /// Its number in the journal and the timeline.
    pub(crate) number: u64,
    /// Whether it has a source, and `record` has asked for it.
    pub(crate) is_selected: bool,
    /// How many launches the driver has accepted.
    pub(crate) launches: AtomicU64,
    /// How many launches could not be captured because of when they came. A later one is taken for each.
    pub(crate) postponed: AtomicU64,
    /// How many captures were begun in vain, as the driver refused the launch.
    pub(crate) refused: AtomicU64,
}

#[derive(Clone)]
pub(crate) struct Kernel {
    pub(crate) function: Arc<Function>,
    pub(crate) arguments: Vec<Argument>,
}

#[derive(Clone)]
pub(crate) enum Argument {
    Unset,
    /// A value, or the handle of a buffer, an image or a sampler.
    Bytes(Vec<u8>),
    /// Local memory of this size, or a null buffer.
    NoValue(usize),
    Svm(usize),
}

impl Objects {
    /// The addresses of the allocation of shared virtual memory that holds an address.
    pub(crate) fn svm_around(&self, address: usize) -> Option<Range<usize>> {
        let (&start, size) = self.svm.range(..=address).next_back()?;
        Some(start..start + size).filter(|it| it.contains(&address))
    }
}

pub(crate) fn objects() -> MutexGuard<'static, Objects> {
    lock(&OBJECTS)
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
