//! Requests about the entries of `opencl.json`, and about the buffers of the last run.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use project::{SourceFile, manifest::Manifest};
use protocol::runs::{
    BufferId, Define, Entry, KeepParams, Listed, ManifestEdit, PageParams, Preview, ProposalParams,
    ReleaseParams, RunList, RunParams, Selection,
};
use serde_json::Value;
use workspace::Snapshot;

use crate::lsp::{
    client::{Error, ErrorCode, Result},
    documents::Documents,
    file_uri, from_proto,
    server::{Server, checks::Check},
    to_proto,
};

pub(super) fn list(server: &mut Server, id: Value, selection: Selection) {
    let (check, workspace) = (find_check(server, &selection), server.workspace.clone());
    server.answer_off_loop(id, move || {
        let path = saved_path(&selection.uri)?;
        let kernel_file = check.as_ref().map(|it| it.units()[0].kernel.clone());
        let (manifest_file, manifest) =
            manifest_of(&workspace, kernel_file.as_ref().map_or(&path, |it| it.path()))?;
        let mut runs = Vec::new();
        if let Some(manifest) = &manifest {
            for (index, run) in manifest.contents.runs.iter().enumerate() {
                let entry = runs::Entry { manifest, index };
                let steps = kernel_file
                    .as_ref()
                    .map_or_else(|| entry.steps(), |it| entry.steps_in(it, &workspace));
                // A run with several steps is listed once, under the kernel that is asked for.
                let wanted = steps
                    .iter()
                    .find(|it| selection.kernel.as_ref().is_none_or(|kernel| it.kernel == kernel));
                runs.extend(wanted.map(|it| Listed {
                    kernel: it.kernel.to_owned(),
                    name: Some(run.name.clone()),
                }));
            }
        }
        for (kernel, _) in check
            .iter()
            .flat_map(|it| it.units())
            .flat_map(|unit| workspace::signature::kernels_in_focus(&unit))
        {
            if runs.iter().all(|it| it.kernel != kernel) {
                runs.push(Listed { kernel, name: None });
            }
        }
        runs.retain(|run| selection.kernel.as_ref().is_none_or(|kernel| run.kernel == *kernel));
        Ok(RunList { manifest: file_uri::from_path(manifest_file.path()).0, runs })
    });
}

pub(super) fn draft(server: &mut Server, id: Value, selection: Selection) {
    let check = find_check(server, &selection);
    let (workspace, documents) = (server.workspace.clone(), server.documents.clone());
    server.answer_off_loop(id, move || {
        saved_path(&selection.uri)?;
        let kernel = selection.kernel.unwrap_or_default();
        let (signature, unit) = (check.iter().flat_map(|it| it.units()))
            .find_map(|it| Some((workspace::signature::signature(&it, &kernel)?, it)))
            .ok_or_else(|| failed(format!("No open file has the kernel {kernel:?}.")))?;
        let (name, edit) = runs::draft_edit(&unit, &signature, &workspace).map_err(failed)?;
        to_protocol(&documents, &name, Ok(edit))
    });
}

pub(super) fn keep(server: &mut Server, id: Value, KeepParams { entry, setup }: KeepParams) {
    let defines: Vec<String> = setup.defines.iter().map(Define::option).collect();
    edit_run(server, id, entry, move |text, index| {
        project::manifest::run::keep_setup(text, index, setup.local.as_deref(), &defines)
    });
}

pub(super) fn add_proposals(
    server: &mut Server,
    id: Value,
    ProposalParams { entry, proposals }: ProposalParams,
) {
    let defines = proposals.into_iter().map(|it| (it.name, it.values.into())).collect();
    edit_run(server, id, entry, move |text, index| {
        project::manifest::run::set_tuned_defines(text, index, &defines)
    });
}

fn edit_run(
    server: &mut Server,
    id: Value,
    entry: protocol::runs::Entry,
    change: impl FnOnce(&str, usize) -> Option<String> + Send + 'static,
) {
    let (workspace, documents) = (server.workspace.clone(), server.documents.clone());
    server.answer_off_loop(id, move || {
        let (manifest, index) = find_entry(&workspace, &entry)?;
        to_protocol(
            &documents,
            &entry.name,
            workspace::ManifestEdit::of_run(&manifest, index, change),
        )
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

pub(in crate::lsp::server) fn find_entry(
    workspace: &Snapshot,
    entry: &Entry,
) -> Result<(Arc<Manifest>, usize)> {
    let path = saved_path(&entry.manifest)?;
    let found = runs::find(workspace, path.parent().unwrap_or(&path), &entry.name);
    // The search would go on upward, to another project's run of the same name. One with only recordings has no file.
    match workspace.files.read(&path) {
        Err(error) if !found.as_ref().is_ok_and(|it| it.0.file.path() == path) => {
            Err(failed(format!("{} cannot be read: {error}.", path.display())))
        }
        _ => found.map_err(failed),
    }
}

fn find_check(server: &Server, selection: &Selection) -> Option<Arc<Check>> {
    server.checks.iter().find(|it| it.uri.0 == selection.uri).cloned()
}

fn saved_path(uri: &str) -> Result<PathBuf> {
    from_proto::path(uri)
        .ok_or_else(|| failed("Save the file first: a run names it in opencl.json."))
}

/// The manifest that governs a file, or else an empty file where one belongs.
fn manifest_of(
    workspace: &Snapshot,
    file: &Path,
) -> Result<(Arc<SourceFile>, Option<Arc<Manifest>>)> {
    let manifest = workspace.manifest(file.parent().unwrap_or(file)).map_err(failed)?;
    Ok((
        manifest.as_ref().map_or_else(|| workspace.new_manifest(file), |it| it.file.clone()),
        manifest,
    ))
}

fn to_protocol(
    documents: &Documents,
    name: &str,
    edit: std::result::Result<workspace::ManifestEdit, String>,
) -> Result<ManifestEdit> {
    let edit = edit.map_err(failed)?;
    let entry = Entry { manifest: documents.uri(&edit.edit.span.file).0, name: name.to_owned() };
    Ok(ManifestEdit { entry, edit: to_proto::manifest_edit(documents, &edit) })
}

fn failed(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::RequestFailed, message)
}
