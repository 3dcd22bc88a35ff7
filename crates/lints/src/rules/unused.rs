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

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use sema::{Body, FileId, Span, SymbolId, SymbolKind};
use syntax::lexer;
use syntax::tree::Storage;

use crate::Rule;
use crate::report::Report;
use crate::survey::Survey;

/// Of the functions so far.
#[derive(Clone, Default)]
pub(crate) struct Usage {
    statics: Vec<SymbolId>,
    called: FxHashSet<SymbolId>,
    has_kernel: bool,
    has_unsound_function: bool,
}

#[derive(Default)]
pub(crate) struct Finder {
    pub(crate) usage: Usage,
    /// The inactive branches and the calls of macros with arguments, in order: the text that may never reach the tree.
    hidden: OnceCell<Vec<Span>>,
}

impl Finder {
    pub(crate) fn check_function(
        &mut self,
        report: &mut Report<'_>,
        body: Body<'_>,
        survey: &Survey,
        is_sound: bool,
    ) {
        let (model, function, source) = (body.model, body.function, report.source());
        self.usage.called.extend(survey.callees.iter().filter(|it| **it != function.symbol));
        self.usage.has_kernel |= function.is_kernel;
        self.usage.has_unsound_function |= !is_sound;
        let specifiers = model.tree()[function.declaration].specifiers;
        if specifiers.storage == Some(Storage::Static) && specifiers.attributes.is_empty() {
            self.usage.statics.push(function.symbol);
        }
        // An empty function is about to be written, or a stub.
        let braces = model.tree()[body.root].range;
        if !is_sound || braces.first.next() == braces.last {
            return;
        }
        let mut hidden = None;
        for variable in survey.variables.iter().filter(|it| !it.is_used && !it.has_attribute) {
            let (symbol, name) = (&model[variable.symbol], model.name(variable.symbol));
            let Some(span) = symbol.name_token.and_then(|it| source.editable(it)) else { continue };
            if is_excused(&source.file(span.file).text[..span.start as usize]) {
                continue;
            }
            let hidden = hidden.get_or_insert_with(|| {
                self.hidden_words(
                    report,
                    source.display(function.name_token).cover(source.display(braces)),
                )
            });
            if name.starts_with('_')
                || symbol.ty.is_volatile()
                || hidden.get(name).is_some_and(|&last| last >= span.start)
            {
                continue;
            }
            let what = if symbol.kind == SymbolKind::Parameter { "The parameter " } else { "" };
            let how =
                if variable.assignments > 0 { "assigned, but never read" } else { "never used" };
            report.add(Rule::Unused, span, format!("{what}`{name}` is {how}."));
        }
    }

    /// The functions of a file without kernels, or of a header, are for others to call.
    pub(crate) fn check_file(&self, report: &mut Report<'_>) {
        let (model, source) = (report.analysis.model(), report.source());
        let includes_later = |symbol: SymbolId| {
            source.includes().any(|it| Some(it.position) > model[symbol].name_token)
        };
        let mut uncalled =
            self.usage.statics.iter().filter(|it| !self.usage.called.contains(it)).peekable();
        let is_whole = self.usage.has_kernel
            && !self.usage.has_unsound_function
            && report.analysis.diagnostics().is_empty();
        if report.file != FileId::MAIN || !is_whole || uncalled.peek().is_none() {
            return;
        }
        let hidden = self
            .hidden_words(report, Span::new(report.file, 0..source.file(report.file).text.len()));
        for &symbol in uncalled.filter(|it| !includes_later(**it)) {
            let name = model.name(symbol);
            // One that a header declares may be called there.
            let is_ours = model[symbol].name_token.is_some_and(|it| source[it].file == report.file);
            let span = model.function(symbol).and_then(|it| source.editable(it.name_token));
            if let Some(span) =
                span.filter(|_| is_ours && !name.starts_with('_') && !hidden.contains_key(name))
            {
                report.add(Rule::Unused, span, format!("`{name}` is never called."));
            }
        }
    }

    /// The words in the hidden text within `span`, each with its last offset.
    fn hidden_words<'a>(&self, report: &Report<'a>, span: Span) -> FxHashMap<&'a str, u32> {
        let source = report.source();
        let hidden = self.hidden.get_or_init(|| {
            let calls = source
                .expansions_in(report.file)
                .filter(|(_, call)| source[call.definition].parameters.is_some());
            let mut spans: Vec<Span> = calls
                .map(|(id, _)| source.call_span(id))
                .chain(source.inactive_ranges(report.file))
                .collect();
            spans.sort_unstable();
            spans.dedup_by(|inner, outer| inner.end <= outer.end);
            spans
        });
        let text: &str = &source.file(report.file).text;
        let within = hidden[hidden.partition_point(|it| it.start < span.start)..]
            .iter()
            .take_while(|it| it.start < span.end);
        let words = within.flat_map(|piece| {
            let text = &text[piece.range()];
            lexer::lex(text)
                .filter(|it| it.kind.is_word())
                .map(move |it| (&text[it.range()], piece.start + it.start))
        });
        words.collect()
    }
}

/// Whether the declaration that ends `before` has a macro such as `MAYBE_UNUSED`, which may expand to nothing.
fn is_excused(before: &str) -> bool {
    before.rsplit([',', '(', ';', '\n']).next().is_some_and(|it| it.contains("UNUSED"))
}
