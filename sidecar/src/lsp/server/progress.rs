//! The progress of a long request, for a client that gave it a token.

use serde_json::{Value, json};

use crate::lsp::client::Client;

pub(super) struct Progress {
    client: Client,
    token: Option<Value>,
}

enum WorkDone {}

impl protocol::Notification for WorkDone {
    const METHOD: &'static str = "$/progress";
    type Params = Value;
}

impl Progress {
    pub(super) fn begin(client: &Client, token: Option<Value>, title: &str) -> Progress {
        let progress = Progress { client: client.clone(), token };
        progress.send(json!({ "kind": "begin", "title": title }));
        progress
    }

    pub(super) fn report(&self, message: &str, share: Option<f64>) {
        let mut value = json!({ "kind": "report", "message": message });
        if let Some(share) = share {
            value["percentage"] = ((share * 100.0) as u32).into();
        }
        self.send(value);
    }

    pub(super) fn end(self) {
        self.send(json!({ "kind": "end" }));
    }

    fn send(&self, value: Value) {
        if let Some(token) = &self.token {
            let params = json!({ "token": token, "value": value });
            // Writing to a named pipe blocks on the runtime, which the work is inside of.
            tokio::task::block_in_place(|| self.client.notify_ours::<WorkDone>(&params));
        }
    }
}
