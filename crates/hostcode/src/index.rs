//! The facts of all host functions in a workspace, kept current at the cost of the functions that changed.
//!
//! A function is evaluated again only if its text changed, or the meaning of a name that it looked up. What functions
//! store in globals and members feeds the next round, until nothing changes.

use std::{
    collections::BTreeMap,
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use host::Language;
use project::{FileRange, Files, SourceFile, StampCache, inferred::HostOptions};
use rustc_hash::{FxHashMap, FxHashSet};
use workspace::{Snapshot, Workers};

use crate::{
    ast::{Definition, ItemId, Span, hash_of},
    eval::{Start, evaluate},
    facts::Facts,
    parse::{ParsedFile, is_relevant},
    paths::ByName,
    reads::Changes,
    shared::Shared,
    symbols::{FileIndex, Symbols},
};

/// A value passes from a path to a program, to a kernel, to its arguments, and each step may take one round.
const MAX_ROUNDS: usize = 6;
/// A larger file is data, or generated.
const MAX_FILE_BYTES: usize = 4 << 20;
const MAX_HEADER_BYTES: usize = 512 << 10;

#[derive(Default)]
pub struct Indexer {
    listing: Arc<Listing>,
    /// Whether each host file has to do with OpenCL.
    is_relevant: StampCache<bool>,
    index: Arc<Index>,
}

/// The files of the workspace, as they were last listed.
#[derive(Default, PartialEq)]
pub(crate) struct Listing {
    /// The host files that have to do with OpenCL.
    relevant: Vec<PathBuf>,
    /// All host files, which an `#include` may name.
    hosts: ByName,
    pub(crate) kernels: Vec<PathBuf>,
    /// The kernel files, and the C headers that may be joined to them.
    pub(crate) sources: ByName,
    pub(crate) folders: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Index {
    pub(crate) listing: Arc<Listing>,
    pub(crate) symbols: Symbols,
    pub(crate) functions: Vec<Evaluated>,
    /// Where each item starts.
    offsets: FxHashMap<ItemId, (FileIndex, usize)>,
    includes: Vec<Vec<FileIndex>>,
    shared: Shared,
    options: OnceLock<Arc<HostOptions>>,
    evaluation_count: usize,
}

/// A function, or the top level of a Python file.
pub(crate) struct Evaluated {
    key: u64,
    pub(crate) file: FileIndex,
    pub(crate) facts: Arc<Facts>,
}

impl Indexer {
    /// Lists the files below the folders again. [`Indexer::update`] reads them.
    pub fn list(&mut self, folders: &[PathBuf], files: &Files) {
        let mut all: Vec<PathBuf> =
            folders.iter().flat_map(|it| files.find(it, |_| true)).collect();
        all.sort();
        all.dedup();
        let hosts: Vec<&PathBuf> =
            all.iter().filter(|it| Language::from_path(it).is_some()).collect();
        let is_relevant = |path: &&&PathBuf| {
            self.is_relevant.get_or_make(path, files.stamp(path), || {
                files.read_once(path).is_ok_and(|it| is_relevant(&it))
            })
        };
        let listing = Listing {
            relevant: hosts.iter().filter(is_relevant).map(|it| (*it).clone()).collect(),
            hosts: ByName::new(hosts),
            kernels: all.iter().filter(|it| project::is_opencl_path(it)).cloned().collect(),
            sources: ByName::new(
                all.iter()
                    .filter(|it| project::is_opencl_path(it) || project::is_c_header_path(it)),
            ),
            folders: folders.to_vec(),
        };
        if listing != *self.listing {
            self.listing = Arc::new(listing);
        }
    }

    /// The index for the files as they are now. `open` are host files that count even if they were not listed.
    pub fn update(
        &mut self,
        files: &Files,
        open: &[(Arc<SourceFile>, Language)],
        workers: &dyn Workers,
    ) -> Arc<Index> {
        let (parsed, includes) = self.parse(files, open, workers);
        let old = &self.index;
        let is_same = |(a, b): (&Arc<ParsedFile>, &Arc<ParsedFile>)| Arc::ptr_eq(a, b);
        let has_same_files = parsed.len() == old.symbols.files.len()
            && parsed.iter().zip(&old.symbols.files).all(is_same);
        if !has_same_files || !Arc::ptr_eq(&self.listing, &old.listing) {
            self.index = Arc::new(Index::new(self.listing.clone(), parsed, includes, old, workers));
        }
        self.index.clone()
    }

    /// The relevant files and the headers that they include, by path, and for each the indices of those that it includes.
    fn parse(
        &self,
        files: &Files,
        open: &[(Arc<SourceFile>, Language)],
        workers: &dyn Workers,
    ) -> (Vec<Arc<ParsedFile>>, Vec<Vec<FileIndex>>) {
        let previous: FxHashMap<&Path, &Arc<ParsedFile>> =
            self.index.symbols.files.iter().map(|it| (it.file.path(), it)).collect();
        let mut pending = self.listing.relevant.clone();
        pending
            .extend(open.iter().filter(|it| is_relevant(&it.0)).map(|it| it.0.path().to_owned()));
        let mut seen = FxHashSet::default();
        let mut parsed: Vec<Arc<ParsedFile>> = Vec::new();
        let headers_of = |file: &ParsedFile| -> Vec<PathBuf> {
            let found = file.includes.iter().flat_map(|it| {
                self.listing
                    .hosts
                    .find(it, file.file.directory())
                    .into_iter()
                    .filter(move |path| path.ends_with(it.trim_start_matches(['.', '/'])))
            });
            found.cloned().collect()
        };
        let mut headers: FxHashMap<PathBuf, Vec<PathBuf>> = FxHashMap::default();
        for limit in [MAX_FILE_BYTES].into_iter().chain(std::iter::repeat(MAX_HEADER_BYTES)) {
            pending.retain(|it| seen.insert(it.clone()));
            if pending.is_empty() {
                break;
            }
            let batch = Mutex::new(Vec::new());
            workers.for_each(&std::mem::take(&mut pending), &|path| {
                let opened = open.iter().find(|it| it.0.path() == path).cloned();
                let read = || Some((files.read(path).ok()?, Language::from_path(path)?));
                let Some((file, language)) = opened.or_else(read) else { return };
                let parsed = match previous.get(path) {
                    Some(old) if old.file == file && old.language == language => Arc::clone(old),
                    _ if file.text().len() > limit || is_api_header(&file) => return,
                    old => Arc::new(ParsedFile::new(file, language, old.map(|it| &***it))),
                };
                batch.lock().unwrap_or_else(PoisonError::into_inner).push(parsed);
            });
            for file in batch.into_inner().unwrap_or_else(PoisonError::into_inner) {
                let included = headers_of(&file);
                pending.extend(included.iter().cloned());
                headers.insert(file.file.path().to_owned(), included);
                parsed.push(file);
            }
        }
        parsed.sort_by(|a, b| a.file.path().as_os_str().cmp(b.file.path().as_os_str()));
        let position = |path: &PathBuf| {
            parsed.binary_search_by(|it| it.file.path().as_os_str().cmp(path.as_os_str())).ok()
        };
        let includes = parsed
            .iter()
            .map(|it| headers[it.file.path()].iter().filter_map(position).collect())
            .collect();
        (parsed, includes)
    }
}

/// A project's copy of the OpenCL headers, whose meaning is built in here.
fn is_api_header(file: &SourceFile) -> bool {
    let name = file.name();
    let is_named_so = matches!(&*name, "cl.h" | "cl.hpp" | "cl2.hpp" | "opencl.h" | "opencl.hpp")
        || name.starts_with("cl_");
    is_named_so && file.text().contains("Khronos")
}

impl Index {
    fn new(
        listing: Arc<Listing>,
        files: Vec<Arc<ParsedFile>>,
        includes: Vec<Vec<FileIndex>>,
        old: &Index,
        workers: &dyn Workers,
    ) -> Index {
        let paths = |files: &[Arc<ParsedFile>]| {
            Vec::from_iter(files.iter().map(|it| it.file.path().to_owned()))
        };
        let has_same_shape = includes == old.includes && paths(&files) == paths(&old.symbols.files);
        let offsets: FxHashMap<ItemId, (FileIndex, usize)> = (files.iter().enumerate())
            .flat_map(|(index, file)| {
                file.items.iter().map(move |(offset, item)| (item.id, (index, *offset)))
            })
            .collect();
        let mut redefined = Changes::default();
        for (all, others) in [(&files, &old.offsets), (&old.symbols.files, &offsets)] {
            let items = all
                .iter()
                .enumerate()
                .flat_map(|(file, it)| it.items.iter().map(move |it| (file, &it.1)));
            for (file, item) in items.filter(|it| !others.contains_key(&it.1.id)) {
                redefined.extend(item.definitions.iter().map(|it| (it.0.clone(), file)));
            }
        }
        let symbols = Symbols::new(files, &includes, &old.symbols, &mut redefined);

        let reusable = old.functions.iter().filter(|it| {
            has_same_shape
                && !it
                    .facts
                    .definitions_read
                    .is_outdated(&redefined, |other| symbols.includes(it.file, other))
        });
        let known: FxHashMap<u64, Arc<Facts>> =
            reusable.map(|it| (it.key, it.facts.clone())).collect();
        let (known, nothing_shared) = (Mutex::new(known), Shared::default());
        let known = || known.lock().unwrap_or_else(PoisonError::into_inner);
        let starts = starts(&symbols);
        let (mut functions, mut shared, mut evaluation_count) = (Vec::<Evaluated>::new(), None, 0);
        for round in 0..MAX_ROUNDS {
            let before = shared.as_ref().unwrap_or(if has_same_shape {
                &old.shared
            } else {
                &nothing_shared
            });
            let mut outdated: FxHashMap<PathBuf, Vec<_>> = FxHashMap::default();
            for start in starts.iter().filter(|it| !known().contains_key(&it.0)) {
                outdated
                    .entry(symbols.files[start.1].file.path().to_owned())
                    .or_default()
                    .push(start);
                evaluation_count += 1;
            }
            workers.for_each(&Vec::from_iter(outdated.keys().cloned()), &|path| {
                for (key, file, start) in &outdated[path] {
                    let facts = Arc::new(evaluate(*start, *file, &symbols, before));
                    known().insert(*key, facts);
                }
            });
            let evaluated = |(key, file, _): &(u64, FileIndex, Start<'_>)| {
                Some(Evaluated { key: *key, file: *file, facts: known().get(key)?.clone() })
            };
            functions = starts.iter().filter_map(evaluated).collect();
            let after = Shared::new(
                functions
                    .iter()
                    .flat_map(|it| it.facts.writes.iter().map(|write| (it.file, write))),
            );
            let mut changed = Changes::default();
            // A string that grows by what was stored before never settles.
            changed.extend(
                after
                    .changes(before)
                    .filter(|it| round < MAX_ROUNDS / 2 || after.has_handle(&it.0)),
            );
            shared = Some(after);
            if changed.is_empty() {
                break;
            }
            for function in functions
                .iter()
                .filter(|it| it.facts.stores_read.is_outdated(&changed, |other| other == it.file))
            {
                known().remove(&function.key);
            }
        }
        drop(starts);
        Index {
            listing,
            symbols,
            functions,
            offsets,
            includes,
            shared: shared.unwrap_or_default(),
            options: OnceLock::new(),
            evaluation_count,
        }
    }

    /// How the host code builds each kernel.
    pub fn options(&self, snapshot: &Snapshot) -> Arc<HostOptions> {
        self.options
            .get_or_init(|| {
                Arc::new(HostOptions {
                    local_sizes: self.local_sizes(),
                    ..crate::options::collect(self, snapshot)
                })
            })
            .clone()
    }

    fn local_sizes(&self) -> BTreeMap<String, [u64; 3]> {
        let mut sizes: BTreeMap<String, Option<[u64; 3]>> = BTreeMap::new();
        for launch in self.functions.iter().flat_map(|it| &it.facts.launches) {
            let is_whole = launch.dimensions.is_some_and(|it| it <= launch.local.len());
            let side = |it: usize| {
                if Some(it) < launch.dimensions {
                    u64::try_from((*launch.local.get(it)?)?).ok()
                } else {
                    Some(1)
                }
            };
            let local =
                side(0).zip(side(1)).zip(side(2)).filter(|_| is_whole).map(|((x, y), z)| [x, y, z]);
            launch.kernel.for_each_kernel(&mut |kernel| {
                for name in kernel.name.variants().iter().filter_map(|it| it.known()) {
                    let known = sizes.entry(name.to_string()).or_insert(local);
                    *known = known.filter(|it| Some(*it) == local);
                }
            });
        }
        sizes.into_iter().filter_map(|(name, local)| Some((name, local?))).collect()
    }

    /// How many functions were evaluated to make it from the index before.
    pub fn evaluation_count(&self) -> usize {
        self.evaluation_count
    }

    /// The host files that make, set up or launch a kernel, or have one in a string that is built.
    pub fn files_to_check(&self, options: &HostOptions) -> Vec<PathBuf> {
        let uses_kernel = |it: &&Evaluated| {
            !(it.facts.kernels.is_empty()
                && it.facts.arguments.is_empty()
                && it.facts.launches.is_empty())
        };
        let mut indices: FxHashSet<FileIndex> =
            self.functions.iter().filter(uses_kernel).map(|it| it.file).collect();
        let is_built = |file: &SourceFile| {
            options.builds.is_empty() || options.builds.keys().any(|it| it.path == file.path())
        };
        let kernels = self.functions.iter().flat_map(|it| &it.facts.kernels);
        indices.extend(
            kernels
                .flat_map(|it| it.0.name.variants())
                .filter_map(|it| self.file_of(it.only_span()?)),
        );
        let files = self.symbols.files.iter().enumerate().filter(|(index, it)| {
            indices.contains(index) || !it.strings.kernels.is_empty() && is_built(&it.file)
        });
        files.map(|it| it.1.file.path().to_owned()).collect()
    }

    /// Whether host code makes a kernel of this name.
    pub fn makes_kernel(&self, name: &str) -> bool {
        let mut kernels = self.functions.iter().flat_map(|it| &it.facts.kernels);
        kernels.any(|it| it.0.name.variants().iter().any(|it| it.known().as_deref() == Some(name)))
    }

    pub(crate) fn position_of(&self, file: &SourceFile) -> Option<FileIndex> {
        self.symbols.files.iter().position(|it| it.file.is_same_file(file))
    }

    pub(crate) fn file_of(&self, span: Span) -> Option<FileIndex> {
        Some(self.offsets.get(&span.item)?.0)
    }

    /// The file of a span, and its bytes there.
    pub(crate) fn locate(&self, span: Span) -> Option<(FileIndex, Range<usize>)> {
        let (file, offset) = *self.offsets.get(&span.item)?;
        let text = self.symbols.files[file].file.text();
        let [start, end] =
            [span.start, span.end].map(|it| text.floor_char_boundary(offset + it as usize));
        Some((file, start..end))
    }

    pub(crate) fn place(&self, span: Span) -> Option<FileRange> {
        self.locate(span)
            .map(|(file, range)| FileRange { file: self.symbols.files[file].file.clone(), range })
    }

    /// Empty for a span that is gone.
    pub(crate) fn text(&self, span: Span) -> &str {
        self.locate(span).map_or("", |(file, range)| &self.symbols.files[file].file.text()[range])
    }
}

/// Where evaluations start, each with a key that stays the same while its text does.
fn starts(symbols: &Symbols) -> Vec<(u64, FileIndex, Start<'_>)> {
    let mut starts = Vec::new();
    for (index, parsed) in symbols.files.iter().enumerate().filter(|it| it.1.is_relevant) {
        let items = parsed.items.iter().map(|it| &*it.1);
        if parsed.language == Language::Python {
            let statements =
                Vec::from_iter(items.clone().filter(|it| it.statement.is_some()).map(|it| it.id));
            starts.push((hash_of((parsed.file.path(), statements)), index, Start::Module));
        }
        for item in items {
            if let [(name, Definition::Function(function))] = &item.definitions[..] {
                starts.push((item.id.0, index, Start::Function(item, name, function)));
            }
        }
    }
    starts
}
