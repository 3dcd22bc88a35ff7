//! The open files of host programs. Nothing is checked or published for one that has no kernel.

use std::{path::Path, sync::Arc, time::Duration};

use gen_lsp_types::Uri;
use host::Language;
use project::Choice;
use rustc_hash::FxHashMap;
use workspace::{AnalysisCache, HostFile};

use super::Server;

/// The language of each open host file.
#[derive(Default)]
pub(super) struct Hosts(FxHashMap<Uri, Language>);

impl Hosts {
    pub(super) fn open(&mut self, uri: &Uri, language_id: &str, path: &Path) {
        let language = Language::from_id(language_id).or_else(|| Language::from_path(path));
        self.0.extend(language.map(|it| (uri.clone(), it)));
    }

    pub(super) fn close(&mut self, uri: &Uri) {
        self.0.remove(uri);
    }
}

impl Server {
    /// `None` unless the document is a host file with a kernel.
    pub(super) fn scan_host(&self, uri: &Uri, cache: &Arc<AnalysisCache>) -> Option<HostFile> {
        let language = self.checks.hosts.0.get(uri).filter(|_| self.settings.host_source)?;
        let document = self.documents.get(uri).filter(|it| !it.is_kernel)?;
        HostFile::scan(&document.file, *language, &Choice::default(), &self.workspace, cache)
    }

    /// Scans the host files that have no check, as the setting may just have been turned on.
    pub(super) fn check_idle_hosts(&mut self) {
        let is_idle = |uri: &&Uri| self.checks.iter().all(|it| it.uri != **uri);
        for uri in Vec::from_iter(self.checks.hosts.0.keys().filter(is_idle).cloned()) {
            self.check(&uri, Duration::ZERO);
        }
    }
}
