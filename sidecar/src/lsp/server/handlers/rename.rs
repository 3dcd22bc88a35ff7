//! Rename: in the kernels, in `opencl.json`, and in the host's strings that name a kernel. Where host code may use the
//! name in another way, the user is told.

use std::{
    collections::BTreeSet,
    path::Path,
    sync::{Arc, mpsc::RecvTimeoutError},
    time::Duration,
};

use gen_lsp_types as lsp;
use ide::rename::Named;
use project::{FileRange, SourceFile};
use serde_json::{Map, Value, json};
use workspace::{Cursor, Workers, WorkspaceIndex};

use super::references::{file_is_gone, own_cursor};
use crate::lsp::{
    client::{Error, ErrorCode, Result},
    server::snapshot::ServerSnapshot,
    to_proto,
};

const MAX_FILES_NAMED: usize = 8;

pub(super) fn prepare_rename(
    snapshot: &ServerSnapshot,
    params: lsp::TextDocumentPositionParams,
) -> Result<Option<lsp::Range>> {
    let Some(cursor) = own_cursor(snapshot, &params) else { return Ok(None) };
    let span = ide::rename::prepare(&cursor.document(), cursor.offset).map_err(refusal)?;
    Ok(to_proto::span(cursor.unit(), span))
}

pub(super) fn rename(
    snapshot: &ServerSnapshot,
    params: lsp::RenameParams,
) -> Result<Option<Value>> {
    let Some(cursor) = own_cursor(snapshot, &params.text_document_position_params) else {
        return Ok(None);
    };
    let (document, new) = (cursor.document(), params.new_name.trim());
    let old =
        &document.text()[ide::rename::prepare(&document, cursor.offset).map_err(refusal)?.range()];
    // A manifest with errors still has the options and runs of its last valid version.
    if let Some(diagnostic) = cursor
        .unit()
        .context
        .manifest
        .iter()
        .flat_map(|it| &it.problems)
        .find(|it| it.severity == project::Severity::Error)
    {
        return Err(refusal(format!("Mend {} first: {}", diagnostic.span, diagnostic.message)));
    }
    snapshot
        .search(Some(&cursor.unit().file), |index| {
            rename_everywhere(snapshot, index, &cursor, old, new)
        })
        .map(Some)
}

fn rename_everywhere(
    snapshot: &ServerSnapshot,
    index: &WorkspaceIndex<'_>,
    cursor: &Cursor,
    old: &str,
    new: &str,
) -> Result<Value> {
    let rename =
        ide::rename::rename(index, &cursor.document(), cursor.offset, new).map_err(refusal)?;
    let mut places = snapshot.workspace.file_ranges(&rename.locations).ok_or_else(file_is_gone)?;
    for manifest in index.manifests() {
        places.extend(runs::mentions(&manifest, old, &places, &snapshot.workspace));
    }
    let is_kernel = rename.named_by_host == Some(Named::Kernel);
    let in_hosts = if is_kernel {
        super::host_code::mentions(snapshot, old, &places).names
    } else {
        Vec::new()
    };
    places.extend(in_hosts.iter().cloned());
    places.sort_by(|a, b| {
        (a.file.identity(), a.range.start).cmp(&(b.file.identity(), b.range.start))
    });
    places.dedup();
    check_editable(&places, old)?;

    let is_shared = places.iter().any(|it| ide::Workspace::is_included(index, it.file.path()));
    let hosts =
        if is_shared || rename.named_by_host.is_some() { index.host_files() } else { Vec::new() };
    let question = broken_hosts(&hosts, &places, old).map(|files| {
        format!("Host code uses {old} through a header that this changes. It is not renamed there: {files}.")
    });
    // A change annotation would not do: VS Code's preview of an edit does not show the annotation's text.
    if let Some(question) = &question
        && !is_confirmed(snapshot, question)
    {
        return Err(refusal(format!("Nothing was renamed. {question}")));
    }
    if let Some(reminder) = rename
        .named_by_host
        .and_then(|it| reminder(it, &hosts, &in_hosts, old, new))
        .filter(|_| !snapshot.is_cancelled())
    {
        snapshot.client.show(lsp::MessageType::Info, reminder);
    }
    Ok(workspace_edit(snapshot, &places, new))
}

fn check_editable(places: &[FileRange], old: &str) -> Result<()> {
    if let Some(FileRange { file, .. }) = places.iter().find(|it| !it.file.is_exact()) {
        return Err(refusal(format!(
            "{} is not in UTF-8, so an edit could damage it. Open it in its own encoding first, and rename again.",
            file.path().display()
        )));
    }
    match places.iter().find(|it| it.file.text().get(it.range.clone()) != Some(old)) {
        Some(changed) => {
            Err(refusal(format!("{} changed during the search. Try again.", changed.file.name())))
        }
        None => Ok(()),
    }
}

/// The host files that include an edited file and spell the name where no edit reaches.
fn broken_hosts(hosts: &[Arc<SourceFile>], places: &[FileRange], old: &str) -> Option<String> {
    let edited: BTreeSet<&Path> = places.iter().map(|it| it.file.path()).collect();
    let mut including = project::including(hosts, &Vec::from_iter(edited.iter().copied()));
    including.retain(|host| {
        !edited.contains(host.path())
            && syntax::lexer::lex(host.text()).any(|token| token.text(host.text()) == old)
    });
    list(including.iter())
}

/// `renamed` are the places in host code that the rename changes itself.
fn reminder(
    named: Named,
    hosts: &[Arc<SourceFile>],
    renamed: &[FileRange],
    old: &str,
    new: &str,
) -> Option<String> {
    let mut spellings = vec![format!("\"{old}\""), format!("'{old}'")];
    spellings.extend(
        (named == Named::Macro)
            .then(|| [format!("-D{old}"), format!("-D {old}")])
            .into_iter()
            .flatten(),
    );
    let is_left = |file: &Arc<SourceFile>, spelling: &String| {
        let is_renamed = |at: usize| {
            renamed.iter().any(|it| it.file.is_same_file(file) && it.range.start == at + 1)
        };
        file.text().match_indices(spelling).any(|it| !is_renamed(it.0))
    };
    let files = list(hosts.iter().filter(|file| spellings.iter().any(|it| is_left(file, it))));
    match (named, files) {
        (_, Some(files)) => Some(format!(
            "Host code has `{old}` in a string. Change it to `{new}` there too: {files}."
        )),
        (Named::Kernel, None) if renamed.is_empty() => Some(format!(
            "Host code finds a kernel by its name. Change `{old}` to `{new}` there too."
        )),
        (_, None) => None,
    }
}

/// `None` if there are no files.
fn list<'a>(files: impl Iterator<Item = &'a Arc<SourceFile>>) -> Option<String> {
    let mut names: Vec<String> = files.map(|it| it.name().into_owned()).collect();
    names.sort();
    let more = names.drain(MAX_FILES_NAMED.min(names.len())..).count();
    names.extend((more > 0).then(|| format!("and {more} more")));
    (!names.is_empty()).then(|| names.join(", "))
}

fn is_confirmed(snapshot: &ServerSnapshot, question: &str) -> bool {
    const YES: &str = "Rename anyway";
    let answer = snapshot.client.ask(question, YES);
    loop {
        match answer.recv_timeout(Duration::from_millis(100)) {
            Err(RecvTimeoutError::Timeout) if !snapshot.is_cancelled() => {}
            answer => return answer.is_ok_and(|it| it["title"] == YES),
        }
    }
}

fn workspace_edit(snapshot: &ServerSnapshot, places: &[FileRange], new: &str) -> Value {
    let edit = |place: &FileRange| json!({ "range": to_proto::range(&place.file, place.range.clone()), "newText": new });
    let files = places.chunk_by(|a, b| a.file == b.file);
    let changes = files
        .map(|it| (snapshot.documents.uri(&it[0].file).0, it.iter().map(edit).collect::<Value>()));
    json!({ "changes": changes.collect::<Map<_, _>>() })
}

fn refusal(reason: String) -> Error {
    Error::new(ErrorCode::RequestFailed, reason)
}
