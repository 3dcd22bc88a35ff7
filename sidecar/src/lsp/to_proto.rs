//! From our types to LSP's.

use std::ops::Range;

use gen_lsp_types as lsp;
use project::{Diagnostic, FileRange, Severity, SourceFile, inferred::Inference};
use protocol::status::{BuildContextParams, HostOrigin};
use workspace::Unit;

use super::{documents::Documents, file_uri};

pub(super) fn position(file: &SourceFile, offset: usize) -> lsp::Position {
    let position = file.position(offset);
    lsp::Position { line: position.line, character: position.column }
}

pub(super) fn range(file: &SourceFile, range: Range<usize>) -> lsp::Range {
    lsp::Range { start: position(file, range.start), end: position(file, range.end) }
}

/// `None` for a span of the predefined macros or the options.
pub(super) fn span(unit: &Unit, span: sema::Span) -> Option<lsp::Range> {
    unit.place(span).map(|it| range(&it.file, it.range))
}

pub(super) fn markdown(value: String) -> lsp::MarkupContent {
    lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value }
}

pub(super) fn location(documents: &Documents, place: &FileRange) -> lsp::Location {
    lsp::Location {
        uri: documents.uri(&place.file),
        range: range(&place.file, place.range.clone()),
    }
}

pub(super) fn build_context(
    document: &lsp::Uri,
    summary: &workspace::Summary,
) -> BuildContextParams {
    let context = &summary.context;
    let written = context
        .manifest
        .as_ref()
        .filter(|found| found.manifest.as_ref().is_none_or(|it| it.exists));
    BuildContextParams {
        uri: document.0.clone(),
        manifest: written.map(|it| file_uri::from_path(&it.path).0),
        configurations: context.configurations.clone(),
        configuration: context.configuration.as_ref().map(|(_, name)| name.clone()),
        included_by: summary.includer.as_ref().map(|kernel| file_uri::from_path(kernel.path()).0),
        origins: context.origins.iter().map(|it| (*it).to_owned()).collect(),
        target: context.target.as_ref().map(|it| it.device.name.clone()),
        host: context.inference.as_deref().filter(|it| it.has_options()).and_then(host_origin),
    }
}

fn host_origin(inference: &Inference) -> Option<HostOrigin> {
    let first_macro = inference.macros.iter().find(|it| it.value.is_some());
    let place = inference.place.as_ref().or(first_macro.map(|it| &it.source.place))?;
    let (unknown, known): (Vec<_>, Vec<_>) =
        inference.macros.iter().cloned().partition(|it| it.is_stand_in());
    let mut options = project::BuildOptions::default();
    Inference { macros: known, ..inference.clone() }.add_to(&mut options);
    Some(HostOrigin {
        uri: file_uri::from_path(&place.path).0,
        line: place.line,
        options: options.to_arguments(),
        unknown: unknown.iter().map(|it| it.source.name().to_owned()).collect(),
    })
}

pub(super) fn diagnostic(documents: &Documents, diagnostic: &Diagnostic) -> lsp::Diagnostic {
    let related = diagnostic.notes.iter().map(|note| lsp::DiagnosticRelatedInformation {
        location: location(documents, &note.span),
        message: note.message.clone(),
    });
    lsp::Diagnostic {
        range: range(&diagnostic.span.file, diagnostic.span.range.clone()),
        severity: Some(match diagnostic.severity {
            Severity::Error => lsp::DiagnosticSeverity::Error,
            Severity::Warning => lsp::DiagnosticSeverity::Warning,
            Severity::Information => lsp::DiagnosticSeverity::Information,
            Severity::Hint => lsp::DiagnosticSeverity::Hint,
        }),
        code: diagnostic.code.name().map(|it| it.to_owned().into()),
        code_description: None,
        source: Some(diagnostic.source.short_name()),
        message: diagnostic.message.clone().into(),
        tags: (diagnostic.rule() == Some(base::Rule::Unused))
            .then(|| vec![lsp::DiagnosticTag::Unnecessary]),
        related_information: (!diagnostic.notes.is_empty()).then(|| related.collect()),
        data: None,
    }
}

/// A `WorkspaceEdit`.
pub(super) fn manifest_edit(
    documents: &Documents,
    change: &workspace::ManifestEdit,
) -> serde_json::Value {
    let project::Edit { span, text } = &change.edit;
    let uri = documents.uri(&span.file);
    let create = change.creates_file.then(|| serde_json::json!({ "kind": "create", "uri": uri }));
    let edit = serde_json::json!({
        "textDocument": { "uri": uri, "version": documents.get(&uri).map(|it| it.version) },
        "edits": [{ "range": range(&span.file, span.range.clone()), "newText": text }],
    });
    serde_json::json!({ "documentChanges": Vec::from_iter(create.into_iter().chain([edit])) })
}
