//! Distinguishes an undeclared name from one that is declared outside the kernel's text.

use std::ops::Range;

use rustc_hash::FxHashSet;
use syntax::{Code, Diagnostic, FileId, TokenKind, lexer::RawToken};

use super::{FrontEndFacts, outline::Outline, typo};
use crate::{Extent, names};

pub(super) struct Names<'a> {
    pub(super) facts: &'a FrontEndFacts<'a>,
    external_names: &'a FxHashSet<String>,
    /// The words of the branches that the preprocessor skipped, and a build option could select.
    skipped: FxHashSet<&'a str>,
    extent: Extent,
    /// Whether there are signs that text is pasted into or in front of this one.
    pub(super) is_fragment: bool,
}

impl<'a> Names<'a> {
    pub(super) fn new(
        outline: &Outline,
        extent: Extent,
        external_names: &'a FxHashSet<String>,
        facts: &'a FrontEndFacts<'a>,
    ) -> Names<'a> {
        let text = &facts.source.file(FileId::MAIN).text;
        let inactive = facts.source.inactive_ranges(FileId::MAIN);
        let skipped = inactive
            .iter()
            .flat_map(|it| outline.tokens_in(it.range()))
            .map(|it| &text[it.range()]);
        let is_pasted = |diagnostic: &Diagnostic| match diagnostic.code {
            Code::MissingInclude => true,
            Code::UnknownType => !typo::is_typo(diagnostic),
            Code::UnknownName => {
                diagnostic.span.file == FileId::MAIN
                    && !typo::is_typo(diagnostic)
                    && text[diagnostic.span.range().end..].trim_start().starts_with('(')
            }
            _ => false,
        };
        let is_fragment = match extent {
            Extent::Whole => false,
            Extent::Unknown => {
                facts.diagnostics.iter().any(is_pasted)
                    || outline.tokens.iter().any(|it| calls_variable(facts, it.range()))
            }
            Extent::Fragment => true,
        };
        Names { facts, external_names, skipped: skipped.collect(), extent, is_fragment }
    }

    pub(super) fn is_macro_call(&self, name: Range<usize>) -> bool {
        self.is_fragment && !self.facts.has_prelude && calls_variable(self.facts, name)
    }

    pub(super) fn is_undeclared(&self, unknown: &Diagnostic) -> bool {
        let name = unknown.subject.as_deref().unwrap_or_default();
        if name.contains('$') {
            return false;
        } else if self.facts.has_prelude {
            return !self.is_defined_elsewhere(name, unknown);
        }
        let is_possible = self.is_defined_elsewhere(name, unknown) || self.skipped.contains(name);
        !is_possible && (typo::is_typo(unknown) || !self.is_fragment && !is_like_macro(name))
    }

    fn is_defined_elsewhere(&self, name: &str, unknown: &Diagnostic) -> bool {
        // The kernel's own text has the misspelt type of a function or a constant among its names.
        let is_own = unknown.code == Code::UnknownType
            && (typo::is_typo(unknown) || self.extent == Extent::Whole);
        !is_own && self.external_names.contains(name)
    }

    /// The names whose meaning is not known here: placeholders, those from elsewhere, and macros that use either.
    pub(super) fn foreign<'text>(&self, outline: &'text Outline) -> FxHashSet<&'text str> {
        let FrontEndFacts { source, diagnostics, declared, has_prelude, .. } = self.facts;
        let macros: FxHashSet<&str> =
            source.macros().map(|(_, it)| source.names().text(it.name)).collect();
        let unknown = diagnostics
            .iter()
            .filter(|it| matches!(it.code, Code::UnknownName | Code::UnknownType));
        let (undeclared, external): (Vec<_>, Vec<_>) =
            unknown.partition(|it| self.is_undeclared(it));
        let subjects = |all: Vec<&'a Diagnostic>| -> FxHashSet<&str> {
            all.iter().filter_map(|it| it.subject.as_deref()).collect()
        };
        let (undeclared, external) = (subjects(undeclared), subjects(external));
        // After a syntax error or a missing header, the front end reports no unknown names.
        let is_unreported = |name: &str| {
            let is_likely =
                self.external_names.contains(name) || !has_prelude && is_like_macro(name);
            is_likely
                && !declared.contains(name)
                && !macros.contains(name)
                && !undeclared.contains(name)
                && !names::is_built_in(name)
                && reference::kind(name).is_none()
        };
        let word = |token: &RawToken| outline.word(*token);
        let words: FxHashSet<&str> =
            outline.tokens.iter().filter(|it| it.kind == TokenKind::Identifier).map(word).collect();
        let mut foreign: FxHashSet<&str> = words
            .into_iter()
            .filter(|it| it.contains('$') || external.contains(it) || is_unreported(it))
            .collect();
        // Twice, for a macro that uses a later one.
        for definition in outline.definitions().chain(outline.definitions()) {
            if definition[1..].iter().any(|it| foreign.contains(word(it))) {
                foreign.insert(word(&definition[0]));
            }
        }
        foreign
    }
}

/// Stan's library, for one, reads the matrix `A` through a macro `A(i, j)` that it pastes in front.
fn calls_variable(facts: &FrontEndFacts<'_>, name: Range<usize>) -> bool {
    let text = &facts.source.file(FileId::MAIN).text;
    text[name.end..].starts_with('(') && facts.variables.contains(&text[name])
}

/// Whether it is written as build options' names are: `N`, `TILE_SIZE`, `Dtype` or `_width`.
fn is_like_macro(name: &str) -> bool {
    name.starts_with('_') || name.starts_with(char::is_uppercase)
}
