//! Follows the editor's buffers.

use std::{sync::Arc, time::Duration};

use gen_lsp_types as lsp;

use crate::lsp::{
    client::{Error, ErrorCode, Result},
    documents::Document,
    from_proto,
    server::Server,
    transport::{DidChangeParams, Version},
};

pub(super) fn did_open(server: &mut Server, params: lsp::DidOpenTextDocumentParams) -> Result<()> {
    let lsp::TextDocumentItem { uri, language_id, version, text } = params.text_document;
    let folder = server.workspace.project.folders.first().map(|it| it.path.as_path());
    let path = from_proto::document_path(&uri, folder);
    let is_kernel = language_id.to_string() == "opencl" || project::is_opencl_path(&path);
    server.hosts.open(&uri, &language_id.to_string(), &path);
    let file = server.workspace.files.with_text(path, &text);
    set_document(server, &uri, Document { version, file, is_kernel }, Duration::ZERO);
    Ok(())
}

pub(super) fn did_change(server: &mut Server, params: DidChangeParams) -> Result<()> {
    let Version { uri, version } = params.text_document;
    let mut document = server.documents.get(&uri).cloned().ok_or_else(|| not_open(&uri))?;
    if version == document.version && server.may_repeat_edits(&document.file) {
        return Ok(());
    }
    for change in params.content_changes {
        let old = &document.file;
        document.file = Arc::new(match change.range {
            None => old.with_text(&change.text),
            Some(range) => old.edited(from_proto::range(old, range), &change.text),
        });
    }
    set_document(server, &uri, Document { version, ..document }, server.build_delay());
    Ok(())
}

pub(super) fn did_close(
    server: &mut Server,
    params: lsp::DidCloseTextDocumentParams,
) -> Result<()> {
    let uri = params.text_document.uri;
    let file = server.documents.get(&uri).ok_or_else(|| not_open(&uri))?.file.clone();
    server.stop_checking(&uri);
    server.documents.remove(&uri);
    server.workspace.files.remove_buffer(&file);
    // Its readers now see what is on the disk.
    server.checks.poll_soon();
    server.hosts.read_soon();
    Ok(())
}

pub(super) fn disk_changed<Params>(server: &mut Server, _: Params) -> Result<()> {
    server.checks.poll_soon();
    server.hosts.read_soon();
    Ok(())
}

fn set_document(server: &mut Server, uri: &lsp::Uri, document: Document, delay: Duration) {
    let file = document.file.clone();
    server.workspace.files.set_buffer(file.clone());
    server.documents.insert(uri.clone(), document);
    server.check(uri, delay);
    server.check_readers(&file);
    server.on_host_or_kernel_edited(uri);
}

fn not_open(uri: &lsp::Uri) -> Error {
    Error::new(ErrorCode::InvalidParams, format!("{} is not open", uri.0))
}
