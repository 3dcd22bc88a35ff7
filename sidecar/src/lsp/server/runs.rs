//! One run at a time, on a thread of its own, and its results: buffers and diagnostics.

use std::sync::Arc;

use arrays::Array;
use project::Inputs;
use protocol::runs::{BufferId, Mode, Outcome, Report, RunParams, RunResult};
use runs::{Entry, Results, RunRequest};
use serde_json::Value;
use tokio::sync::oneshot;

use super::{Event, Phase, Server, handlers::find_entry, progress::Progress};
use crate::{
    lsp::{
        client::{Error, ErrorCode, Result},
        panic_boundary::catch_panic,
    },
    runtime,
};

const UNTRUSTED: &str = "Kernels are not run in a workspace that is not trusted. Trust it first.";

#[derive(Default)]
pub(super) struct Runs {
    /// The next run, with its request's ID. It starts once the devices are listed and the run before has ended.
    queued: Option<(Value, RunParams)>,
    running: Option<Running>,
    last_id: u32,
    /// The buffers of the run whose ID is `last_id`.
    arrays: Vec<Arc<Array>>,
}

struct Running {
    request: Value,
    /// The key under which its diagnostics are published.
    list: String,
    /// Dropping it stops the run.
    stop_on_drop: Option<oneshot::Sender<()>>,
}

pub(super) struct Done(Result<(Results, Inputs)>);

impl Runs {
    pub(super) fn array(&self, BufferId { id, buffer }: BufferId) -> Result<Arc<Array>> {
        let array = self.arrays.get(buffer).filter(|_| id == self.last_id).cloned();
        array.ok_or_else(|| {
            Error::new(ErrorCode::RequestFailed, "These results are gone. Run it again.")
        })
    }

    pub(super) fn release(&mut self, id: u32) {
        if id == self.last_id {
            self.arrays.clear();
        }
    }
}

impl Server {
    pub(super) fn queue_run(&mut self, request: Value, params: RunParams) {
        self.stop_runs(|_| true);
        self.runs.queued = Some((request, params));
    }

    /// Stops the queued or running run whose request ID matches, and returns whether there was one. A stopped run still
    /// responds to its request.
    pub(super) fn stop_runs(&mut self, matches_id: impl Fn(&Value) -> bool) -> bool {
        let queued = self.runs.queued.take_if(|it| matches_id(&it.0));
        if let Some((request, RunParams { entry, mode, .. })) = &queued {
            let (name, summary) = (entry.name.clone(), "Stopped.".to_owned());
            let report = Report {
                name,
                mode: *mode,
                outcome: Outcome::Stopped,
                summary,
                ..Report::default()
            };
            self.client.respond(request, Ok(RunResult { id: 0, report }));
        }
        let running = self.runs.running.as_mut().filter(|it| matches_id(&it.request));
        running.map(|it| it.stop_on_drop = None).is_some() || queued.is_some()
    }

    pub(super) fn start_queued_run(&mut self) {
        let permit = self.permit();
        if permit.is_none()
            && let Some((request, _)) = self.runs.queued.take()
        {
            self.client.fail(&request, ErrorCode::RequestFailed, UNTRUSTED);
        }
        let Some(permit) = permit.filter(|_| self.phase == Phase::Serving) else {
            self.stop_runs(|_| true);
            return;
        };
        if self.runs.running.is_none()
            && self.catalog().is_some()
            && let Some((request, params)) = self.runs.queued.take()
        {
            self.start_run(permit, request, params);
        }
    }

    pub(super) fn on_run_done(&mut self, Done(result): Done) {
        let Some(Running { request, list, .. }) = self.runs.running.take() else { return };
        let response = result.map(|(Results { report, diagnostics, arrays, .. }, inputs)| {
            self.runs.last_id += 1;
            self.runs.arrays = arrays;
            self.show_results(&list, &report.device, diagnostics, inputs);
            // What the run has found too is shown only once.
            for check in Vec::from_iter(
                self.checks.iter().filter(|it| it.simulated.get().is_some()).cloned(),
            ) {
                self.publish_check(&check);
            }
            RunResult { id: self.runs.last_id, report }
        });
        self.client.respond(&request, response);
    }

    pub(super) fn run_request(&self, permit: base::Permit, mode: Mode) -> RunRequest {
        let problems = self.catalog().into_iter().flat_map(|it| &it.inventory().problems);
        let advice: Vec<_> = problems.map(|it| format!("{}. {}", it.summary, it.advice)).collect();
        RunRequest {
            permit,
            snapshot: self.workspace.clone(),
            mode,
            fresh: false,
            target: self.target().cloned().ok_or_else(|| advice.join(" ")),
            picked_id: self.settings.device_id,
            has_no_opencl: self.catalog().is_some_and(driver::Catalog::has_no_opencl),
            targets: self.catalog().map(|it| it.targets().to_vec()).unwrap_or_default(),
            replay_options: Vec::new(),
            build_limits: runtime::limits(&self.settings),
        }
    }

    fn start_run(
        &mut self,
        permit: base::Permit,
        request: Value,
        RunParams { entry, mode, fresh, work_done_token }: RunParams,
    ) {
        self.runs.arrays.clear();
        let list = list_name(mode, &entry);
        self.hide_results(&list);
        let run_request = RunRequest { fresh, ..self.run_request(permit, mode) };
        let (stop_on_drop, stopped) = oneshot::channel();
        self.runs.running = Some(Running { request, list, stop_on_drop: Some(stop_on_drop) });
        let (client, events, runtime) =
            (self.client.clone(), self.events.clone(), self.runtime.clone());
        // A run mostly waits for its worker, so it takes no thread of the pool.
        self.runtime.spawn_blocking(move || {
            let progress = Progress::begin(
                &client,
                work_done_token,
                &format!("{} {}", mode.title(), entry.name),
            );
            let result = catch_panic("the run", || {
                let (manifest, index) = find_entry(&run_request.snapshot, &entry)?;
                let entry = Entry { manifest: &manifest, index };
                let report = |words: &str, share| progress.report(words, share);
                Ok(runtime
                    .block_on(run_request.perform(entry, &report, async { _ = stopped.await })))
            });
            progress.end();
            _ = events.send(Event::Run(Box::new(Done(result.flatten()))));
        });
    }
}

/// The key under which a run's diagnostics are published. Those of Sanitize stay until the same entry is sanitized again.
fn list_name(mode: Mode, entry: &protocol::runs::Entry) -> String {
    match mode {
        Mode::Sanitize => format!("opencl:sanitize/{}#{}", entry.manifest, entry.name),
        _ => "opencl:run".to_owned(),
    }
}
