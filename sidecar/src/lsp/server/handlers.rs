//! One function for each method that the server takes.

mod calls;
mod code_action;
mod colours;
mod compile;
mod completion;
mod devices;
mod formatting;
mod host_code;
mod host_hover;
mod hover;
mod lifecycle;
mod navigation;
mod references;
mod rename;
mod runs;
mod symbols;
mod sync;

pub(crate) use completion::completion_items;
use gen_lsp_types as lsp;
pub(super) use lifecycle::capabilities;
pub(crate) use navigation::location_of;
use protocol::{
    Request as _,
    devices::{Info, ListDevices},
    status::BuildLog,
};
pub(super) use runs::find_entry;
use serde::de::IgnoredAny;

use super::{Server, dispatch::Dispatcher, snapshot::ServerSnapshot};
use crate::lsp::{
    client::Result,
    transport::{DID_CHANGE, Message},
};

pub(super) fn dispatch(server: &mut Server, message: Message) {
    Dispatcher::new(server, message)
        .notification_as(DID_CHANGE, Message::into_edit, sync::did_change)
        .notification::<lsp::DidOpenTextDocumentNotification>(sync::did_open)
        .notification::<lsp::DidCloseTextDocumentNotification>(sync::did_close)
        .notification::<lsp::DidSaveTextDocumentNotification>(sync::disk_changed)
        .notification::<lsp::DidChangeWatchedFilesNotification>(sync::disk_changed)
        .notification::<lsp::DidChangeConfigurationNotification>(
            lifecycle::did_change_configuration,
        )
        .notification::<lsp::DidChangeWorkspaceFoldersNotification>(lifecycle::did_change_folders)
        .notification::<lsp::CancelNotification>(lifecycle::cancel)
        .notification::<lsp::InitializedNotification>(lifecycle::initialized)
        .on_loop("initialize", lifecycle::initialize)
        .on_loop("shutdown", lifecycle::shutdown)
        .on_loop(ListDevices::METHOD, devices::list)
        .on_loop(Info::METHOD, devices::info)
        .on_loop(protocol::compile::Compile::METHOD, compile::compile)
        .on_loop(protocol::compile::ListRecipes::METHOD, compile::recipes)
        .our_query::<protocol::compile::Preprocess>(compile::preprocess)
        .our_query::<protocol::status::SaveInferredOptions>(host_code::save_inferred)
        .our_query::<BuildLog>(devices::build_log)
        .on_loop("textDocument/completion", completion::completion)
        .off_loop("completionItem/resolve", completion::resolve)
        .query::<lsp::HoverRequest>(hover::hover)
        .off_loop("textDocument/signatureHelp", calls::signature_help)
        .off_loop("textDocument/inlayHint", calls::inlay_hints)
        .off_loop("textDocument/definition", navigation::definition)
        .off_loop("textDocument/declaration", navigation::declaration)
        .off_loop("textDocument/typeDefinition", navigation::type_definition)
        .off_loop("textDocument/documentLink", navigation::links)
        .off_loop("textDocument/references", references::references)
        .off_loop("textDocument/documentHighlight", references::highlights)
        .off_loop("textDocument/prepareRename", rename::prepare_rename)
        .off_loop("textDocument/rename", rename::rename)
        .off_loop("textDocument/documentSymbol", symbols::outline)
        .off_loop("textDocument/foldingRange", symbols::folds)
        .off_loop("workspace/symbol", symbols::workspace_symbols)
        .off_loop("textDocument/semanticTokens/full", colours::semantic_tokens)
        .query::<lsp::DocumentFormattingRequest>(formatting::document)
        .query::<lsp::DocumentRangeFormattingRequest>(formatting::range)
        .off_loop("textDocument/codeAction", code_action::code_action)
        .on_loop("textDocument/codeLens", super::lenses::code_lens)
        .on_loop(protocol::runs::ListRuns::METHOD, runs::list)
        .on_loop(protocol::runs::DraftRun::METHOD, runs::draft)
        .on_loop(protocol::runs::KeepVariant::METHOD, runs::keep)
        .on_loop(protocol::runs::AddProposals::METHOD, runs::add_proposals)
        .on_loop(protocol::runs::Run::METHOD, runs::run)
        .on_loop(protocol::runs::ReadPage::METHOD, runs::page)
        .on_loop(protocol::runs::ReadPreview::METHOD, runs::preview)
        .on_loop(protocol::runs::Release::METHOD, runs::release)
        .on_loop(protocol::recording::Record::METHOD, super::recordings::record)
        .on_loop(protocol::recording::LastRecording::METHOD, super::recordings::last_recording)
        .off_loop("opencl/debug/panic", panic)
        .finish();
}

/// For the tests of the panic boundary.
fn panic(_: &ServerSnapshot, _: IgnoredAny) -> Result<()> {
    panic!("the client asked for it")
}
