//! What a query may read: the server's state as it was when the request came.

use std::sync::Arc;

use gen_lsp_types::{TextDocumentPositionParams, Uri};
use project::{Diagnostic, SourceFile};
use protocol::settings::Settings;
use rustc_hash::FxHashMap;
use serde_json::Value;
use workspace::{Cursor, Snapshot, Unit, Workers, WorkspaceIndex};

use super::{Server, checks::Check, hosts::HostView};
use crate::{
    lsp::{client::Client, documents::Documents, file_uri, from_proto},
    runtime,
};

pub(super) struct ServerSnapshot {
    pub(super) settings: Settings,
    pub(super) documents: Documents,
    pub(super) workspace: Snapshot,
    /// `None` if host code is not to be read.
    pub(super) hosts: Option<HostView>,
    pub(super) client: Client,
    pub(super) runtime: tokio::runtime::Handle,
    /// Those of the simulator that the debugger can stop at.
    pub(super) findings: Vec<Diagnostic>,
    checks: FxHashMap<Uri, Arc<Check>>,
    capabilities: Arc<Value>,
    /// The ID of the request that it was taken for.
    request: Option<Value>,
}

impl Server {
    pub(super) fn snapshot(&self) -> ServerSnapshot {
        ServerSnapshot {
            settings: self.settings.clone(),
            documents: self.documents.clone(),
            workspace: self.workspace.clone(),
            hosts: self.host_view(),
            client: self.client.clone(),
            runtime: self.runtime.clone(),
            capabilities: self.capabilities.clone(),
            findings: self.debuggable_findings(),
            request: None,
            checks: self.checks.iter().map(|it| (it.uri.clone(), it.clone())).collect(),
        }
    }
}

impl ServerSnapshot {
    pub(super) fn for_request(self, request: &Value) -> ServerSnapshot {
        ServerSnapshot { request: Some(request.clone()), ..self }
    }

    /// Whether the client set the capability at a JSON pointer.
    pub(super) fn client_can(&self, pointer: &str) -> bool {
        self.capabilities.pointer(pointer) == Some(&Value::Bool(true))
    }

    /// The unit of a whole document.
    pub(super) fn unit(&self, uri: &Uri) -> Option<Arc<Unit>> {
        Some(self.check(uri)?.unit())
    }

    /// The unit at a position, and the offset in the text that it analysed.
    pub(super) fn cursor(&self, at: &TextDocumentPositionParams) -> Option<Cursor> {
        let check = self.check_or_host(&at.text_document.uri)?;
        let offset = from_proto::offset(&check.file, at.position);
        let (unit, offset) = match &check.host {
            Some(host) => host.locate(offset)?,
            None => (check.unit(), offset),
        };
        Some(Cursor::new(unit, offset, &self.workspace))
    }

    /// Like [`ServerSnapshot::cursor`], but only inside the function that was just edited. It takes little time, and its
    /// unit knows nothing of the code after that function.
    pub(super) fn cursor_in_edit(&self, at: &TextDocumentPositionParams) -> Option<Cursor> {
        let check = self.checks.get(&at.text_document.uri).filter(|it| it.is_kernel)?;
        let offset = from_proto::offset(&check.file, at.position);
        Some(Cursor::new(check.revision.unit_for_completion(offset)?, offset, &self.workspace))
    }

    /// Calls `search` with an index of the workspace's files. `origin` is the file that it starts from.
    pub(super) fn search<T>(
        &self,
        origin: Option<&SourceFile>,
        search: impl FnOnce(&WorkspaceIndex<'_>) -> T,
    ) -> T {
        let open = self.checks.values().filter(|it| it.is_kernel).map(|it| it.file.clone());
        let result = search(&WorkspaceIndex::new(&self.workspace, open.collect(), origin, self));
        self.workspace.trim();
        runtime::return_memory();
        result
    }

    /// As [`Documents::uri`], for a file that was not read.
    pub(super) fn uri(&self, path: &std::path::Path) -> Uri {
        let open = self.checks.values().find(|it| it.file.path() == path);
        open.map_or_else(|| file_uri::from_path(path), |it| it.uri.clone())
    }

    /// As [`ServerSnapshot::check`], for the queries that also serve the kernels of a host file.
    pub(super) fn check_or_host(&self, uri: &Uri) -> Option<&Arc<Check>> {
        self.checks.get(uri).filter(|it| it.host.is_some() || it.is_ours())
    }

    /// `None` unless the document is an open kernel, or a header that one includes.
    pub(super) fn check(&self, uri: &Uri) -> Option<&Arc<Check>> {
        self.checks.get(uri).filter(|it| it.is_ours())
    }
}

impl Workers for ServerSnapshot {
    fn for_each(&self, paths: &[std::path::PathBuf], work: &(dyn Fn(&std::path::Path) + Sync)) {
        runtime::for_each(paths, search_threads(), |path| work(path));
    }

    fn is_cancelled(&self) -> bool {
        self.request.as_ref().is_some_and(|it| !self.client.is_waiting(it))
    }
}

/// Each thread of a search holds one analysis in memory.
pub(super) fn search_threads() -> usize {
    runtime::cores().min(4)
}
