//! A local variable, a parameter or a `static` function that is never used. The editor fades its name.
//!
//! It is often a leftover, and sometimes the sign that another name was typed in its place.
//!
//! Bad:
//!
//! ```c
//! kernel void fill(global float *image, int width) {
//!     int x = get_global_id(0), y = get_global_id(1);
//!     image[x * width + x] = 1.0f;
//! }
//! ```
//!
//! Good:
//!
//! ```c
//! kernel void fill(global float *image, int width) {
//!     int x = get_global_id(0), y = get_global_id(1);
//!     image[y * width + x] = 1.0f;
//! }
//! ```
//!
//! A name is left alone if it starts with `_`, is cast to `void`, has `__attribute__((unused))` or a macro such as
//! `MAYBE_UNUSED`, is declared by a macro, or appears in inactive code or in a macro's arguments.

use base::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};
use sema::{Body, BodyEdit, FileId, Span, SymbolId, SymbolKind};
use syntax::tree::Storage;
use syntax::{Expansion, ExpansionId, lexer};

use crate::Rule;
use crate::report::Report;
use crate::survey::Survey;

/// One function's contribution to the call counts of `static` functions.
pub(crate) struct Usage {
    symbol: SymbolId,
    is_static: bool,
    is_kernel: bool,
    callees: Vec<SymbolId>,
    /// Whether it has no error, so that its calls are all known.
    pub(crate) is_error_free: bool,
}

impl Usage {
    pub(crate) fn of(
        Body { model, function, .. }: Body<'_>,
        survey: &Survey,
        is_error_free: bool,
    ) -> Usage {
        let specifiers = model.tree()[function.declaration].specifiers;
        Usage {
            symbol: function.symbol,
            is_static: specifiers.storage == Some(Storage::Static)
                && specifiers.attributes.is_empty(),
            is_kernel: function.is_kernel,
            callees: survey.callees.iter().copied().filter(|it| *it != function.symbol).collect(),
            is_error_free,
        }
    }
}

pub(crate) fn check_variables(report: &mut Report<'_>, body: Body<'_>, survey: &Survey) {
    let (model, function, source) = (body.model, body.function, report.source());
    // An empty function is about to be written, or a stub.
    let braces = model.tree()[body.root].range;
    if braces.first.next() == braces.last {
        return;
    }
    let mut hidden = None;
    for variable in survey.variables.iter().filter(|it| !it.is_used && !it.has_attribute) {
        let (symbol, name) = (&model[variable.symbol], model.name(variable.symbol));
        let Some(span) = symbol.name_token.and_then(|it| source.editable(it)) else { continue };
        if has_unused_macro(&source.file(span.file).text[..span.start as usize]) {
            continue;
        }
        let hidden = hidden.get_or_insert_with(|| {
            let tokens = syntax::TokenRange { first: function.name_token, last: braces.last };
            hidden_words(
                report,
                source.display(tokens),
                source.expansions_among(report.file, tokens),
            )
        });
        if name.starts_with('_')
            || symbol.ty.is_volatile()
            || hidden.get(name).is_some_and(|&last| last >= span.start)
        {
            continue;
        }
        let what = if symbol.kind == SymbolKind::Parameter { "The parameter " } else { "" };
        let how = if variable.assignments > 0 { "assigned, but never read" } else { "never used" };
        report.add(Rule::Unused, span, format!("{what}`{name}` is {how}."));
    }
}

/// A file's `static` functions.
#[derive(Default)]
pub(crate) struct Statics {
    /// The number of calls of each.
    calls: FxHashMap<SymbolId, usize>,
    /// The lints for those that are never called. They hold only if the file has no error.
    pub(crate) uncalled: Vec<Diagnostic>,
}

impl Statics {
    pub(crate) fn find<'u>(
        report: &mut Report<'_>,
        functions: impl Iterator<Item = &'u Usage> + Clone,
    ) -> Statics {
        // The functions of a file without kernels, or of a header, are for others to call.
        if report.file != FileId::MAIN || !functions.clone().any(|it| it.is_kernel) {
            return Statics::default();
        }
        let mut calls: FxHashMap<SymbolId, usize> =
            functions.clone().filter(|it| it.is_static).map(|it| (it.symbol, 0)).collect();
        for callee in functions.flat_map(|it| &it.callees) {
            calls.entry(*callee).and_modify(|count| *count += 1);
        }
        let (model, source, first_lint) =
            (report.analysis.model(), report.source(), report.diagnostics.len());
        let mut hidden = None;
        for (&symbol, _) in calls.iter().filter(|it| *it.1 == 0) {
            let (name, name_token) = (model.name(symbol), model[symbol].name_token);
            // One that a header declares, or that an include follows, may be called there.
            let is_private = name_token.is_some_and(|it| source[it].file == FileId::MAIN)
                && source.includes().all(|it| Some(it.position) <= name_token);
            let whole_file = Span::new(FileId::MAIN, 0..source.file(FileId::MAIN).text.len());
            let hidden = hidden.get_or_insert_with(|| {
                hidden_words(report, whole_file, source.expansions_in(FileId::MAIN))
            });
            let span = model.function(symbol).and_then(|it| source.editable(it.name_token));
            if let Some(span) =
                span.filter(|_| is_private && !name.starts_with('_') && !hidden.contains_key(name))
            {
                report.add(Rule::Unused, span, format!("`{name}` is never called."));
            }
        }
        Statics { calls, uncalled: report.diagnostics.split_off(first_lint) }
    }

    /// Whether an edit of one function may change which are never called.
    pub(crate) fn are_affected_by(&self, edit: &BodyEdit, old: &Usage, new: &Usage) -> bool {
        let bodies = [(&edit.whole, edit.old_body), (&edit.partial, edit.new_body)];
        let bodies =
            bodies.map(|(analysis, body)| &analysis.source().file(FileId::MAIN).text[body.range()]);
        let (old_callees, new_callees): (FxHashSet<_>, FxHashSet<_>) =
            (old.callees.iter().collect(), new.callees.iter().collect());
        self.calls.iter().any(|(symbol, &calls)| {
            match (calls, old_callees.contains(symbol), new_callees.contains(symbol)) {
                (0, _, is_called) => {
                    is_called
                        || bodies.iter().any(|body| body.contains(edit.whole.model().name(*symbol)))
                }
                (_, true, false) => calls == old.callees.iter().filter(|it| *it == symbol).count(),
                _ => false,
            }
        })
    }
}

/// The words within `span` that may never reach the tree, each with its last offset: those in inactive branches and in
/// the arguments of these macro calls.
fn hidden_words<'a>(
    report: &Report<'a>,
    span: Span,
    calls: impl Iterator<Item = (ExpansionId, &'a Expansion)>,
) -> FxHashMap<&'a str, u32> {
    let source = report.source();
    let calls = calls
        .filter(|(_, call)| source[call.definition].parameters.is_some())
        .map(|(id, _)| source.call_span(id));
    let mut within: Vec<Span> = calls
        .chain(report.inactive_ranges().iter().copied())
        .filter(|it| (span.start..span.end).contains(&it.start))
        .collect();
    within.sort_unstable();
    within.dedup_by(|inner, outer| inner.end <= outer.end);
    let text: &str = &source.file(report.file).text;
    let words = within.into_iter().flat_map(|piece| {
        let text = &text[piece.range()];
        lexer::lex(text)
            .filter(|it| it.kind.is_word())
            .map(move |it| (&text[it.range()], piece.start + it.start))
    });
    words.collect()
}

/// Whether the declaration that ends `before` has a macro such as `MAYBE_UNUSED`, which may expand to nothing.
fn has_unused_macro(before: &str) -> bool {
    before.rsplit([',', '(', ';', '\n']).next().is_some_and(|it| it.contains("UNUSED"))
}
