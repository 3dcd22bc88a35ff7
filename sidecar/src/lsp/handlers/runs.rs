//! Requests about the entries of `opencl.json`, and about the buffers of the last run.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use project::{
    SourceFile,
    manifest::{self, Manifest},
};
use protocol::runs::{
    BufferId, Define, Entry, KeepParams, Listed, ManifestEdit, PageParams, Preview, ReleaseParams,
    RunList, RunParams, Selection,
};
use serde_json::{Value, json};

use crate::{
    lsp::{
        checks::Check,
        client::{Error, ErrorCode, Result},
        documents::Documents,
        from_proto,
        server::Server,
        to_proto,
    },
    run,
    unit::Snapshot,
};

pub(super) fn list(server: &mut Server, id: Value, selection: Selection) {
    let (check, workspace) = (find_check(server, &selection), server.workspace.clone());
    server.answer_off_loop(id, move || {
        let path = saved_path(&selection.uri)?;
        let kernel_file = check.as_ref().map(|it| it.units()[0].kernel.clone());
        let (manifest_path, manifest) =
            manifest_of(&workspace, kernel_file.as_ref().map_or(&path, |it| it.path()))?;
        let is_in_file = |manifest: &Manifest, file: &str| {
            let file = workspace.files.read(&manifest.resolve(file));
            kernel_file
                .as_ref()
                .is_none_or(|ours| file.is_ok_and(|it| it.identity() == ours.identity()))
        };
        let entries = manifest.iter().flat_map(|manifest| {
            manifest.contents.runs.iter().filter(|it| is_in_file(manifest, &it.file))
        });
        let mut runs: Vec<Listed> = entries
            .map(|it| Listed { kernel: it.kernel.clone(), name: Some(it.name.clone()) })
            .collect();
        for (kernel, _) in check.iter().flat_map(|it| it.units()).flat_map(run::kernels_in_focus) {
            if runs.iter().all(|it| it.kernel != kernel) {
                runs.push(Listed { kernel, name: None });
            }
        }
        runs.retain(|it| selection.kernel.as_ref().is_none_or(|kernel| it.kernel == *kernel));
        Ok(RunList { manifest: to_proto::uri(&manifest_path).0, runs })
    });
}

pub(super) fn draft(server: &mut Server, id: Value, selection: Selection) {
    let check = find_check(server, &selection);
    let (workspace, documents) = (server.workspace.clone(), server.documents.clone());
    server.answer_off_loop(id, move || {
        saved_path(&selection.uri)?;
        let kernel = selection.kernel.unwrap_or_default();
        let (unit, signature) = (check.iter().flat_map(|it| it.units()))
            .find_map(|it| Some((it, run::signature(it, &kernel)?)))
            .ok_or_else(|| failed(format!("No open file has the kernel {kernel:?}.")))?;
        let (path, manifest) = manifest_of(&workspace, unit.kernel.path())?;
        let file = unit.kernel.path().strip_prefix(path.parent().unwrap_or(&path));
        let parts = file.unwrap_or(unit.kernel.path()).iter().map(|it| it.to_string_lossy());
        let existing = manifest.as_ref().map_or(&[][..], |it| &it.contents.runs);
        let entry = runs::draft(&signature, &parts.collect::<Vec<_>>().join("/"), existing);
        let name = entry["name"].as_str().unwrap_or_default();
        let old = manifest.as_ref().map(|it| &*it.file);
        manifest_edit(&documents, &path, old, name, |text| manifest::run::add_run(text, &entry))
    });
}

pub(super) fn keep(server: &mut Server, id: Value, KeepParams { entry, setup }: KeepParams) {
    let (workspace, documents) = (server.workspace.clone(), server.documents.clone());
    server.answer_off_loop(id, move || {
        let (manifest, index) = find_entry(&workspace, &entry)?;
        let defines: Vec<String> = setup.defines.iter().map(Define::option).collect();
        manifest_edit(&documents, manifest.file.path(), Some(&manifest.file), &entry.name, |text| {
            manifest::run::keep_setup(text, index, setup.local.as_deref(), &defines)
        })
    });
}

pub(super) fn run(server: &mut Server, id: Value, params: RunParams) {
    server.queue_run(id, params);
}

pub(super) fn page(server: &mut Server, id: Value, params: PageParams) {
    let page = server
        .runs
        .array(params.buffer)
        .map(|it| it.page(params.start as usize, params.count as usize));
    server.client.respond(&id, page);
}

pub(super) fn preview(server: &mut Server, id: Value, buffer: BufferId) {
    let array = server.runs.array(buffer);
    server.answer_off_loop(id, move || {
        array.map(|array| match array.picture() {
            Some(png) => Preview::Picture(BASE64_STANDARD.encode(png)),
            None => Preview::Plot(array.plot()),
        })
    });
}

pub(super) fn release(server: &mut Server, id: Value, params: ReleaseParams) {
    server.runs.release(params.id);
    server.client.respond(&id, Ok(()));
}

pub(in crate::lsp) fn find_entry(
    workspace: &Snapshot,
    entry: &Entry,
) -> Result<(Arc<Manifest>, usize)> {
    let path = saved_path(&entry.manifest)?;
    // The search would go on upward, to another project's run of the same name.
    if let Err(error) = workspace.files.read(&path) {
        return Err(failed(format!("{} cannot be read: {error}.", path.display())));
    }
    run::find(workspace, path.parent().unwrap_or(&path), &entry.name).map_err(failed)
}

fn find_check(server: &Server, selection: &Selection) -> Option<Arc<Check>> {
    server.checks.iter().find(|it| it.uri.0 == selection.uri).cloned()
}

fn saved_path(uri: &str) -> Result<PathBuf> {
    from_proto::path(uri)
        .ok_or_else(|| failed("Save the file first: a run names it in opencl.json."))
}

/// The manifest that governs a file, or else the place for one: the file's workspace folder.
fn manifest_of(workspace: &Snapshot, file: &Path) -> Result<(PathBuf, Option<Arc<Manifest>>)> {
    let folder = file.parent().unwrap_or(file);
    let manifest = run::manifest(workspace, folder).map_err(failed)?;
    let root = workspace.project.folder_of(file).map_or(folder, |it| &it.path);
    let path =
        manifest.as_ref().map_or(root.join(manifest::FILE_NAME), |it| it.file.path().to_owned());
    Ok((path, manifest))
}

/// One edit of the part that differs. `old` is `None` if the file is yet to be made.
fn manifest_edit(
    documents: &Documents,
    path: &Path,
    old: Option<&SourceFile>,
    name: &str,
    change: impl FnOnce(&str) -> Option<String>,
) -> Result<ManifestEdit> {
    let empty = SourceFile::new(path.to_owned(), "");
    let file = old.unwrap_or(&empty);
    if !file.is_exact() {
        return Err(failed(format!(
            "{} is not in UTF-8. Open it in its own encoding first.",
            path.display()
        )));
    }
    let before = file.text();
    let after =
        change(before).ok_or_else(|| failed(format!("{} cannot be changed.", path.display())))?;
    // Whole lines, so that the edit splits no character and no line ending.
    let same = |pairs: &mut dyn Iterator<Item = (&str, &str)>| -> usize {
        pairs.take_while(|(a, b)| a == b).map(|it| it.0.len()).sum()
    };
    let start = same(&mut before.split_inclusive('\n').zip(after.split_inclusive('\n')));
    let [rest, new_rest] =
        [&before[start..], &after[start..]].map(|it| it.split_inclusive('\n').rev());
    let end = same(&mut rest.zip(new_rest));

    let uri = documents.uri(file);
    let version = documents.get(&uri).map(|it| it.version);
    let range = to_proto::range(file, start..before.len() - end);
    let edits = json!([{ "range": range, "newText": after[start..after.len() - end] }]);
    let create = old.is_none().then(|| json!({ "kind": "create", "uri": uri }));
    let change = json!({ "textDocument": { "uri": uri, "version": version }, "edits": edits });
    let edit = json!({ "documentChanges": Vec::from_iter(create.into_iter().chain([change])) });
    Ok(ManifestEdit { entry: Entry { manifest: uri.0, name: name.to_owned() }, edit })
}

fn failed(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::RequestFailed, message)
}
