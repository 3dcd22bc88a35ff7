//! A workspace folder.

use std::path::PathBuf;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Folder {
    pub name: String,
    pub path: PathBuf,
    /// Replaces [`Project::options`](crate::Project::options) in this folder.
    pub options: Option<Vec<String>>,
}

impl Folder {
    /// With the name that it has on the disk.
    pub fn at(path: PathBuf) -> Folder {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Folder { name, path, options: None }
    }
}
