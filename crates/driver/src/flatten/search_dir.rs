//! A folder in which the driver itself must look for headers.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::Scratch;

#[derive(Clone)]
pub(super) struct SearchDir {
    pub(super) path: PathBuf,
    /// No way of quoting a space in `-I` works on every driver, and some crash on one. So a folder whose name has one
    /// is reached through a link in here.
    link_folder: Option<Arc<Scratch>>,
}

const LINK: &str = "include";

impl SearchDir {
    pub(super) fn new(path: &Path) -> SearchDir {
        let link_folder = (!is_plain(path)).then(|| link_to(path)).flatten().map(Arc::new);
        SearchDir { path: path.to_owned(), link_folder }
    }

    /// The folder as the driver knows it.
    fn given(&self) -> PathBuf {
        self.link_folder.as_ref().map_or_else(|| self.path.clone(), |it| it.path().join(LINK))
    }

    pub(super) fn option(&self) -> Option<String> {
        match self.given() {
            path if is_plain(&path) => Some(format!("-I{}", path.display())),
            // Links take a privilege on Windows, whose drivers have to cope with `Program Files`.
            path => cfg!(windows).then(|| format!("-I \"{}\"", path.display())),
        }
    }

    /// The real path of a file that the driver found in this folder.
    pub(super) fn resolve(&self, found: &Path) -> Option<PathBuf> {
        let below = found.strip_prefix(self.given()).or_else(|_| found.strip_prefix(&self.path));
        Some(project::normalize(&self.path.join(below.ok()?)))
    }
}

fn is_plain(path: &Path) -> bool {
    path.to_str().is_some_and(|text| !text.contains(|c: char| c.is_whitespace() || c == '"'))
}

#[cfg(unix)]
fn link_to(path: &Path) -> Option<Scratch> {
    let folder = Scratch::new().ok()?;
    std::os::unix::fs::symlink(path, folder.path().join(LINK)).ok().map(|()| folder)
}

#[cfg(not(unix))]
fn link_to(_: &Path) -> Option<Scratch> {
    None
}
