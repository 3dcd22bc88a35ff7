//! Read-only tabs for text that we generate. Unlike untitled ones, they close without a question.

use std::cell::RefCell;
use std::collections::HashMap;

use serde_json::json;
use wasm_bindgen::prelude::*;

use super::Extension;
use crate::vscode::js::{self, Result};
use crate::vscode::types::{EventEmitter, TextDocument, Uri};
use crate::vscode::{window, workspace};

const SCHEME: &str = "opencl-view";

#[derive(Default)]
pub(crate) struct Views {
    /// The text of each tab, by the path of its URI.
    texts: RefCell<HashMap<String, String>>,
    changed: EventEmitter,
}

#[derive(Clone, Copy)]
pub(crate) enum ViewColumn {
    Active = -1,
    Beside = -2,
}

pub(crate) fn activate(extension: &'static Extension) {
    let views = &extension.views;
    let provide = js::function1(move |uri: JsValue| {
        let path = uri.unchecked_into::<Uri>().path();
        // VS Code restores tabs after a reload, when their texts are gone.
        let text = views.texts.borrow().get(&path).cloned();
        text.unwrap_or_else(|| "Run the command again to see this.".to_owned())
    });
    let provider = js::object([
        ("provideTextDocumentContent", provide),
        ("onDidChange", views.changed.event()),
    ]);
    extension.context.keep(workspace::register_content_provider(SCHEME, &provider));
}

impl Views {
    /// Shows `text` in the tab called `name`, whose file extension chooses the language.
    pub(crate) async fn show(
        &self,
        name: &str,
        text: String,
        column: ViewColumn,
    ) -> Result<TextDocument> {
        let uri = self.set(name, text);
        let options = json!({
            "viewColumn": column as i32,
            "preview": false,
            "preserveFocus": matches!(column, ViewColumn::Beside),
        });
        Ok(window::show_document(&uri, &options).await?.document())
    }

    /// Changes the text of the tab called `name`, without bringing it forward.
    pub(crate) fn set(&self, name: &str, text: String) -> Uri {
        let path = format!("/{name}");
        let uri = Uri::from_parts(&js::to_js(&json!({ "scheme": SCHEME, "path": path })));
        self.texts.borrow_mut().insert(path, text);
        self.changed.fire(&uri);
        uri
    }
}
