//! The entry points that VS Code calls, and what all features share.

pub(crate) mod predecessor;
pub(crate) mod server;
pub(crate) mod views;

use std::cell::OnceCell;

use js_sys::Promise;
use wasm_bindgen::prelude::*;

use self::server::Server;
use self::views::Views;
use crate::vscode::context::ExtensionContext;
use crate::vscode::js::{self, Result};
use crate::vscode::types::Uri;
use crate::vscode::window::{self, LogChannel, Severity};
use crate::vscode::{commands, node, workspace};

thread_local! {
    static EXTENSION: OnceCell<&'static Extension> = const { OnceCell::new() };
}

#[wasm_bindgen]
pub fn activate(context: ExtensionContext) {
    std::panic::set_hook(Box::new(|panic| node::console_error(&panic.to_string())));
    crate::activate_features(EXTENSION.with(|cell| *cell.get_or_init(|| Extension::new(context))));
}

#[wasm_bindgen]
pub fn deactivate() -> Promise {
    js::promise(async {
        Extension::get().server.stop().await;
        Ok(JsValue::UNDEFINED)
    })
}

/// It lives as long as the extension host, so callbacks hold a plain `&'static` to it.
pub(crate) struct Extension {
    pub(crate) context: ExtensionContext,
    /// The OpenCL output channel.
    pub(crate) log: LogChannel,
    pub(crate) server: Server,
    pub(crate) views: Views,
}

impl Extension {
    /// The one instance, for the types that `Extension` itself holds. Features get it as the argument of their
    /// `activate`.
    pub(crate) fn get() -> &'static Extension {
        EXTENSION.with(|cell| *cell.get().expect("VS Code activates an extension before all else"))
    }

    fn new(context: ExtensionContext) -> &'static Extension {
        let log = window::create_log_channel("OpenCL");
        context.keep(log.clone());
        Box::leak(Box::new(Extension {
            context,
            log,
            server: Server::default(),
            views: Views::default(),
        }))
    }

    /// Registers a command of package.json. `run` gets its first argument, and an error that it
    /// returns is shown to the user.
    pub(crate) fn command<F>(&'static self, id: &'static str, run: impl Fn(JsValue) -> F + 'static)
    where
        F: Future<Output = Result<()>> + 'static,
    {
        if predecessor::owns(id) {
            return;
        }
        let handler = js::function1(move |argument| {
            let running = run(argument);
            js::promise(async move {
                self.report(running.await);
                Ok(JsValue::UNDEFINED)
            })
        });
        match commands::register(id, &handler) {
            Ok(registration) => self.context.keep(registration),
            Err(error) => self.log.warn(&js::Error::from(error).message),
        }
    }

    /// Runs `task` in the background. An error that it returns is shown to the user.
    pub(crate) fn spawn(&'static self, task: impl Future<Output = Result<()>> + 'static) {
        js::spawn(async move { self.report(task.await) });
    }

    /// Makes an LSP `WorkspaceEdit` of an `opencl.json` in the editor, where it can be undone, and saves the file.
    pub(crate) async fn edit_manifest(
        &'static self,
        edit: &serde_json::Value,
        manifest: &Uri,
    ) -> Result<()> {
        let edit = self.server.client().await?.workspace_edit(edit).await?;
        match workspace::apply_and_save(&edit, manifest).await? {
            true => Ok(()),
            false => Err(js::Error::new(
                "opencl.json could not be changed. Check that it can be saved, and try again.",
            )),
        }
    }

    fn report(&self, result: Result<()>) {
        if let Err(error) = result {
            self.log.error(&error.message);
            window::notify(Severity::Error, &error.message);
        }
    }
}
