//! References and highlights.

use gen_lsp_types as lsp;
use hostcode::Mentions;
use project::FileRange;
use workspace::{Cursor, Workers};

use super::host_code;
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
        return Ok(in_host_file(snapshot, &params));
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
    let in_hosts = host_code::kernel_name(&cursor).map(|name| {
        let definitions = ide::navigation::definition(&cursor.document(), cursor.offset)
            .into_iter()
            .flat_map(|it| it.destinations);
        let kernels =
            definitions.filter_map(|it| cursor.unit().place(it.name)).chain(places.iter().cloned());
        uses_in_hosts(snapshot, &name, &Vec::from_iter(kernels))
    });
    let places = [places, in_hosts.unwrap_or_default()].concat();
    let files = places
        .chunk_by(|a, b| a.file == b.file)
        .map(|it| (snapshot.documents.uri(&it[0].file), it));
    let all = files.flat_map(|(uri, places)| {
        let range = |it: &project::FileRange| to_proto::range(&it.file, it.range.clone());
        places.iter().map(move |it| lsp::Location { uri: uri.clone(), range: range(it) })
    });
    Ok(Some(all.collect()))
}

/// For a name in a kernel string, or a kernel's name in host code. The rest belongs to the host's own language server.
fn in_host_file(
    snapshot: &ServerSnapshot,
    params: &lsp::ReferenceParams,
) -> Option<Vec<lsp::Location>> {
    let at = &params.text_document_position_params;
    let (name, mut places, declarations): (_, Vec<FileRange>, Vec<FileRange>) =
        match snapshot.cursor(at) {
            Some(cursor) => {
                let (document, unit) = (cursor.document(), cursor.unit());
                let uses = ide::highlights::highlights(&document, cursor.offset)
                    .into_iter()
                    .filter_map(|it| unit.place(it.span));
                let definitions = ide::navigation::definition(&document, cursor.offset)
                    .into_iter()
                    .flat_map(|it| it.destinations);
                (
                    host_code::kernel_name(&cursor),
                    uses.collect(),
                    definitions.filter_map(|it| unit.place(it.name)).collect(),
                )
            }
            None => {
                let (_, kernels) = host_code::kernels_at(snapshot, at)?;
                let places: Vec<FileRange> = kernels.iter().map(|it| it.place.clone()).collect();
                (Some(kernels[0].name.clone()), places.clone(), places)
            }
        };
    places.retain(|it| params.context.include_declaration || !declarations.contains(it));
    places.extend(name.map(|it| uses_in_hosts(snapshot, &it, &declarations)).unwrap_or_default());
    Some(places.iter().map(|it| to_proto::location(&snapshot.documents, it)).collect())
}

/// Where host code names and launches a kernel. A launch that spells the name is listed once.
fn uses_in_hosts(snapshot: &ServerSnapshot, name: &str, kernels: &[FileRange]) -> Vec<FileRange> {
    let Mentions { names, shared_names, mut launches } =
        host_code::mentions(snapshot, name, kernels);
    let mut places = [names, shared_names].concat();
    launches.retain(|launch| {
        !places.iter().any(|it| it.file == launch.file && launch.range.contains(&it.range.start))
    });
    places.extend(launches);
    places.sort_by_key(|it| (it.file.path().to_owned(), it.range.start));
    places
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

/// `None` in a host program's file, where rename belongs to that language's own server.
pub(super) fn own_cursor(
    snapshot: &ServerSnapshot,
    at: &lsp::TextDocumentPositionParams,
) -> Option<Cursor> {
    snapshot.unit(&at.text_document.uri).and_then(|_| snapshot.cursor(at))
}

pub(super) fn file_is_gone() -> Error {
    Error::new(ErrorCode::RequestFailed, "A file was deleted during the search. Try again.")
}
