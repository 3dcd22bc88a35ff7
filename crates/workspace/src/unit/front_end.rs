//! Adapts the project's files to the front end, and the front end's spans to ranges of those files.

use std::{path::Path, sync::Arc};

use project::{Diagnostic, Edit, FileRange, Fix, Note, ReadError, Reader, SourceFile};
use sema::LoadError;

use super::Unit;

pub(crate) struct Loader<'a>(pub(crate) &'a Reader<'a>);

impl sema::Loader for Loader<'_> {
    fn load(&self, path: &Path) -> Result<sema::Source, LoadError> {
        match self.0.read(path) {
            Ok(file) => Ok(sema::Source { text: kernel_text(&file), revision: file.revision() }),
            Err(ReadError::NotFound) => Err(LoadError::NotFound),
            Err(error) => Err(LoadError::Unreadable(error.to_string())),
        }
    }
}

/// What the front end reads for a file: its text, less any `R"(` and `)"` around it.
pub(crate) fn kernel_text(file: &SourceFile) -> Arc<str> {
    host::unwrap(file.text()).map_or_else(|| file.text().clone(), Arc::from)
}

/// Moves a diagnostic from the spans of the translation unit to the user's files.
pub(super) fn locate(unit: &Unit, diagnostic: sema::Diagnostic) -> Diagnostic {
    let sema::Diagnostic { severity, code, span, message, .. } = diagnostic;
    let top = || FileRange::top(&unit.file);
    let located = match unit.place(span) {
        Some(range) => Diagnostic::new(severity, range, message),
        None => Diagnostic::new(severity, top(), format!("{message} (in the build options)")),
    };
    let included_at = (span.file.is_real() && span.file != unit.focus).then(|| {
        // A prelude has no line that includes it.
        let include = Some(unit.analysis.place_in_main(span)).filter(|it| it.end > 0);
        include.and_then(|it| unit.place(it)).unwrap_or_else(top)
    });
    let note =
        |note: sema::Note| Some(Note { span: unit.place(note.span)?, message: note.message });
    Diagnostic {
        code,
        source: diagnostic.source,
        subject: diagnostic.subject,
        included_at,
        notes: diagnostic.notes.into_iter().filter_map(note).collect(),
        fixes: diagnostic.fixes.into_iter().filter_map(|it| locate_fix(unit, it)).collect(),
        ..located
    }
}

/// `None` if any of its edits cannot be made safely.
fn locate_fix(unit: &Unit, fix: sema::Fix) -> Option<Fix> {
    let edit = |sema::Edit { span, text }: sema::Edit| {
        let range =
            unit.place(span).filter(|it| it.file.is_exact() && unit.can_edit(span, &text))?;
        Some(Edit { span: range, text })
    };
    Some(Fix { title: fix.title, edits: fix.edits.into_iter().map(edit).collect::<Option<_>>()? })
}
