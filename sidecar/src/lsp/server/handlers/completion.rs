//! Completion lists, and the documentation of the row that the user is on.

use gen_lsp_types as lsp;
use ide::{
    Kind,
    completion::{Item, ItemKind},
};
use serde::{Deserialize, Serialize};
use serde_json::{
    Value, json,
    value::{RawValue, to_raw_value},
};
use workspace::Cursor;

use crate::lsp::{
    client::Result,
    server::{Server, snapshot::ServerSnapshot},
    to_proto,
};

/// More than a user scrolls through. The editor asks again as they type on.
const MAX_ITEMS: usize = 100;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct List {
    is_incomplete: bool,
    items: Vec<Row>,
}

/// LSP's `CompletionItem`, with only what we fill in.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Row {
    label: String,
    kind: lsp::CompletionItemKind,
    #[serde(skip_serializing_if = "String::is_empty")]
    detail: String,
    sort_text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    text_edit: Option<lsp::TextEdit>,
    /// For a user-defined name, the [`Origin`] of the completion, which `completionItem/resolve` needs.
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Box<RawValue>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Origin(lsp::Uri, u32, u32);

/// Inside the function that is being edited, this responds on the main loop, as handing over to another thread would
/// take longer.
pub(super) fn completion(server: &mut Server, id: Value, params: lsp::CompletionParams) {
    let snapshot = server.snapshot();
    match snapshot.cursor_in_edit(&params.text_document_position_params) {
        Some(cursor) => server.client.respond(&id, list(&cursor, &params)),
        None => server.answer_off_loop(id, move || {
            let at = &params.text_document_position_params;
            snapshot
                .cursor(at)
                .map_or_else(|| Ok(kernel_names(&snapshot, at)), |cursor| list(&cursor, &params))
        }),
    }
}

fn kernel_names(snapshot: &ServerSnapshot, at: &lsp::TextDocumentPositionParams) -> Option<List> {
    let (range, names) = super::host_code::completions(snapshot, at)?;
    let row = |hostcode::Completion { name, parameters: detail }| Row {
        text_edit: Some(lsp::TextEdit { range, new_text: name.clone() }),
        sort_text: name.clone(),
        label: name,
        kind: lsp::CompletionItemKind::Function,
        detail,
        data: None,
    };
    Some(List { is_incomplete: false, items: names.into_iter().map(row).collect() })
}

fn list(cursor: &Cursor, params: &lsp::CompletionParams) -> Result<Option<List>> {
    let at = &params.text_document_position_params;
    let completions = cursor.completions(MAX_ITEMS);
    let is_triggered = params
        .context
        .as_ref()
        .is_some_and(|it| it.trigger_kind == lsp::CompletionTriggerKind::TriggerCharacter);
    if is_triggered && completions.is_general {
        return Ok(Some(List::default()));
    }
    let is_incomplete = completions.is_incomplete;
    let typed =
        to_proto::span(cursor.unit(), sema::Span::new(cursor.unit().focus, completions.typed));
    let start = typed.map_or(at.position, |it| it.start);
    let origin = Origin(at.text_document.uri.clone(), start.line, start.character);
    Ok(Some(List { is_incomplete, items: rows(completions.items, typed, Some(&origin)) }))
}

/// The whole list, for the command line.
pub(crate) fn completion_items(cursor: &Cursor) -> Vec<Row> {
    let completions = cursor.completions(usize::MAX);
    let typed =
        to_proto::span(cursor.unit(), sema::Span::new(cursor.unit().focus, completions.typed));
    rows(completions.items, typed, None)
}

/// The item goes back as it came, with whatever the editor added to it.
pub(super) fn resolve(snapshot: &ServerSnapshot, mut item: Value) -> Result<Value> {
    let Some(label) = item["label"].as_str() else { return Ok(item) };
    let described = match Origin::deserialize(&item["data"]) {
        Ok(Origin(uri, line, character)) => {
            let text_document = lsp::TextDocumentIdentifier { uri };
            let at = lsp::TextDocumentPositionParams {
                text_document,
                position: lsp::Position { line, character },
            };
            snapshot
                .cursor(&at)
                .and_then(|it| ide::completion::describe(&it.document(), it.offset, label))
        }
        Err(_) => {
            let detail = reference::function(label).map(reference::Function::label);
            Some((detail.unwrap_or_default(), reference::documentation(label)))
        }
    };
    let (detail, text) = described.unwrap_or_default();
    if item["detail"].is_null() && !detail.is_empty() {
        item["detail"] = detail.into();
    }
    if let Some(text) = text {
        item["documentation"] = json!(to_proto::markdown(text));
    }
    Ok(item)
}

fn rows(items: Vec<Item>, typed: Option<lsp::Range>, origin: Option<&Origin>) -> Vec<Row> {
    // Written once, and copied into each row.
    let origin: Option<Box<RawValue>> = origin.and_then(|it| to_raw_value(it).ok());
    let row = |(index, item): (usize, Item)| {
        // An editor's idea of a word ends at the `-` or the `.` of a file's name.
        let range = typed.filter(|_| matches!(item.kind, ItemKind::Header | ItemKind::Folder));
        Row {
            text_edit: range.map(|range| lsp::TextEdit { range, new_text: item.label.clone() }),
            label: item.label,
            kind: kind(item.kind),
            detail: item.detail,
            sort_text: format!("{index:05}"),
            data: origin.as_ref().filter(|_| !item.is_built_in).cloned(),
        }
    };
    items.into_iter().enumerate().map(row).collect()
}

fn kind(kind: ItemKind) -> lsp::CompletionItemKind {
    use lsp::CompletionItemKind as Lsp;
    match kind {
        ItemKind::Name(Kind::Kernel | Kind::Function) => Lsp::Function,
        ItemKind::Name(Kind::Method) => Lsp::Method,
        ItemKind::Name(Kind::Variable | Kind::Parameter) => Lsp::Variable,
        ItemKind::Name(Kind::Field) | ItemKind::Swizzle => Lsp::Field,
        ItemKind::Name(Kind::Enumerator) => Lsp::EnumMember,
        ItemKind::Name(Kind::Struct | Kind::Union) => Lsp::Struct,
        ItemKind::Name(Kind::Enum) => Lsp::Enum,
        ItemKind::Name(Kind::Typedef) => Lsp::Class,
        ItemKind::Name(Kind::Namespace) | ItemKind::Extension => Lsp::Module,
        ItemKind::Name(Kind::Macro) => Lsp::Constant,
        ItemKind::Name(Kind::Label) => Lsp::Reference,
        ItemKind::Keyword => Lsp::Keyword,
        ItemKind::Attribute => Lsp::Property,
        ItemKind::Header => Lsp::File,
        ItemKind::Folder => Lsp::Folder,
    }
}
