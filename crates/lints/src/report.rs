//! Collects the lints of one file, and drops those that are not to be shown.

use sema::{Analysis, Edit, FileId, Fix, Note, Severity, Span};
use syntax::{Preprocessed, TokenId, TokenRange};

use crate::flow::{Site, Trace};
use crate::{Level, Limits, Lint, Rule, Settings, silence};

/// Of each rule. Beyond that a list of problems is of no more use.
const MAX_LINTS: usize = 1000;
/// Characters of code that a message quotes.
const MAX_QUOTE: usize = 48;

pub(crate) struct Report<'a> {
    pub(crate) analysis: &'a Analysis,
    pub(crate) file: FileId,
    settings: &'a Settings<'a>,
    pub(crate) lints: Vec<Lint>,
}

impl<'a> Report<'a> {
    pub(crate) fn new(
        analysis: &'a Analysis,
        file: FileId,
        settings: &'a Settings<'a>,
    ) -> Report<'a> {
        Report { analysis, file, settings, lints: Vec::new() }
    }

    pub(crate) fn source(&self) -> &'a Preprocessed {
        self.analysis.source()
    }

    pub(crate) fn limits(&self) -> Option<&'a Limits> {
        self.settings.limits
    }

    pub(crate) fn span(&self, range: impl Into<TokenRange>) -> Span {
        self.source().display(range)
    }

    /// The code, on one line and between backticks.
    pub(crate) fn quote(&self, range: impl Into<TokenRange>) -> String {
        let (range, source) = (range.into(), self.source());
        let span = source.display(range);
        let written = &source.file(span.file).text[span.range()];
        // A macro's call does not say which part of its body is meant.
        let is_inside_macro = range.first < range.last
            && [range.first.previous(), range.last.next()]
                .into_iter()
                .any(|it| it.index() < source.token_count() && source.display(it) == span);
        let expanded = is_inside_macro.then(|| {
            let tokens = (range.first.index()..=range.last.index()).take(MAX_QUOTE + 1);
            source.render(&tokens.map(|it| source[TokenId::new(it)]).collect::<Vec<_>>())
        });
        let words = expanded.as_deref().unwrap_or(written).split_whitespace();
        let mut characters = words.flat_map(|it| [" ", it]).skip(1).flat_map(str::chars);
        let text: String = characters.by_ref().take(MAX_QUOTE).collect();
        format!("`{text}{}`", if characters.next().is_some() { "..." } else { "" })
    }

    pub(crate) fn add(&mut self, rule: Rule, span: Span, message: impl Into<String>) -> &mut Lint {
        let set = self.settings.levels.iter().find(|it| it.0 == rule);
        let level = set.map_or(rule.default_level(), |it| it.1);
        self.lints.push(Lint {
            rule,
            level,
            message: message.into(),
            span,
            notes: Vec::new(),
            fixes: Vec::new(),
        });
        let last = self.lints.len() - 1;
        &mut self.lints[last]
    }

    /// Adds a lint at a site, or if that is in another file at the call that leads there.
    pub(crate) fn add_at_site(
        &mut self,
        rule: Rule,
        trace: &Trace,
        site: Site,
        message: String,
    ) -> &mut Lint {
        let (source, file) = (self.source(), self.file);
        let shown =
            trace.outward(site).find(|it| source.display(it.range).file == file).unwrap_or(site);
        let caller = trace.outward(shown).nth(1);
        let lint = self.add(rule, source.display(shown.range), message);
        if shown != site {
            lint.note(source.display(site.range), "It happens here.");
        } else if let Some(caller) = caller {
            lint.note(source.display(caller.range), "It happens in this call.");
        }
        lint
    }

    pub(crate) fn finish(self) -> Vec<Lint> {
        let Report { analysis, file, mut lints, .. } = self;
        lints.retain(|it| it.level != Level::Off && it.span.file == file);
        if lints.is_empty() {
            return lints;
        }
        lints.sort_by_key(|it| (it.span, it.rule));
        lints.dedup_by_key(|it| (it.span, it.rule));
        let text = &analysis.source().file(file).text;
        // On a line with an error, the error is the news.
        let errors = analysis
            .diagnostics()
            .iter()
            .filter(|it| it.severity == Severity::Error && it.span.file == file);
        let broken: Vec<_> =
            errors.map(|it| silence::line_around(text, it.span.start as usize)).collect();
        let comments = silence::Comments::of(text);
        let mut counts = [0; Rule::ALL.len()];
        lints.retain_mut(|lint| {
            let start = lint.span.start as usize;
            lint.fixes.retain(|fix| fix.edits.iter().all(|it| it.span.file == file));
            let count = &mut counts[lint.rule as usize];
            let is_shown = *count < MAX_LINTS
                && !broken.iter().any(|it| it.contains(&start))
                && !comments.silence(lint.rule, start);
            *count += usize::from(is_shown);
            is_shown
        });
        lints
    }
}

impl Lint {
    pub(crate) fn note(&mut self, span: Span, message: impl Into<String>) -> &mut Lint {
        if span.file.is_real() {
            self.notes.push(Note { span, message: message.into() });
        }
        self
    }

    /// Adds a fix that replaces `span`, if there is such a place to edit.
    pub(crate) fn fix(
        &mut self,
        title: impl Into<String>,
        span: Option<Span>,
        text: impl Into<String>,
    ) -> &mut Lint {
        self.fixes.extend(span.map(|span| Fix {
            title: title.into(),
            edits: vec![Edit { span, text: text.into() }],
        }));
        self
    }
}
