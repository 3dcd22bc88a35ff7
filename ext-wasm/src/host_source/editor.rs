//! Follows the open host files.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};

use host::{Colour, Language};
use protocol::SHARED_QUERIES;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use super::Range;
use crate::extension::Extension;
use crate::server_state::State;
use crate::settings::HOST_SOURCE;
use crate::vscode::changes::{self, DocumentChange};
use crate::vscode::language_client::LanguageClient;
use crate::vscode::types::TextDocument;
use crate::vscode::{commands, decorations, js, languages, node, registrations, window, workspace};

/// Edits that come within this time share one scan.
const SCAN_DELAY_MS: u32 = 80;

/// `DecorationRangeBehavior.ClosedOpen`
const GROWS_AT_END: u8 = 3;

const SYNC: [&str; 3] = ["didOpen", "didChange", "didClose"];

struct Hosts {
    extension: &'static Extension,
    /// One for each of [`Colour::ALL`], made when the first kernel is found.
    styles: OnceCell<[JsValue; Colour::ALL.len()]>,
    /// By URI, the documents that have had a kernel or an OpenCL call. They stay while that is half retyped.
    files: RefCell<HashMap<String, File>>,
    waiting_for_scan: RefCell<HashSet<String>>,
}

#[derive(Default)]
struct File {
    decorations: Vec<(Range, Colour)>,
    /// The client that it is registered with.
    client: Option<LanguageClient>,
}

pub(crate) fn activate(extension: &'static Extension) {
    let hosts: &'static Hosts = Box::leak(Box::new(Hosts {
        extension,
        styles: OnceCell::new(),
        files: RefCell::default(),
        waiting_for_scan: RefCell::default(),
    }));
    let scan_all = move || workspace::documents().into_iter().for_each(|it| hosts.scan_soon(it));
    for listener in [
        workspace::on_did_open_document(|it| hosts.scan_soon(it)),
        workspace::on_did_close_document(|it| hosts.forget(&it)),
        changes::on_did_change_document(|it| hosts.on_change(&it)),
        decorations::on_did_change_visible_editors(|| {
            decorations::visible_editors().iter().for_each(|it| hosts.paint(&it.document()));
        }),
        workspace::on_did_change_configuration(move |change| {
            if change.affects(HOST_SOURCE) {
                scan_all();
            }
        }),
    ] {
        extension.context.keep(listener);
    }
    extension.server.on_state_change(move |state| {
        hosts.files.borrow_mut().values_mut().for_each(|it| it.client = None);
        if *state == State::Running {
            workspace::documents().into_iter().for_each(|it| hosts.serve(it));
        }
    });
    scan_all();
}

impl Hosts {
    fn scan_soon(&'static self, document: TextDocument) {
        if Language::from_id(&document.language_id()).is_none() {
            return;
        }
        let uri = document.uri().text();
        if self.waiting_for_scan.borrow_mut().insert(uri.clone()) {
            js::spawn(async move {
                node::sleep(SCAN_DELAY_MS).await;
                self.waiting_for_scan.borrow_mut().remove(&uri);
                self.scan(document);
            });
        }
    }

    fn scan(&'static self, document: TextDocument) {
        let is_on = workspace::setting(HOST_SOURCE, None) != false;
        let language = Language::from_id(&document.language_id());
        let Some(language) = language.filter(|_| is_on && !changes::is_closed(&document)) else {
            return self.forget(&document);
        };
        let (uri, source) = (document.uri().text(), document.whole_text());
        let host = host::scan(&source, language);
        let is_ours = !host.kernels.is_empty() || host::uses_opencl(&source);
        if !is_ours && !self.files.borrow().contains_key(&uri) {
            return;
        }
        self.files.borrow_mut().entry(uri).or_default().decorations =
            super::decorations(&source, &host);
        self.paint(&document);
        self.serve(document);
    }

    /// VS Code takes the kernel for a string, in which it suggests nothing unasked.
    fn on_change(&'static self, change: &DocumentChange) {
        let (document, Some((at, typed))) = (change.document(), change.only_edit()) else {
            return self.scan_soon(change.document());
        };
        let (uri, line, column) = (document.uri().text(), at.line(), at.character());
        let is_known = self.files.borrow().contains_key(&uri);
        let is_active =
            || window::active_editor().is_some_and(|it| it.document().uri().text() == uri);
        if !(is_known && super::begins_name(&document.line(line), column, &typed) && is_active()) {
            return self.scan_soon(document);
        }
        let setting = workspace::setting("editor.quickSuggestions", Some(&document.uri()));
        self.scan(document);
        let is_code = |it: &File| super::is_code(&it.decorations, line, column);
        if super::suggests_in_code(&setting) && self.files.borrow().get(&uri).is_some_and(is_code) {
            self.extension.spawn(async {
                let quietly = js::to_js(&json!({ "auto": true }));
                commands::execute("editor.action.triggerSuggest", &[quietly]).await.map(drop)
            });
        }
    }

    fn paint(&self, document: &TextDocument) {
        let decorations =
            self.files.borrow().get(&document.uri().text()).map(|it| it.decorations.clone());
        if let Some(decorations) = decorations {
            self.decorate(document, &decorations);
        }
    }

    fn decorate(&self, document: &TextDocument, decorations: &[(Range, Colour)]) {
        let styles = self.styles.get_or_init(|| {
            Colour::ALL.map(|colour| {
                let style = decorations::create_style(&json!({ "color": { "id": super::theme_colour(colour) }, "rangeBehavior": GROWS_AT_END }));
                self.extension.context.keep(style.clone());
                style
            })
        });
        let uri = document.uri().text();
        for editor in
            decorations::visible_editors().iter().filter(|it| it.document().uri().text() == uri)
        {
            for (style, colour) in styles.iter().zip(Colour::ALL) {
                let ranges = decorations.iter().filter(|it| it.1 == colour);
                let ranges = ranges.map(|([a, b, c, d], _)| languages::Range::new(*a, *b, *c, *d));
                editor.decorate(style, &ranges.collect());
            }
        }
    }

    /// Has the client send the document's text and queries, as it does a kernel's.
    fn serve(&'static self, document: TextDocument) {
        let uri = document.uri().text();
        let is_waiting =
            move |uri: &str| self.files.borrow().get(uri).is_some_and(|it| it.client.is_none());
        if !is_waiting(&uri)
            || !matches!(&*document.uri().scheme(), "file" | "untitled" | "vscode-remote")
        {
            return;
        }
        js::spawn(async move {
            // A server that is off or has failed says so by itself.
            let Ok(client) = self.extension.server.client().await else { return };
            if !is_waiting(&uri) {
                return;
            }
            self.files.borrow_mut().entry(uri.clone()).or_default().client = Some(client.clone());
            let (scheme, path) = (document.uri().scheme(), document.uri().fs_path());
            let selector =
                json!([{ "language": document.language_id(), "scheme": scheme, "pattern": path }]);
            let capabilities = registrations::server_capabilities(&client);
            let queries = SHARED_QUERIES.into_iter().filter_map(|query| {
                match capabilities.get(format!("{query}Provider"))? {
                    Value::Bool(is_offered) => is_offered.then(|| (query, json!({}))),
                    options => Some((query, options.clone())),
                }
            });
            for (method, mut options) in
                SYNC.map(|it| (it, json!({ "syncKind": 2 }))).into_iter().chain(queries)
            {
                options["documentSelector"] = selector.clone();
                registrations::register(&client, method, &uri, &options);
            }
        });
    }

    fn forget(&self, document: &TextDocument) {
        let uri = document.uri().text();
        let Some(file) = self.files.borrow_mut().remove(&uri) else { return };
        self.decorate(document, &[]);
        if let Some(client) = file.client {
            SYNC.iter()
                .chain(&SHARED_QUERIES)
                .for_each(|it| registrations::unregister(&client, it, &uri));
        }
    }
}
