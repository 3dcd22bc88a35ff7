//! The fixes that every lint has beyond its own: for the whole file, and a comment that silences it.

use lints::Rule;
use project::{Diagnostic, Edit, FileRange, Fix};

/// The fixes of all the lints that can be applied without review, as one. `None` if there are none.
pub fn fix_all(diagnostics: &[Diagnostic]) -> Option<Fix> {
    let fixable = diagnostics.iter().filter(|it| it.rule().is_some_and(Rule::has_fix_all));
    let mut edits: Vec<_> =
        fixable.filter_map(|it| it.fixes.first()).flat_map(|it| it.edits.clone()).collect();
    edits.sort_by_key(|edit| edit.span.range.start);
    edits.dedup();
    let title = "Fix all double-promotion problems in this file".to_owned();
    (!edits.is_empty()).then_some(Fix { title, edits })
}

pub fn more_fixes(diagnostic: &Diagnostic, all: Option<&Fix>) -> Vec<Fix> {
    let Some(rule) = diagnostic.rule() else { return Vec::new() };
    let FileRange { file, range } = &diagnostic.span;
    let (offset, comment) = lints::silencer(file.text(), range.start, rule);
    let silence = Fix {
        title: format!("Silence {} on this line", rule.name()),
        edits: vec![Edit {
            span: FileRange { file: file.clone(), range: offset..offset },
            text: comment,
        }],
    };
    all.filter(|_| rule.has_fix_all()).cloned().into_iter().chain([silence]).collect()
}
