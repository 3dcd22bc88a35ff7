//! An offset in a unit, with an analysis in which the code at that offset is active.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use ide::{Document, completion::Completions, hover::Hover};
use project::{FileRange, Files};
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

    /// The front end's hover, with what the host code says of a macro.
    pub fn hover(&self) -> Option<Hover> {
        let document = self.document();
        let own = ide::hover::hover(&document, self.offset);
        let word = reference::word_at(document.text(), self.offset);
        let name = &document.text()[word.clone()];
        let Some(inferred) = self.unit.host_macro(name) else { return own };
        let (place, values) = (&inferred.source.place, &inferred.source.values);
        let mut sentences = vec![match inferred.source.unknown {
            Some(_) => format!(
                "{place} defines `{name}` with a value that is known only when the program runs."
            ),
            None if inferred.source.is_optional => {
                format!("{place} defines `{name}` in some builds.")
            }
            None => format!("{place} defines `{name}`."),
        }];
        sentences
            .extend((values.len() > 1).then(|| format!("It may be `{}`.", values.join("` or `"))));
        let stand_in = inferred.value.as_ref().filter(|_| inferred.is_stand_in());
        sentences.extend(stand_in.map(|it| format!("The kernel is checked as if it were `{it}`, and nothing that follows from that is reported.")));
        let own = own.filter(|_| stand_in.is_none()).map(|it| it.markdown);
        let markdown =
            Vec::from_iter(own.into_iter().chain([ide::markdown::prose(&sentences.join(" "))]))
                .join("\n\n");
        Some(Hover { span: sema::Span::new(document.file, word), markdown })
    }

    /// For a name that the unit does not declare, its range, and its definitions in the host or in other sources.
    pub fn definitions_elsewhere(
        &self,
        snapshot: &Snapshot,
    ) -> Option<(sema::Span, Vec<FileRange>)> {
        let document = self.document();
        let word = reference::word_at(document.text(), self.offset);
        let name = &document.text()[word.clone()];
        let places = match self.unit.host_macro(name) {
            Some(inferred) => {
                let place = &inferred.source.place;
                vec![FileRange::line(&self.files.read(&place.path).ok()?, place.line)]
            }
            None if self
                .unit
                .analysis
                .diagnostics()
                .iter()
                .any(|it| it.subject.as_deref() == Some(name)) =>
            {
                crate::neighbours::definitions(&self.unit, name, snapshot)
            }
            None => return None,
        };
        Some((sema::Span::new(document.file, word), places))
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
