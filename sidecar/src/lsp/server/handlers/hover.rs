//! Hovers in kernels.

use gen_lsp_types as lsp;

use super::{host_code, host_hover};
use crate::lsp::{client::Result, server::snapshot::ServerSnapshot, to_proto};

/// A header that a kernel shares with the host program has the names of both.
pub(super) fn hover(
    snapshot: &ServerSnapshot,
    params: lsp::HoverParams,
) -> Result<Option<lsp::Hover>> {
    let in_kernel = snapshot.cursor(&params.text_document_position_params).and_then(|cursor| {
        let hover = cursor.hover()?;
        let range = to_proto::span(cursor.unit(), hover.span);
        Some(lsp::Hover { contents: to_proto::markdown(hover.markdown).into(), range })
    });
    let in_kernel =
        in_kernel.or_else(|| host_code::hover(snapshot, &params.text_document_position_params));
    // Our extension has its own hovers for the host API.
    if in_kernel.is_some() || snapshot.settings.client_commands {
        Ok(in_kernel)
    } else {
        host_hover::hover(snapshot, params)
    }
}
