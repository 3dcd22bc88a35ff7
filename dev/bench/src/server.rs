//! A language server under measurement.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, ChildStdin, Command, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use url::Url;

const PATIENCE: Duration = Duration::from_secs(180);

#[derive(Clone, Copy)]
pub(crate) enum Program<'a> {
    Ours(&'a Path),
    Clangd,
}

pub(crate) struct Server {
    process: Child,
    input: ChildStdin,
    /// Each message with the time of its last byte, so that our own parsing is not counted.
    messages: Receiver<(Instant, Value)>,
    next_id: u64,
    pub(crate) version: u64,
    /// When the first byte of the last edit was sent, so that our own serialising is not counted.
    pub(crate) last_change: Instant,
}

impl Server {
    pub(crate) fn start(program: Program<'_>, root: &Path, settings: Value) -> Result<Server> {
        let mut command = match program {
            Program::Ours(path) => Command::new(path),
            Program::Clangd => Command::new("clangd-19"),
        };
        if let Program::Clangd = program {
            command.args(["--log=error", "--background-index=false", "--pch-storage=memory"]);
        }
        let spawned =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut process =
            spawned.with_context(|| format!("cannot start {:?}", command.get_program()))?;
        let input = process.stdin.take().context("no standard input")?;
        let mut output = BufReader::new(process.stdout.take().context("no standard output")?);
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || while read(&mut output).is_some_and(|it| sender.send(it).is_ok()) {});

        let mut server = Server {
            process,
            input,
            messages,
            next_id: 0,
            version: 0,
            last_change: Instant::now(),
        };
        let options = json!({ "configuration": settings });
        server.request(
            "initialize",
            json!({ "rootUri": uri(root), "capabilities": {}, "initializationOptions": options }),
        )?;
        server.notify("initialized", json!({}))?;
        Ok(server)
    }

    pub(crate) fn open(&mut self, path: &Path, text: &str) -> Result<()> {
        self.version += 1;
        let language = if path.extension().is_some_and(|it| it == "c") { "c" } else { "opencl" };
        let document = json!({ "uri": uri(path), "languageId": language, "version": self.version, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }))
    }

    /// `wants_diagnostics` turns clangd's debounce off; without it clangd does not analyse the edit.
    pub(crate) fn set_line(
        &mut self,
        path: &Path,
        line: usize,
        text: &str,
        wants_diagnostics: bool,
    ) -> Result<()> {
        let range = json!({ "start": { "line": line, "character": 0 }, "end": { "line": line + 1, "character": 0 } });
        self.change(path, json!({ "range": range, "text": format!("{text}\n") }), wants_diagnostics)
    }

    /// Sends the whole text, as a client without incremental sync does.
    pub(crate) fn set_text(&mut self, path: &Path, text: String) -> Result<()> {
        self.change(path, json!({ "text": text }), false)
    }

    fn change(&mut self, path: &Path, change: Value, wants_diagnostics: bool) -> Result<()> {
        self.version += 1;
        let params = json!({ "textDocument": { "uri": uri(path), "version": self.version }, "contentChanges": [change],
            "wantDiagnostics": wants_diagnostics,
        });
        let body =
            json!({ "jsonrpc": "2.0", "method": "textDocument/didChange", "params": params })
                .to_string();
        self.last_change = Instant::now();
        Ok(protocol::framing::write(&mut self.input, body.as_bytes())?)
    }

    pub(crate) fn request(&mut self, method: &str, params: Value) -> Result<(Instant, Value)> {
        self.next_id += 1;
        let id = self.next_id;
        self.send(&json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }))?;
        let (time, mut response) = self.wait(|it| it["id"] == id && it.get("method").is_none())?;
        match response.get_mut("result") {
            Some(result) => Ok((time, result.take())),
            None => bail!("{method} failed: {response}"),
        }
    }

    /// When a diagnostic that mentions the name arrived.
    pub(crate) fn wait_for_error(&mut self, name: &str) -> Result<Instant> {
        let mentions =
            |diagnostic: &Value| diagnostic["message"].as_str().is_some_and(|it| it.contains(name));
        let found = self.wait(|message| {
            message["params"]["diagnostics"].as_array().is_some_and(|it| it.iter().any(mentions))
        });
        Ok(found.with_context(|| format!("no error about {name}"))?.0)
    }

    pub(crate) fn wait(&mut self, is_it: impl Fn(&Value) -> bool) -> Result<(Instant, Value)> {
        loop {
            let (time, message) =
                self.messages.recv_timeout(PATIENCE).context("the server went silent")?;
            if is_it(&message) {
                return Ok((time, message));
            }
        }
    }

    /// A figure of `/proc/PID/status`, such as `VmHWM`, in megabytes.
    pub(crate) fn memory(&self, field: &str) -> f64 {
        memory(self.process.id(), field)
    }

    /// The same for all its child processes together.
    pub(crate) fn workers_memory(&self, field: &str) -> f64 {
        children_memory(self.process.id(), field)
    }

    fn notify(&mut self, method: &str, params: Value) -> Result<()> {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }))
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        Ok(protocol::framing::write(&mut self.input, message.to_string().as_bytes())?)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

pub(crate) fn uri(path: &Path) -> String {
    Url::from_file_path(path).map(String::from).unwrap_or_default()
}

pub(crate) fn at(path: &Path, line: usize, character: usize) -> Value {
    json!({ "textDocument": { "uri": uri(path) }, "position": { "line": line, "character": character } })
}

pub(crate) fn children_memory(pid: u32, field: &str) -> f64 {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.filter_map(|it| fs::read_to_string(it.path().join("children")).ok()).collect();
    children.split_whitespace().flat_map(str::parse).map(|it| memory(it, field)).sum()
}

pub(crate) fn memory(pid: u32, field: &str) -> f64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let value = status.lines().find_map(|it| it.strip_prefix(field)?.split_whitespace().nth(1));
    value.and_then(|it| it.parse::<f64>().ok()).map_or(f64::NAN, |kilobytes| kilobytes / 1024.0)
}

fn read(output: &mut impl BufRead) -> Option<(Instant, Value)> {
    let body = protocol::framing::read(output).ok()??;
    Some((Instant::now(), serde_json::from_slice(&body).ok()?))
}
