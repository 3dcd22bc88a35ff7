//! An offset in a unit, with an analysis in which the code at that offset is active.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use ide::{Document, completion::Completions};
use project::Files;
use sema::FileId;

use super::{Unit, front_end};
use crate::Snapshot;

/// A folder such as `/usr/include` is not listed to its end.
const MAX_ENTRIES: usize = 5000;

pub struct Cursor {
    /// In the text that was analysed.
    pub offset: usize,
    unit: Arc<Unit>,
    files: Files,
}

impl Cursor {
    /// In an inactive branch, it analyses the file again with that branch taken.
    pub fn new(unit: Arc<Unit>, offset: usize, snapshot: &Snapshot) -> Cursor {
        let forced = unit
            .document()
            .is_inactive(offset)
            .then(|| unit.with_branch(offset, snapshot))
            .flatten();
        Cursor { offset, unit: forced.map_or(unit, Arc::new), files: snapshot.files.clone() }
    }

    /// The unit that the spans in a feature's result refer to.
    pub fn unit(&self) -> &Unit {
        &self.unit
    }

    pub fn document(&self) -> Document {
        self.unit().document()
    }

    pub fn completions(&self, limit: usize) -> Completions {
        let headers =
            |folder: &str, is_quoted| self.unit().headers_in(folder, is_quoted, &self.files);
        ide::completion::completions(&self.document(), self.offset, limit, &headers)
    }
}

impl Unit {
    pub fn document(&self) -> Document {
        Document { analysis: self.analysis.clone(), file: self.focus }
    }

    /// Nothing of it is published, so it has no diagnostics.
    fn with_branch(&self, offset: usize, snapshot: &Snapshot) -> Option<Unit> {
        let reader = snapshot.files.reader();
        let analysis =
            self.analysis.with_branch(&front_end::Loader(&reader), self.focus, offset as u32);
        // The headers of a shared prefix were not asked for again.
        analysis.source().headers().for_each(|(_, it)| _ = reader.read(&it.path));
        let (file, kernel, context) =
            (self.file.clone(), self.kernel.clone(), self.context.clone());
        let (diagnostics, inputs) = (Vec::new(), reader.into_inputs().into());
        let (focus, embedding) = (FileId::MAIN, self.embedding.clone());
        let unit = Unit {
            file,
            focus,
            kernel,
            embedding,
            snapshot: snapshot.clone(),
            context,
            analysis,
            edit: None,
            diagnostics,
            inputs,
        };
        Some(Unit { focus: unit.file_id(&self.file)?, ..unit })
    }

    /// Where `#include` looks, in order.
    pub fn include_folders(&self, is_quoted: bool) -> impl Iterator<Item = &Path> {
        let beside = is_quoted.then(|| self.file.directory());
        beside.into_iter().chain(self.context.options.include_dirs.iter().map(|it| it.as_path()))
    }

    /// The headers and folders that may follow `folder` in an `#include`. A folder's name ends in `/`.
    fn headers_in(&self, folder: &str, is_quoted: bool, files: &Files) -> Vec<String> {
        let paths = self.include_folders(is_quoted).map(|it| it.join(folder));
        let folders = paths.filter(|it| files.check_reachable(it).is_ok());
        let name = |path: PathBuf| {
            let name = path.file_name()?.to_str().filter(|it| !it.starts_with('.'))?.to_owned();
            let is_header = project::is_opencl_path(&path) || project::is_c_header_path(&path);
            match is_header {
                true => (path != self.file.path()).then_some(name),
                false => files.is_folder(&path).then(|| format!("{name}/")),
            }
        };
        let mut names: Vec<String> = folders
            .flat_map(|it| files.file_system().list(&it, MAX_ENTRIES))
            .filter_map(name)
            .collect();
        names.sort();
        names
    }
}
