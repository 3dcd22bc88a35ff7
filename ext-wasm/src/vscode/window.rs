//! `vscode.window`.

use js_sys::Array;
use serde::Serialize;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use super::js;
use super::types::{MarkdownString, TextEditor, ThemeColor, Uri};
use crate::text;

#[wasm_bindgen(module = "vscode")]
extern "C" {
    #[wasm_bindgen(thread_local_v2, js_name = window)]
    static WINDOW: Window;
}

#[wasm_bindgen]
extern "C" {
    type Window;
    #[wasm_bindgen(method, getter, js_name = activeTextEditor)]
    fn active_text_editor(this: &Window) -> Option<TextEditor>;

    #[derive(Clone)]
    pub(crate) type LogChannel;
    #[wasm_bindgen(method)]
    pub(crate) fn info(this: &LogChannel, message: &str);
    #[wasm_bindgen(method)]
    pub(crate) fn warn(this: &LogChannel, message: &str);
    #[wasm_bindgen(method)]
    pub(crate) fn error(this: &LogChannel, message: &str);
    #[wasm_bindgen(method)]
    pub(crate) fn show(this: &LogChannel);

    #[derive(Clone)]
    pub(crate) type OutputChannel;
    #[wasm_bindgen(method)]
    pub(crate) fn append(this: &OutputChannel, text: &str);
    #[wasm_bindgen(method)]
    pub(crate) fn clear(this: &OutputChannel);
    #[wasm_bindgen(method, js_name = show)]
    pub(crate) fn reveal(this: &OutputChannel, preserve_focus: bool);

    #[derive(Clone)]
    pub(crate) type StatusBarItem;
    #[wasm_bindgen(method, setter)]
    fn set_name(this: &StatusBarItem, name: &str);
    #[wasm_bindgen(method, setter)]
    pub(crate) fn set_text(this: &StatusBarItem, text: &str);
    #[wasm_bindgen(method, setter)]
    pub(crate) fn set_tooltip(this: &StatusBarItem, tooltip: &MarkdownString);
    #[wasm_bindgen(method, setter)]
    pub(crate) fn set_command(this: &StatusBarItem, command: &str);
    #[wasm_bindgen(method, setter, js_name = backgroundColor)]
    pub(crate) fn set_background(this: &StatusBarItem, color: Option<ThemeColor>);
    #[wasm_bindgen(method)]
    pub(crate) fn show(this: &StatusBarItem);
    #[wasm_bindgen(method)]
    pub(crate) fn hide(this: &StatusBarItem);

    #[derive(Clone)]
    pub(crate) type TreeView;
    #[wasm_bindgen(method, setter)]
    pub(crate) fn set_message(this: &TreeView, message: Option<&str>);
}

#[wasm_bindgen(module = "vscode", js_namespace = window)]
extern "C" {
    #[wasm_bindgen(js_name = createOutputChannel)]
    fn create_output_channel(name: &str, options: &JsValue) -> LogChannel;
    #[wasm_bindgen(js_name = createOutputChannel)]
    pub(crate) fn create_plain_channel(name: &str) -> OutputChannel;
    #[wasm_bindgen(catch, js_name = showInputBox)]
    fn show_input_box(options: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(js_name = createStatusBarItem)]
    fn create_status_bar_item_js(id: &str, alignment: u8, priority: i32) -> StatusBarItem;
    #[wasm_bindgen(js_name = createTreeView)]
    pub(crate) fn create_tree_view(id: &str, options: &JsValue) -> TreeView;
    #[wasm_bindgen(js_name = onDidChangeActiveTextEditor)]
    fn on_did_change_active_text_editor(listener: &JsValue) -> JsValue;
    #[wasm_bindgen(catch, js_name = showTextDocument)]
    fn show_text_document(uri: &Uri, options: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = showQuickPick)]
    fn show_quick_pick(items: &Array, options: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = showOpenDialog)]
    fn show_open_dialog(options: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = showSaveDialog)]
    fn show_save_dialog(options: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, variadic, js_name = showInformationMessage)]
    fn show_information_message(message: &str, rest: Vec<JsValue>) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, variadic, js_name = showWarningMessage)]
    fn show_warning_message(message: &str, rest: Vec<JsValue>) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, variadic, js_name = showErrorMessage)]
    fn show_error_message(message: &str, rest: Vec<JsValue>) -> Result<JsValue, JsValue>;
}

pub(crate) fn active_editor() -> Option<TextEditor> {
    WINDOW.with(Window::active_text_editor)
}

pub(crate) fn on_did_change_active_editor(listener: impl Fn() + 'static) -> JsValue {
    on_did_change_active_text_editor(&js::function0(listener))
}

pub(crate) fn create_log_channel(name: &str) -> LogChannel {
    create_output_channel(name, &js::to_js(&json!({ "log": true })))
}

/// On the right, where a higher priority stands further left.
pub(crate) fn create_status_bar_item(id: &str, name: &str, priority: i32) -> StatusBarItem {
    const RIGHT: u8 = 2;
    let item = create_status_bar_item_js(id, RIGHT, priority);
    item.set_name(name);
    item
}

pub(crate) async fn show_document(uri: &Uri, options: &Value) -> js::Result<TextEditor> {
    Ok(js::wait(show_text_document(uri, &js::to_js(options))).await?.unchecked_into())
}

/// The index of the item that the user picks. Items have `QuickPickItem`'s fields.
pub(crate) async fn pick(placeholder: &str, items: &[impl Serialize]) -> Option<usize> {
    let items: Array = js::to_js(items).unchecked_into();
    let options = js::to_js(&json!({ "placeHolder": placeholder, "matchOnDescription": true }));
    let picked = js::wait(show_quick_pick(&items, &options)).await.ok()?;
    items.iter().position(|item| item == picked)
}

/// What the user types over `value`, unless they cancel.
pub(crate) async fn ask_for_text(prompt: &str, placeholder: &str, value: &str) -> Option<String> {
    let prompt = text::for_notification(prompt);
    let options = json!({ "prompt": prompt, "placeHolder": placeholder, "value": value, "ignoreFocusOut": true });
    js::wait(show_input_box(&js::to_js(&options))).await.ok()?.as_string()
}

/// The path of the file that the user picks, on the machine that the extension runs on.
pub(crate) async fn pick_file(title: &str, button: &str) -> js::Result<Option<String>> {
    let uris =
        js::wait(show_open_dialog(&js::to_js(&json!({ "title": title, "openLabel": button }))))
            .await?;
    Ok(js::get(&js::get(&uris, "0"), "fsPath").as_string())
}

/// The path that the user picks to save to. VS Code asks before a file is replaced.
pub(crate) async fn pick_save_path(title: &str, proposed: &str) -> js::Result<Option<String>> {
    let options = js::object([("title", title.into()), ("defaultUri", Uri::file(proposed).into())]);
    Ok(js::get(&js::wait(show_save_dialog(&options)).await?, "fsPath").as_string())
}

#[derive(Clone, Copy)]
pub(crate) enum Severity {
    Information,
    Warning,
    Error,
}

/// Shows a notification of plain text.
pub(crate) fn notify(severity: Severity, message: &str) {
    let message = message.to_owned();
    js::spawn(async move {
        ask(severity, &message, &[]).await;
    });
}

/// Shows a notification of plain text, and waits for the index of the button that is clicked.
pub(crate) async fn ask(severity: Severity, message: &str, buttons: &[&str]) -> Option<usize> {
    let show = match severity {
        Severity::Information => show_information_message,
        Severity::Warning => show_warning_message,
        Severity::Error => show_error_message,
    };
    let shown =
        show(&text::for_notification(message), buttons.iter().map(|&it| it.into()).collect());
    let clicked = js::wait(shown).await.ok()?.as_string()?;
    buttons.iter().position(|&button| button == clicked)
}
