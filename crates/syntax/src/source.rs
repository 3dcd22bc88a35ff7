//! Files, places in them, and the one way in which their text arrives.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// Supplies the text of included files.
pub trait Loader {
    /// `path` has been through [`normalize_path`]. A folder is `NotFound`. Refuse devices, pipes, and files beyond
    /// [`FILE_BYTES`](crate::limits::FILE_BYTES) as `Unreadable`, without reading them.
    fn load(&self, path: &Path) -> Result<Source, LoadError>;

    /// The revision that `load` would give, or `None` if it would fail. Every keystroke asks this for each header and
    /// each failed lookup, so it should be cheap.
    fn revision(&self, path: &Path) -> Option<u64> {
        self.load(path).ok().map(|source| source.revision)
    }
}

/// Decoded text without a byte order mark. Any line ending will do.
#[derive(Clone, Debug)]
pub struct Source {
    pub text: Arc<str>,
    /// Differs whenever the text of this path does.
    pub revision: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LoadError {
    NotFound,
    /// The reason, as a clause: "it is a named pipe".
    Unreadable(String),
}

/// Files held in memory, for tests and for text that has no files around it.
#[derive(Clone, Debug, Default)]
pub struct MemoryLoader {
    files: HashMap<PathBuf, Source>,
    revision: u64,
}

impl MemoryLoader {
    pub fn insert(&mut self, path: impl AsRef<Path>, text: impl Into<Arc<str>>) {
        self.revision += 1;
        self.files.insert(
            normalize_path(path.as_ref()),
            Source { text: text.into(), revision: self.revision },
        );
    }

    pub fn remove(&mut self, path: impl AsRef<Path>) {
        self.files.remove(&normalize_path(path.as_ref()));
    }
}

impl Loader for MemoryLoader {
    fn load(&self, path: &Path) -> Result<Source, LoadError> {
        self.files.get(path).cloned().ok_or(LoadError::NotFound)
    }
}

/// Removes `.` and `..` by the text of the path alone.
pub fn normalize_path(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match (component, normal.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => {
                normal.pop();
            }
            _ => normal.push(component),
        }
    }
    normal
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub path: Arc<Path>,
    pub text: Arc<str>,
    /// The loader's revision; 0 for the main file and the made-up ones.
    pub revision: u64,
    pub(crate) times_entered: u32,
    pub(crate) is_once: bool,
}
