//! Offline compilation for the editor. A job has a worker of its own, so checks go on beside it.

use std::time::Duration;

use anyhow::{Context, anyhow};
use offline::{Job, Kind, Report, Toolbox};
use project::Choice;
use protocol::compile::{
    CompileParams, CompileResult, ListRecipesParams, PreprocessParams, Recipes,
};
use serde_json::Value;
use workspace::preprocessed;

use crate::{
    lsp::{
        client::{self, Client},
        from_proto,
        panic_boundary::catch_panic,
        server::{Event, Server, snapshot::ServerSnapshot},
    },
    runtime,
};

const CANCEL_POLL: Duration = Duration::from_millis(100);

pub(super) fn recipes(server: &mut Server, id: Value, _: ListRecipesParams) {
    let Some(permit) = server.permit() else {
        return server.client.respond(&id, Ok(Recipes::default()));
    };
    server.after_listing(move |server| {
        let device = server.target().cloned();
        server.answer_off_loop(id, move || {
            Ok(offline::recipes(&Toolbox::find(permit), device.as_ref()))
        });
    });
}

pub(super) fn preprocess(
    snapshot: &ServerSnapshot,
    params: PreprocessParams,
) -> client::Result<Option<String>> {
    let check = snapshot.check(&params.uri.into());
    Ok(check.map(|it| preprocessed::render(it.unit().analysis.source())))
}

pub(super) fn compile(server: &mut Server, id: Value, params: CompileParams) {
    match Kind::of(&params.recipe) {
        Ok(Kind::Driver) => server.after_listing(move |server| start(server, id, params)),
        _ => start(server, id, params),
    }
}

fn start(server: &Server, id: Value, params: CompileParams) {
    let job = match job(server, params) {
        Ok(job) => job,
        Err(error) => {
            return server.client.respond(&id, Ok(result(Err(error), &Report::default())));
        }
    };
    let device = server.target().cloned().ok_or_else(|| {
        anyhow!("There is no OpenCL device to compile for. The OpenCL Devices view says why.")
    });
    let (client, workspace, handle) =
        (server.client.clone(), server.workspace.clone(), server.runtime.clone());
    let events = server.events.clone();
    // Not one of the pool's threads, which a few long compilations would take from the queries.
    let work = move || {
        let mut report = Report::default();
        let output = catch_panic("the compilation", || {
            handle.block_on(async {
                tokio::select! {
                    output = job.run(&workspace, async || device, &mut report) => output,
                    () = cancelled(&client, &id) => Ok(None),
                }
            })
        });
        let as_text = |bytes: Vec<u8>| job.destination.is_none().then(|| text(&bytes));
        let output = output.map(|result| result.map(|bytes| bytes.map(as_text)));
        let response = output.map(|it| result(it, &report));
        if job.destination.is_some() {
            _ = events.send(Event::Compiled(Box::new(report)));
        }
        client.respond(&id, response);
    };
    server.runtime.spawn_blocking(work);
}

fn job(server: &Server, params: CompileParams) -> anyhow::Result<Job> {
    let permit = server.permit().context("Nothing is compiled until you trust the workspace.")?;
    let path = |uri: &str| from_proto::path(uri).with_context(|| format!("{uri} is not a file"));
    let file = match server.documents.get(&params.uri.clone().into()) {
        Some(document) => document.file.clone(),
        None => {
            let path = path(&params.uri)?;
            let file = server.workspace.files.read(&path);
            file.with_context(|| format!("cannot read {}", path.display()))?
        }
    };
    Ok(Job {
        permit,
        file,
        choice: Choice {
            configuration: params.configuration,
            options: params.build_options,
            is_replay: false,
        },
        recipe: params.recipe,
        destination: params.output.as_deref().map(path).transpose()?,
        limits: runtime::limits(&server.settings),
    })
}

async fn cancelled(client: &Client, id: &Value) {
    while client.is_waiting(id) {
        tokio::time::sleep(CANCEL_POLL).await;
    }
}

/// The output is `Ok(None)` if the kernel has errors, and has no text if it went to a file.
fn result(output: anyhow::Result<Option<Option<String>>>, report: &Report) -> CompileResult {
    let messages = report.messages();
    match output {
        Ok(Some(text)) => CompileResult { status: 0, messages, text },
        Ok(None) => CompileResult { status: 1, messages, text: None },
        Err(error) => CompileResult {
            status: 2,
            messages: format!("{messages}error: {error:#}\n"),
            text: None,
        },
    }
}

/// NVIDIA's PTX ends in a NUL.
fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\0').to_owned()
}
