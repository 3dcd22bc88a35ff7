//! The one way in which the libraries reach the machine. The `disk` crate implements it.

use std::{
    io::{self, BufRead, Seek},
    path::{Path, PathBuf},
    time::SystemTime,
};

/// The defaults describe a machine with no files.
pub trait FileSystem: Send + Sync {
    /// Follows links.
    fn metadata(&self, _path: &Path) -> io::Result<Metadata> {
        Err(io::ErrorKind::NotFound.into())
    }

    /// Check first that the path is a [`FileKind::Regular`]: opening a pipe may block for ever.
    fn open(&self, _path: &Path) -> io::Result<Box<dyn OpenFile>> {
        Err(io::ErrorKind::NotFound.into())
    }

    /// The path without links. `None` if nothing is there.
    fn canonicalize(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// Whether there is anything at the path, even a link to nothing.
    fn has_entry(&self, _path: &Path) -> bool {
        false
    }

    /// `None` unless the path is a link.
    fn link_target(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// At most `limit` of the files and folders directly in a folder.
    fn list(&self, _folder: &Path, _limit: usize) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The files in a folder and below it, sorted. Hidden files, `node_modules` and what a `.gitignore` in there
    /// names are left out, and a huge folder is not walked to its end.
    fn walk(&self, _folder: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    fn environment_variable(&self, _name: &str) -> Option<String> {
        None
    }

    fn home_folder(&self) -> Option<PathBuf> {
        None
    }
}

pub trait OpenFile: BufRead + Seek {}

impl<T: BufRead + Seek> OpenFile for T {}

#[derive(Clone, Copy, Debug)]
pub struct Metadata {
    pub kind: FileKind,
    pub bytes: u64,
    /// `None` while the file is so new that another write could leave its stamp as it is.
    pub stamp: Option<Stamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Regular,
    Folder,
    /// A device, a pipe or a socket.
    Special,
}

/// Changes whenever the file does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub modified: SystemTime,
    pub bytes: u64,
}

/// For text that has no files around it.
pub struct NoFiles;

impl FileSystem for NoFiles {}
