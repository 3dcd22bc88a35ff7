//! The classes and interfaces that several of VS Code's namespaces share.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(module = "vscode")]
extern "C" {
    #[derive(Clone)]
    pub(crate) type Uri;
    #[wasm_bindgen(static_method_of = Uri, js_name = from)]
    pub(crate) fn from_parts(parts: &JsValue) -> Uri;
    #[wasm_bindgen(catch, static_method_of = Uri)]
    pub(crate) fn parse(text: &str) -> Result<Uri, JsValue>;
    #[wasm_bindgen(static_method_of = Uri)]
    pub(crate) fn file(path: &str) -> Uri;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn scheme(this: &Uri) -> String;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn path(this: &Uri) -> String;
    #[wasm_bindgen(method, getter, js_name = fsPath)]
    pub(crate) fn fs_path(this: &Uri) -> String;
    /// As the language client sends it.
    #[wasm_bindgen(method, js_name = toString)]
    pub(crate) fn text(this: &Uri) -> String;

    pub(crate) type EventEmitter;
    #[wasm_bindgen(constructor)]
    fn new() -> EventEmitter;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn event(this: &EventEmitter) -> JsValue;
    #[wasm_bindgen(method)]
    pub(crate) fn fire(this: &EventEmitter, value: &JsValue);

    #[derive(Clone)]
    #[wasm_bindgen(js_name = CancellationTokenSource)]
    pub(crate) type Cancellation;
    #[wasm_bindgen(constructor, js_class = CancellationTokenSource)]
    pub(crate) fn new() -> Cancellation;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn token(this: &Cancellation) -> JsValue;
    #[wasm_bindgen(method)]
    pub(crate) fn cancel(this: &Cancellation);

    pub(crate) type MarkdownString;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new(markdown: &str) -> MarkdownString;
    #[wasm_bindgen(method, setter, js_name = isTrusted)]
    fn set_is_trusted(this: &MarkdownString, value: bool);

    pub(crate) type ThemeIcon;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new(id: &str) -> ThemeIcon;

    pub(crate) type ThemeColor;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new(id: &str) -> ThemeColor;
}

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub(crate) type TextDocument;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn uri(this: &TextDocument) -> Uri;
    #[wasm_bindgen(method, getter, js_name = languageId)]
    pub(crate) fn language_id(this: &TextDocument) -> String;
    #[wasm_bindgen(method, getter, js_name = lineCount)]
    pub(crate) fn line_count(this: &TextDocument) -> u32;

    pub(crate) type TextEditor;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn document(this: &TextEditor) -> TextDocument;
}

impl Default for EventEmitter {
    fn default() -> EventEmitter {
        EventEmitter::new()
    }
}

impl Cancellation {
    pub(crate) fn is_cancelled(&self) -> bool {
        super::js::get(&self.token(), "isCancellationRequested").is_truthy()
    }
}

impl MarkdownString {
    /// Markdown whose `command:` links work. Any text in it that is not ours must be escaped.
    pub(crate) fn with_commands(markdown: &str) -> MarkdownString {
        let string = MarkdownString::new(markdown);
        string.set_is_trusted(true);
        string
    }
}
