//! The open files of host programs, and the options that the workspace's host code gives its kernels.
//!
//! Nothing is checked or published for a host file that has nothing to do with OpenCL.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use base::{Code, Mismatch};
use gen_lsp_types::Uri;
use host::Language;
use hostcode::{Index, Linker};
use project::{Choice, Diagnostic, Inputs, inferred::HostOptions};
use rustc_hash::FxHashMap;
use workspace::{AnalysisCache, HostFile, Snapshot};

use super::{Event, Phase, Server, checks::Check};
use crate::{
    host_code::{HostCode, OpenHosts},
    lsp::panic_boundary::catch_panic,
};

/// After an edit of host code, its options are read again when the typing pauses for this long.
const EDIT_DELAY: Duration = Duration::from_millis(300);
/// The files are listed again this often, or less if that takes over a fiftieth of the time.
const POLL_INTERVAL: Duration = Duration::from_secs(2);
/// How long the first errors of a kernel wait for its host code, which may explain them.
const MAX_FIRST_WAIT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Hosts {
    /// The language of each open host file.
    languages: FxHashMap<Uri, Language>,
    code: Arc<HostCode>,
    due: Option<Instant>,
    is_reading: bool,
    /// Until the host code was first read, when the wait for it ends.
    first_deadline: Option<Instant>,
    /// The checks whose errors wait for that.
    held: Vec<Arc<Check>>,
}

/// The workspace's host code as one snapshot has it.
#[derive(Clone)]
pub(super) struct HostView {
    code: Arc<HostCode>,
    open: Arc<OpenHosts>,
}

/// What is wrong between a host file and its kernels.
#[derive(Default)]
pub(super) struct Links {
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) inputs: Inputs,
    index: Weak<Index>,
}

pub(super) struct Done {
    index: Arc<Index>,
    options: Arc<HostOptions>,
    time: Duration,
}

impl Hosts {
    pub(super) fn open(&mut self, uri: &Uri, language_id: &str, path: &Path) {
        let language = Language::from_id(language_id).or_else(|| Language::from_path(path));
        self.languages.extend(language.map(|it| (uri.clone(), it)));
    }

    pub(super) fn close(&mut self, uri: &Uri) {
        self.languages.remove(uri);
    }

    /// The folders or the disk have changed.
    pub(super) fn read_soon(&mut self) {
        self.due = Some(Instant::now());
    }

    pub(super) fn start(&mut self) {
        self.first_deadline = Some(Instant::now() + MAX_FIRST_WAIT);
    }

    /// Whether a check's errors must wait for the host code. If so, it is handed back when that was read.
    pub(super) fn holds(&mut self, check: &Arc<Check>) -> bool {
        let must_wait = self.first_deadline.is_some()
            && (check.host.is_some() || check.summaries().iter().any(|it| it.has_error()));
        self.held.extend(must_wait.then(|| check.clone()));
        must_wait
    }
}

impl HostView {
    /// Answers a question about host code and its kernels.
    pub(super) fn ask<T>(&self, snapshot: &Snapshot, question: impl FnOnce(Linker<'_>) -> T) -> T {
        question(Linker::new(
            &self.code.index(snapshot, None, &self.open),
            snapshot,
            &self.code.kernels,
        ))
    }

    /// The same view, with another text for one file.
    pub(super) fn with(&self, file: &Arc<project::SourceFile>) -> HostView {
        let open = self.open.iter().map(|(old, language)| {
            (if old.is_same_file(file) { file } else { old }.clone(), *language)
        });
        HostView { code: self.code.clone(), open: open.collect() }
    }

    pub(super) fn links(&self, check: &Check) -> Links {
        let index = self.code.index(&check.workspace, None, &self.open);
        let mut linker =
            Linker::new(&index, &check.workspace, &self.code.kernels).with_strings(&check.units());
        Links {
            diagnostics: linker.diagnostics(&check.file),
            inputs: linker.into_inputs(),
            index: Arc::downgrade(&index),
        }
    }
}

impl Server {
    /// `None` unless the document is a host file that has kernels, or uses them.
    pub(super) fn scan_host(&self, uri: &Uri, cache: &Arc<AnalysisCache>) -> Option<HostFile> {
        let language = *self.hosts.languages.get(uri).filter(|_| self.settings.host_source)?;
        let file = &self.documents.get(uri).filter(|it| !it.is_kernel)?.file;
        let host = HostFile::new(file, language, &Choice::default(), &self.workspace, cache);
        // A header that a kernel includes is the kernel's, though its other branches may have the host's types.
        let is_header = project::is_c_header_path(file.path()) && !cache.stands_alone();
        (host.has_kernels() || !is_header && host::uses_opencl(file.text())).then_some(host)
    }

    /// `None` if host code is not to be read.
    pub(super) fn host_view(&self) -> Option<HostView> {
        let open = self.hosts.languages.iter().filter_map(|(uri, language)| {
            Some((self.documents.get(uri).filter(|it| !it.is_kernel)?.file.clone(), *language))
        });
        self.settings
            .host_source
            .then(|| HostView { code: self.hosts.code.clone(), open: open.collect() })
    }

    /// Scans the host files that have no check, as the setting may just have been turned on.
    pub(super) fn check_idle_hosts(&mut self) {
        let is_idle = |uri: &&Uri| self.checks.iter().all(|it| it.uri != **uri);
        for uri in Vec::from_iter(self.hosts.languages.keys().filter(is_idle).cloned()) {
            self.check(&uri, Duration::ZERO);
        }
    }

    pub(super) fn on_host_or_kernel_edited(&mut self, uri: &Uri) {
        if self.documents.get(uri).is_some_and(|it| it.is_kernel) {
            // The kernel that a host misses may just have been written.
            let misses_kernel =
                |it: &Links| it.diagnostics.iter().any(|it| it.code == Code::Host(Mismatch::Name));
            self.check_where(self.build_delay(), |check| {
                check.links.get().is_some_and(misses_kernel)
            });
        } else if self.hosts.languages.contains_key(uri) && self.hosts.first_deadline.is_none() {
            self.hosts.due = Some(Instant::now() + EDIT_DELAY);
        }
    }

    /// Starts reading the host code, if that is due. Returns when to call again.
    pub(super) fn start_due_host_reading(&mut self) -> Option<Instant> {
        let now = Instant::now();
        if self.hosts.first_deadline.is_some_and(|it| it <= now) {
            self.release_held_checks();
        }
        let is_wanted = self.hosts.first_deadline.is_some() || self.checks.iter().next().is_some();
        let due = self
            .hosts
            .due
            .filter(|_| is_wanted && !self.hosts.is_reading && self.phase == Phase::Serving);
        if due.is_none_or(|it| it > now) {
            return due.into_iter().chain(self.hosts.first_deadline).min();
        }
        (self.hosts.due, self.hosts.is_reading) = (None, true);
        let (view, snapshot, events, folders) =
            (self.host_view(), self.workspace.clone(), self.events.clone(), self.host_folders());
        rayon::spawn(move || {
            let read = || {
                let index = view
                    .map(|it| it.code.index(&snapshot, Some(&folders), &it.open))
                    .unwrap_or_default();
                (index.options(&snapshot), index)
            };
            let (options, index) = catch_panic("reading the host code", read).unwrap_or_default();
            _ = events.send(Event::HostsRead(Done { index, options, time: now.elapsed() }));
        });
        self.hosts.first_deadline
    }

    /// The workspace's folders. With none, those of the open kernels and hosts.
    fn host_folders(&self) -> Vec<PathBuf> {
        let mut folders: Vec<PathBuf> =
            self.workspace.project.folders.iter().map(|it| it.path.clone()).collect();
        if folders.is_empty() {
            let saved = self
                .checks
                .iter()
                .map(|it| &it.file)
                .filter(|it| self.workspace.files.file_system().has_entry(it.path()));
            folders.extend(saved.map(|it| it.directory().to_owned()));
        }
        folders.sort();
        folders.dedup();
        folders
    }

    pub(super) fn on_hosts_read(&mut self, Done { index, options, time }: Done) {
        self.hosts.is_reading = false;
        self.hosts
            .due
            .get_or_insert(Instant::now() + POLL_INTERVAL.max(time * 50).min(POLL_INTERVAL * 30));
        if options != self.workspace.hosts {
            self.workspace.hosts = options;
            self.check_where(Duration::ZERO, |_| true);
        } else {
            let is_outdated = |links: &Links| links.index.as_ptr() != Arc::as_ptr(&index);
            self.check_where(self.build_delay(), |check| {
                check.links.get().is_some_and(is_outdated)
            });
        }
        self.release_held_checks();
    }

    fn release_held_checks(&mut self) {
        self.hosts.first_deadline = None;
        for check in std::mem::take(&mut self.hosts.held) {
            if self.checks.is_current(&check) {
                self.on_analyzed(&check, Ok(()));
            }
        }
    }
}
