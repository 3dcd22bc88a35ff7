//! The queries that cross between host code and its kernels. Each adds to what the host's own language server says.

use std::sync::Arc;

use gen_lsp_types as lsp;
use hostcode::{Completion, Linker, Mentions};
use project::{FileRange, SourceFile};
use protocol::status::{SaveInferredParams, SavedInference};
use serde_json::{Value, json};
use workspace::{Cursor, signature::Signature};

use crate::lsp::{
    client::{Error, ErrorCode, Result},
    from_proto,
    server::snapshot::ServerSnapshot,
    to_proto,
};

type Position = lsp::TextDocumentPositionParams;

/// `None` unless the document is a host file.
fn ask<T>(
    snapshot: &ServerSnapshot,
    uri: &lsp::Uri,
    question: impl FnOnce(Linker<'_>, &Arc<SourceFile>) -> Option<T>,
) -> Option<T> {
    let check = snapshot.check_or_host(uri).filter(|it| it.host.is_some())?;
    snapshot.hosts.as_ref()?.ask(&snapshot.workspace, |linker| {
        question(linker.with_strings(&check.units()), &check.file)
    })
}

/// The kernel's name under the cursor, and the kernels that it may mean.
pub(super) fn kernels_at(
    snapshot: &ServerSnapshot,
    at: &Position,
) -> Option<(lsp::Range, Vec<Signature>)> {
    ask(snapshot, &at.text_document.uri, |mut linker, file| {
        let (range, kernels) = linker.definitions(file, from_proto::offset(file, at.position))?;
        (!kernels.is_empty()).then(|| (to_proto::range(file, range), kernels))
    })
}

pub(super) fn hover(snapshot: &ServerSnapshot, at: &Position) -> Option<lsp::Hover> {
    let (range, kernels) = kernels_at(snapshot, at)?;
    let describe = |kernel: &Signature| {
        let parameters = kernel
            .parameters
            .iter()
            .enumerate()
            .map(|(index, it)| format!("\n    /* {index} */ {}", it.declaration));
        ide::markdown::code_block(&format!(
            "kernel void {}({})",
            kernel.name,
            Vec::from_iter(parameters).join(",")
        ))
    };
    let text = Vec::from_iter(kernels.iter().map(describe)).join("\n\n");
    Some(lsp::Hover { contents: to_proto::markdown(text).into(), range: Some(range) })
}

/// The range of the kernel's name that is being typed, and the kernels that may stand there.
pub(super) fn completions(
    snapshot: &ServerSnapshot,
    at: &Position,
) -> Option<(lsp::Range, Vec<Completion>)> {
    let file = &snapshot.check_or_host(&at.text_document.uri).filter(|it| it.host.is_some())?.file;
    let offset = from_proto::offset(file, at.position);
    // `program.` parses only with a name after it.
    let lacks_name = file.text()[..offset].ends_with('.')
        && !file.text()[offset..].starts_with(char::is_alphanumeric);
    let completed =
        if lacks_name { Arc::new(file.edited(offset..offset, "a")) } else { file.clone() };
    let mut workspace = snapshot.workspace.clone();
    workspace.files.set_buffer(completed.clone());
    let (range, names) = snapshot
        .hosts
        .as_ref()?
        .with(&completed)
        .ask(&workspace, |mut it| it.completions(&completed, offset))?;
    Some((to_proto::range(file, range.start..range.end - usize::from(lacks_name)), names))
}

pub(super) fn inlay_hints(
    snapshot: &ServerSnapshot,
    params: &lsp::InlayHintParams,
) -> Option<Value> {
    ask(snapshot, &params.text_document.uri, |mut linker, file| {
        let range = from_proto::range(file, params.range);
        let hints = linker
            .hints(file)
            .into_iter()
            .filter(|it| (range.start..=range.end).contains(&it.offset));
        let hints = hints.map(|hint| {
            json!({
                "position": to_proto::position(file, hint.offset),
                "label": [{ "value": format!("{}:", hint.declaration), "location": to_proto::location(&snapshot.documents, &hint.parameter) }],
                "kind": lsp::InlayHintKind::Parameter,
                "paddingRight": true,
            })
        });
        Some(hints.collect())
    })
}

/// Where host code uses the kernel with this name, which is written at one of `places`.
pub(super) fn mentions(snapshot: &ServerSnapshot, name: &str, places: &[FileRange]) -> Mentions {
    let is_it = |kernel: &FileRange| {
        places.iter().any(|it| it.file.is_same_file(&kernel.file) && it.range == kernel.range)
    };
    let found = snapshot
        .hosts
        .as_ref()
        .map(|it| it.ask(&snapshot.workspace, |mut linker| linker.mentions(name, is_it)));
    found.unwrap_or_default()
}

/// The name under the cursor, if it is a kernel's.
pub(super) fn kernel_name(cursor: &Cursor) -> Option<String> {
    let document = cursor.document();
    let name = &document.text()[reference::word_at(document.text(), cursor.offset)];
    workspace::signature::kernel_names(cursor.unit()).find(|it| *it == name).map(str::to_owned)
}

pub(super) fn save_inferred(
    snapshot: &ServerSnapshot,
    params: SaveInferredParams,
) -> Result<SavedInference> {
    let refusal = |reason: String| Error::new(ErrorCode::RequestFailed, reason);
    let check = snapshot
        .check_or_host(&params.uri.into())
        .ok_or_else(|| refusal("Open a kernel first.".to_owned()))?;
    let unit = check
        .units()
        .into_iter()
        .next()
        .ok_or_else(|| refusal("This file has no kernel.".to_owned()))?;
    let edit = workspace::save_inference(&unit, &check.workspace).map_err(refusal)?;
    Ok(SavedInference {
        manifest: snapshot.documents.uri(&edit.edit.span.file).0,
        edit: to_proto::manifest_edit(&snapshot.documents, &edit),
    })
}
