//! A workspace folder.

use std::path::PathBuf;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Folder {
    pub name: String,
    pub path: PathBuf,
    /// Replaces [`Project::options`](crate::Project::options) in this folder.
    pub options: Option<Vec<String>>,
}
