//! Routes a message to its handler: parses the parameters, picks the thread, and catches panics.

use gen_lsp_types as lsp;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{Server, snapshot::ServerSnapshot};
use crate::lsp::{
    client::{Error, ErrorCode, Result},
    panic_boundary::catch_panic,
    transport::Message,
};

pub(super) struct Dispatcher<'a> {
    server: &'a mut Server,
    /// Taken by the handler that matches.
    message: Option<Message>,
}

impl<'a> Dispatcher<'a> {
    pub(super) fn new(server: &'a mut Server, message: Message) -> Dispatcher<'a> {
        Dispatcher { server, message: Some(message) }
    }

    /// A standard request that only reads: answered off the loop.
    pub(super) fn query<R: lsp::Request<Params: Send + 'static, Result: 'static>>(
        &mut self,
        handler: fn(&ServerSnapshot, R::Params) -> Result<R::Result>,
    ) -> &mut Self {
        self.off_loop(R::METHOD.as_str(), handler)
    }

    /// A request of ours that only reads: answered off the loop.
    pub(super) fn our_query<R: protocol::Request<Params: Send + 'static, Result: 'static>>(
        &mut self,
        handler: fn(&ServerSnapshot, R::Params) -> Result<R::Result>,
    ) -> &mut Self {
        self.off_loop(R::METHOD, handler)
    }

    /// A request that needs the loop. The handler responds, now or later.
    pub(super) fn on_loop<P: DeserializeOwned>(
        &mut self,
        method: &str,
        handler: fn(&mut Server, Value, P),
    ) -> &mut Self {
        if let Some((id, params)) = self.take_request(method) {
            let result = catch_panic(method, || handler(self.server, id.clone(), params));
            if let Err(error) = result {
                self.server.client.respond::<()>(&id, Err(error));
            }
        }
        self
    }

    pub(super) fn notification<N: lsp::Notification>(
        &mut self,
        handler: fn(&mut Server, N::Params) -> Result<()>,
    ) -> &mut Self {
        self.notification_as(N::METHOD.as_str(), |message| message.params(), handler)
    }

    /// A notification whose parameters are read by `parse`.
    pub(super) fn notification_as<P>(
        &mut self,
        method: &str,
        parse: fn(Message) -> serde_json::Result<P>,
        handler: fn(&mut Server, P) -> Result<()>,
    ) -> &mut Self {
        let has_method = |it: &mut Message| it.id.is_none() && it.method.as_deref() == Some(method);
        if let Some(message) = self.message.take_if(has_method) {
            let params = parse(message).map_err(|it| Error::new(ErrorCode::InvalidParams, it));
            let result = params.and_then(|it| catch_panic(method, || handler(self.server, it))?);
            if let Err(error) = result {
                self.server.client.log_error(format!("{method} was ignored: {error}"));
            }
        }
        self
    }

    pub(super) fn finish(&mut self) {
        if let Some(Message { id: Some(id), method: Some(method), .. }) = self.message.take() {
            let message = format!("This server has no method {method}.");
            self.server.client.fail(&id, ErrorCode::MethodNotFound, message);
        }
    }

    /// A query whose result is easier to write as plain JSON than in the protocol's types.
    pub(super) fn off_loop<P: DeserializeOwned + Send + 'static, R: Serialize + 'static>(
        &mut self,
        method: &'static str,
        handler: fn(&ServerSnapshot, P) -> Result<R>,
    ) -> &mut Self {
        if let Some((id, params)) = self.take_request(method) {
            let (client, snapshot) =
                (self.server.client.clone(), self.server.snapshot().for_request(&id));
            rayon::spawn(move || {
                if client.is_waiting(&id) {
                    client
                        .respond(&id, catch_panic(method, || handler(&snapshot, params)).flatten());
                }
            });
        }
        self
    }

    fn take_request<P: DeserializeOwned>(&mut self, method: &str) -> Option<(Value, P)> {
        let has_method = |it: &mut Message| it.id.is_some() && it.method.as_deref() == Some(method);
        let message = self.message.take_if(has_method)?;
        let (params, id) = (message.params(), message.id?);
        match params {
            Ok(params) => Some((id, params)),
            Err(error) => {
                let message = format!("The parameters of {method} are wrong: {error}");
                self.server.client.fail(&id, ErrorCode::InvalidParams, message);
                None
            }
        }
    }
}

impl Server {
    /// Runs `work` on the rayon pool and responds with its result, unless the request is cancelled first.
    pub(super) fn answer_off_loop<R: Serialize>(
        &self,
        id: Value,
        work: impl FnOnce() -> Result<R> + Send + 'static,
    ) {
        let client = self.client.clone();
        rayon::spawn(move || {
            if client.is_waiting(&id) {
                client.respond(&id, catch_panic("the request", work).flatten());
            }
        });
    }
}
