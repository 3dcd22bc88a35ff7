//! The hover providers, the search command, and the pages that it opens.

use serde_json::json;
use wasm_bindgen::prelude::*;

use super::{HOST_LANGUAGES, Hover, host_hover, kernel_hover, search_items};
use crate::documents::is_kernel;
use crate::extension::Extension;
use crate::server_state::State;
use crate::vscode::js::{self, Error, Result};
use crate::vscode::languages::{self, Position, Range};
use crate::vscode::types::{MarkdownString, TextDocument, Uri};
use crate::vscode::{commands, window, workspace};

const SCHEME: &str = "opencl-reference";

pub(crate) fn activate(extension: &'static Extension) {
    let context = &extension.context;
    context.keep(languages::register_hover(&HOST_LANGUAGES, |document, position| async move {
        Ok(to_js(host_hover, &document, &position))
    }));
    context.keep(languages::register_hover(&["opencl"], move |document, position| async move {
        let hover = to_js(kernel_hover, &document, &position);
        Ok(if server_answers(extension, &document).await { JsValue::UNDEFINED } else { hover })
    }));

    let provide = js::function1(|uri: JsValue| {
        let path = uri.unchecked_into::<Uri>().path();
        let name = path.trim_start_matches('/').trim_end_matches(".md");
        reference::page(name).unwrap_or_else(|| "The reference has no such entry.".to_owned())
    });
    let provider = js::object([("provideTextDocumentContent", provide)]);
    context.keep(workspace::register_content_provider(SCHEME, &provider));
    extension.command("opencl.search-reference", search);
}

/// VS Code shows the hovers of all providers, so ours keeps quiet where the server has one.
async fn server_answers(extension: &'static Extension, document: &TextDocument) -> bool {
    if extension.server.state() != State::Running || !is_kernel(document) {
        return false;
    }
    // A registered server may have no hovers.
    let Ok(client) = extension.server.client().await else { return false };
    let capabilities = js::get(&js::get(&client, "initializeResult"), "capabilities");
    js::get(&capabilities, "hoverProvider").is_truthy()
}

fn to_js(
    find: fn(&str, usize) -> Option<Hover>,
    document: &TextDocument,
    at: &Position,
) -> JsValue {
    let Some(Hover { markdown, columns }) =
        find(&document.line(at.line()), at.character() as usize)
    else {
        return JsValue::UNDEFINED;
    };
    let range = Range::new(at.line(), columns.start as u32, at.line(), columns.end as u32);
    languages::Hover::new(&MarkdownString::new(&markdown), &range).into()
}

/// The argument, if there is one, is a name or an error's number.
async fn search(argument: JsValue) -> Result<()> {
    let query = argument.as_string().or_else(|| Some(argument.as_f64()?.to_string()));
    let name = match query {
        Some(query) => reference::find(&query).ok_or_else(|| {
            Error::new(format!("The OpenCL reference has no entry for {query}. Run OpenCL: Search Reference to see all."))
        })?,
        None => {
            let mut items = search_items();
            let placeholder = "A kernel built-in, a host name, or an error's number such as -54";
            let Some(picked) = window::pick(placeholder, &items).await else { return Ok(()) };
            items.swap_remove(picked).label
        }
    };
    let uri =
        Uri::from_parts(&js::to_js(&json!({ "scheme": SCHEME, "path": format!("/{name}.md") })));
    // The preview belongs to a built-in extension, which the user may have turned off.
    if commands::execute("markdown.showPreview", &[uri.clone().into()]).await.is_err() {
        window::show_document(&uri, &json!({})).await?;
    }
    Ok(())
}
