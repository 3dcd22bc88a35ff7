//! Quick fixes: a diagnostic's own, and those that write `opencl.json`.

mod lint;

use std::{path::PathBuf, sync::Arc};

use gen_lsp_types as lsp;
use project::{
    Diagnostic, FileRange, Fix, SourceFile,
    manifest::{self, Manifest},
};
use protocol::commands::{self, FinishOptionEdit};
use sema::Code;
use serde_json::{Map, Value, json};

use crate::lsp::{checks::Check, client::Result, from_proto, snapshot::ServerSnapshot, to_proto};

/// Where a header of the missing name is in many folders, more offers would only be noise.
const MAX_FOLDERS: usize = 5;
/// A selection may hold any number of them.
const MAX_FINDINGS: usize = 50;
/// What an editor asks for to fix a file on saving it.
const FIX_ALL: &str = "source.fixAll.opencl";

pub(super) fn code_action(
    snapshot: &ServerSnapshot,
    params: lsp::CodeActionParams,
) -> Result<Vec<Value>> {
    let Some(check) = snapshot.check_or_host(&params.text_document.uri) else {
        return Ok(Vec::new());
    };
    let range = from_proto::range(&check.file, params.range);
    let is_here = |it: &Diagnostic| {
        let place = &it.span;
        place.file == check.file && place.range.start <= range.end && range.start <= place.range.end
    };
    let diagnostics = check.diagnostics();
    let fix_all = lint::fix_all(&diagnostics);
    let only = json!(params.context.only);
    let is_asked = |kind: &str| {
        let mut asked = only.as_array().into_iter().flatten().filter_map(Value::as_str);
        asked.any(|it| kind.starts_with(it))
    };
    let mut actions = Vec::new();
    if let Some(fix) = fix_all.as_ref().filter(|_| is_asked(FIX_ALL)) {
        actions.push(plain(snapshot, fix, false));
        actions[0]["kind"] = FIX_ALL.into();
    }
    if !only.is_null() && !is_asked("quickfix") {
        return Ok(actions);
    }
    let diagnostics = diagnostics
        .into_iter()
        .flat_map(|it| crate::diagnostics::at_include(&it).into_iter().chain([it]));
    let mut offered = Vec::new();
    for diagnostic in diagnostics.filter(is_here).take(MAX_FINDINGS) {
        let mut more = lint::more_fixes(&diagnostic, fix_all.as_ref());
        // A comment on a line of its own would end up outside a host's string.
        more.retain(|it| {
            !offered.contains(it) && (check.host.is_none() || Some(it) == fix_all.as_ref())
        });
        offered.extend(more.iter().cloned());
        let more = more.iter().map(|it| plain(snapshot, it, false));
        let own =
            diagnostic.fixes.iter().map(|it| plain(snapshot, it, diagnostic.fixes.len() == 1));
        for mut action in own.chain(more).chain(option_fixes(snapshot, check, &diagnostic)) {
            action["kind"] = "quickfix".into();
            action["diagnostics"] = json!([to_proto::diagnostic(&snapshot.documents, &diagnostic)]);
            actions.push(action);
        }
    }
    Ok(actions)
}

fn plain(snapshot: &ServerSnapshot, fix: &Fix, is_preferred: bool) -> Value {
    let mut changes = Map::new();
    for project::Edit { span: place, text } in &fix.edits {
        let edits = changes.entry(snapshot.documents.uri(&place.file).0).or_insert(json!([]));
        edits.as_array_mut().into_iter().for_each(|it| it.push(text_edit(place, text)));
    }
    json!({ "title": fix.title, "isPreferred": is_preferred, "edit": { "changes": changes } })
}

fn text_edit(place: &FileRange, text: &str) -> Value {
    json!({ "range": to_proto::range(&place.file, place.range.clone()), "newText": text })
}

fn option_fixes(snapshot: &ServerSnapshot, check: &Check, diagnostic: &Diagnostic) -> Vec<Value> {
    let (Some(subject), Some(target)) = (&diagnostic.subject, Target::of(check)) else {
        return Vec::new();
    };
    if matches!(diagnostic.code, Code::UnknownName | Code::UnknownType)
        && may_be_defined_by_host(diagnostic, subject)
    {
        let value = if diagnostic.code == Code::UnknownType { "float" } else { "1" };
        let option = format!("-D{subject}={value}");
        let scopes = target.scopes(snapshot, &option).into_iter();
        return scopes
            .map(|(scope, new)| {
                target.action(snapshot, format!("Define {subject}{scope}..."), &new, &option, value)
            })
            .collect();
    }
    if diagnostic.code != Code::MissingInclude {
        return Vec::new();
    }
    let name = subject.trim_matches(['"', '<', '>']);
    let folders =
        project::folders_holding(check.workspace.project.root_of(&check.file), name.as_ref());
    let action = |folder: &PathBuf| {
        let folder = project::relative_path(target.file.directory(), folder);
        let option = if folder.contains([' ', '\'']) {
            format!("-I \"{folder}\"")
        } else {
            format!("-I{folder}")
        };
        let new = manifest::edit::add_option(target.file.text(), target.configuration, &option)?;
        Some(target.action(
            snapshot,
            format!("Add this include folder: {folder}"),
            &new,
            &option,
            "",
        ))
    };
    folders.iter().take(MAX_FOLDERS).filter_map(action).collect()
}

/// False for a function, and for a name that is a slip away from a known one. Macros come in families, though, such
/// as `TILE_M` and `TILE_N`, and `N` is seldom a mistyped `n`.
fn may_be_defined_by_host(diagnostic: &Diagnostic, name: &str) -> bool {
    let FileRange { file, range } = &diagnostic.span;
    let is_called = file.text()[range.end..].starts_with('(');
    let is_sibling = |known: &str| {
        let stem = |it: &str| {
            it.trim_end_matches(|it: char| it.is_ascii_digit())
                .rsplit_once('_')
                .filter(|it| it.1.len() <= 1)
                .map(|it| it.0.to_owned())
        };
        name == name.to_uppercase()
            && (name.len() <= 2 || stem(name).is_some_and(|it| Some(it) == stem(known)))
    };
    !is_called
        && diagnostic.fixes.iter().flat_map(|it| &it.edits).all(|edit| is_sibling(&edit.text))
}

/// The `opencl.json` and the configuration that a kernel's new option belongs in.
struct Target {
    file: Arc<SourceFile>,
    /// `None` if the file is yet to be made.
    manifest: Option<Arc<Manifest>>,
    configuration: Option<usize>,
    /// The kernel's path from the file's folder.
    kernel: String,
}

impl Target {
    /// `None` while the file has an error, as its configurations may not be those in force.
    fn of(check: &Check) -> Option<Target> {
        let unit = check.host.is_none().then(|| check.unit())?;
        let configuration = unit.context.configuration.as_ref().map(|(index, _)| *index);
        let (file, manifest) = match &unit.context.manifest {
            Some(found) => {
                let file =
                    check.workspace.files.read(&found.path).ok().filter(|it| it.is_exact())?;
                let manifest = found.manifest.clone().filter(|it| it.file == file)?;
                (file, Some(manifest))
            }
            None => {
                let folder = check.workspace.project.folder_of(unit.kernel.path());
                let path =
                    folder.map_or(unit.kernel.directory(), |it| &it.path).join(manifest::FILE_NAME);
                (Arc::new(SourceFile::new(path, "")), None)
            }
        };
        let kernel = project::relative_path(file.directory(), unit.kernel.path());
        Some(Target { file, manifest, configuration, kernel })
    }

    /// The ways to add an option, the narrowest first: the words for each, and the file's new text.
    fn scopes(&self, snapshot: &ServerSnapshot, option: &str) -> Vec<(String, String)> {
        let (manifest, index) = (self.manifest.as_deref(), self.configuration);
        let shared = manifest::edit::add_option(self.file.text(), index, option);
        let own = manifest::edit::add_option_for_file(manifest, index, &self.kernel, option);
        let scopes = match manifest.zip(index) {
            None => [(String::new(), own), (" for all files".to_owned(), shared)],
            Some((manifest, index))
                if manifest.contents.configurations[index].is_only_for(&self.kernel) =>
            {
                [(String::new(), shared), (String::new(), None)]
            }
            Some((manifest, index)) => {
                let name = manifest.configuration_name(index);
                // A configuration that the user has chosen would outrank a new one.
                let own =
                    own.filter(|_| !snapshot.settings.preferred_configurations.contains(&name));
                [
                    (String::new(), own),
                    (format!(" for all files of the configuration {name}"), shared),
                ]
            }
        };
        scopes.into_iter().filter_map(|(words, text)| Some((words, text?))).collect()
    }

    /// `new` is the file's new text. `guess` is the end of the option, which the user will want to type over.
    fn action(
        &self,
        snapshot: &ServerSnapshot,
        title: String,
        new: &str,
        option: &str,
        guess: &str,
    ) -> Value {
        let old = self.file.text();
        let uri = snapshot.documents.uri(&self.file);
        let start = new
            .floor_char_boundary(old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count());
        // From the start of a line, so that the edit cannot begin inside a CRLF.
        let start = self.file.line_range(self.file.position(start).line).start;
        let edit = text_edit(
            &FileRange { file: self.file.clone(), range: start..old.len() },
            &new[start..],
        );

        let version = snapshot.documents.get(&uri).map(|it| it.version);
        let create = self.manifest.is_none().then(|| json!({ "kind": "create", "uri": uri }));
        let change = json!({ "textDocument": { "uri": uri, "version": version }, "edits": [edit] });
        let changes: Vec<Value> = create.into_iter().chain([change]).collect();
        let mut action = json!({ "title": title, "edit": { "documentChanges": changes } });

        if snapshot.settings.client_commands {
            let end = new[start..].find(option).map(|it| start + it + option.len());
            let new = self.file.with_text(new);
            let selection = end.filter(|_| !guess.is_empty()).map(|end| {
                let (from, to) = (new.position(end - guess.len()), new.position(end));
                [from.line, from.column, to.line, to.column]
            });
            let arguments = [FinishOptionEdit { uri: uri.0, selection }];
            action["command"] = json!({ "title": title, "command": commands::FINISH_OPTION_EDIT, "arguments": arguments });
        }
        action
    }
}
