//! Requests in, and responses and events out.

use std::{
    cell::Cell,
    io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
        mpsc::{self, Receiver},
    },
    thread,
};

use debugger::{Host, Output};
use project::FileRange;
use serde_json::{Value, json};

use super::client::Client;

pub(super) struct Connection {
    pub(super) client: Client,
    incoming: Receiver<Incoming>,
    waiting: Arc<Waiting>,
    last_seq: Cell<u64>,
}

pub(super) enum Incoming {
    Request(Request),
    /// The input has ended, or can no longer be cut into messages.
    End(io::Result<()>),
}

pub(super) struct Request {
    seq: u64,
    pub(super) command: String,
    pub(super) arguments: Value,
    /// Why the message is no request.
    pub(super) problem: Option<String>,
}

/// How many messages have been read and not yet received.
#[derive(Default)]
struct Waiting {
    all: AtomicUsize,
    interrupting: AtomicUsize,
}

impl Request {
    fn parse(body: &[u8]) -> Request {
        let parsed = serde_json::from_str::<Value>(&String::from_utf8_lossy(body));
        let problem = match &parsed {
            Err(error) => Some(format!("The message is no JSON: {error}.")),
            Ok(message) if !message["command"].is_string() => {
                Some("The message has no \"command\".".to_owned())
            }
            Ok(_) => None,
        };
        let mut message = parsed.unwrap_or_default();
        Request {
            seq: message["seq"].as_u64().unwrap_or(0),
            command: message["command"].as_str().unwrap_or_default().to_owned(),
            arguments: message.get_mut("arguments").map(Value::take).unwrap_or_default(),
            problem,
        }
    }
}

impl Waiting {
    /// The counters that a message is in.
    fn counters(&self, message: &Incoming) -> impl Iterator<Item = &AtomicUsize> {
        let is_interrupting = match message {
            Incoming::Request(request) => {
                matches!(&*request.command, "pause" | "terminate" | "disconnect" | "restart")
            }
            Incoming::End(_) => true,
        };
        [&self.all].into_iter().chain(is_interrupting.then_some(&self.interrupting))
    }
}

impl Connection {
    pub(super) fn open() -> Connection {
        let ((sender, incoming), waiting) = (mpsc::channel(), Arc::<Waiting>::default());
        let counts = waiting.clone();
        thread::spawn(move || {
            let mut input = io::stdin().lock();
            loop {
                let message = match protocol::framing::read(&mut input) {
                    Ok(Some(body)) => Incoming::Request(Request::parse(&body)),
                    end => Incoming::End(end.map(drop)),
                };
                counts.counters(&message).for_each(|it| _ = it.fetch_add(1, Ordering::Relaxed));
                if matches!(message, Incoming::End(_)) | sender.send(message).is_err() {
                    break;
                }
            }
        });
        Connection { client: Client::default(), incoming, waiting, last_seq: Cell::new(0) }
    }

    pub(super) fn receive(&self, waits: bool) -> Option<Incoming> {
        let message = match waits || self.has_request() {
            true => self.incoming.recv().unwrap_or(Incoming::End(Ok(()))),
            false => return None,
        };
        self.waiting.counters(&message).for_each(|it| _ = it.fetch_sub(1, Ordering::Relaxed));
        Some(message)
    }

    pub(super) fn respond(&self, request: &Request, result: Result<Value, String>) {
        let mut response = json!({ "type": "response", "request_seq": request.seq, "command": request.command, "success": result.is_ok() });
        let body = result.unwrap_or_else(|message| {
            response["message"] = message.into();
            json!({})
        });
        self.send(response, body);
    }

    pub(super) fn send_event(&self, event: &str, body: Value) {
        self.send(json!({ "type": "event", "event": event }), body);
    }

    fn send(&self, mut message: Value, body: Value) {
        self.last_seq.update(|it| it + 1);
        message["seq"] = self.last_seq.get().into();
        if !body.is_null() {
            message["body"] = body;
        }
        // If the client is gone, the input ends too.
        _ = protocol::framing::write(&mut io::stdout(), message.to_string().as_bytes());
    }

    fn output(&self, category: &str, text: String, place: Option<&FileRange>) {
        let body = json!({ "category": category, "output": text });
        self.send_event(
            "output",
            place.into_iter().fold(body, |body, it| self.client.locate(body, it)),
        );
    }
}

impl Host for Connection {
    fn print(&self, output: Output<'_>) {
        match output {
            Output::Printed(text) => self.output("stdout", text.to_owned(), None),
            Output::Logged(line, place) => self.output("console", format!("{line}\n"), Some(place)),
            Output::Finding(it) => {
                self.output("stderr", format!("{}\n", it.message), Some(&it.span))
            }
            Output::Notice(text) => self.output("console", format!("{text}\n"), None),
            Output::Warning(text) => self.output("important", format!("{text}\n"), None),
        }
    }

    fn has_request(&self) -> bool {
        self.waiting.all.load(Ordering::Relaxed) > 0
    }

    fn is_interrupted(&self) -> bool {
        self.waiting.interrupting.load(Ordering::Relaxed) > 0
    }
}
