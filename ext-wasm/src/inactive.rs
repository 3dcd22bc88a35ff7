//! Dims the branches that the preprocessor skips.

use std::cell::RefCell;
use std::collections::HashMap;

use js_sys::Array;
use protocol::inactive::{self, InactiveRegions};
use serde_json::json;
use wasm_bindgen::JsValue;

use crate::extension::Extension;
use crate::server_state::State;
use crate::vscode::languages::Range;
use crate::vscode::{decorations, workspace};

struct Dimming {
    style: JsValue,
    /// The inactive regions of each document, by URI. An editor forgets its decorations when its tab is hidden.
    regions: RefCell<HashMap<String, Vec<inactive::Range>>>,
}

pub(crate) fn activate(Extension { server, context, .. }: &'static Extension) {
    let style = decorations::create_style(&json!({ "opacity": "0.55", "isWholeLine": true }));
    context.keep(style.clone());
    let dimming: &Dimming = Box::leak(Box::new(Dimming { style, regions: RefCell::default() }));

    server.on_notification::<InactiveRegions>(|params| {
        let is_needed = !params.regions.is_empty();
        let old = dimming.regions.borrow_mut().insert(params.text_document.uri, params.regions);
        if is_needed || old.is_some_and(|it| !it.is_empty()) {
            dimming.show();
        }
    });
    server.on_state_change(|state| {
        if *state != State::Running && !dimming.regions.take().is_empty() {
            dimming.show();
        }
    });
    context.keep(decorations::on_did_change_visible_editors(|| dimming.show()));
    // A change of language closes a document too, and leaves it on screen.
    context.keep(workspace::on_did_close_document(|document| {
        let uri = document.uri().text();
        let old = dimming.regions.borrow_mut().remove(&uri);
        if old.is_some() {
            dimming.show();
        }
    }));
}

impl Dimming {
    fn show(&self) {
        for editor in decorations::visible_editors() {
            let uri = editor.document().uri().text();
            let regions = self.regions.borrow().get(&uri).cloned().unwrap_or_default();
            let range = |inactive::Range { start, end }| {
                JsValue::from(Range::new(start.line, start.character, end.line, end.character))
            };
            editor.decorate(&self.style, &regions.into_iter().map(range).collect::<Array>());
        }
    }
}
