//! A small LSP client.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Read, Write},
    process::{Child, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
};

use serde_json::{Value, json};
use url::Url;

use crate::machine::{Machine, PATIENCE};

pub(crate) struct Editor<'a> {
    machine: &'a Machine,
    pub(crate) process: Child,
    output: Box<dyn Write>,
    incoming: Receiver<Value>,
    /// Everything that the server has sent so far.
    pub(crate) received: Vec<Value>,
    /// Where in `received` the answers to our last message may begin.
    mark: usize,
    versions: HashMap<String, i64>,
    next_id: i64,
}

/// A diagnostic, with its line and column counted from 1.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Diagnostic {
    pub(crate) line: u64,
    pub(crate) column: u64,
    pub(crate) is_error: bool,
    pub(crate) message: String,
    pub(crate) raw: Value,
}

impl<'a> Editor<'a> {
    pub(crate) fn start(machine: &'a Machine, settings: Value) -> Editor<'a> {
        let mut editor = Editor::spawn(machine);
        editor.initialize(json!({ "initializationOptions": configuration(settings) }));
        editor
    }

    pub(crate) fn spawn(machine: &'a Machine) -> Editor<'a> {
        let mut process =
            machine.server().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, output) = (process.stdout.take().unwrap(), process.stdin.take().unwrap());
        Editor::connect(machine, process, input, output)
    }

    pub(crate) fn connect(
        machine: &'a Machine,
        process: Child,
        input: impl Read + Send + 'static,
        output: impl Write + 'static,
    ) -> Editor<'a> {
        let (sender, incoming) = mpsc::channel();
        thread::spawn(move || {
            let mut input = BufReader::new(input);
            while let Some(message) = read_message(&mut input) {
                _ = sender.send(message);
            }
        });
        let (output, received, versions) = (Box::new(output), Vec::new(), HashMap::new());
        Editor { machine, process, output, incoming, received, mark: 0, versions, next_id: 0 }
    }

    pub(crate) fn initialize(&mut self, mut params: Value) {
        let fields = params.as_object_mut().unwrap();
        fields.entry("rootUri").or_insert(self.uri("").into());
        fields.entry("capabilities").or_insert(json!({}));
        self.request("initialize", params);
        self.notify("initialized", json!({}));
    }

    /// A name in the workspace folder, or a URI already.
    pub(crate) fn uri(&self, name: &str) -> String {
        match name.contains(':') {
            true => name.to_owned(),
            false => Url::from_file_path(self.machine.root().join(name)).unwrap().into(),
        }
    }

    pub(crate) fn write_raw(&mut self, bytes: &str) {
        self.received.extend(self.incoming.try_iter());
        self.mark = self.received.len();
        self.output.write_all(bytes.as_bytes()).unwrap();
    }

    pub(crate) fn send(&mut self, body: impl ToString) {
        let body = body.to_string();
        self.write_raw(&format!("Content-Length: {}\r\n\r\n{body}", body.len()));
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    /// The whole response.
    pub(crate) fn try_request(&mut self, method: &str, params: Value) -> Value {
        self.next_id += 1;
        let id = self.next_id;
        self.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
        self.wait(|it| it["id"] == id && it.get("method").is_none())
    }

    #[track_caller]
    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        let response = self.try_request(method, params);
        response.get("result").unwrap_or_else(|| panic!("{response}")).clone()
    }

    /// The first such message since we last sent one, or since the last that was waited for.
    #[track_caller]
    pub(crate) fn wait(&mut self, is_it: impl Fn(&Value) -> bool) -> Value {
        loop {
            if self.mark == self.received.len() {
                match self.incoming.recv_timeout(PATIENCE) {
                    Ok(message) => self.received.push(message),
                    Err(error) => panic!("{error} after {:#?}", self.received.last()),
                }
            }
            self.mark += 1;
            if is_it(&self.received[self.mark - 1]) {
                return self.received[self.mark - 1].clone();
            }
        }
    }

    #[track_caller]
    pub(crate) fn wait_for(&mut self, method: &str) -> Value {
        self.wait(|it| it["method"] == method)["params"].take()
    }

    pub(crate) fn configure(&mut self, settings: Value) {
        self.notify(
            "workspace/didChangeConfiguration",
            json!({ "settings": configuration(settings) }),
        );
    }

    pub(crate) fn open(&mut self, name: &str, text: &str) {
        self.open_as(name, if name.ends_with(".h") { "c" } else { "opencl" }, text);
    }

    pub(crate) fn open_as(&mut self, name: &str, language: &str, text: &str) {
        self.versions.insert(name.to_owned(), 1);
        let document =
            json!({ "uri": self.uri(name), "languageId": language, "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub(crate) fn replace(&mut self, name: &str, text: &str) {
        self.change(name, json!({ "text": text }));
    }

    pub(crate) fn change(&mut self, name: &str, change: Value) {
        let version = *self.versions.entry(name.to_owned()).and_modify(|it| *it += 1).or_default();
        let document = json!({ "uri": self.uri(name), "version": version });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [change] }),
        );
    }

    pub(crate) fn close(&mut self, name: &str) {
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    /// Waits until the driver is done with the kernel's newest version, and gives the state.
    #[track_caller]
    pub(crate) fn build_state(&mut self, name: &str) -> String {
        let (uri, version) = (self.uri(name), self.versions[name]);
        let status = self.wait(|it| {
            let params = &it["params"];
            let is_ours = params["uri"] == *uri && params["version"] == version;
            it["method"] == "opencl/buildStatus" && is_ours && params["state"] != "building"
        });
        status["params"]["state"].as_str().unwrap().to_owned()
    }

    /// The kernel's problems once the driver has judged it.
    #[track_caller]
    pub(crate) fn verdict(&mut self, name: &str) -> Vec<Diagnostic> {
        assert_ne!(self.build_state(name), "skipped");
        self.problems(name)
    }

    /// The next list that is published for the newest version of an open file.
    #[track_caller]
    pub(crate) fn next_problems(&mut self, name: &str) -> Vec<Diagnostic> {
        let (uri, version) = (self.uri(name), self.versions[name]);
        self.wait(|it| is_list_for(it, &uri) && it["params"]["version"] == version);
        self.problems(name)
    }

    /// What the editor shows for the file, going by the messages that were waited through.
    pub(crate) fn problems(&self, name: &str) -> Vec<Diagnostic> {
        let uri = self.uri(name);
        let Some(last) = self.received[..self.mark].iter().rfind(|it| is_list_for(it, &uri)) else {
            return Vec::new();
        };
        let problem = |raw: &Value| Diagnostic {
            line: raw["range"]["start"]["line"].as_u64().unwrap() + 1,
            column: raw["range"]["start"]["character"].as_u64().unwrap() + 1,
            is_error: raw["severity"] == 1,
            message: raw["message"].as_str().unwrap().to_owned(),
            raw: raw.clone(),
        };
        last["params"]["diagnostics"].as_array().unwrap().iter().map(problem).collect()
    }

    /// Waits until the server has taken in all that was sent.
    pub(crate) fn devices(&mut self) -> Value {
        self.request("opencl/devices", json!({}))
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

#[track_caller]
pub(crate) fn only_error(problems: &[Diagnostic]) -> &Diagnostic {
    let errors: Vec<&Diagnostic> = problems.iter().filter(|it| it.is_error).collect();
    assert_eq!(errors.len(), 1, "{problems:#?}");
    errors[0]
}

#[track_caller]
pub(crate) fn assert_no_error(problems: &[Diagnostic]) {
    assert!(problems.iter().all(|it| !it.is_error), "{problems:#?}");
}

#[track_caller]
pub(crate) fn assert_says(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{text}\ndoes not say\n{part}");
}

fn configuration(mut settings: Value) -> Value {
    settings.as_object_mut().unwrap().entry("buildDelay").or_insert(0.into());
    json!({ "configuration": settings })
}

fn is_list_for(message: &Value, uri: &str) -> bool {
    message["method"] == "textDocument/publishDiagnostics" && message["params"]["uri"] == uri
}

fn read_message(input: &mut impl BufRead) -> Option<Value> {
    let body = protocol::framing::read(input).ok()??;
    Some(serde_json::from_slice(&body).unwrap())
}
