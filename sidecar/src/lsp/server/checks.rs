//! Keeps each open kernel's diagnostics current.
//!
//! Whatever could change a kernel's meaning starts a new [`Check`]. Work on an older one may go on,
//! but its result is dropped, so no diagnostic outlives the text that it was about.

mod includers;

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock, atomic::AtomicBool},
    time::{Duration, Instant},
};

use gen_lsp_types::Uri;
use offline::Built;
use project::{Diagnostic, FileRange, Files, Inputs, SourceFile};
use protocol::status::{BuildContext, BuildContextParams};
use rustc_hash::{FxHashMap, FxHashSet};
use workspace::{AnalysisCache, HostFile, Revision, Snapshot, Summary, Unit};

use super::{Server, hosts::Links};
use crate::lsp::{client::Result, panic_boundary::catch_panic, server, to_proto};

/// Time stamps are polled, not watched: headers lie outside the workspace, have any name or do not
/// exist yet, and not every editor watches files.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// One version of a kernel in one state of the workspace.
pub(super) struct Check {
    pub(super) uri: Uri,
    pub(super) version: i32,
    pub(super) file: Arc<SourceFile>,
    pub(super) workspace: Snapshot,
    /// False for a C header, which is ours only if a kernel includes it.
    pub(super) is_kernel: bool,
    /// The kernel strings of a host file, whose units take the place of [`Check::unit`].
    pub(super) host: Option<HostFile>,
    /// The earliest time at which the driver may build this version, and the deferred work may begin.
    pub(super) build_due: Instant,
    cache: Arc<AnalysisCache>,
    pub(super) revision: Revision,
    /// The summaries of a host file's units.
    host_summaries: OnceLock<Vec<Summary>>,
    /// For a host file, how it fits its kernels.
    pub(super) links: OnceLock<Links>,
    pub(super) flow_lints: OnceLock<Vec<Diagnostic>>,
    pub(super) simulated: OnceLock<runs::Simulated>,
    /// The files that were read to flatten the source for the driver.
    pub(super) build_inputs: OnceLock<Inputs>,
    /// The build result of each of [`Check::units`]; `None` for a fragment.
    pub(super) built: OnceLock<Vec<Option<Built>>>,
    /// False if all of those are earlier results, so that the driver holds some other program.
    pub(super) has_fresh_build: AtomicBool,
}

#[derive(Default)]
pub(super) struct Checks {
    current: FxHashMap<Uri, Arc<Check>>,
    /// One analysis runs for a kernel at a time: edits that come meanwhile share the next.
    analyzing: FxHashSet<Uri>,
    /// The kernels whose analysis is deferred until the event queue is empty, each with the check that it replaces.
    unstarted: Vec<(Uri, Option<Arc<Check>>)>,
    /// The diagnostics that were last published for each kernel.
    pub(super) published: FxHashMap<Uri, Vec<Diagnostic>>,
    /// The build context that was last sent to the editor for each kernel.
    contexts: FxHashMap<Uri, BuildContextParams>,
    caches: FxHashMap<Uri, Arc<AnalysisCache>>,
    includers: includers::Includers,
    last_poll: Option<Instant>,
    is_polling: bool,
}

pub(super) enum Event {
    Analyzed(Arc<Check>, Result<()>),
    /// The including kernel in whose context a file with errors is best analysed, if any.
    ChoseIncluder(Arc<Check>, Option<PathBuf>),
    /// The checks with an input file that has changed.
    Polled(Vec<Arc<Check>>),
}

impl Check {
    pub(super) fn unit(&self) -> Arc<Unit> {
        self.revision.unit()
    }

    /// The units of a host file's kernel strings, or else the file's one unit.
    pub(super) fn units(&self) -> Vec<Arc<Unit>> {
        self.host.as_ref().map_or_else(|| vec![self.unit()], |host| host.units().to_vec())
    }

    /// The summary of each of [`Check::units`], computed by the first thread that needs them.
    pub(super) fn summaries(&self) -> &[Summary] {
        match &self.host {
            Some(host) => self
                .host_summaries
                .get_or_init(|| host.units().iter().map(|it| it.summary()).collect()),
            None => std::slice::from_ref(self.revision.summary()),
        }
    }

    fn is_included(&self) -> bool {
        self.host.is_none() && self.revision.summary().includer.is_some()
    }

    pub(super) fn is_ours(&self) -> bool {
        self.is_kernel || self.is_included()
    }

    pub(super) fn inputs(&self) -> impl Iterator<Item = &Inputs> {
        let own = self.revision.finished_summary().map(|it| &*it.inputs);
        let of_host = self
            .host
            .iter()
            .flat_map(HostFile::inputs)
            .chain(self.links.get().map(|it| &it.inputs));
        own.into_iter().chain(of_host).chain(self.build_inputs.get())
    }

    fn is_outdated(&self, files: &Files) -> bool {
        self.inputs().any(|it| it.is_outdated(files))
    }

    pub(super) fn diagnostics(&self) -> Vec<Diagnostic> {
        let diagnostics = |(index, unit): (usize, &Summary)| match self
            .built
            .get()
            .and_then(|it| it[index].as_ref())
        {
            Some(built) => built.diagnostics(unit),
            None => unit.diagnostics.clone(),
        };
        let links = self.links.get().into_iter().flat_map(|it| it.diagnostics.clone());
        self.summaries()
            .iter()
            .enumerate()
            .flat_map(diagnostics)
            .chain(links)
            .chain(self.deferred_diagnostics())
            .collect()
    }
}

impl Checks {
    pub(super) fn iter(&self) -> impl Iterator<Item = &Arc<Check>> {
        self.current.values()
    }

    pub(super) fn is_current(&self, check: &Arc<Check>) -> bool {
        self.current.get(&check.uri).is_some_and(|it| Arc::ptr_eq(it, check))
    }

    pub(super) fn is_analyzing(&self, uri: &Uri) -> bool {
        self.analyzing.contains(uri) && self.current.contains_key(uri)
    }

    /// Makes the next poll of the disk due at once.
    pub(super) fn poll_soon(&mut self) {
        self.last_poll = None;
    }
}

impl Server {
    /// Starts a new check of a document, if it is a kernel: the analysis at once, and the driver's build after `delay`.
    pub(super) fn check(&mut self, uri: &Uri, delay: Duration) {
        let Some(document) = self.documents.get(uri) else { return };
        let cache = self.checks.caches.entry(uri.clone()).or_default().clone();
        let may_be_included =
            project::is_c_header_path(document.file.path()) && !cache.stands_alone();
        let host = self.scan_host(uri, &cache);
        if !document.is_kernel && !may_be_included && host.is_none() {
            if self.checks.current.remove(uri).is_some() {
                self.publish(uri, Vec::new());
            }
            return;
        }
        let check = Arc::new(Check {
            uri: uri.clone(),
            version: document.version,
            file: document.file.clone(),
            workspace: self.workspace.clone(),
            is_kernel: document.is_kernel,
            host,
            build_due: Instant::now() + delay,
            revision: Revision::new(document.file.clone(), self.workspace.clone(), cache.clone()),
            cache,
            host_summaries: OnceLock::new(),
            links: OnceLock::new(),
            flow_lints: OnceLock::new(),
            simulated: OnceLock::new(),
            build_inputs: OnceLock::new(),
            built: OnceLock::new(),
            has_fresh_build: AtomicBool::new(false),
        });
        let old = self.checks.current.insert(uri.clone(), check.clone());
        if old.as_ref().is_some_and(|it| it.version == check.version) {
            self.refresh_colours();
        }
        self.unqueue_build(uri);
        self.checks.includers.cancel_search(uri);
        self.analyze_soon(uri, old);
    }

    pub(super) fn check_all(&mut self) {
        self.workspace = self.workspace.for_device(self.target().map(|it| &it.info));
        self.check_where(Duration::ZERO, |_| true);
        self.check_idle_hosts();
    }

    /// Checks again the kernels that have read another version of this file.
    pub(super) fn check_readers(&mut self, file: &SourceFile) {
        let is_reader = |check: &Check| check.inputs().any(|it| it.is_outdated_by(file));
        self.check_where(self.build_delay(), is_reader);
    }

    pub(super) fn stop_checking(&mut self, uri: &Uri) {
        self.checks.contexts.remove(uri);
        self.hosts.close(uri);
        self.checks.caches.remove(uri);
        self.checks.includers.close(uri);
        if self.checks.current.remove(uri).is_some() {
            self.publish(uri, Vec::new());
        }
    }

    pub(super) fn build_delay(&self) -> Duration {
        Duration::from_millis(self.settings.build_delay.min(60_000))
    }

    /// Publishes the diagnostics that a current check has so far, and registers for changes to its inputs.
    pub(super) fn publish_check(&mut self, check: &Check) {
        let (mut diagnostics, of_runs) = (check.diagnostics(), self.debuggable_findings());
        diagnostics
            .retain(|own| of_runs.iter().all(|it| (it.code, &it.span) != (own.code, &own.span)));
        self.publish(&check.uri, diagnostics);
        if check.host.is_none() {
            self.register_inputs(check);
        }
    }

    pub(super) fn on_check_event(&mut self, event: Event) {
        match event {
            Event::Analyzed(check, result) => self.on_analyzed(&check, result),
            Event::ChoseIncluder(check, includer) => self.on_includer_chosen(&check, includer),
            Event::Polled(mut outdated) => {
                self.checks.is_polling = false;
                outdated.retain(|it| self.checks.is_current(it));
                for check in outdated {
                    self.check(&check.uri, Duration::ZERO);
                }
            }
        }
    }

    /// Starts polling the checks' input files for changes, if a poll is due. Returns when to call again.
    pub(super) fn poll_files(&mut self) -> Option<Instant> {
        if self.checks.is_polling || self.checks.current.is_empty() {
            return None;
        }
        let due = self.checks.last_poll.map(|it| it + POLL_INTERVAL);
        if due.is_some_and(|it| it > Instant::now()) {
            return due;
        }
        (self.checks.is_polling, self.checks.last_poll) = (true, Some(Instant::now()));
        let mut checks: Vec<Arc<Check>> = self.checks.iter().cloned().collect();
        let workspace = self.workspace.clone();
        self.in_background(move || {
            workspace.trim();
            checks.retain(|check| {
                catch_panic("the look at the disk", || check.is_outdated(&workspace.files))
                    .unwrap_or(false)
            });
            Event::Polled(checks)
        });
        None
    }

    pub(super) fn check_where(&mut self, delay: Duration, wanted: impl Fn(&Check) -> bool) {
        let uris: Vec<Uri> =
            self.checks.iter().filter(|it| wanted(it)).map(|it| it.uri.clone()).collect();
        for uri in uris {
            self.check(&uri, delay);
        }
    }

    fn analyze_soon(&mut self, uri: &Uri, old: Option<Arc<Check>>) {
        if self.checks.analyzing.insert(uri.clone()) {
            self.checks.unstarted.push((uri.clone(), old));
        }
    }

    /// An edit inside one function is analysed on the loop, as handing it to another thread would take longer.
    /// Returns whether any kernel was waiting.
    pub(super) fn analyze_edits(&mut self) -> bool {
        let checks =
            self.checks.unstarted.iter().filter_map(|(uri, _)| self.checks.current.get(uri));
        checks.for_each(|check| check.revision.analyze_edit());
        !self.checks.unstarted.is_empty()
    }

    /// Publishes the diagnostics of such edits, and gives any other analysis to the pool.
    pub(super) fn start_analyses(&mut self) {
        for (uri, old) in std::mem::take(&mut self.checks.unstarted) {
            let Some(check) = self.checks.current.get(&uri).cloned() else {
                self.checks.analyzing.remove(&uri);
                continue;
            };
            if check.host.is_none()
                && catch_panic("the edit", || check.revision.quick_summary().is_some())
                    .unwrap_or(false)
            {
                self.on_analyzed(&check, Ok(()));
                check.cache.free_outdated();
            } else {
                let hosts = check.host.as_ref().and_then(|_| self.host_view());
                self.in_background(move || {
                    drop(old);
                    let result = catch_panic("the check of this file", || {
                        check.summaries();
                        hosts.inspect(|it| _ = check.links.set(it.links(&check)));
                    });
                    Event::Analyzed(check, result)
                });
            }
        }
    }

    pub(super) fn on_analyzed(&mut self, check: &Arc<Check>, result: Result<()>) {
        self.checks.analyzing.remove(&check.uri);
        match (self.checks.current.get(&check.uri), result) {
            (None, _) => {}
            (Some(newer), result) if !Arc::ptr_eq(newer, check) => {
                let newer = newer.clone();
                // The devices are often listed during a file's first analysis. Its text is the same,
                // so the user need not wait for a second one to see its diagnostics.
                let is_first = !self.checks.contexts.contains_key(&check.uri);
                if is_first
                    && result.is_ok()
                    && newer.version == check.version
                    && check.is_kernel
                    && !check.is_included()
                    && !self.hosts.holds(check)
                    && Arc::ptr_eq(&newer.workspace.hosts, &check.workspace.hosts)
                {
                    self.publish(&check.uri, check.diagnostics());
                }
                self.analyze_soon(&newer.uri, None);
            }
            (Some(_), Ok(())) if self.hosts.holds(check) => {}
            (Some(_), Ok(())) if check.host.is_some() => {
                self.publish_check(check);
                if !check.summaries().is_empty() {
                    self.send_context(check);
                    self.queue_deferred(check.clone());
                    self.queue_build(
                        check.clone(),
                        check.build_due.saturating_duration_since(Instant::now()),
                    );
                }
            }
            (Some(_), Ok(()))
                if check.cache.includer().flatten().is_some() && !check.is_included() =>
            {
                self.choose_includer_again(&check.uri);
            }
            // It may yet be a host's header.
            (Some(_), Ok(()))
                if !check.is_ours()
                    && check.cache.stands_alone()
                    && host::uses_opencl(check.file.text()) =>
            {
                self.check(&check.uri, Duration::ZERO);
            }
            (Some(_), Ok(())) if !check.is_ours() => {
                self.checks.current.remove(&check.uri);
                self.publish(&check.uri, Vec::new());
            }
            (Some(_), Ok(())) => {
                self.publish_check(check);
                self.send_context(check);
                self.send_inactive_regions(check);
                self.queue_deferred(check.clone());
                self.queue_build(
                    check.clone(),
                    check.build_due.saturating_duration_since(Instant::now()),
                );
                self.review_includers(check);
            }
            (Some(_), Err(error)) => {
                let diagnostic = Diagnostic::error(FileRange::top(&check.file), error.to_string());
                self.publish(&check.uri, vec![diagnostic]);
            }
        }
    }

    fn send_context(&mut self, check: &Check) {
        let params = to_proto::build_context(&check.uri, &check.summaries()[0]);
        if self.checks.contexts.get(&check.uri) != Some(&params) {
            self.client.notify_ours::<BuildContext>(&params);
            self.checks.contexts.insert(check.uri.clone(), params);
        }
    }

    fn in_background(&self, work: impl FnOnce() -> Event + Send + 'static) {
        let events = self.events.clone();
        rayon::spawn(move || _ = events.send(server::Event::Check(work())));
    }
}
