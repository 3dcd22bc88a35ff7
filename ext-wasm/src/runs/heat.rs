//! The last profile's costs in a column before the lines of the source, with their figures on hover.
//!
//! An icon in the editor's own margin would keep a click there from setting a breakpoint.

use std::cell::RefCell;
use std::collections::HashSet;

use js_sys::Array;
use protocol::runs::{Line, text};
use serde_json::json;
use wasm_bindgen::JsValue;

use crate::extension::Extension;
use crate::vscode::languages::Range;
use crate::vscode::types::{MarkdownString, Uri};
use crate::vscode::{changes, decorations, js};

pub(super) struct Heat {
    style: JsValue,
    /// Each with the URI of its file.
    lines: RefCell<Vec<(String, Line)>>,
    /// The documents that have changed since the run began. The lines no longer fit them.
    edited: RefCell<HashSet<String>>,
}

impl Heat {
    pub(super) fn new(Extension { context, .. }: &Extension) -> &'static Heat {
        let before = json!({ "width": "4ch", "margin": "0 1ch 0 0", "height": "100%", "contentText": "\u{a0}" });
        let style = decorations::create_style(&json!({ "before": before }));
        context.keep(style.clone());
        let heat: &Heat = Box::leak(Box::new(Heat {
            style,
            lines: RefCell::default(),
            edited: RefCell::default(),
        }));
        context.keep(decorations::on_did_change_visible_editors(|| heat.draw()));
        context.keep(changes::on_did_change_document(|change| {
            if change.has_edits() && heat.edited.borrow_mut().insert(change.document().uri().text())
            {
                heat.draw();
            }
        }));
        heat
    }

    /// For a run that begins, and for a panel that closes.
    pub(super) fn clear(&self) {
        self.edited.take();
        self.show(&[]);
    }

    pub(super) fn show(&self, lines: &[Line]) {
        self.lines.replace(
            lines.iter().map(|it| (Uri::file(&it.location.file).text(), it.clone())).collect(),
        );
        self.draw();
    }

    fn draw(&self) {
        let lines = self.lines.borrow();
        let hottest = lines.first().map_or(1.0, |it| it.1.cost);
        for editor in decorations::visible_editors() {
            let (document, uri) = (editor.document(), editor.document().uri().text());
            let own = Vec::from_iter(
                lines
                    .iter()
                    .filter(|it| it.0 == uri && !self.edited.borrow().contains(&uri))
                    .map(|it| &it.1),
            );
            // Every line gets the column, so that the code stays aligned.
            let decoration = |index: u32| match own.iter().find(|it| it.location.line == index + 1)
            {
                Some(line) => js::object([
                    (
                        "range",
                        Range::new(
                            index,
                            0,
                            index,
                            document.line(index).encode_utf16().count() as u32,
                        )
                        .into(),
                    ),
                    ("hoverMessage", MarkdownString::new(&hover(line)).into()),
                    ("renderOptions", js::to_js(&cell(line, hottest))),
                ]),
                None => js::object([("range", Range::new(index, 0, index, 0).into())]),
            };
            let count = if own.is_empty() { 0 } else { document.line_count() };
            editor.decorate(&self.style, &(0..count).map(decoration).collect::<Array>());
        }
    }
}

fn cell(line: &Line, hottest: f64) -> serde_json::Value {
    let color = format!("rgba(240, 90, 30, {:.2})", 0.08 + 0.6 * line.cost / hottest);
    json!({ "before": { "contentText": format!("{:\u{a0}>4}", text::percent(line.cost)), "backgroundColor": color } })
}

fn hover(line: &Line) -> String {
    format!(
        "**About {} of the kernel's cost**\n\n{}",
        text::percent(line.cost),
        line.figures().join(" · ")
    )
}
