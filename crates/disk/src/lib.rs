//! The machine's file system: reading it for the libraries, which do no I/O of their own, and writing to it safely.

mod replace;
mod walk;

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use base::{FileKind, FileSystem, Metadata, OpenFile, Stamp};
pub use replace::replace_file;
pub use walk::walk_all;

/// File systems stamp times coarsely: for this long, a second write may leave the stamp as it is.
const STAMP_RESOLUTION: Duration = Duration::from_secs(2);

pub struct Disk;

impl FileSystem for Disk {
    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        let metadata = fs::metadata(path)?;
        let kind = match metadata.file_type() {
            kind if kind.is_file() => FileKind::Regular,
            kind if kind.is_dir() => FileKind::Folder,
            _ => FileKind::Special,
        };
        let (modified, bytes) = (metadata.modified()?, metadata.len());
        let is_new = modified.elapsed().is_ok_and(|age| age < STAMP_RESOLUTION);
        Ok(Metadata { kind, bytes, stamp: (!is_new).then_some(Stamp { modified, bytes }) })
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        Ok(Box::new(io::BufReader::new(fs::File::open(path)?)))
    }

    fn canonicalize(&self, path: &Path) -> Option<PathBuf> {
        dunce::canonicalize(path).ok()
    }

    fn has_entry(&self, path: &Path) -> bool {
        !fs::symlink_metadata(path).is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        fs::read_link(path).ok()
    }

    fn list(&self, folder: &Path, limit: usize) -> Vec<PathBuf> {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .take(limit)
            .flatten()
            .map(|entry| entry.path())
            .collect()
    }

    fn walk(&self, folder: &Path) -> Vec<PathBuf> {
        walk::walk(folder)
    }

    fn environment_variable(&self, name: &str) -> Option<String> {
        env::var_os(name).map(|value| value.to_string_lossy().into_owned())
    }

    fn home_folder(&self) -> Option<PathBuf> {
        env::home_dir()
    }
}
