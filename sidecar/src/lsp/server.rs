//! The server's state and its main loop.
//!
//! The loop owns the state and applies notifications in order. Queries run on the rayon pool against a
//! [`snapshot::ServerSnapshot`], inside a panic boundary. Each submodule extends [`Server`] with one concern:
//! [`checks`] keeps each open kernel's diagnostics current, and [`builds`] gives the driver one job at a time.

mod builds;
mod c_headers;
mod checks;
mod deferred;
mod dispatch;
mod entries;
mod handlers;
mod hosts;
mod lenses;
mod progress;
mod publish;
mod recordings;
mod results;
mod runs;
mod settings;
mod snapshot;

use std::{
    sync::{
        Arc,
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    time::Instant,
};

use gen_lsp_types as lsp;
use protocol::settings::Settings;
use serde_json::Value;
use tokio::runtime::Handle;
use workspace::Snapshot;

use self::{
    builds::Builds, c_headers::Registered, checks::Checks, entries::Entries, hosts::Hosts,
    lenses::Lenses, results::Results, runs::Runs,
};
pub(crate) use self::{
    handlers::{completion_items, location_of},
    publish::diagnostics_of,
};
use super::{
    client::{Client, ErrorCode},
    documents::Documents,
    panic_boundary::catch_panic,
    transport::{self, Message},
};
use crate::{exit::Exit, runtime};

/// Serves one editor, on a named pipe or on standard input and output, until it leaves.
pub(crate) fn serve(pipe: Option<&str>) -> anyhow::Result<Exit> {
    // More threads than a workspace search uses, so that other requests are served during one.
    let runtime = runtime::start(snapshot::search_threads() + 3)?;
    let (input, output) = transport::connect(pipe, runtime.handle())?;
    let (sender, events) = mpsc::channel();
    let incoming = sender.clone();
    std::thread::spawn(move || {
        let end = transport::read_all(input, |it| _ = incoming.send(Event::Message(it)));
        _ = incoming.send(Event::Disconnected(end));
    });
    let client = Client::new(output);
    let exit = Server::new(client, sender, runtime.handle().clone()).run(&events);
    // Dropping the tasks kills the workers. A query that is still running is not waited for.
    runtime.shutdown_timeout(std::time::Duration::from_millis(200));
    exit
}

struct Server {
    client: Client,
    events: Sender<Event>,
    runtime: Handle,
    phase: Phase,
    /// The client's capabilities as raw JSON: a field that we never read cannot fail to parse.
    capabilities: Arc<Value>,
    settings: Settings,
    workspace: Snapshot,
    documents: Documents,
    checks: Checks,
    hosts: Hosts,
    builds: Builds,
    runs: Runs,
    recording: Option<recordings::Running>,
    deferred: deferred::Deferred,
    entries: Entries,
    results: Results,
    lenses: Lenses,
    registered: Registered,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Phase {
    Starting,
    Serving,
    ShutDown,
}

enum Event {
    Message(serde_json::Result<Message>),
    Disconnected(anyhow::Result<()>),
    Check(checks::Event),
    Run(Box<runs::Done>),
    Recorded(Box<recordings::Done>),
    Deferred(deferred::Event),
    Entries(entries::Done),
    HostsRead(hosts::Done),
    /// A task has compiled to a file, or failed to.
    Compiled(Box<offline::Report>),
    Driver(Box<builds::Done>),
}

impl Server {
    fn new(client: Client, events: Sender<Event>, runtime: Handle) -> Server {
        Server {
            client,
            events,
            runtime,
            phase: Phase::Starting,
            capabilities: Arc::default(),
            settings: Settings::default(),
            workspace: Snapshot::new(project::Files::new(disk::Disk), project::Project::default()),
            documents: Documents::default(),
            checks: Checks::default(),
            hosts: Hosts::default(),
            builds: Builds::default(),
            runs: Runs::default(),
            recording: None,
            deferred: deferred::Deferred::default(),
            entries: Entries::default(),
            results: Results::default(),
            lenses: Lenses::default(),
            registered: Registered::default(),
        }
    }

    fn run(mut self, events: &Receiver<Event>) -> anyhow::Result<Exit> {
        loop {
            // A completion that came with an edit is answered before that edit's diagnostics are made.
            let waiting = events.try_recv().or_else(|_| {
                if self.catch_and_log("the edit", Server::analyze_edits) == Some(true) {
                    // With no idle core, the editor cannot send that request until this thread gives way.
                    std::thread::yield_now();
                }
                events.try_recv()
            });
            let event = waiting.or_else(|_| {
                match self
                    .catch_and_log("the server's background work", Server::start_due_work)
                    .flatten()
                {
                    Some(time) => {
                        events.recv_timeout(time.saturating_duration_since(Instant::now()))
                    }
                    None => events.recv().map_err(RecvTimeoutError::from),
                }
            });
            match event {
                Ok(Event::Message(Ok(message))) if message.method.as_deref() == Some("exit") => {
                    return Ok(if self.phase == Phase::ShutDown {
                        Exit::Success
                    } else {
                        Exit::Failed
                    });
                }

                Ok(Event::Disconnected(Ok(()))) => return Ok(Exit::Success),
                Ok(Event::Disconnected(Err(error))) => {
                    let message = format!("The OpenCL server closes the connection: {error}.");
                    self.client.show(lsp::MessageType::Error, message);
                    return Err(error);
                }
                Ok(event) => _ = self.catch_and_log("an event", |server| server.on_event(event)),
                Err(_) => {}
            }
        }
    }

    /// Runs one step of the loop. A panic is logged and aborts only that step.
    fn catch_and_log<T>(&mut self, what: &str, step: impl FnOnce(&mut Server) -> T) -> Option<T> {
        catch_panic(what, || step(self))
            .inspect_err(|error| self.client.log_error(error.to_string()))
            .ok()
    }

    /// Starts the work that is due. Returns when to call again.
    fn start_due_work(&mut self) -> Option<Instant> {
        self.start_analyses();
        self.start_queued_run();
        [
            self.hide_outdated_results(),
            self.poll_files(),
            self.start_due_host_reading(),
            self.start_due_includer_searches(),
            self.start_due_build(),
            self.start_due_deferred(),
            self.start_due_entry_check(),
        ]
        .into_iter()
        .flatten()
        .min()
    }

    fn on_event(&mut self, event: Event) {
        match event {
            Event::Message(message) => self.on_message(message),
            Event::Check(event) => self.on_check_event(event),
            Event::Run(done) => self.on_run_done(*done),
            Event::Recorded(done) => self.on_recording_done(*done),
            Event::Compiled(report) => {
                self.show_results("opencl:task", "opencl task", report.diagnostics, report.inputs)
            }
            Event::Deferred(event) => self.on_deferred_event(event),
            Event::Entries(done) => self.on_entries_done(done),
            Event::HostsRead(done) => self.on_hosts_read(done),
            Event::Driver(done) => self.on_driver_done(*done),
            Event::Disconnected(_) => {}
        }
    }

    /// The permit to run compilers and kernels; `None` in an untrusted workspace.
    fn permit(&self) -> Option<base::Permit> {
        self.workspace.project.trust.permit()
    }

    /// Whether the client set the capability at a JSON pointer.
    fn client_can(&self, pointer: &str) -> bool {
        self.capabilities.pointer(pointer) == Some(&Value::Bool(true))
    }

    fn on_message(&mut self, message: serde_json::Result<Message>) {
        let message = match message {
            Ok(message) => message,
            Err(error) => {
                let code =
                    if error.is_data() { ErrorCode::InvalidRequest } else { ErrorCode::Parse };
                self.client.expect_response(&Value::Null);
                return self.client.fail(
                    &Value::Null,
                    code,
                    format!("Not a JSON-RPC message: {error}"),
                );
            }
        };
        tracing::trace!("got {:.2000}", format!("{message:?}"));
        let Some(method) = message.method.as_deref() else {
            return self.client.on_response(message);
        };
        let refusal = match (self.phase, method == "initialize") {
            (Phase::Starting, true) | (Phase::Serving, false) => None,
            (Phase::Starting, false) => Some((ErrorCode::NotInitialized, "Send initialize first.")),
            (Phase::Serving, true) => Some((ErrorCode::InvalidRequest, "Already initialized.")),
            (Phase::ShutDown, _) => Some((ErrorCode::InvalidRequest, "The server was shut down.")),
        };
        if let Some(id) = &message.id {
            self.client.expect_response(id);
        }
        match (refusal, &message.id) {
            (None, _) => handlers::dispatch(self, message),
            (Some((code, reason)), Some(id)) => self.client.fail(id, code, reason),
            (Some(_), None) => {}
        }
    }
}
