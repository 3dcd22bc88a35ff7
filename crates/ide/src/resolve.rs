//! Resolves the word under the cursor to symbols, macros or a macro's parameter.

use std::ops::Range;

use sema::{SymbolKind, SymbolRef, TypeKind};
use syntax::{MacroId, Name, Span};

use crate::text::{self, Line};
use crate::{Document, Kind};

pub(crate) struct Resolved<'a> {
    pub(crate) span: Span,
    pub(crate) text: &'a str,
    /// A name in a macro's body may resolve differently at each expansion. Empty for a keyword.
    pub(crate) targets: Vec<Target<'a>>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Target<'a> {
    Symbol(SymbolRef<'a>),
    Macro(MacroId),
    /// Its name in the parameter list, and the whole `#define`.
    MacroParameter {
        name: Span,
        definition: Range<usize>,
    },
}

pub(crate) fn word_at(document: &Document, offset: usize) -> Option<Resolved<'_>> {
    let range = text::word_at(document.text(), document.clamp(offset))?;
    let (span, text) = (document.span(range.clone()), &document.text()[range]);
    let targets = match macro_parameter(document, span).or_else(|| called_macro(document, span)) {
        Some(target) => vec![target],
        None => Some(symbols(document, span))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| by_name(document, span, text)),
    };
    Some(Resolved { span, text, targets })
}

fn macro_parameter<'a>(document: &Document, word: Span) -> Option<Target<'a>> {
    let line = Line::at(document.text(), word.start as usize)?;
    let parameters = line.macro_parameters();
    let is_in_reach = parameters.first()?.start <= word.start as usize;
    let is_match = |it: &Range<usize>| document.text()[it.clone()] == *document.text_of(word);
    let name = parameters.into_iter().find(is_match).filter(|_| is_in_reach)?;
    Some(Target::MacroParameter { name: document.span(name), definition: line.range })
}

fn called_macro<'a>(document: &Document, word: Span) -> Option<Target<'a>> {
    let (definition, _) = document.source().macro_at(word.file, word.start)?;
    Some(Target::Macro(definition))
}

fn symbols(document: &Document, word: Span) -> Vec<Target<'_>> {
    let mut targets = Vec::new();
    for (symbol, _) in document.analysis.symbols_at(word.file, word.start).take(1000) {
        if !targets.contains(&Target::Symbol(symbol)) {
            targets.push(Target::Symbol(symbol));
        }
    }
    targets
}

/// For a word that the compiler did not read or understand: one in a macro that is never called, in an
/// argument that is dropped, or in a broken statement.
fn by_name<'a>(document: &'a Document, word: Span, text: &str) -> Vec<Target<'a>> {
    let (source, model) = (document.source(), document.model());
    let Some(name) = source.names().find(text) else { return Vec::new() };
    if text::follows_accessor(document.text(), word.start as usize) {
        let base = document.analysis.member_base_at(word.file, word.start);
        if base.is_some_and(|(model, ty)| model.kind(ty) != TypeKind::Unknown) {
            return Vec::new();
        }
        let fields =
            model.symbols().filter(|(_, it)| it.name == name && it.kind == SymbolKind::Field);
        return fields.map(|(id, _)| Target::Symbol(SymbolRef { model, id })).collect();
    }
    let target = match macro_named(document, name, word) {
        Some(definition) => Some(Target::Macro(definition)),
        None => symbol_named(document, name, word.start as usize).map(Target::Symbol),
    };
    Vec::from_iter(target)
}

/// The definition in force at the word, or else a later one.
fn macro_named(document: &Document, name: Name, word: Span) -> Option<MacroId> {
    let source = document.source();
    let (first, _) = source.macros().find(|(_, it)| it.name == name)?;
    let in_force =
        source.macros_at(word.file, word.start).into_iter().find(|it| source[*it].name == name);
    in_force.or(Some(first))
}

/// The nearest symbol in scope, or else one that the file declares later.
pub(crate) fn symbol_named(
    document: &Document,
    name: Name,
    offset: usize,
) -> Option<SymbolRef<'_>> {
    let position = document.source().position_at(document.file, offset as u32);
    let model = document.analysis.model_of(position);
    let namesakes = model.symbols().filter(|(_, it)| it.name == name);
    let reachable = namesakes.filter(|(_, candidate)| {
        let is_in_scope = candidate
            .scope_end
            .is_none_or(|end| candidate.name_token < Some(position) && position <= end);
        is_in_scope && !matches!(candidate.kind, SymbolKind::Field | SymbolKind::Label)
    });
    let nearest =
        reachable.max_by_key(|(_, it)| (!Kind::from(*it).is_tag(), it.is_local(), it.name_token));
    nearest.map(|(id, _)| SymbolRef { model, id })
}
