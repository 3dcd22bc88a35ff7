//! References and highlights.

use gen_lsp_types as lsp;
use workspace::{Cursor, Workers};

use crate::lsp::{
    client::{Error, ErrorCode, Result},
    server::snapshot::ServerSnapshot,
    to_proto,
};

/// hashcat names `u32` hundreds of thousands of times, and such a list would stall the editor.
const MAX_REFERENCES: usize = 10_000;

pub(super) fn references(
    snapshot: &ServerSnapshot,
    params: lsp::ReferenceParams,
) -> Result<Option<Vec<lsp::Location>>> {
    let Some(cursor) = own_cursor(snapshot, &params.text_document_position_params) else {
        return Ok(None);
    };
    let origin = &cursor.unit().file;
    let mut found = snapshot.search(Some(origin), |index| {
        ide::references::references(index, &cursor.document(), cursor.offset)
    });
    found.retain(|it| params.context.include_declaration || !it.is_declaration);
    if found.len() > MAX_REFERENCES && !snapshot.is_cancelled() {
        let message =
            format!("There are {} references. The first {MAX_REFERENCES} are shown.", found.len());
        snapshot.client.show(lsp::MessageType::Info, message);
        found.sort_by_key(|reference| {
            (
                reference.location.path.as_os_str() != origin.path().as_os_str(),
                !reference.is_declaration,
            )
        });
        found.truncate(MAX_REFERENCES);
        found.sort();
    }
    let locations: Vec<ide::Location> = found.into_iter().map(|it| it.location).collect();
    let places = snapshot.workspace.file_ranges(&locations).ok_or_else(file_is_gone)?;
    let files = places
        .chunk_by(|a, b| a.file == b.file)
        .map(|it| (snapshot.documents.uri(&it[0].file), it));
    let all = files.flat_map(|(uri, places)| {
        let range = |it: &project::FileRange| to_proto::range(&it.file, it.range.clone());
        places.iter().map(move |it| lsp::Location { uri: uri.clone(), range: range(it) })
    });
    Ok(Some(all.collect()))
}

pub(super) fn highlights(
    snapshot: &ServerSnapshot,
    params: lsp::TextDocumentPositionParams,
) -> Result<Option<Vec<lsp::DocumentHighlight>>> {
    use lsp::DocumentHighlightKind::{Read, Write};
    let Some(cursor) = snapshot.cursor(&params) else { return Ok(None) };
    let found = ide::highlights::highlights(&cursor.document(), cursor.offset).into_iter();
    let highlights = found.filter_map(|highlight| {
        let (range, kind) = (
            to_proto::span(cursor.unit(), highlight.span)?,
            if highlight.is_write { Write } else { Read },
        );
        Some(lsp::DocumentHighlight { range, kind: Some(kind) })
    });
    Ok(Some(highlights.collect()))
}

/// In a host program's file, references and rename belong to that language's own server.
pub(super) fn own_cursor(
    snapshot: &ServerSnapshot,
    at: &lsp::TextDocumentPositionParams,
) -> Option<Cursor> {
    snapshot.unit(&at.text_document.uri).and_then(|_| snapshot.cursor(at))
}

pub(super) fn file_is_gone() -> Error {
    Error::new(ErrorCode::RequestFailed, "A file was deleted during the search. Try again.")
}
