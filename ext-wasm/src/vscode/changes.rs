//! The edits to open documents.

use wasm_bindgen::prelude::*;

use super::js;
use super::languages::{Position, Range};
use super::types::TextDocument;

#[wasm_bindgen(module = "vscode", js_namespace = workspace)]
extern "C" {
    #[wasm_bindgen(js_name = onDidChangeTextDocument)]
    fn on_did_change_text_document(listener: &JsValue) -> JsValue;
}

#[wasm_bindgen]
extern "C" {
    pub(crate) type DocumentChange;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn document(this: &DocumentChange) -> TextDocument;
    #[wasm_bindgen(method, getter, js_name = contentChanges)]
    fn edits(this: &DocumentChange) -> Vec<JsValue>;
}

impl DocumentChange {
    /// False if it was only saved, say.
    pub(crate) fn has_edits(&self) -> bool {
        !self.edits().is_empty()
    }

    /// Where the new text starts, and that text. `None` for several edits, an undo or a redo.
    pub(crate) fn only_edit(&self) -> Option<(Position, String)> {
        let [edit] = &self.edits()[..] else { return None };
        let text =
            js::get(edit, "text").as_string().filter(|_| js::get(self, "reason").is_undefined())?;
        Some((js::get(edit, "range").unchecked_into::<Range>().start(), text))
    }
}

pub(crate) fn on_did_change_document(listener: impl Fn(DocumentChange) + 'static) -> JsValue {
    on_did_change_text_document(&js::listener(listener))
}

pub(crate) fn is_closed(document: &TextDocument) -> bool {
    js::get(document, "isClosed").is_truthy()
}
