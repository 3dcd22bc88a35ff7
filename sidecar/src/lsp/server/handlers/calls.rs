//! Signature help, and parameters' names as inlay hints.

use gen_lsp_types as lsp;
use ide::signature_help::Signature;
use serde_json::{Value, json};

use crate::lsp::{client::Result, from_proto, server::snapshot::ServerSnapshot, to_proto};

pub(super) fn signature_help(
    snapshot: &ServerSnapshot,
    params: lsp::TextDocumentPositionParams,
) -> Result<Option<Value>> {
    let cursor = snapshot.cursor(&params);
    let Some(help) =
        cursor.and_then(|it| ide::signature_help::signature_help(&it.document(), it.offset))
    else {
        return Ok(None);
    };
    let supports_offsets = snapshot.client_can(
        "/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport",
    );
    let signature = |overload: &Signature| {
        let units = |offset: usize| overload.label[..offset].encode_utf16().count();
        let parameters = overload.parameters.iter().map(|range| match supports_offsets {
            true => json!({ "label": [units(range.start), units(range.end)] }),
            false => json!({ "label": overload.label[range.clone()] }),
        });
        let mut signature = json!({
            "label": overload.label,
            "parameters": parameters.collect::<Value>(),
            "activeParameter": overload.parameter_of(help.argument),
        });
        if let Some(text) = &overload.documentation {
            signature["documentation"] = json!(to_proto::markdown(text.clone()));
        }
        signature
    };
    Ok(Some(json!({
        "signatures": help.signatures.iter().map(signature).collect::<Value>(),
        "activeSignature": help.active_signature,
        "activeParameter": help.signatures[help.active_signature].parameter_of(help.argument),
    })))
}

pub(super) fn inlay_hints(
    snapshot: &ServerSnapshot,
    params: lsp::InlayHintParams,
) -> Result<Option<Value>> {
    let Some(unit) = &snapshot.unit(&params.text_document.uri) else {
        return Ok(super::host_code::inlay_hints(snapshot, &params));
    };
    let hints =
        ide::inlay_hints::hints(&unit.document(), from_proto::range(&unit.file, params.range));
    let hints = hints.into_iter().filter_map(|hint| {
        Some(json!({
            "position": to_proto::span(unit, hint.argument)?.start,
            "label": format!("{}:", hint.parameter),
            "kind": lsp::InlayHintKind::Parameter,
            "paddingRight": true,
        }))
    });
    Ok(Some(hints.collect()))
}
