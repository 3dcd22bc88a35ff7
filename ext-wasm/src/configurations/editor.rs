//! The status bar's item, Select Configuration, and Save Inferred Options.

use std::cell::RefCell;
use std::collections::HashMap;

use protocol::status::{BuildContext, BuildContextParams, SaveInferredOptions, SaveInferredParams};
use wasm_bindgen::prelude::*;

use super::{Action, Names, SAVE_INFERRED, SELECT};
use crate::documents::active_kernel;
use crate::extension::Extension;
use crate::server_state::State;
use crate::vscode::js::{self, Error, Result};
use crate::vscode::languages::Range;
use crate::vscode::types::{MarkdownString, Uri};
use crate::vscode::window::{self, StatusBarItem};
use crate::vscode::{commands, node, workspace};

const STATE_KEY: &str = "preferredConfigurations";

struct Configurations {
    extension: &'static Extension,
    item: StatusBarItem,
    /// The build context of each open kernel or header, by URI.
    contexts: RefCell<HashMap<String, BuildContextParams>>,
}

pub(crate) fn activate(extension: &'static Extension) {
    let Extension { server, context, .. } = extension;
    let item = window::create_status_bar_item("configuration", "OpenCL Configuration", 101);
    item.set_command(SELECT);
    context.keep(item.clone());
    let all: &Configurations =
        Box::leak(Box::new(Configurations { extension, item, contexts: RefCell::default() }));

    server.on_state_change(|state| {
        if *state != State::Running {
            all.contexts.take();
            all.update();
        }
    });
    server.on_notification::<BuildContext>(|params| {
        all.contexts.borrow_mut().insert(params.uri.clone(), params);
        all.update();
    });
    context.keep(workspace::on_did_close_document(|document| {
        let uri = document.uri().text();
        all.contexts.borrow_mut().remove(&uri);
        all.update();
    }));
    context.keep(window::on_did_change_active_editor(|| all.update()));
    extension.command(SELECT, |name| all.select(name));
    extension.command(SAVE_INFERRED, |_| all.save_inferred());
}

/// What the user chose in this workspace, the most recent first.
pub(crate) fn preferred(extension: &Extension) -> Vec<String> {
    extension.context.workspace_state().read(STATE_KEY).unwrap_or_default()
}

impl Configurations {
    fn active(&self) -> Option<(BuildContextParams, Names)> {
        let uri = window::active_editor()?.document().uri().text();
        let context = self.contexts.borrow().get(&uri).cloned()?;
        let name = |uri: Option<&String>| Some(node::basename(&Uri::parse(uri?).ok()?.path()));
        let names = Names {
            includer: name(context.included_by.as_ref()),
            host: name(context.host.as_ref().map(|it| &it.uri)),
        };
        Some((context, names))
    }

    fn update(&self) {
        let item = self.active().and_then(|(it, names)| super::item(&it, &names));
        let Some(item) = item else { return self.item.hide() };
        self.item.set_text(&item.text);
        self.item.set_tooltip(&MarkdownString::new(&item.tooltip));
        self.item.show();
    }

    /// The argument is a configuration's name, or nothing.
    async fn select(&self, argument: JsValue) -> Result<()> {
        let action = match argument.as_string() {
            Some(name) => Some(Action::Use(name)),
            None => self.pick().await?,
        };
        match action {
            Some(Action::Use(name)) => {
                let names = super::prefer(&name, &preferred(self.extension));
                self.extension.context.workspace_state().write(STATE_KEY, &names).await?;
                self.extension.server.apply_settings();
            }
            Some(Action::Open(uri, line)) => open(&Uri::parse(&uri)?, line).await?,
            Some(Action::SaveInferred) => self.save_inferred().await?,
            None => {}
        }
        Ok(())
    }

    async fn save_inferred(&self) -> Result<()> {
        let editor = window::active_editor().ok_or_else(|| Error::new("Open a kernel first."))?;
        let params = SaveInferredParams { uri: editor.document().uri().text() };
        let saved = self.extension.server.request::<SaveInferredOptions>(&params).await?;
        let manifest = Uri::parse(&saved.manifest)?;
        self.extension.edit_manifest(&saved.edit, &manifest).await?;
        open(&manifest, None).await
    }

    async fn pick(&self) -> Result<Option<Action>> {
        let (context, names) = self.active().unwrap_or_default();
        let mut choices = super::choices(&context, &names);
        if choices.is_empty() {
            return Err(Error::new(match active_kernel() {
                Some(_) => {
                    "No opencl.json is in this kernel's folder or above it. Add one with \"configurations\"."
                }
                None => "Open a kernel to select its configuration.",
            }));
        }
        let picked = window::pick("Select the configuration to build with", &choices).await;
        Ok(picked.map(|index| choices.swap_remove(index).action))
    }
}

/// After `showTextDocument`, VS Code would keep the file open, and its problems with it, for minutes after the user
/// closes the tab. So this uses `vscode.open`.
async fn open(uri: &Uri, line: Option<u32>) -> Result<()> {
    let selection = line.map_or(JsValue::UNDEFINED, |it| Range::new(it, 0, it, 0).into());
    let options = js::object([("selection", selection)]);
    commands::execute("vscode.open", &[uri.clone().into(), options]).await.map(drop)
}
