//! Reads a workspace's host code, for the server, the debug adapter and the command line alike.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

use host::Language;
use hostcode::{Index, Indexer, KernelCache};
use project::SourceFile;
use syntax::limits::STACK_SIZE;
use workspace::{Snapshot, Workers};

use crate::runtime;

#[derive(Default)]
pub(crate) struct HostCode {
    indexer: Mutex<Indexer>,
    pub(crate) kernels: KernelCache,
}

/// Host files that count even if they are outside the folders.
pub(crate) type OpenHosts = [(Arc<SourceFile>, Language)];

impl HostCode {
    /// With `folders`, it first lists their files again.
    pub(crate) fn index(
        &self,
        snapshot: &Snapshot,
        folders: Option<&[PathBuf]>,
        open: &OpenHosts,
    ) -> Arc<Index> {
        let mut indexer = self.indexer.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(folders) = folders {
            indexer.list(folders, &snapshot.files);
        }
        indexer.update(&snapshot.files, open, &OwnThreads)
    }
}

/// Gives the snapshot the options of the host code around some files or folders, for a process that ends before they
/// change.
pub(crate) fn read(snapshot: &mut Snapshot, paths: &[PathBuf]) -> Arc<Index> {
    let mut folders: Vec<PathBuf> = paths.iter().map(|it| folder_around(it, snapshot)).collect();
    folders.sort();
    folders.dedup();
    let named = paths
        .iter()
        .filter_map(|path| Some((snapshot.files.read(path).ok()?, Language::from_path(path)?)));
    let named: Vec<_> = named.collect();
    let (index, options) = thread::scope(|scope| {
        let work = spawn(scope, || {
            let index = HostCode::default().index(snapshot, Some(&folders), &named);
            let options = index.options(snapshot);
            (index, options)
        });
        work.join().unwrap_or_default()
    });
    snapshot.hosts = options;
    index
}

/// The workspace folder that holds the path, or else its own. A home folder holds many unrelated projects.
fn folder_around(path: &Path, snapshot: &Snapshot) -> PathBuf {
    let own = if snapshot.files.is_folder(path) { path } else { path.parent().unwrap_or(path) };
    let home = snapshot.files.file_system().home_folder();
    let is_project = |folder: &&Path| {
        folder.parent().is_some() && home.as_ref().is_none_or(|it| !it.starts_with(folder))
    };
    let manifest = snapshot.manifest(own).ok().flatten();
    let around = [
        snapshot.project.folder_of(path).map(|it| &*it.path),
        manifest.as_deref().map(|it| it.directory()),
    ];
    around.into_iter().flatten().filter(is_project).min().unwrap_or(own).to_owned()
}

/// Not rayon's: a thread of that pool which waits for others takes up new work, and that work may want the index's lock.
struct OwnThreads;

impl Workers for OwnThreads {
    fn for_each(&self, paths: &[PathBuf], work: &(dyn Fn(&Path) + Sync)) {
        const FILES_PER_THREAD: usize = 16;
        let next = AtomicUsize::new(0);
        let take_all = || {
            std::iter::from_fn(|| paths.get(next.fetch_add(1, Ordering::Relaxed)))
                .for_each(|it| work(it))
        };
        thread::scope(|scope| {
            (1..runtime::cores().min(paths.len() / FILES_PER_THREAD))
                .for_each(|_| _ = spawn(scope, take_all));
            take_all();
        });
    }

    fn is_cancelled(&self) -> bool {
        false
    }
}

fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope thread::Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> thread::ScopedJoinHandle<'scope, T> {
    thread::Builder::new()
        .stack_size(STACK_SIZE)
        .spawn_scoped(scope, work)
        .expect("a thread can be started")
}
