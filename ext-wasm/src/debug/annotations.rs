//! Values beside the lines of a paused kernel, and the expression under the pointer.
//!
//! A kernel may be a string in a file of any language. So the providers are for all, but exist only while the active
//! session is ours.

use std::cell::RefCell;

use js_sys::Array;
use protocol::debug::{Annotation, CHANGED, ExpressionAt, FrameParams, InlineValues, PlaceParams};
use protocol::runs::Location;
use wasm_bindgen::prelude::*;

use super::KIND;
use crate::extension::Extension;
use crate::vscode::debug::{self, Disposable, EvaluatableExpression, InlineValueText};
use crate::vscode::js::{self, Result};
use crate::vscode::languages::{Position, Range};
use crate::vscode::types::{EventEmitter, TextDocument, Uri};

pub(super) fn activate(extension: &'static Extension) {
    let changed: &EventEmitter = Box::leak(Box::default());
    let registered = RefCell::<Vec<Disposable>>::default();
    extension.context.keep(debug::on_custom_event(CHANGED, || changed.fire(&JsValue::UNDEFINED)));
    extension.context.keep(debug::on_did_change_active_session(&js::function0(move || {
        registered.take().iter().for_each(Disposable::dispose);
        if debug::active_session(KIND).is_some() {
            let providers = [
                debug::register_inline_values(changed, inline_values),
                debug::register_hover_expressions(expression_at),
            ];
            registered.replace(providers.into());
        }
    })));
}

async fn inline_values(document: TextDocument, frame_id: u64) -> Result<JsValue> {
    let Some(session) = debug::active_session(KIND) else { return Ok(JsValue::UNDEFINED) };
    // The kernel may be running again by now.
    let all = session
        .request::<InlineValues>(&FrameParams { frame_id })
        .await
        .unwrap_or_default()
        .annotations;
    let here = all.iter().filter(|it| Uri::file(&it.start.file).text() == document.uri().text());
    Ok(here.map(|it| InlineValueText::new(&range(it), &it.text)).collect::<Array>().into())
}

async fn expression_at(document: TextDocument, position: Position) -> Result<JsValue> {
    let Some((session, frame_id)) = debug::active_session(KIND).zip(debug::active_frame()) else {
        return Ok(JsValue::UNDEFINED);
    };
    let location = Location {
        file: document.uri().fs_path(),
        line: position.line() + 1,
        column: position.character() + 1,
    };
    let found = session
        .request::<ExpressionAt>(&PlaceParams { frame_id, location })
        .await
        .unwrap_or_default();
    Ok(found
        .annotations
        .first()
        .map_or(JsValue::UNDEFINED, |it| EvaluatableExpression::new(&range(it), &it.text).into()))
}

fn range(Annotation { start, end, .. }: &Annotation) -> Range {
    Range::new(start.line - 1, start.column - 1, end.line - 1, end.column - 1)
}
