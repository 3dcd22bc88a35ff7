//! The definitions of all host files, by name.

use std::{collections::VecDeque, sync::Arc};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    ast::{Definition, Item, Name, hash_of},
    parse::ParsedFile,
    reads::Changes,
};

pub(crate) type FileIndex = usize;

/// The calls that make a function worth following into, sorted.
const API_WORDS: [&str; 26] = [
    "Kernel",
    "KernelFunctor",
    "Program",
    "build",
    "clBuildProgram",
    "clCompileProgram",
    "clCreateBuffer",
    "clCreateKernel",
    "clCreateProgramWithSource",
    "clEnqueueNDRangeKernel",
    "clEnqueueTask",
    "clSetKernelArg",
    "clSetKernelArgSVMPointer",
    "create",
    "createCLKernel",
    "create_and_build_from_source",
    "create_kernel",
    "enqueueNDRangeKernel",
    "enqueueTask",
    "enqueue_nd_range_kernel",
    "kernel_builder",
    "make_kernel",
    "setArg",
    "set_arg",
    "set_args",
    "set_scalar_arg_dtypes",
];

#[derive(Default)]
pub(crate) struct Symbols {
    pub(crate) files: Vec<Arc<ParsedFile>>,
    definitions: FxHashMap<Name, Vec<Entry>>,
    /// For each file, the files that it includes, directly or not, each with how many includes away it is.
    included: Vec<FxHashMap<FileIndex, usize>>,
    /// For each file, a hash of each folder on its path.
    folders: Vec<Vec<u64>>,
    /// The functions that use the OpenCL API or put options together, by themselves or through others.
    relevant: FxHashSet<Name>,
}

#[derive(Clone, Copy)]
struct Entry {
    file: FileIndex,
    item: usize,
    definition: usize,
}

/// One definition of a name.
#[derive(Clone, Copy)]
pub(crate) struct Found<'a> {
    pub(crate) file: FileIndex,
    pub(crate) item: &'a Item,
    pub(crate) definition: &'a Definition,
}

/// How well a file sees a definition. Less is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    /// Which of the two files that look includes it; 2 for neither.
    includer: usize,
    distance: usize,
    /// A project with a CUDA back end too has each wrapper twice.
    lacks_opencl: bool,
}

impl Rank {
    pub(crate) fn is_included(self) -> bool {
        self.includer < 2
    }
}

impl Symbols {
    /// `includes` lists the files that each includes directly. `changed` are the names that are defined otherwise than
    /// in `previous`, and gains those that have become relevant or ceased to be.
    pub(crate) fn new(
        files: Vec<Arc<ParsedFile>>,
        includes: &[Vec<FileIndex>],
        previous: &Symbols,
        changed: &mut Changes,
    ) -> Symbols {
        let mut definitions: FxHashMap<Name, Vec<Entry>> = FxHashMap::default();
        for (file, parsed) in files.iter().enumerate() {
            for (item, (_, lowered)) in parsed.items.iter().enumerate() {
                for (definition, (name, _)) in lowered.definitions.iter().enumerate() {
                    definitions.entry(name.clone()).or_default().push(Entry {
                        file,
                        item,
                        definition,
                    });
                }
            }
        }
        let included = (0..files.len()).map(|it| distances(it, includes)).collect();
        let folders =
            files.iter().map(|it| it.file.directory().iter().map(hash_of).collect()).collect();
        let mut symbols =
            Symbols { files, definitions, included, folders, relevant: previous.relevant.clone() };
        if changed.names().any(|it| symbols.calls_relevant(it) != symbols.relevant.contains(it)) {
            symbols.find_relevant();
            for name in symbols.relevant.symmetric_difference(&previous.relevant) {
                // The functions that call it follow it, or no longer do, and so do their callers.
                changed.extend(symbols.all(name).map(|it| (name.clone(), it.file)));
            }
        }
        symbols
    }

    fn find_relevant(&mut self) {
        self.relevant.clear();
        loop {
            let names = self
                .definitions
                .keys()
                .filter(|it| !self.relevant.contains(*it) && self.calls_relevant(it));
            let names: Vec<Name> = names.cloned().collect();
            if names.is_empty() {
                return;
            }
            self.relevant.extend(names);
        }
    }

    fn calls_relevant(&self, name: &str) -> bool {
        let has_code = |it: &Found<'_>| {
            matches!(it.definition, Definition::Function(_) | Definition::Macro(_))
        };
        self.all(name).filter(has_code).any(|it| self.is_relevant(it.item, name))
    }

    /// Whether the item, which defines `name`, uses the OpenCL API or puts options together.
    pub(crate) fn is_relevant(&self, item: &Item, name: &str) -> bool {
        item.has_options || item.calls.iter().any(|it| **it != *name && self.is_relevant_name(it))
    }

    /// Whether calling a function of this name may use the OpenCL API or put options together.
    pub(crate) fn is_relevant_name(&self, name: &str) -> bool {
        is_api(name) || self.relevant.contains(name)
    }

    pub(crate) fn all(&self, name: &str) -> impl Iterator<Item = Found<'_>> {
        self.definitions.get(name).into_iter().flatten().map(|entry| {
            let item = &*self.files[entry.file].items[entry.item].1;
            Found { file: entry.file, item, definition: &item.definitions[entry.definition].1 }
        })
    }

    /// The definitions of a name in the language of the files `from`, the best first.
    pub(crate) fn ranked(&self, name: &str, from: [FileIndex; 2]) -> Vec<(Rank, Found<'_>)> {
        let rank = |found: &Found<'_>| {
            let included = from
                .iter()
                .enumerate()
                .find_map(|(index, it)| Some((index, *self.included[*it].get(&found.file)?)));
            let (includer, distance) = included
                .unwrap_or_else(|| (from.len(), usize::MAX - self.nearness(found.file, from[0])));
            Rank { includer, distance, lacks_opencl: !self.files[found.file].uses_opencl }
        };
        let mut all: Vec<_> = self
            .all(name)
            .filter(|it| self.is_same_language(it.file, from[0]))
            .map(|it| (rank(&it), it))
            .collect();
        all.sort_by_key(|it| it.0);
        all
    }

    /// Whether a file is the other, or includes it.
    pub(crate) fn includes(&self, file: FileIndex, other: FileIndex) -> bool {
        self.included[file].contains_key(&other)
    }

    pub(crate) fn is_same_language(&self, a: FileIndex, b: FileIndex) -> bool {
        self.files[a].language == self.files[b].language
    }

    /// How many folders the paths of two files share.
    pub(crate) fn nearness(&self, a: FileIndex, b: FileIndex) -> usize {
        self.folders[a].iter().zip(&self.folders[b]).take_while(|(a, b)| a == b).count()
    }
}

pub(crate) fn is_api(name: &str) -> bool {
    API_WORDS.binary_search(&name).is_ok()
}

fn distances(start: FileIndex, includes: &[Vec<FileIndex>]) -> FxHashMap<FileIndex, usize> {
    let mut distances = FxHashMap::from_iter([(start, 0)]);
    let mut queue = VecDeque::from([(start, 0)]);
    while let Some((file, distance)) = queue.pop_front() {
        for &header in &includes[file] {
            distances.entry(header).or_insert_with(|| {
                queue.push_back((header, distance + 1));
                distance + 1
            });
        }
    }
    distances
}
