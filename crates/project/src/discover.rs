//! Finds a workspace's kernels, and those that include a given header.

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    sync::Arc,
};

use base::Stamp;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Files, SourceFile, StampCache, has_extension, is_opencl_path};

/// Whether the name is one that C headers have, which kernels include too.
pub fn is_c_header_path(path: &Path) -> bool {
    ["h", "hpp", "inc"].iter().any(|it| has_extension(path, it))
}

/// The files among `candidates` that may include one of `headers`, directly or through one another.
pub fn including(candidates: &[Arc<SourceFile>], headers: &[&Path]) -> Vec<Arc<SourceFile>> {
    let mut rest: Vec<_> = candidates.iter().map(|it| (it, mentions(it.text()))).collect();
    let mut names: Vec<u64> = headers.iter().map(|it| name_hash(it)).collect();
    let mut found = Vec::new();
    while let Some(name) = names.pop() {
        for (file, _) in rest.extract_if(.., |it| it.1.contains(&name)) {
            names.push(name_hash(file.path()));
            found.push(file.clone());
        }
    }
    found
}

impl Files {
    /// The wanted files in a folder and below it, as [`base::FileSystem::walk`] lists them.
    pub fn find(&self, folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        self.file_system().walk(folder).into_iter().filter(|it| is_wanted(it)).collect()
    }

    /// The folders that would make `#include "name"` succeed, among those below `folder`.
    pub fn folders_holding(&self, folder: &Path, name: &Path) -> Vec<PathBuf> {
        let depth = name.components().count();
        let found = self.find(folder, |it| name.is_relative() && it.ends_with(name));
        found.iter().filter_map(|it| Some(it.ancestors().nth(depth)?.to_owned())).collect()
    }
}

/// Which file names each file mentions in its includes. This goes by the text, in every branch and
/// through macros, so it only gives candidates for a preprocessor to confirm. Clones share a cache.
#[derive(Debug, Clone, Default)]
pub struct IncludeIndex(StampCache<Arc<[u64]>>);

struct Mentions {
    stamp: Option<Stamp>,
    /// Hashes of the names, which take far less room.
    names: Arc<[u64]>,
}

/// A file that is compiled as OpenCL, by itself or through an include.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KernelFile {
    pub path: PathBuf,
    /// Whether some `#include` names a file of this name.
    pub is_included: bool,
    /// As [`Files::stamp`].
    pub stamp: Option<Stamp>,
}

impl IncludeIndex {
    /// The OpenCL files below `folder`, and the C headers that they may include, directly or not.
    pub fn kernel_files(&self, folder: &Path, files: &Files) -> Vec<KernelFile> {
        let (paths, index) = self.refresh(folder, files);
        let (mut found, mut headers): (Vec<_>, Vec<_>) =
            paths.into_iter().partition(|it| is_opencl_path(it));
        let (mut included, mut done) = (FxHashSet::<u64>::default(), 0);
        while done < found.len() {
            included.extend(found[done..].iter().flat_map(|it| &*index[it].names));
            done = found.len();
            found.extend(headers.extract_if(.., |it| included.contains(&name_hash(it))));
        }
        let describe = |path: PathBuf| KernelFile {
            is_included: included.contains(&name_hash(&path)),
            stamp: index[&path].stamp,
            path,
        };
        found.into_iter().map(describe).collect()
    }

    /// The OpenCL files and C headers below `folder`, and an index that is fresh for them.
    fn refresh(
        &self,
        folder: &Path,
        files: &Files,
    ) -> (Vec<PathBuf>, FxHashMap<PathBuf, Mentions>) {
        let mut paths = files.find(folder, |it| is_opencl_path(it) || is_c_header_path(it));
        if !paths.iter().any(|it| is_opencl_path(it)) {
            paths.clear();
        }
        let read = |path: &PathBuf| {
            let stamp = files.stamp(path);
            let scan = || files.read_once(path).map(|it| mentions(it.text())).unwrap_or_default();
            (path.clone(), Mentions { stamp, names: self.0.get_or_make(path, stamp, scan) })
        };
        let index = paths.iter().map(read).collect();
        (paths, index)
    }

    /// The OpenCL files below `folder` that may include `header`, directly or not. Those that
    /// nothing else includes come first, and among them those nearest to the header.
    pub fn includers(&self, header: &Path, folder: &Path, files: &Files) -> Vec<PathBuf> {
        let (paths, index) = self.refresh(folder, files);
        let mut mentioned_by: FxHashMap<u64, Vec<&Path>> = FxHashMap::default();
        for path in &paths {
            for name in &*index[path].names {
                mentioned_by.entry(*name).or_default().push(path);
            }
        }

        let mut seen = FxHashSet::from_iter([header]);
        let mut queue = VecDeque::from([header]);
        let mut found = Vec::new();
        while let Some(next) = queue.pop_front() {
            let includers = mentioned_by.get(&name_hash(next)).into_iter().flatten();
            for &path in includers.filter(|it| seen.insert(it)) {
                queue.push_back(path);
                found.extend(is_opencl_path(path).then(|| path.to_owned()));
            }
        }
        found.sort_by_cached_key(|path| {
            let shared = path.iter().zip(header).take_while(|(a, b)| a == b).count();
            (mentioned_by.contains_key(&name_hash(path)), std::cmp::Reverse(shared))
        });
        found
    }
}

fn name_hash(path: &Path) -> u64 {
    hash(&path.file_name().unwrap_or_default().to_string_lossy())
}

fn hash(name: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(name.to_lowercase().as_bytes())
}

/// A `#define` counts too: it may hold the name for a computed include.
fn mentions(text: &str) -> Arc<[u64]> {
    let mut names = Vec::new();
    for start in memchr::memchr_iter(b'#', text.as_bytes()) {
        let line = text[start + 1..].lines().next().unwrap_or_default().trim_start();
        if line.starts_with("include") || (line.starts_with("define") && line.contains(['"', '<']))
        {
            let parts = line.split(['"', '<', '>', '(', ')', '/', '\\', ',']).map(str::trim);
            names.extend(parts.filter(|it| it.contains('.')).map(hash));
        }
    }
    names.sort_unstable();
    names.dedup();
    names.into()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn opencl_files(folder: &Path) -> Result<Vec<PathBuf>, String> {
        disk::walk_all(folder, is_opencl_path)
    }

    fn project(files: &[(&str, &str)]) -> tempfile::TempDir {
        let dir = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = dir.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        dir
    }

    #[test]
    fn includers_are_found_through_headers_and_macros() {
        let dir = project(&[
            ("a/far.cl", "#define LIB \"lib.cl\"\n#include LIB"),
            ("b/lib.cl", "# include <x/mid.h>"),
            ("b/near.cl", "#include STR(DIR/lib.cl)"),
            ("b/other.cl", "#include \"other.h\" // not my types.h"),
            ("b/x/mid.h", "#include \"my types.h\"\n#include \"mid.h\""),
        ]);
        let root = dir.path();
        let found = IncludeIndex::default().includers(
            &root.join("b/my types.h"),
            root,
            &Files::new(disk::Disk),
        );
        assert_eq!(found, ["b/near.cl", "a/far.cl", "b/lib.cl"].map(|it| root.join(it)));
    }

    #[test]
    fn a_header_is_a_kernels_only_if_one_reaches_it() {
        let dir = project(&[
            ("host.h", "#include \"k.cl\""),
            ("inner.h", ""),
            ("k.cl", "#include \"outer.h\""),
            ("outer.h", "#include \"inner.h\""),
        ]);
        let found = IncludeIndex::default().kernel_files(dir.path(), &Files::new(disk::Disk));
        let found: Vec<_> = found.into_iter().map(|it| (it.path, it.is_included)).collect();
        let expected = [("k.cl", false), ("outer.h", true), ("inner.h", true)];
        assert_eq!(found, expected.map(|it| (dir.path().join(it.0), it.1)));
    }

    #[test]
    fn ignored_and_hidden_files_are_not_the_projects() {
        let names = [".git/x.cl", "build/k.cl", "node_modules/k.cl", "src/K.CL", "src/host.c"];
        let dir = project(&[&names.map(|it| (it, ""))[..], &[(".gitignore", "build")]].concat());
        assert_eq!(opencl_files(dir.path()).unwrap(), [dir.path().join("src/K.CL")]);
        assert_eq!(
            opencl_files(&dir.path().join("build")).unwrap(),
            [dir.path().join("build/k.cl")]
        );
    }

    #[test]
    fn a_header_is_found_by_its_whole_name() {
        let dir = project(&[("inc/lib/n.h", ""), ("other/n.h", "")]);
        assert_eq!(
            Files::new(disk::Disk).folders_holding(dir.path(), "lib/n.h".as_ref()),
            [dir.path().join("inc")]
        );
    }
}
