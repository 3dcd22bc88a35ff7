//! The code lenses above each kernel: Run, Debug, Tune, Sanitize, and the kernel's resource usage.
//!
//! The resource usage is queried from the program that the driver has built anyway, after its diagnostics are
//! published. While the text is being edited, that of the last successful build is shown.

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
    /// The driver's description of the kernels in each open file, with the ID of the device that it is for.
    kernel_resources: FxHashMap<Uri, (u32, Arc<[Kernel]>)>,
    /// Whether the editor has requested code lenses. The driver is not queried for an editor that shows none.
    is_wanted: bool,
}

impl Server {
    pub(super) fn wants_kernel_resources(&self) -> bool {
        self.lenses.is_wanted || self.capabilities.pointer("/textDocument/codeLens").is_some()
    }

    pub(super) fn on_kernels_described(
        &mut self,
        check: &Check,
        device: u32,
        kernels: Vec<Kernel>,
    ) {
        self.lenses.kernel_resources.retain(|uri, _| self.documents.get(uri).is_some());
        let new = (device, kernels.into());
        let has_changed =
            self.lenses.kernel_resources.insert(check.uri.clone(), new.clone()) != Some(new);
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
    let kernel_resources = (device.zip(server.lenses.kernel_resources.get(&uri)))
        .filter(|(device, kernel_resources)| device.id == kernel_resources.0)
        .map(|(device, kernel_resources)| (device.name.clone(), kernel_resources.1.clone()));
    server.answer_off_loop(id, move || {
        Ok(check.map(|it| lenses(&it, kernel_resources)).unwrap_or_default())
    });
}

fn lenses(check: &Check, kernel_resources: Option<(String, Arc<[Kernel]>)>) -> Vec<Value> {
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
            let mut actions = Vec::from(Mode::LENSES.map(|it| (it.title(), it.command())));
            actions.insert(1, ("Debug", protocol::debug::COMMAND));
            let actions = actions.into_iter().map(|(title, command)| {
                json!({ "title": format!("{title}{which}"), "command": command, "arguments": [selection] })
            });
            let uses = kernel_resources.as_ref().and_then(|(device, kernels)| {
                let title = kernels.iter().find(|it| it.name == *name)?.resources.to_string();
                Some(json!({ "title": title, "command": "", "tooltip": format!("On {device}") }))
            });
            let commands = actions.chain(uses);
            lenses.extend(commands.map(|it| json!({ "range": range, "command": it })));
        }
    }
    lenses
}
