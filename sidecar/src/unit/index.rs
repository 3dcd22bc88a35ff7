//! The workspace's kernels, for the features that look beyond one unit.
//!
//! A file is read, perhaps analysed, and dropped: only the names that it declares stay in memory.

use std::{
    num::NonZero,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, OnceLock, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
    time::SystemTime,
};

use ide::{Build, Document, Location, Workspace as _, workspace_symbols::Symbol};
use project::{Choice, FileRange, Position, SourceFile, manifest::Manifest};
use rustc_hash::{FxHashMap, FxHashSet};
use sema::{Analysis, Analyzer, FileId};

use super::{AnalysisCache, Snapshot, Unit, builds, front_end, strings};
use crate::runtime;

/// Each holds one analysis, which for hashcat is some twenty megabytes.
const MAX_THREADS: usize = 4;

pub(crate) struct WorkspaceIndex<'a> {
    snapshot: &'a Snapshot,
    /// They count wherever they are.
    open: Vec<Arc<SourceFile>>,
    /// For a file outside the workspace, its own folder.
    extra_folder: Option<&'a Path>,
    is_cancelled: &'a (dyn Fn() -> bool + Sync),
    files: OnceLock<FxHashMap<PathBuf, Listed>>,
}

struct Listed {
    is_included: bool,
    stamp: Stamp,
}

type Stamp = Option<(SystemTime, u64)>;

/// The symbols of each file. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct SymbolIndex(Arc<Mutex<FxHashMap<PathBuf, Indexed>>>);

struct Indexed {
    stamp: Stamp,
    symbols: Box<[Symbol]>,
    /// Where each starts.
    positions: Box<[Position]>,
}

pub(crate) struct FoundSymbol {
    pub(crate) symbol: Symbol,
    pub(crate) path: PathBuf,
    pub(crate) position: Position,
}

impl<'a> WorkspaceIndex<'a> {
    pub(crate) fn new(
        snapshot: &'a Snapshot,
        open: Vec<Arc<SourceFile>>,
        origin: Option<&'a SourceFile>,
        is_cancelled: &'a (dyn Fn() -> bool + Sync),
    ) -> WorkspaceIndex<'a> {
        let outsider = origin.filter(|it| snapshot.project.folder_of(it.path()).is_none());
        let extra_folder = outsider.filter(|it| it.path().exists()).map(SourceFile::directory);
        WorkspaceIndex { snapshot, open, extra_folder, is_cancelled, files: OnceLock::new() }
    }

    /// `locations` are sorted, so that each file is read once. `None` if one is gone.
    pub(crate) fn places(&self, locations: &[Location]) -> Option<Vec<FileRange>> {
        let mut places = Vec::new();
        for group in locations.chunk_by(|a, b| a.path == b.path) {
            let file = self.snapshot.files.read_once(&group[0].path).ok()?;
            places.extend(
                group.iter().map(|it| FileRange { file: file.clone(), range: it.range.clone() }),
            );
        }
        Some(places)
    }

    /// The `opencl.json` files that govern the kernels.
    pub(crate) fn manifests(&self) -> Vec<Arc<Manifest>> {
        let folders: FxHashSet<&Path> = self.listed().keys().filter_map(|it| it.parent()).collect();
        let reader = self.snapshot.files.reader();
        let found = folders
            .into_iter()
            .filter_map(|it| self.snapshot.project.manifests.find(it, &reader)?.manifest);
        let by_path: FxHashMap<_, _> = found.map(|it| (it.file.path().to_owned(), it)).collect();
        by_path.into_values().collect()
    }

    /// The source files of host programs.
    pub(crate) fn host_files(&self) -> Vec<Arc<SourceFile>> {
        let folders = self
            .snapshot
            .project
            .folders
            .iter()
            .map(|it| it.path.as_path())
            .chain(self.extra_folder);
        let paths = folders
            .flat_map(|it| project::files_where(it, |it| host::Language::from_path(it).is_some()));
        paths.filter_map(|it| self.snapshot.files.read_once(&it).ok()).collect()
    }

    pub(crate) fn symbols(&self, query: &str, limit: usize) -> Vec<FoundSymbol> {
        let lock = || self.snapshot.symbols.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (listed, mut stale) = (self.listed(), self.files());
        {
            let mut index = lock();
            index.retain(|path, it| {
                it.stamp.is_some() && listed.get(path).is_some_and(|now| now.stamp == it.stamp)
            });
            stale.retain(|it| !index.contains_key(it));
        }
        let buffers = Mutex::new(Vec::new());
        self.for_each(&stale, &|path| {
            let Ok(file) = self.snapshot.files.read_once(path) else { return };
            let symbols: Box<[Symbol]> =
                ide::workspace_symbols::symbols(&strings::code(&file)).into();
            let positions =
                symbols.iter().map(|it| file.position(it.range.start as usize)).collect();
            let indexed = Indexed { stamp: listed[path].stamp, symbols, positions };
            match indexed.stamp {
                Some(_) => drop(lock().insert(path.to_owned(), indexed)),
                None => buffers
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .push((path.to_owned(), indexed)),
            }
        });
        let (index, buffers) =
            (lock(), buffers.into_inner().unwrap_or_else(PoisonError::into_inner));
        let mut files: Vec<(&PathBuf, &Indexed)> =
            index.iter().chain(buffers.iter().map(|it| (&it.0, &it.1))).collect();
        files.sort_unstable_by_key(|it| it.0.as_os_str());
        let all = files
            .into_iter()
            .flat_map(|(path, it)| it.positions.iter().map(move |it| (path, *it)).zip(&it.symbols));
        let found = ide::workspace_symbols::search(all, query, limit).into_iter();
        found
            .map(|((path, position), it)| FoundSymbol {
                symbol: it.clone(),
                path: path.clone(),
                position,
            })
            .collect()
    }

    fn listed(&self) -> &FxHashMap<PathBuf, Listed> {
        self.files.get_or_init(|| {
            let (workspace, mut listed) = (&self.snapshot.project, FxHashMap::default());
            for folder in
                workspace.folders.iter().map(|it| it.path.as_path()).chain(self.extra_folder)
            {
                for file in workspace.includes.kernel_files(folder, &self.snapshot.files) {
                    listed.insert(
                        file.path,
                        Listed { is_included: file.is_included, stamp: file.stamp },
                    );
                }
            }
            for file in &self.open {
                listed
                    .entry(file.path().to_owned())
                    .or_insert(Listed { is_included: false, stamp: None });
            }
            listed
        })
    }

    fn is_prelude(&self, path: &Path) -> bool {
        let found = path
            .parent()
            .and_then(|it| self.snapshot.project.manifests.find(it, &self.snapshot.files.reader()));
        found.and_then(|it| it.manifest).is_some_and(|manifest| {
            let mut names = manifest.contents.configurations.iter().flat_map(|it| &it.prelude);
            names.any(|it| {
                project::normalize(&manifest.directory().join(it.replace('\\', "/"))) == path
            })
        })
    }
}

impl Drop for WorkspaceIndex<'_> {
    fn drop(&mut self) {
        if self.files.get().is_some() {
            runtime::return_memory();
        }
    }
}

impl ide::Workspace for WorkspaceIndex<'_> {
    fn files(&self) -> Vec<PathBuf> {
        self.listed().keys().cloned().collect()
    }

    fn is_included(&self, path: &Path) -> bool {
        self.listed().get(path).is_none_or(|it| it.is_included) || self.is_prelude(path)
    }

    fn text(&self, path: &Path) -> Option<Arc<str>> {
        Some(strings::code(&*self.snapshot.files.read_once(path).ok()?))
    }

    fn analyze(&self, path: &Path) -> Option<Document> {
        let (file, choice) = (self.snapshot.files.read_once(path).ok()?, &Choice::default());
        let unit = match self.is_included(path) {
            true => Unit::in_context(file, choice, self.snapshot, &AnalysisCache::default()),
            false => Unit::without_diagnostics(file, choice, self.snapshot, |it| {
                Analyzer::default().analyze(it)
            }),
        };
        Some(unit.document())
    }

    fn for_each_build(&self, path: &Path, name: &str, visit: &mut dyn FnMut(Build)) {
        let Ok(file) = self.snapshot.files.read_once(path) else { return };
        // A header has the options of the kernel that it is seen through.
        let kernel = match self.is_included(path) {
            true => {
                Unit::in_context(file, &Choice::default(), self.snapshot, &AnalysisCache::default())
                    .kernel
            }
            false => file,
        };
        for way in builds::ways(&kernel, name, self.snapshot) {
            let unit =
                Unit::without_diagnostics(kernel.clone(), &way.choice, self.snapshot, |it| {
                    Analyzer::default().analyze(it)
                });
            visit(Build { document: unit.document(), options: way.options });
        }
    }

    fn configured_with(&self, name: &str) -> Vec<PathBuf> {
        let mut paths = self.files();
        paths.retain(|it| project::is_opencl_path(it));
        // Kernels before preludes and headers, which see only part of a program.
        paths.sort_by_cached_key(|it| (self.is_included(it), it.clone()));
        let mut seen_preludes = FxHashSet::default();
        paths.retain(|path| {
            let file = Arc::new(SourceFile::new(path.clone(), ""));
            let ways = builds::ways(&file, name, self.snapshot);
            // One kernel shows how a list of preludes ties its names together.
            let is_telling = |way: &builds::Way| {
                let preludes = self
                    .snapshot
                    .project
                    .context(&file, &way.choice, &self.snapshot.files.reader())
                    .options
                    .prelude;
                seen_preludes.insert(preludes.clone())
                    && preludes.iter().any(|it| self.text(it).is_some_and(|it| it.contains(name)))
            };
            ways.iter().any(|it| !it.options.is_empty()) || ways.iter().any(is_telling)
        });
        paths
    }

    fn with_branch(&self, analysis: &Analysis, file: FileId, offset: u32) -> Option<Analysis> {
        let reader = self.snapshot.files.reader();
        (!(self.is_cancelled)())
            .then(|| analysis.with_branch(&front_end::Loader(&reader), file, offset))
    }

    fn identity(&self, path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| path.to_owned())
    }

    fn for_each(&self, paths: &[PathBuf], work: &(dyn Fn(&Path) + Sync)) {
        let next = AtomicUsize::new(0);
        let take_turns = || {
            while let Some(path) = paths.get(next.fetch_add(1, Ordering::Relaxed))
                && !(self.is_cancelled)()
            {
                work(path);
            }
        };
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        thread::scope(|scope| {
            for _ in 1..cores.min(MAX_THREADS).min(paths.len()) {
                // Without the thread, this one does its share.
                _ = thread::Builder::new()
                    .stack_size(runtime::STACK_SIZE)
                    .spawn_scoped(scope, take_turns);
            }
            take_turns();
        });
    }
}
