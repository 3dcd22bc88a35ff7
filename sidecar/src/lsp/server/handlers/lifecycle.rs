//! The start and end of a connection, and changes to the window around it.

use gen_lsp_types as lsp;
use project::Folder;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};

use super::formatting;
use crate::lsp::{
    client::{ErrorCode, Result},
    from_proto,
    server::{Phase, Server},
};

/// The fields that we read. The full type would refuse a client for a malformed value in any other.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct InitializeParams {
    capabilities: Value,
    initialization_options: Value,
    workspace_folders: Option<Vec<lsp::WorkspaceFolder>>,
    root_uri: Option<String>,
}

pub(super) fn initialize(server: &mut Server, id: Value, params: InitializeParams) {
    let root = params.root_uri.and_then(|it| from_proto::path(&it)).map(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Folder { name, path, options: None }
    });
    let folders = match params.workspace_folders {
        Some(folders) => folders.iter().filter_map(folder).collect(),
        None => Vec::from_iter(root),
    };
    let server_info =
        json!({ "name": "opencl-language-server", "version": env!("CARGO_PKG_VERSION") });
    let formats = formatting::is_offered(&params.initialization_options["configuration"]);
    server.capabilities = params.capabilities.into();
    server.client.respond(
        &id,
        Ok(json!({ "capabilities": capabilities(formats), "serverInfo": server_info })),
    );
    server.phase = Phase::Serving;
    server.hosts.start();
    server.set_folders(folders);
    server.apply_settings(&params.initialization_options);
}

pub(in crate::lsp::server) fn capabilities(formats: bool) -> Value {
    json!({
        "textDocumentSync": { "openClose": true, "change": 2, "save": true },
        "codeActionProvider": { "codeActionKinds": ["quickfix", "source.fixAll.opencl"] },
        "codeLensProvider": {},
        "hoverProvider": true,
        "completionProvider": {
            "triggerCharacters": [".", ">", ":", "#", "\"", "<", "/"],
            "resolveProvider": true,
        },
        "signatureHelpProvider": { "triggerCharacters": ["(", ","], "retriggerCharacters": [")"] },
        "definitionProvider": true,
        "declarationProvider": true,
        "typeDefinitionProvider": true,
        "documentLinkProvider": {},
        "referencesProvider": true,
        "documentHighlightProvider": true,
        "renameProvider": { "prepareProvider": true },
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "foldingRangeProvider": true,
        "inlayHintProvider": true,
        "semanticTokensProvider": { "legend": super::colours::legend(), "full": true },
        "documentFormattingProvider": formats,
        "documentRangeFormattingProvider": formats,
        "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        "experimental": { "openclProtocol": protocol::VERSION },
    })
}

pub(super) fn initialized(server: &mut Server, _: lsp::InitializedParams) -> Result<()> {
    server.sync_c_headers();
    Ok(())
}

pub(super) fn shutdown(server: &mut Server, id: Value, _: IgnoredAny) {
    server.phase = Phase::ShutDown;
    server.stop_driver();
    server.client.respond(&id, Ok(()));
}

pub(super) fn cancel(server: &mut Server, params: lsp::CancelParams) -> Result<()> {
    let id = json!(params.id);
    if !server.stop_runs(|it| *it == id) && !server.stop_recording(&id) {
        server.client.fail(&id, ErrorCode::Cancelled, "The request was cancelled.");
    }
    Ok(())
}

pub(super) fn did_change_configuration(
    server: &mut Server,
    params: lsp::DidChangeConfigurationParams,
) -> Result<()> {
    server.apply_settings(&params.settings);
    Ok(())
}

pub(super) fn did_change_folders(
    server: &mut Server,
    params: lsp::DidChangeWorkspaceFoldersParams,
) -> Result<()> {
    let removed: Vec<Folder> = params.event.removed.iter().filter_map(folder).collect();
    let mut folders = server.workspace.project.folders.clone();
    folders.retain(|kept| removed.iter().all(|gone| gone.path != kept.path));
    folders.extend(params.event.added.iter().filter_map(folder));
    server.set_folders(folders);
    Ok(())
}

fn folder(folder: &lsp::WorkspaceFolder) -> Option<Folder> {
    Some(Folder {
        name: folder.name.clone(),
        path: from_proto::path(&folder.uri.0)?,
        options: None,
    })
}
