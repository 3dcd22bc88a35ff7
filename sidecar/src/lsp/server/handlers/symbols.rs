//! The outline, folding ranges and the workspace's symbols.

use gen_lsp_types as lsp;
use ide::{Kind, folding::FoldKind, outline::Item};
use serde_json::{Value, json};
use workspace::Unit;

use crate::lsp::{client::Result, server::snapshot::ServerSnapshot, to_proto};

const MAX_WORKSPACE_SYMBOLS: usize = 256;

pub(super) fn outline(
    snapshot: &ServerSnapshot,
    params: lsp::DocumentSymbolParams,
) -> Result<Option<Vec<Value>>> {
    let uri = &params.text_document.uri;
    let Some(unit) = &snapshot.unit(uri) else { return Ok(None) };
    let items = ide::outline::outline(&unit.document());
    if snapshot.client_can("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport") {
        return Ok(Some(tree(unit, &items)));
    }
    let mut rows = Vec::new();
    flatten(unit, uri, &items, None, &mut rows);
    Ok(Some(rows))
}

fn tree(unit: &Unit, items: &[Item]) -> Vec<Value> {
    let symbol = |item: &Item| {
        Some(json!({
            "name": item.name,
            "detail": item.detail,
            "kind": kind(item.kind),
            "range": to_proto::span(unit, item.span)?,
            "selectionRange": to_proto::span(unit, item.name_span)?,
            "children": tree(unit, &item.children),
        }))
    };
    items.iter().filter_map(symbol).collect()
}

fn flatten(
    unit: &Unit,
    uri: &lsp::Uri,
    items: &[Item],
    container: Option<&str>,
    rows: &mut Vec<Value>,
) {
    for item in items {
        let location =
            to_proto::span(unit, item.span).map(|range| lsp::Location { uri: uri.clone(), range });
        rows.extend(location.map(|it| row(&item.name, item.kind, container, it)));
        flatten(unit, uri, &item.children, Some(&item.name), rows);
    }
}

pub(super) fn workspace_symbols(
    snapshot: &ServerSnapshot,
    params: lsp::WorkspaceSymbolParams,
) -> Result<Vec<Value>> {
    let found = snapshot.search(None, |index| index.symbols(&params.query, MAX_WORKSPACE_SYMBOLS));
    let rows = found.into_iter().map(|found| {
        let start = lsp::Position { line: found.position.line, character: found.position.column };
        let end = lsp::Position {
            character: start.character + found.symbol.name.encode_utf16().count() as u32,
            ..start
        };
        let location =
            lsp::Location { uri: snapshot.uri(&found.path), range: lsp::Range { start, end } };
        row(&found.symbol.name, found.symbol.kind, found.symbol.container.as_deref(), location)
    });
    Ok(rows.collect())
}

/// LSP has no kind for a kernel, and such a row has no detail, so its container says it.
fn row(name: &str, what: Kind, container: Option<&str>, location: lsp::Location) -> Value {
    let container = if what == Kind::Kernel { "kernel" } else { container.unwrap_or_default() };
    json!({ "name": name, "kind": kind(what), "location": location, "containerName": container })
}

fn kind(kind: Kind) -> lsp::SymbolKind {
    use lsp::SymbolKind as Lsp;
    match kind {
        Kind::Kernel | Kind::Function => Lsp::Function,
        Kind::Method => Lsp::Method,
        Kind::Variable | Kind::Parameter => Lsp::Variable,
        Kind::Field => Lsp::Field,
        Kind::Enumerator => Lsp::EnumMember,
        Kind::Struct | Kind::Union => Lsp::Struct,
        Kind::Enum => Lsp::Enum,
        Kind::Typedef => Lsp::Class,
        Kind::Namespace => Lsp::Namespace,
        Kind::Macro => Lsp::Constant,
        Kind::Label => Lsp::Key,
    }
}

pub(super) fn folds(
    snapshot: &ServerSnapshot,
    params: lsp::FoldingRangeParams,
) -> Result<Option<Vec<lsp::FoldingRange>>> {
    let Some(unit) = &snapshot.unit(&params.text_document.uri) else { return Ok(None) };
    let folds = ide::folding::folds(unit.file.text()).into_iter().map(|fold| lsp::FoldingRange {
        start_line: fold.first_line,
        start_character: None,
        end_line: fold.last_line,
        end_character: None,
        kind: match fold.kind {
            FoldKind::Code => None,
            FoldKind::Comment => Some(lsp::FoldingRangeKind::Comment),
            FoldKind::Includes => Some(lsp::FoldingRangeKind::Imports),
            FoldKind::Region => Some(lsp::FoldingRangeKind::Region),
        },
        collapsed_text: None,
    });
    Ok(Some(folds.collect()))
}
