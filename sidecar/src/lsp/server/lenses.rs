//! The line above each kernel: Run, Tune, Sanitize, and what it takes of the device.
//!
//! The figures come from the program that the driver has built anyway, after its verdict is out.
//! While the text is being edited, those of the last build that passed stay.

use std::sync::Arc;

use driver::Kernel;
use gen_lsp_types::{self as lsp, Uri};
use protocol::runs::{Mode, Selection};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::{Server, checks::Check};
use crate::lsp::to_proto;

#[derive(Default)]
pub(super) struct Lenses {
    /// For each open kernel, with the ID of the device that they are for.
    figures: FxHashMap<Uri, (u32, Arc<[Kernel]>)>,
    /// Whether the editor has asked for any. One that shows none costs the driver nothing.
    is_wanted: bool,
}

impl Server {
    pub(super) fn wants_figures(&self) -> bool {
        self.lenses.is_wanted || self.capabilities.pointer("/textDocument/codeLens").is_some()
    }

    pub(super) fn on_figures(&mut self, check: &Check, device: u32, kernels: Vec<Kernel>) {
        self.lenses.figures.retain(|uri, _| self.documents.get(uri).is_some());
        let new = (device, kernels.into());
        let has_changed = self.lenses.figures.insert(check.uri.clone(), new.clone()) != Some(new);
        if has_changed && self.client_can("/workspace/codeLens/refreshSupport") {
            self.client.request::<lsp::CodeLensRefreshRequest>(&());
        }
    }
}

pub(super) fn code_lens(server: &mut Server, id: Value, params: lsp::CodeLensParams) {
    server.lenses.is_wanted = true;
    let uri = params.text_document.uri;
    let check = server.checks.iter().find(|it| it.uri == uri && server.permit().is_some()).cloned();
    let device = server.target().map(|it| &it.device);
    let figures = (device.zip(server.lenses.figures.get(&uri)))
        .filter(|(device, figures)| device.id == figures.0)
        .map(|(device, figures)| (device.name.clone(), figures.1.clone()));
    server
        .answer_off_loop(id, move || Ok(check.map(|it| lenses(&it, figures)).unwrap_or_default()));
}

fn lenses(check: &Check, figures: Option<(String, Arc<[Kernel]>)>) -> Vec<Value> {
    let runnable = check.units().into_iter().filter(|it| it.template_error().is_none());
    let kernels: Vec<_> =
        runnable.flat_map(|unit| workspace::signature::kernels_in_focus(&unit)).collect();
    let mut lenses = Vec::new();
    for on_line in kernels.chunk_by(|a, b| a.1.start().line == b.1.start().line) {
        for (name, place) in on_line {
            let range = to_proto::range(&place.file, place.range.clone());
            let selection = Selection { uri: check.uri.0.clone(), kernel: Some(name.clone()) };
            // A macro may define several kernels at once.
            let which = if on_line.len() > 1 { format!(" {name}") } else { String::new() };
            let actions = Mode::ALL.map(|mode| {
                let title = format!("{}{which}", mode.title());
                json!({ "title": title, "command": mode.command(), "arguments": [selection] })
            });
            let uses = figures.as_ref().and_then(|(device, kernels)| {
                let title = kernels.iter().find(|it| it.name == *name)?.resources.to_string();
                Some(json!({ "title": title, "command": "", "tooltip": format!("On {device}") }))
            });
            let commands = actions.into_iter().chain(uses);
            lenses.extend(commands.map(|it| json!({ "range": range, "command": it })));
        }
    }
    lenses
}
