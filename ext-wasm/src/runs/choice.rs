//! Finds the run that a command is for, and drafts one for a kernel that has none.

use std::cell::Cell;

use protocol::runs::{DraftRun, Entry, ListRuns, ManifestEdit, Selection};
use serde_json::Value;

use crate::extension::Extension;
use crate::vscode::js::{Error, Result};
use crate::vscode::types::Uri;
use crate::vscode::{node, window, workspace};

thread_local! {
    /// Whether a command is finding or drafting its entry. The second click of a double click comes then.
    static IS_CHOOSING: Cell<bool> = const { Cell::new(false) };
}

pub(crate) struct Chosen {
    pub(crate) entry: Entry,
    pub(crate) kernel: String,
    pub(crate) is_drafted: bool,
}

pub(crate) fn require_trust() -> Result<()> {
    match workspace::is_trusted() {
        true => Ok(()),
        false => Err(Error::new("Kernels are not run until you trust the workspace.")),
    }
}

/// `None` unless the active file has kernels or runs.
pub(crate) fn of_active_file() -> Option<Selection> {
    let document = window::active_editor()?.document();
    let has_strings = || {
        let language = host::Language::from_id(&document.language_id());
        language.is_some_and(|it| !host::scan(&document.whole_text(), it).kernels.is_empty())
    };
    let is_ours = crate::documents::is_kernel(&document)
        || node::basename(&document.uri().path()) == "opencl.json"
        || has_strings();
    is_ours.then(|| Selection { uri: document.uri().text(), kernel: None })
}

/// `None` if the user picks nothing, or is picking already.
pub(crate) async fn choose(
    extension: &'static Extension,
    title: &str,
    selection: Selection,
) -> Result<Option<Chosen>> {
    if IS_CHOOSING.replace(true) {
        return Ok(None);
    }
    let chosen = pick(extension, title, selection).await;
    IS_CHOOSING.set(false);
    chosen
}

async fn pick(
    extension: &'static Extension,
    title: &str,
    selection: Selection,
) -> Result<Option<Chosen>> {
    let list = extension.server.request::<ListRuns>(&selection).await?;
    let items: Vec<Value> = list.runs.iter().map(super::pick_item).collect();
    let picked = match items.len() {
        0 => return Err(Error::new("This file has no kernel and no run.")),
        1 => Some(0),
        _ => window::pick(title, &items).await,
    };
    let Some(picked) = picked.map(|it| list.runs[it].clone()) else { return Ok(None) };
    let is_drafted = picked.name.is_none();
    let entry = match picked.name {
        Some(name) => Entry { manifest: list.manifest, name },
        None => {
            let selection = Selection { kernel: Some(picked.kernel.clone()), ..selection };
            apply(extension, extension.server.request::<DraftRun>(&selection).await?).await?
        }
    };
    Ok(Some(Chosen { entry, kernel: picked.kernel, is_drafted }))
}

pub(super) async fn apply(
    extension: &'static Extension,
    ManifestEdit { entry, edit }: ManifestEdit,
) -> Result<Entry> {
    extension.edit_manifest(&edit, &Uri::parse(&entry.manifest)?).await?;
    Ok(entry)
}
