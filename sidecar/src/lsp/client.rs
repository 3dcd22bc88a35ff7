//! Sends responses, notifications and requests to the editor, from any thread.

use std::{
    fmt,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU32, Ordering},
        mpsc,
    },
};

use gen_lsp_types as lsp;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use serde_json::Value;

use super::transport::{Message, Output};

#[derive(Clone)]
pub(super) struct Client(Arc<Shared>);

struct Shared {
    output: Mutex<Output>,
    /// The requests that still need their one response.
    unanswered: Mutex<FxHashSet<Value>>,
    /// Where to send the response to each of the server's own requests, by request ID.
    response_senders: Mutex<FxHashMap<Value, mpsc::Sender<Value>>>,
    next_id: AtomicU32,
}

/// A JSON-RPC error response.
#[derive(Debug, Serialize)]
pub(super) struct Error {
    code: i32,
    message: String,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum ErrorCode {
    Parse = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    Internal = -32603,
    NotInitialized = -32002,
    Cancelled = -32800,
    RequestFailed = -32803,
}

pub(super) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(super) fn new(code: ErrorCode, message: impl fmt::Display) -> Error {
        Error { code: code as i32, message: message.to_string() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Client {
    pub(super) fn new(output: Output) -> Client {
        let output = Mutex::new(output);
        Client(Arc::new(Shared {
            output,
            unanswered: Mutex::default(),
            response_senders: Mutex::default(),
            next_id: AtomicU32::new(0),
        }))
    }

    pub(super) fn expect_response(&self, id: &Value) {
        lock(&self.0.unanswered).insert(id.clone());
    }

    /// False once the request was answered or cancelled.
    pub(super) fn is_waiting(&self, id: &Value) -> bool {
        lock(&self.0.unanswered).contains(id)
    }

    /// Does nothing if the request has had its response.
    pub(super) fn respond<T: Serialize>(&self, id: &Value, result: Result<T>) {
        if !lock(&self.0.unanswered).remove(id) {
            return;
        }
        match result {
            Ok(result) => self.send(format_args!(r#""id":{id},"result":"#), &result),
            Err(error) => self.send(format_args!(r#""id":{id},"error":"#), &error),
        }
    }

    pub(super) fn fail(&self, id: &Value, code: ErrorCode, message: impl fmt::Display) {
        self.respond::<()>(id, Err(Error::new(code, message)));
    }

    pub(super) fn notify<N: lsp::Notification>(&self, params: &N::Params) {
        self.send(format_args!(r#""method":"{}","params":"#, N::METHOD.as_str()), params);
    }

    pub(super) fn notify_ours<N: protocol::Notification>(&self, params: &N::Params) {
        self.send(format_args!(r#""method":"{}","params":"#, N::METHOD), params);
    }

    /// Sends a request whose response does not matter.
    pub(super) fn request<R: lsp::Request>(&self, params: &R::Params) {
        let id = self.0.next_id.fetch_add(1, Ordering::Relaxed);
        self.send(format_args!(r#""id":{id},"method":"{}","params":"#, R::METHOD.as_str()), params);
    }

    /// Shows a question with a button for `yes`. The answer is the item that the user chose, if any.
    pub(super) fn ask(&self, message: &str, yes: &str) -> mpsc::Receiver<Value> {
        let id = self.0.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, answer) = mpsc::channel();
        lock(&self.0.response_senders).insert(id.into(), sender);
        let actions = [yes, "Cancel"].map(|it| serde_json::json!({ "title": it }));
        let params = serde_json::json!({ "type": lsp::MessageType::Warning, "message": message, "actions": actions });
        self.send(
            format_args!(r#""id":{id},"method":"window/showMessageRequest","params":"#),
            &params,
        );
        answer
    }

    pub(super) fn on_response(&self, response: Message) {
        if let Some(sender) = response.id.and_then(|it| lock(&self.0.response_senders).remove(&it))
        {
            _ = sender.send(response.result);
        }
    }

    pub(super) fn show(&self, kind: lsp::MessageType, message: String) {
        self.notify::<lsp::ShowMessageNotification>(&lsp::ShowMessageParams { kind, message });
    }

    pub(super) fn log_error(&self, message: String) {
        let kind = lsp::MessageType::Error;
        self.notify::<lsp::LogMessageNotification>(&lsp::LogMessageParams { kind, message });
    }

    /// Serializes straight to bytes: a tree of values would cost a long completion list dearly.
    fn send(&self, fields: fmt::Arguments<'_>, last: &impl Serialize) {
        let mut body = format!(r#"{{"jsonrpc":"2.0",{fields}"#).into_bytes();
        body.reserve(16 << 10);
        serde_json::to_writer(&mut body, last).expect("a message has only strings as keys");
        body.push(b'}');
        self.write(&body);
    }

    fn write(&self, body: &[u8]) {
        tracing::trace!("sent {:.2000}", String::from_utf8_lossy(body));
        let result = protocol::framing::write(&mut *lock(&self.0.output), body);
        // The reader sees the same broken connection, and ends the server.
        if let Err(error) = result {
            tracing::debug!("cannot write to the editor: {error}");
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
