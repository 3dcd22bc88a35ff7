//! Go to definition, declaration and type definition, and the links of includes.

use gen_lsp_types as lsp;
use ide::{Document, navigation::Navigation};
use project::FileRange;
use serde_json::{Value, json};

use crate::lsp::{
    client::Result, documents::Documents, server::snapshot::ServerSnapshot, to_proto,
};

type Params = lsp::TextDocumentPositionParams;

pub(super) fn definition(snapshot: &ServerSnapshot, params: Params) -> Result<Option<Value>> {
    let own = navigate(snapshot, &params, "definition", ide::navigation::definition);
    let has_any = |it: &Value| it.as_array().is_some_and(|it| !it.is_empty());
    Ok(own.clone().filter(has_any).or_else(|| definition_elsewhere(snapshot, &params)).or(own))
}

/// From a name in host code to its kernel, and from a name that a kernel lacks to the host or a neighbour.
fn definition_elsewhere(snapshot: &ServerSnapshot, params: &Params) -> Option<Value> {
    let (origin, places) = match snapshot.cursor(params) {
        Some(cursor) => {
            let (span, places) = cursor.definitions_elsewhere(&snapshot.workspace)?;
            (to_proto::span(cursor.unit(), span)?, places)
        }
        None => {
            let (range, kernels) = super::host_code::kernels_at(snapshot, params)?;
            (range, kernels.into_iter().map(|it| it.place).collect())
        }
    };
    let destination = |place: &FileRange| {
        let location = to_proto::location(&snapshot.documents, place);
        match snapshot.client_can("/textDocument/definition/linkSupport") {
            false => json!(location),
            true => json!(lsp::LocationLink {
                origin_selection_range: Some(origin),
                target_uri: location.uri,
                target_range: location.range,
                target_selection_range: location.range,
            }),
        }
    };
    (!places.is_empty()).then(|| places.iter().map(destination).collect())
}

pub(super) fn declaration(snapshot: &ServerSnapshot, params: Params) -> Result<Option<Value>> {
    Ok(navigate(snapshot, &params, "declaration", ide::navigation::declaration))
}

pub(super) fn type_definition(snapshot: &ServerSnapshot, params: Params) -> Result<Option<Value>> {
    Ok(navigate(snapshot, &params, "typeDefinition", ide::navigation::type_definition))
}

fn navigate(
    snapshot: &ServerSnapshot,
    params: &Params,
    capability: &str,
    feature: fn(&Document, usize) -> Option<Navigation>,
) -> Option<Value> {
    let cursor = snapshot.cursor(params)?;
    let (unit, found) = (cursor.unit(), feature(&cursor.document(), cursor.offset)?);
    let supports_links = snapshot.client_can(&format!("/textDocument/{capability}/linkSupport"));
    let destinations = found.destinations.iter().filter_map(|destination| {
        let location = to_proto::location(&snapshot.documents, &unit.place(destination.name)?);
        if !supports_links {
            return Some(json!(location));
        }
        Some(json!(lsp::LocationLink {
            origin_selection_range: to_proto::span(unit, found.origin),
            target_uri: location.uri,
            target_range: to_proto::span(unit, destination.whole)?,
            target_selection_range: location.range,
        }))
    });
    Some(destinations.collect())
}

/// For the command line.
pub(crate) fn location_of(place: &FileRange) -> lsp::Location {
    to_proto::location(&Documents::default(), place)
}

pub(super) fn links(
    snapshot: &ServerSnapshot,
    params: lsp::DocumentLinkParams,
) -> Result<Option<Vec<lsp::DocumentLink>>> {
    let Some(unit) = &snapshot.unit(&params.text_document.uri) else { return Ok(None) };
    let document = unit.document();
    let active = ide::links::links(&document).into_iter();
    let active = active.filter_map(|it| Some((it.span, unit.source_file(it.target)?.clone())));
    let inactive = ide::links::inactive_includes(&document).into_iter().filter_map(|range| {
        let (name, is_quoted) =
            (&document.text()[range.clone()], document.text()[range.end..].starts_with('"'));
        let target = unit
            .include_folders(is_quoted)
            .find_map(|it| snapshot.workspace.files.read(&it.join(name)).ok());
        Some((sema::Span::new(unit.focus, range), target?))
    });
    let links = active.chain(inactive).filter_map(|(span, file)| {
        let (range, target) = (to_proto::span(unit, span)?, Some(snapshot.documents.uri(&file)));
        Some(lsp::DocumentLink { range, target, tooltip: None, data: None })
    });
    Ok(Some(links.collect()))
}
