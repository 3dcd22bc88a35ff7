//! Quick fixes: a diagnostic's own, those that write `opencl.json`, and Debug this.

use gen_lsp_types as lsp;
use project::{Diagnostic, FileRange, Fix, SourceFile};
use protocol::{
    commands::{self, FinishOptionEdit},
    debug::{self, LaunchArguments},
};
use serde_json::{Map, Value, json};
use workspace::{OptionFix, lint_fixes};

use crate::lsp::{client::Result, from_proto, server::snapshot::ServerSnapshot, to_proto};

/// The most diagnostics that get fixes in one request. A selection may hold any number of them.
const MAX_DIAGNOSTICS: usize = 50;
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
    let is_here = |diagnostic: &Diagnostic| {
        let place = &diagnostic.span;
        place.file == check.file && place.range.start <= range.end && range.start <= place.range.end
    };
    let diagnostics = check.diagnostics();
    let fix_all = lint_fixes::fix_all(&diagnostics);
    let only = json!(params.context.only);
    let is_asked = |kind: &str| {
        let mut asked = only.as_array().into_iter().flatten().filter_map(Value::as_str);
        asked.any(|it| kind.starts_with(it))
    };
    let mut actions = Vec::new();
    if let Some(fix) = fix_all.as_ref().filter(|_| is_asked(FIX_ALL)) {
        actions.push(fix_action(snapshot, fix, false));
        actions[0]["kind"] = FIX_ALL.into();
    }
    if !only.is_null() && !is_asked("quickfix") {
        return Ok(actions);
    }
    let diagnostics =
        diagnostics.into_iter().flat_map(|it| workspace::at_include(&it).into_iter().chain([it]));
    let mut offered = Vec::new();
    for diagnostic in diagnostics.filter(is_here).take(MAX_DIAGNOSTICS) {
        let mut more = lint_fixes::more_fixes(&diagnostic, fix_all.as_ref());
        // A comment on a line of its own would end up outside a host's string.
        more.retain(|fix| {
            !offered.contains(fix) && (check.host.is_none() || Some(fix) == fix_all.as_ref())
        });
        offered.extend(more.iter().cloned());
        let more = more.iter().map(|it| fix_action(snapshot, it, false));
        let own =
            diagnostic.fixes.iter().map(|it| fix_action(snapshot, it, diagnostic.fixes.len() == 1));
        let unit = match &check.host {
            Some(host) => host.locate(diagnostic.span.range.start).map(|it| it.0),
            None => Some(check.unit()),
        };
        let options = unit.map(|it| workspace::option_fixes(&it, &diagnostic, &check.workspace));
        let options = options.into_iter().flatten().map(|fix| option_action(snapshot, &fix));
        for mut action in own.chain(more).chain(options) {
            action["kind"] = "quickfix".into();
            action["diagnostics"] = json!([to_proto::diagnostic(&snapshot.documents, &diagnostic)]);
            actions.push(action);
        }
    }
    if snapshot.settings.client_commands {
        let simulated = check.simulated.get().cloned().unwrap_or_default();
        let is_new = |own: &&Diagnostic| {
            snapshot.findings.iter().all(|it| (it.code, &it.span) != (own.code, &own.span))
        };
        let findings = snapshot
            .findings
            .iter()
            .chain(simulated.findings.iter().filter(is_new))
            .filter(|it| is_here(it));
        actions.extend(findings.filter_map(|it| debug_action(snapshot, it, None)));
        let confirmed = simulated
            .confirmations
            .iter()
            .filter(|it| is_here(&Diagnostic { span: it.lint.clone(), ..it.finding.clone() }));
        actions.extend(confirmed.filter_map(|it| {
            debug_action(
                snapshot,
                &it.finding,
                it.drafted.as_deref().map(|kernel| (&*check.file, kernel)),
            )
        }));
    }
    Ok(actions)
}

/// `drafted` is the file and the name of the kernel, if the run is in no `opencl.json`.
fn debug_action(
    snapshot: &ServerSnapshot,
    finding: &Diagnostic,
    drafted: Option<(&SourceFile, &str)>,
) -> Option<Value> {
    let culprit = finding.culprit.as_ref()?;
    let mut arguments = LaunchArguments::of_problem(
        &culprit.run,
        &culprit.folder.to_string_lossy(),
        &runs::to_protocol(finding),
    )?;
    if let Some((file, kernel)) = drafted {
        (arguments.run, arguments.file, arguments.kernel) =
            (None, Some(file.path().to_string_lossy().into_owned()), Some(kernel.to_owned()));
    }
    let title = format!("Debug this: {}", finding.code.name()?);
    Some(json!({
        "title": title,
        "kind": "quickfix",
        "diagnostics": [to_proto::diagnostic(&snapshot.documents, finding)],
        "command": { "title": title, "command": debug::COMMAND, "arguments": [arguments] },
    }))
}

fn fix_action(snapshot: &ServerSnapshot, fix: &Fix, is_preferred: bool) -> Value {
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

fn option_action(snapshot: &ServerSnapshot, OptionFix { title, edit, guess }: &OptionFix) -> Value {
    let mut action =
        json!({ "title": title, "edit": to_proto::manifest_edit(&snapshot.documents, edit) });
    if snapshot.settings.client_commands {
        let selection = guess
            .as_ref()
            .map(|it| [it.start().line, it.start().column, it.end().line, it.end().column]);
        let arguments =
            [FinishOptionEdit { uri: snapshot.documents.uri(&edit.edit.span.file).0, selection }];
        action["command"] = json!({ "title": title, "command": commands::FINISH_OPTION_EDIT, "arguments": arguments });
    }
    action
}
