//! The files as the user sees them: the editor's buffers in front of the disk.
//!
//! Every read checks the disk's time stamp, so no result depends on a file watcher.

use std::{
    cell::RefCell,
    fmt,
    io::{self, Read},
    path::{Component, Path, PathBuf},
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
};

use base::{FileKind, FileSystem, NoFiles, Stamp};
use rustc_hash::FxHashMap;

use crate::{Diagnostic, FileRange, StampCache, network, normalize, source::SourceFile};

pub const MAX_FILE_SIZE: u64 = 64 << 20;

/// The bytes that are cached from the disk before the files that nothing uses are evicted.
const CACHE_SIZE: usize = 32 << 20;

/// A clone is a snapshot of the buffers, and shares the cache of the disk. The default has buffers only.
#[derive(Clone)]
pub struct Files {
    file_system: Arc<dyn FileSystem>,
    /// The editor's buffers, by [`SourceFile::identity`].
    buffers: Arc<FxHashMap<PathBuf, Arc<SourceFile>>>,
    cache: StampCache<Arc<SourceFile>>,
    bytes_since_sweep: Arc<AtomicUsize>,
    /// The only machines whose shares may be read, unless any may.
    network_hosts: Option<Arc<[String]>>,
    /// After [`Files::frozen`], the result of the first read of each path.
    frozen: Option<Arc<Mutex<Inputs>>>,
}

impl Default for Files {
    fn default() -> Files {
        Files::new(NoFiles)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ReadError {
    NotFound,
    /// A device, pipe or socket, on which a read could block for ever.
    NotRegular,
    TooLarge,
    Other(String),
}

impl Files {
    pub fn new(file_system: impl FileSystem + 'static) -> Files {
        Files {
            file_system: Arc::new(file_system),
            buffers: Arc::default(),
            cache: StampCache::default(),
            bytes_since_sweep: Arc::default(),
            network_hosts: None,
            frozen: None,
        }
    }

    pub fn file_system(&self) -> &dyn FileSystem {
        &*self.file_system
    }

    /// The same for every path that leads to one file.
    pub fn identity(&self, path: &Path) -> PathBuf {
        self.file_system.canonicalize(path).unwrap_or_else(|| path.to_owned())
    }

    /// The file at `path` as if it had this text.
    pub fn with_text(&self, path: PathBuf, text: &str) -> Arc<SourceFile> {
        Arc::new(SourceFile::with_identity(self.identity(&path), path, text))
    }

    /// `None` if the text may change while the stamp does not, as it may while an editor has the file open.
    pub fn stamp(&self, path: &Path) -> Option<Stamp> {
        self.file_system.metadata(path).ok().filter(|_| !self.buffers.contains_key(path))?.stamp
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.file_system.metadata(path).is_ok_and(|it| it.kind == FileKind::Folder)
    }

    pub fn set_buffer(&mut self, file: Arc<SourceFile>) {
        Arc::make_mut(&mut self.buffers).insert(file.identity().to_owned(), file);
    }

    pub fn buffers_differ_only_in(&self, file: &SourceFile, other: &Files) -> bool {
        let is_kept = |(path, buffer): (&PathBuf, &Arc<SourceFile>)| {
            other
                .buffers
                .get(path)
                .is_some_and(|it| Arc::ptr_eq(it, buffer) || it.is_same_file(file))
        };
        self.buffers.len() == other.buffers.len() && self.buffers.iter().all(is_kept)
    }

    pub fn remove_buffer(&mut self, file: &SourceFile) {
        Arc::make_mut(&mut self.buffers).remove(file.identity());
    }

    /// Lets network paths be followed only to the machines that these folders and the open files are on. `None`
    /// lifts the limit.
    pub fn limit_network<'a>(&mut self, folders: Option<impl Iterator<Item = &'a Path>>) {
        self.network_hosts = folders.map(|it| it.filter_map(network::host).collect());
    }

    /// Fails if touching the path would contact a machine that it must not.
    pub fn check_reachable(&self, path: &Path) -> Result<(), ReadError> {
        let Some((allowed, host)) =
            self.network_hosts.as_ref().filter(|_| cfg!(windows)).zip(network::host(path))
        else {
            return Ok(());
        };
        match allowed.contains(&host)
            || self.buffers.keys().any(|it| network::host(it).as_ref() == Some(&host))
        {
            true => Ok(()),
            false => Err(ReadError::Other(format!(
                "it is on the machine {host}, which is not contacted until the workspace is trusted"
            ))),
        }
    }

    /// Files that stay as they are when first read, whatever is saved later.
    pub fn frozen(&self) -> Files {
        Files { frozen: Some(Arc::default()), ..self.clone() }
    }

    pub fn read(&self, path: &Path) -> Result<Arc<SourceFile>, ReadError> {
        let Some(frozen) = &self.frozen else { return self.read_through(path, true) };
        self.check_reachable(path)?;
        let reads = &mut frozen.lock().unwrap_or_else(PoisonError::into_inner).reads;
        reads
            .entry(self.resolve_parents(path))
            .or_insert_with(|| self.read_through(path, true))
            .clone()
    }

    /// For a pass over a whole workspace, which should not stay in memory afterwards.
    pub fn read_once(&self, path: &Path) -> Result<Arc<SourceFile>, ReadError> {
        self.read_through(path, false)
    }

    fn is_surely_absent(&self, path: &Path) -> bool {
        self.frozen.is_none()
            && self.check_reachable(path).is_ok()
            && !self.file_system.has_entry(path)
            && !self.buffers.contains_key(path)
    }

    fn read_through(&self, path: &Path, keep: bool) -> Result<Arc<SourceFile>, ReadError> {
        self.check_reachable(path)?;
        let path = self.resolve_parents(path);
        if let Some(buffer) = self.buffers.get(&path) {
            return Ok(buffer.clone());
        }
        let file = self.read_disk(path, keep)?;
        Ok(self.buffers.get(file.identity()).cloned().unwrap_or(file))
    }

    /// A reader that records what it reads, as the [`Inputs`] of a computation.
    pub fn reader(&self) -> Reader<'_> {
        Reader { files: self, inputs: RefCell::default() }
    }

    fn read_disk(&self, path: PathBuf, keep: bool) -> Result<Arc<SourceFile>, ReadError> {
        let metadata = self.file_system.metadata(&path)?;
        match metadata.kind {
            FileKind::Folder => return Err(ReadError::NotFound),
            FileKind::Special => return Err(ReadError::NotRegular),
            FileKind::Regular if metadata.bytes > MAX_FILE_SIZE => return Err(ReadError::TooLarge),
            FileKind::Regular => {}
        }
        if let Some(file) = self.cache.get(&path, metadata.stamp) {
            return Ok(file);
        }
        let mut bytes = Vec::new();
        // The files of /proc claim to be empty, and some of them block.
        if metadata.bytes > 0 {
            self.file_system.open(&path)?.read_to_end(&mut bytes)?;
        }
        let file = Arc::new(SourceFile::decode(self.identity(&path), path.clone(), &bytes));
        if !keep {
            return Ok(file);
        }
        let unchanged =
            self.cache.last(&path).filter(|old| *old == file && old.is_exact() == file.is_exact());
        if unchanged.is_none()
            && self.bytes_since_sweep.fetch_add(bytes.len(), Ordering::Relaxed) > CACHE_SIZE
        {
            self.cache.retain(|_, file| Arc::strong_count(file) > 1);
            self.bytes_since_sweep.store(0, Ordering::Relaxed);
        }
        let file = unchanged.unwrap_or(file);
        self.cache.insert(&path, metadata.stamp, file.clone());
        Ok(file)
    }

    /// Like [`normalize`], but `link/..` leads to the parent of the link's target, as for a compiler.
    fn resolve_parents(&self, path: &Path) -> PathBuf {
        let plain = normalize(path);
        if !path.components().any(|it| it == Component::ParentDir) {
            return plain;
        }
        match self.file_system.canonicalize(path) {
            Some(real) if self.file_system.canonicalize(&plain).as_ref() != Some(&real) => real,
            _ => plain,
        }
    }
}

/// Reads each path once, so that one computation sees one revision of every file.
pub struct Reader<'a> {
    files: &'a Files,
    inputs: RefCell<Inputs>,
}

impl Reader<'_> {
    pub fn read(&self, path: &Path) -> Result<Arc<SourceFile>, ReadError> {
        let reads = &mut self.inputs.borrow_mut().reads;
        if let Some(result) = reads.get(path) {
            return result.clone();
        }
        let result = self.files.read(path);
        reads.insert(path.to_owned(), result.clone());
        result
    }

    /// The nearest file of this name in the folder or above it. One that is there but cannot be read is not passed
    /// over, as a file further up is not the one that the user means.
    pub fn find_upward(
        &self,
        folder: &Path,
        name: &str,
    ) -> Option<Result<Arc<SourceFile>, Diagnostic>> {
        folder.ancestors().map(|it| it.join(name)).find_map(|path| {
            // A search does this for each kernel and each folder up to the root. One system call rules most out.
            if self.files.is_surely_absent(&path) {
                self.inputs.borrow_mut().reads.entry(path).or_insert(Err(ReadError::NotFound));
                return None;
            }
            let reason = match self.read(&path) {
                Ok(file) => return Some(Ok(file)),
                Err(ReadError::NotFound) if self.files.is_folder(&path) => {
                    "it is a folder".to_owned()
                }
                Err(ReadError::NotFound) => format!(
                    "it links to {}, which does not exist",
                    self.files.file_system.link_target(&path)?.display()
                ),
                Err(error) => error.to_string(),
            };
            let message = format!("{name} cannot be read: {reason}. Mend or remove it.");
            Some(Err(Diagnostic::error(FileRange::top(&self.files.with_text(path, "")), message)))
        })
    }

    /// For reads that are not inputs of the computation.
    pub fn files(&self) -> &Files {
        self.files
    }

    pub fn into_inputs(self) -> Inputs {
        self.inputs.into_inner()
    }
}

/// The files that a computation read, and the paths that it failed to read.
#[derive(Debug, Clone, Default)]
pub struct Inputs {
    reads: FxHashMap<PathBuf, Result<Arc<SourceFile>, ReadError>>,
}

impl Inputs {
    pub fn files(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        self.reads.values().flatten()
    }

    /// The file that was read by exactly this path.
    pub fn get(&self, path: &Path) -> Option<&Arc<SourceFile>> {
        self.reads.get(path)?.as_ref().ok()
    }

    /// Records a file that was read before the computation began.
    pub fn add(&mut self, file: Arc<SourceFile>) {
        self.reads.insert(file.path().to_owned(), Ok(file));
    }

    pub fn extend(&mut self, other: &Inputs) {
        self.reads.extend(other.reads.iter().map(|(path, result)| (path.clone(), result.clone())));
    }

    /// Whether the computation read another text than this for the same file. Does not touch the disk.
    pub fn is_outdated_by(&self, file: &SourceFile) -> bool {
        self.files().any(|it| it.identity() == file.identity() && it.revision() != file.revision())
    }

    /// Whether the computation would read anything different now.
    pub fn is_outdated(&self, files: &Files) -> bool {
        self.reads.iter().any(|(path, result)| files.read(path) != *result)
    }
}

/// The relative path from a folder to `to`, with forward slashes; the whole path if they share no root.
pub fn relative_path(from: &Path, to: &Path) -> String {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return to.to_string_lossy().replace('\\', "/");
    }
    let up = from.iter().skip(shared).map(|_| "..".into());
    let steps: Vec<_> = up.chain(to.iter().skip(shared).map(|it| it.to_string_lossy())).collect();
    if steps.is_empty() { ".".to_owned() } else { steps.join("/") }
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{InvalidFilename, InvalidInput, NotADirectory, NotFound};
        match error.kind() {
            NotFound | NotADirectory | InvalidFilename | InvalidInput => ReadError::NotFound,
            _ => ReadError::Other(error.to_string()),
        }
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ReadError::NotFound => f.write_str("there is no such file"),
            ReadError::NotRegular => f.write_str("it is a device or a pipe, not a file"),
            ReadError::TooLarge => write!(f, "it is larger than {} MiB", MAX_FILE_SIZE >> 20),
            ReadError::Other(reason) => f.write_str(reason),
        }
    }
}

impl std::error::Error for ReadError {}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_second_write_of_the_same_length_is_seen() {
        let dir = tempfile::tempdir().unwrap();
        let (path, files) = (dir.path().join("p.h"), Files::new(disk::Disk));
        fs::write(&path, "#define A 1").unwrap();
        let reader = files.reader();
        reader.read(&path).unwrap();
        let inputs = reader.into_inputs();

        fs::write(&path, "#define A 1").unwrap();
        assert!(!inputs.is_outdated(&files));
        fs::write(&path, "#define B 2").unwrap();
        assert!(inputs.is_outdated(&files));
    }

    #[test]
    fn a_file_that_appears_outdates_a_failed_lookup() {
        let dir = tempfile::tempdir().unwrap();
        let (path, files) = (dir.path().join("p.h"), Files::new(disk::Disk));
        let reader = files.reader();
        assert_eq!(reader.read(&path), Err(ReadError::NotFound));
        fs::write(&path, "").unwrap();
        assert!(reader.into_inputs().is_outdated(&files));
    }

    #[cfg(unix)]
    #[test]
    fn a_buffer_is_found_through_links() {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path();
        fs::create_dir_all(root.join("real/inner")).unwrap();
        fs::write(root.join("real/p.h"), "saved").unwrap();
        std::os::unix::fs::symlink(root.join("real/inner"), root.join("link")).unwrap();
        let mut files = Files::new(disk::Disk);
        files.set_buffer(files.with_text(root.join("real/p.h"), "unsaved"));
        assert_eq!(&**files.read(&root.join("link/../p.h")).unwrap().text(), "unsaved");
    }

    #[cfg(unix)]
    #[test]
    fn a_device_is_not_read() {
        assert_eq!(Files::new(disk::Disk).read(Path::new("/dev/zero")), Err(ReadError::NotRegular));
    }
}
