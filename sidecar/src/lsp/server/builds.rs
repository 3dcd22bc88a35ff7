//! Feeds the driver one job at a time: the listing of devices first, then the newest build.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError, atomic::Ordering},
    time::{Duration, Instant},
};

use base::Permit;
use driver::{Catalog, Outcome, Session, devices::Target};
use gen_lsp_types as lsp;
use offline::{Built, NoCompiler};
use project::Inputs;
use protocol::{
    devices::{DeviceList, SIMULATOR_ID},
    status::{BuildState, BuildStatus, BuildStatusParams, DevicesChanged},
};
use tokio::task::{self, AbortHandle};
use workspace::{Summary, Unit};

use super::{Event, Phase, Server, checks::Check};
use crate::{lsp::panic_boundary::catch_panic, runtime};

/// An outdated build is left to finish for this long, since a new worker costs about as much.
const GRACE: Duration = Duration::from_millis(1500);
/// A worker's first build also makes its context, which takes seconds on a GPU. With less, a user
/// who keeps typing would have each new worker killed before it is warm.
const COLD_GRACE: Duration = Duration::from_secs(8);
const MIN_LISTING_TIME: Duration = Duration::from_secs(10);

type AfterListing = Box<dyn FnOnce(&Server)>;

#[derive(Default)]
pub(super) struct Builds {
    /// `None` while a job owns the session.
    session: Option<Session>,
    running: Option<Running>,
    /// The queued builds, at most one for each kernel, with the time at which each is due.
    queue: Vec<(Instant, Arc<Check>)>,
    /// `None` until the drivers have answered, and again during a refresh.
    catalog: Option<Catalog>,
    after_listing: Vec<AfterListing>,
    /// Whether the worker has finished a build for the selected device.
    is_warm: bool,
    has_reported_no_cpp_compiler: bool,
    /// The withheld build options that the user has been warned about.
    reported_withheld: Vec<String>,
    clean_strings: CleanStrings,
}

/// The kernel strings that were last built with nothing to report. An edit elsewhere in their file does not build them
/// again.
#[derive(Clone, Default)]
struct CleanStrings(Arc<Mutex<VecDeque<(BuildKey, Built)>>>);

/// The device's ID, the text and the options.
type BuildKey = (Option<u32>, String, Vec<String>);

struct Running {
    task: AbortHandle,
    started: Instant,
    /// `None` for the listing.
    check: Option<Arc<Check>>,
}

pub(super) struct Done {
    task: task::Id,
    session: Session,
    result: Output,
}

enum Output {
    /// The kernels of a check's program, with the ID of the device that it was built for.
    Described(Arc<Check>, u32, Vec<driver::Kernel>),
    Listed(Catalog),
    Built(Arc<Check>, Result<Vec<Option<Built>>, NotBuilt>),
}

enum NotBuilt {
    NoCompiler(NoCompiler),
    /// The driver predefines other macros than the front end assumed, so the check must be made again.
    Outdated,
    Panicked,
}

impl Server {
    pub(super) fn catalog(&self) -> Option<&Catalog> {
        self.builds.catalog.as_ref()
    }

    pub(super) fn target(&self) -> Option<&Target> {
        self.catalog()?.select(self.settings.device_id)
    }

    pub(super) fn device_list(&self) -> DeviceList {
        let inventory = self.catalog().map(Catalog::inventory).cloned().unwrap_or_default();
        let simulator = Some(self.settings.device_id).filter(|it| *it == SIMULATOR_ID);
        DeviceList { inventory, selected: self.target().map(|it| it.device.id).or(simulator) }
    }

    /// Calls `then` as soon as the devices are known.
    pub(super) fn after_listing(&mut self, then: impl FnOnce(&Server) + 'static) {
        match self.builds.catalog {
            Some(_) => then(self),
            None => self.builds.after_listing.push(Box::new(then)),
        }
    }

    pub(super) fn list_devices_again(&mut self) {
        if self.builds.catalog.take().is_some() {
            self.stop_driver();
        }
    }

    /// Tells the editor which device is in use, and checks every kernel again for it.
    pub(super) fn on_device_changed(&mut self) {
        self.builds.is_warm = false;
        let Some(catalog) = self.catalog() else { return };
        let id = self.settings.device_id;
        if let Some(target) = self.target().filter(|_| id != 0 && catalog.target(id).is_none()) {
            let message = format!(
                "No usable OpenCL device has the saved ID {id}; a driver update changes a device's \
                 ID. {} is used for now. Select a device to save its ID.",
                target.device.name
            );
            self.client.show(lsp::MessageType::Warning, message);
        }
        self.client.notify_ours::<DevicesChanged>(&self.device_list());
        self.check_all();
    }

    pub(super) fn unqueue_build(&mut self, uri: &lsp::Uri) {
        self.builds.queue.retain(|(_, it)| it.uri != *uri);
    }

    pub(super) fn queue_build(&mut self, check: Arc<Check>, delay: Duration) {
        self.unqueue_build(&check.uri);
        if self.permit().is_none() {
            let detail = "The workspace is not trusted, so the driver builds nothing.";
            self.send_status(&check, BuildState::Skipped, detail.to_owned());
        } else if self.settings.device_id == SIMULATOR_ID {
            let detail = "The simulator is selected, so no driver builds the kernel.";
            self.send_status(&check, BuildState::Skipped, detail.to_owned());
        } else {
            self.report_withheld(&check.summaries()[0].context.withheld);
            self.send_status(&check, BuildState::Building, "The driver is building.".to_owned());
            self.builds.queue.push((Instant::now() + delay, check));
        }
    }

    fn report_withheld(&mut self, options: &[String]) {
        if options.iter().any(|it| !self.builds.reported_withheld.contains(it)) {
            self.builds.reported_withheld.extend_from_slice(options);
            let message = format!(
                "These build options of the workspace's files are left out, as they could make the compiler run code: \
                 {}. If you trust the workspace, set the server's setting `trusted` to true.",
                options.join(" ")
            );
            self.client.show(lsp::MessageType::Warning, message);
        }
    }

    /// Starts the next job if the driver is free. Returns when to call again.
    pub(super) fn start_due_build(&mut self) -> Option<Instant> {
        if self.phase != Phase::Serving {
            return None;
        }
        let now = Instant::now();
        if let Some(Running { started, check, .. }) = &self.builds.running {
            let deadline = *started + if self.builds.is_warm { GRACE } else { COLD_GRACE };
            check.as_ref().filter(|it| !self.checks.is_current(it))?;
            if now < deadline {
                return Some(deadline);
            }
            self.stop_driver();
        }
        let limits = runtime::limits(&self.settings);
        if self.catalog().is_none() {
            // A short deadline for builds must not hide a driver that is slow to start.
            let limits = driver::Limits { time: limits.time.max(MIN_LISTING_TIME), ..limits };
            self.start(None, |mut session| async move {
                let catalog = session.list(limits).await;
                (session, Output::Listed(catalog))
            });
            return None;
        }

        self.builds.queue.retain(|(_, it)| self.checks.is_current(it));
        let permit = self.permit()?;
        // The kernel that was touched last goes first.
        let queue = &self.builds.queue;
        let Some(next) = queue.iter().rposition(|(due, _)| *due <= now) else {
            return queue.iter().map(|(due, _)| *due).min();
        };
        let (_, check) = self.builds.queue.remove(next);
        let (target, clean_strings) = (self.target().cloned(), self.builds.clean_strings.clone());
        self.start(Some(check.clone()), |mut session| async move {
            let built = build_units(
                permit,
                &mut session,
                check.clone(),
                target.as_ref(),
                limits,
                clean_strings,
            )
            .await;
            (session, Output::Built(check, built))
        });
        None
    }

    pub(super) fn on_driver_done(&mut self, Done { task, session, result }: Done) {
        // A job may finish just as it is stopped.
        if self.builds.running.take_if(|it| it.task.id() == task).is_none() {
            return;
        }
        self.builds.session = Some(session);
        self.builds.is_warm = match &result {
            Output::Built(_, Ok(built)) => {
                built.iter().flatten().all(|it| it.verdict.outcome != Outcome::Faulted)
            }
            Output::Built(
                _,
                Err(
                    NotBuilt::Outdated
                    | NotBuilt::NoCompiler(NoCompiler::Fragment | NoCompiler::Target),
                ),
            )
            | Output::Described(..) => self.builds.is_warm,
            _ => false,
        };
        match result {
            Output::Listed(catalog) => {
                self.builds.catalog = Some(catalog);
                self.on_device_changed();
                for then in std::mem::take(&mut self.builds.after_listing) {
                    then(self);
                }
            }
            Output::Described(check, device, kernels) => {
                self.on_kernels_described(&check, device, kernels)
            }
            Output::Built(check, _) if !self.checks.is_current(&check) => {}
            Output::Built(check, Err(NotBuilt::Outdated)) => self.check(&check.uri, Duration::ZERO),
            Output::Built(check, Err(NotBuilt::Panicked)) => {
                let detail = "A bug in the server kept the kernel from the driver.";
                self.send_status(&check, BuildState::Faulted, detail.to_owned());
            }
            Output::Built(check, Err(NotBuilt::NoCompiler(reason))) => {
                // Without a device the status bar says so, but nothing shows that C++ goes unchecked.
                if reason == NoCompiler::NoCppCompiler && !self.builds.has_reported_no_cpp_compiler
                {
                    self.builds.has_reported_no_cpp_compiler = true;
                    self.client.show(lsp::MessageType::Info, reason.to_string());
                }
                self.send_status(&check, BuildState::Skipped, reason.to_string());
            }
            Output::Built(check, Ok(built)) => {
                let worst =
                    built.iter().flatten().max_by_key(|it| it.verdict.outcome != Outcome::Passed);
                let Some((mut state, mut detail)) = worst.map(status) else { return };
                let is_explained = |(built, summary): (&Option<Built>, &Summary)| {
                    built
                        .iter()
                        .flat_map(|it| &it.verdict.problems)
                        .all(|it| !it.is_error() || summary.explains(it))
                };
                if state == BuildState::Failed
                    && built.iter().zip(check.summaries()).all(is_explained)
                {
                    (state, detail) = (BuildState::Skipped, NoCompiler::Fragment.to_string());
                }
                _ = check.built.set(built);
                self.publish_check(&check);
                self.send_status(&check, state, detail);
                let is_fresh = check.has_fresh_build.load(Ordering::Relaxed);
                if state == BuildState::Passed && is_fresh && self.wants_kernel_resources() {
                    self.describe_kernels(check);
                }
            }
        }
    }

    /// Queries the kernels of the program that was just built, before the next build replaces it.
    fn describe_kernels(&mut self, check: Arc<Check>) {
        let Some(device) = self.target().map(|it| it.device.id) else { return };
        let limits = runtime::limits(&self.settings);
        self.start(Some(check.clone()), |mut session| async move {
            let kernels = session.kernels(limits).await;
            (session, Output::Described(check, device, kernels))
        });
    }

    pub(super) fn stop_driver(&mut self) {
        (self.builds.session, self.builds.is_warm) = (None, false);
        if let Some(running) = self.builds.running.take() {
            running.task.abort();
        }
    }

    fn start<Job>(&mut self, check: Option<Arc<Check>>, job: impl FnOnce(Session) -> Job)
    where
        Job: Future<Output = (Session, Output)> + Send + 'static,
    {
        let job = job(self.builds.session.take().unwrap_or_else(driver::Session::of_this_program));
        let events = self.events.clone();
        let task = self.runtime.spawn(async move {
            let (session, result) = job.await;
            _ = events.send(Event::Driver(Box::new(Done { task: task::id(), session, result })));
        });
        self.builds.running =
            Some(Running { task: task.abort_handle(), started: Instant::now(), check });
    }

    fn send_status(&self, check: &Check, state: BuildState, detail: String) {
        let params =
            BuildStatusParams { uri: check.uri.0.clone(), version: check.version, state, detail };
        self.client.notify_ours::<BuildStatus>(&params);
    }
}

/// A verdict for each unit that is a whole program, of which there is at least one.
async fn build_units(
    permit: Permit,
    session: &mut Session,
    check: Arc<Check>,
    target: Option<&Target>,
    limits: driver::Limits,
    clean_strings: CleanStrings,
) -> Result<Vec<Option<Built>>, NotBuilt> {
    let (has_device, shared) = (target.is_some(), check.clone());
    let flatten = move || {
        if !has_device && !shared.summaries().iter().any(|it| it.context.options.is_cpp()) {
            return Err(NotBuilt::NoCompiler(NoCompiler::NoDevice));
        }
        let mut inputs = Inputs::default();
        let flatten = |unit: Arc<Unit>| {
            let (source, read) = driver::flatten_unit(permit, &unit, &shared.workspace.files);
            inputs.extend(&read);
            (source, NoCompiler::for_unit(&unit), unit)
        };
        let sources: Vec<_> = shared.units().into_iter().map(flatten).collect();
        _ = shared.build_inputs.set(inputs);
        Ok(sources)
    };
    let (sender, flattened) = tokio::sync::oneshot::channel();
    rayon::spawn(move || _ = sender.send(catch_panic("the build", flatten)));
    let sources = flattened.await.ok().and_then(Result::ok).ok_or(NotBuilt::Panicked)??;
    let (mut built, mut skipped) = (Vec::new(), NoCompiler::Fragment);
    for (source, reason, unit) in sources {
        if let Some(target) = target.filter(|_| reason != Some(NoCompiler::Target))
            && session.learn_macros(target, &unit, &source, &check.workspace, limits).await
        {
            return Err(NotBuilt::Outdated);
        }
        skipped = reason.unwrap_or(skipped);
        let key = (
            target.map(|it| it.device.id),
            source.text().to_owned(),
            source.options().driver_arguments(),
        );
        built.push(match (reason, clean_strings.get(&key)) {
            (Some(_), _) => None,
            (None, Some(earlier)) => Some(earlier),
            (None, None) => {
                let new = offline::build(session, target, &source, limits)
                    .await
                    .map_err(NotBuilt::NoCompiler)?;
                check.has_fresh_build.store(true, Ordering::Relaxed);
                if unit.string().is_some() {
                    clean_strings.keep(key, &new);
                }
                Some(new)
            }
        });
    }
    if built.iter().all(Option::is_none) { Err(NotBuilt::NoCompiler(skipped)) } else { Ok(built) }
}

impl CleanStrings {
    fn get(&self, key: &BuildKey) -> Option<Built> {
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.iter().find(|it| it.0 == *key).map(|it| it.1.clone())
    }

    fn keep(&self, key: BuildKey, built: &Built) {
        const MAX_STRINGS: usize = 256;
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if built.verdict.outcome == Outcome::Passed && built.verdict.problems.is_empty() {
            all.truncate(MAX_STRINGS - 1);
            all.push_front((key, built.clone()));
        }
    }
}

fn status(Built { device, verdict }: &Built) -> (BuildState, String) {
    let time = verdict.time.as_millis();
    match verdict.outcome {
        Outcome::Passed => (BuildState::Passed, format!("{device} built it in {time} ms.")),
        Outcome::Failed => {
            (BuildState::Failed, format!("{device} rejected it: {}.", verdict.status))
        }
        Outcome::Faulted => (BuildState::Faulted, verdict.problems[0].message.clone()),
    }
}
