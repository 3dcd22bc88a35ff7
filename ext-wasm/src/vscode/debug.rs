//! `vscode.debug`, and the providers that annotate the source of a paused program.

use protocol::Request;
use serde_json::json;
use wasm_bindgen::prelude::*;

use super::js;
use super::languages::{Position, Range};
use super::types::{EventEmitter, TextDocument};

#[wasm_bindgen(module = "vscode")]
extern "C" {
    #[wasm_bindgen(thread_local_v2, js_name = debug)]
    static DEBUG: JsValue;

    pub(crate) type DebugAdapterExecutable;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new(
        program: &str,
        arguments: Vec<String>,
        options: &JsValue,
    ) -> DebugAdapterExecutable;

    pub(crate) type InlineValueText;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new(range: &Range, text: &str) -> InlineValueText;

    pub(crate) type EvaluatableExpression;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new(range: &Range, expression: &str) -> EvaluatableExpression;
}

#[wasm_bindgen]
extern "C" {
    #[derive(Clone, PartialEq)]
    pub(crate) type Session;
    #[wasm_bindgen(method, getter, js_name = type)]
    pub(crate) fn kind(this: &Session) -> String;
    #[wasm_bindgen(method, catch, js_name = customRequest)]
    fn custom_request(
        this: &Session,
        command: &str,
        arguments: &JsValue,
    ) -> Result<JsValue, JsValue>;

    pub(crate) type Disposable;
    #[wasm_bindgen(method)]
    pub(crate) fn dispose(this: &Disposable);
}

#[wasm_bindgen(module = "vscode", js_namespace = debug)]
extern "C" {
    #[wasm_bindgen(js_name = registerDebugConfigurationProvider)]
    pub(crate) fn register_configuration_provider(kind: &str, provider: &JsValue) -> JsValue;
    #[wasm_bindgen(js_name = registerDebugAdapterDescriptorFactory)]
    pub(crate) fn register_adapter_factory(kind: &str, factory: &JsValue) -> JsValue;
    #[wasm_bindgen(catch, js_name = startDebugging)]
    fn start_debugging(
        folder: &JsValue,
        configuration: &JsValue,
        options: &JsValue,
    ) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = stopDebugging)]
    fn stop_debugging(session: &Session) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(js_name = onDidStartDebugSession)]
    pub(crate) fn on_did_start_session(listener: &JsValue) -> JsValue;
    #[wasm_bindgen(js_name = onDidTerminateDebugSession)]
    pub(crate) fn on_did_end_session(listener: &JsValue) -> JsValue;
    #[wasm_bindgen(js_name = onDidChangeActiveDebugSession)]
    pub(crate) fn on_did_change_active_session(listener: &JsValue) -> JsValue;
    #[wasm_bindgen(js_name = onDidChangeActiveStackItem)]
    pub(crate) fn on_did_change_active_frame(listener: &JsValue) -> JsValue;
    #[wasm_bindgen(js_name = onDidReceiveDebugSessionCustomEvent)]
    fn on_did_receive_custom_event(listener: &JsValue) -> JsValue;
}

#[wasm_bindgen(module = "vscode", js_namespace = languages)]
extern "C" {
    #[wasm_bindgen(js_name = registerInlineValuesProvider)]
    fn register_inline_values_provider(selector: &str, provider: &JsValue) -> Disposable;
    #[wasm_bindgen(js_name = registerEvaluatableExpressionProvider)]
    fn register_expression_provider(selector: &str, provider: &JsValue) -> Disposable;
}

impl Session {
    pub(crate) async fn request<R: Request>(&self, params: &R::Params) -> js::Result<R::Result> {
        js::from_js(js::wait(self.custom_request(R::METHOD, &js::to_js(params))).await?)
    }

    pub(crate) async fn stop(&self) -> js::Result<()> {
        js::wait(stop_debugging(self)).await.map(drop)
    }
}

/// No file is saved first.
pub(crate) async fn start(configuration: &serde_json::Value) -> js::Result<()> {
    let options = js::to_js(&json!({ "suppressSaveBeforeStart": true }));
    js::wait(start_debugging(&JsValue::UNDEFINED, &js::to_js(configuration), &options))
        .await
        .map(drop)
}

/// The session that the toolbar controls, if it is of this kind.
pub(crate) fn active_session(kind: &str) -> Option<Session> {
    let session = DEBUG.with(|it| js::get(it, "activeDebugSession"));
    session.is_object().then(|| session.unchecked_into::<Session>()).filter(|it| it.kind() == kind)
}

/// The ID of the selected frame. `None` while the program runs.
pub(crate) fn active_frame() -> Option<u64> {
    js::from_js(DEBUG.with(|it| js::get(&js::get(it, "activeStackItem"), "frameId"))).ok()
}

pub(crate) fn on_custom_event(name: &'static str, listener: impl Fn() + 'static) -> JsValue {
    on_did_receive_custom_event(&js::function1(move |event| {
        if js::get(&event, "event") == name {
            listener();
        }
    }))
}

/// For every language. `provide` gets the frame's ID, and gives an array of [`InlineValueText`].
pub(crate) fn register_inline_values<F: Future<Output = js::Result<JsValue>> + 'static>(
    changed: &EventEmitter,
    provide: impl Fn(TextDocument, u64) -> F + 'static,
) -> Disposable {
    let provide = js::function4(move |[document, _, context, _]| {
        let frame = js::from_js(js::get(&context, "frameId")).unwrap_or_default();
        js::promise(provide(document.unchecked_into(), frame))
    });
    register_inline_values_provider(
        "*",
        &js::object([
            ("provideInlineValues", provide),
            ("onDidChangeInlineValues", changed.event()),
        ]),
    )
}

/// For every language. `provide` gives an [`EvaluatableExpression`] or nothing.
pub(crate) fn register_hover_expressions<F: Future<Output = js::Result<JsValue>> + 'static>(
    provide: impl Fn(TextDocument, Position) -> F + 'static,
) -> Disposable {
    let provide = js::function4(move |[document, position, ..]| {
        js::promise(provide(document.unchecked_into(), position.unchecked_into()))
    });
    register_expression_provider("*", &js::object([("provideEvaluatableExpression", provide)]))
}
