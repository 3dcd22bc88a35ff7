//! The documents that the editor has open.

use std::sync::Arc;

use gen_lsp_types::Uri;
use project::SourceFile;
use rustc_hash::FxHashMap;

use super::file_uri;

/// A clone is a snapshot.
#[derive(Clone, Default)]
pub(super) struct Documents(Arc<FxHashMap<Uri, Document>>);

#[derive(Clone)]
pub(super) struct Document {
    pub(super) version: i32,
    pub(super) file: Arc<SourceFile>,
    /// False for a C header, a manifest or a host program's file.
    pub(super) is_kernel: bool,
}

impl Documents {
    pub(super) fn get(&self, uri: &Uri) -> Option<&Document> {
        self.0.get(uri)
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        self.0.values().map(|it| &it.file)
    }

    pub(super) fn insert(&mut self, uri: Uri, document: Document) {
        Arc::make_mut(&mut self.0).insert(uri, document);
    }

    pub(super) fn remove(&mut self, uri: &Uri) -> Option<Document> {
        Arc::make_mut(&mut self.0).remove(uri)
    }

    /// The editor's own name for the file if it is open: editors compare URIs as text.
    pub(super) fn uri(&self, file: &SourceFile) -> Uri {
        let open = self.0.iter().filter(|(_, it)| it.file.identity() == file.identity());
        match open.max_by_key(|(_, it)| it.file.path() == file.path()) {
            Some((uri, _)) => uri.clone(),
            None => file_uri::from_path(file.path()),
        }
    }
}
