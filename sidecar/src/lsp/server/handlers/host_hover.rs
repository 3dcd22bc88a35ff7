//! Hovers on the names of the host API, for editors that send us their C, C++ and Java files.

use gen_lsp_types as lsp;

use crate::lsp::{client::Result, from_proto, server::snapshot::ServerSnapshot, to_proto};

/// `None` in a kernel, where these names mean nothing.
pub(super) fn hover(
    snapshot: &ServerSnapshot,
    params: lsp::HoverParams,
) -> Result<Option<lsp::Hover>> {
    let lsp::TextDocumentPositionParams { text_document, position } =
        params.text_document_position_params;
    let Some(document) = snapshot.documents.get(&text_document.uri).filter(|it| !it.is_kernel)
    else {
        return Ok(None);
    };
    let file = &document.file;
    let word = reference::word_at(file.text(), from_proto::offset(file, position));
    Ok(reference::host::markdown(&file.text()[word.clone()]).map(|value| lsp::Hover {
        contents: lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value }.into(),
        range: Some(to_proto::range(file, word)),
    }))
}
