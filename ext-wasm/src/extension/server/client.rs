//! How the language client is set up.

use protocol::settings::{InitializationOptions, Settings};
use serde_json::json;
use wasm_bindgen::prelude::*;

use crate::documents::SCHEMES;
use crate::extension::Extension;
use crate::vscode::js::{self, Result};
use crate::vscode::language_client::{self, LanguageClient};
use crate::vscode::types::EventEmitter;
use crate::vscode::{node, workspace};

/// Makes a client for each launch. The library's own restart would not verify the program again.
#[derive(Default)]
pub(super) struct Factory {
    trace_level_changed: EventEmitter,
}

impl Factory {
    pub(super) fn create(
        &self,
        program: &str,
        arguments: &[String],
        settings: Settings,
        on_closed: impl Fn() + 'static,
    ) -> Result<LanguageClient> {
        let Extension { context, log, .. } = Extension::get();
        let server = json!({
            "command": program,
            "args": arguments,
            "transport": language_client::TRANSPORT_PIPE,
            // Not the workspace, where Windows would look for libraries to load.
            "options": { "cwd": node::dirname(program), "windowsHide": true },
        });
        let closed = js::function0(move || {
            on_closed();
            js::to_js(&json!({
                "action": language_client::CLOSE_DO_NOT_RESTART,
                "handled": true,
                "message": "The connection to the server was closed.",
            }))
        });
        let error = js::function0(|| {
            js::to_js(&json!({ "action": language_client::ERROR_CONTINUE, "handled": true }))
        });
        let selector = SCHEMES.map(|scheme| json!({ "language": "opencl", "scheme": scheme }));
        let options = js::object([
            ("documentSelector", js::to_js(&selector)),
            (
                "initializationOptions",
                js::to_js(&InitializationOptions { configuration: settings }),
            ),
            ("initializationFailedHandler", js::function0(|| false)),
            ("errorHandler", js::object([("closed", closed), ("error", error)])),
            ("outputChannel", log.clone().into()),
            ("traceOutputChannel", self.trace_channel()),
            ("revealOutputChannelOn", language_client::REVEAL_NEVER.into()),
        ]);
        let library = context.as_absolute_path("dist/language-client.js");
        let client =
            LanguageClient::new(&library, "opencl", "OpenCL", &js::to_js(&server), &options)?;
        client.declare_capability(protocol::inactive::CAPABILITY);
        Ok(client)
    }

    pub(super) fn refresh_trace(&self) {
        self.trace_level_changed.fire(&trace_level());
    }

    /// The library traces only while its channel's log level is Trace. This stand-in has that level
    /// whenever `opencl.trace.server` is on, so that the setting is enough.
    fn trace_channel(&self) -> JsValue {
        let log = &Extension::get().log;
        js::object([
            ("logLevel", trace_level()),
            ("onDidChangeLogLevel", self.trace_level_changed.event()),
            ("trace", js::function1(move |text| log.info(&text.as_string().unwrap_or_default()))),
        ])
    }
}

fn trace_level() -> JsValue {
    const TRACE: u8 = 1;
    const INFO: u8 = 3;
    let is_off = workspace::setting("opencl.trace.server", None) == "off";
    (if is_off { INFO } else { TRACE }).into()
}
