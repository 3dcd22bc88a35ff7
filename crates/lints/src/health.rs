//! Whether a function's errors make it unsafe to lint.

use sema::{Analysis, Body, Code, Diagnostic, Severity};
use syntax::TokenRange;

/// Whether the function was parsed with error recovery.
pub(crate) fn is_damaged(analysis: &Analysis, body: Body<'_>) -> bool {
    let range = extent(body);
    body.model.tree().damaged.iter().any(|it| it.first <= range.last && range.first <= it.last)
        || errors(analysis, range).any(|it| matches!(it.code, Code::Syntax | Code::Limit))
}

pub(crate) fn has_error(analysis: &Analysis, body: Body<'_>) -> bool {
    errors(analysis, extent(body)).next().is_some()
}

/// Whether it has an error that may be a statement half typed. An unknown name is just an unknown value.
pub(crate) fn is_ill_formed(analysis: &Analysis, body: Body<'_>) -> bool {
    errors(analysis, extent(body))
        .any(|it| !matches!(it.code, Code::UnknownName | Code::UnknownType))
}

fn extent(body: Body<'_>) -> TokenRange {
    TokenRange { first: body.function.name_token, last: body.model.tree()[body.root].range.last }
}

fn errors(analysis: &Analysis, range: TokenRange) -> impl Iterator<Item = &Diagnostic> {
    let all = analysis.diagnostics();
    let from_start = &all[all.partition_point(|it| it.position < range.first)..];
    // A missing brace is noticed at the token after it.
    let is_within = move |diagnostic: &&Diagnostic| {
        diagnostic.position <= range.last
            || diagnostic.position == range.last.next() && diagnostic.code == Code::Syntax
    };
    from_start.iter().take_while(is_within).filter(|it| it.severity == Severity::Error)
}
