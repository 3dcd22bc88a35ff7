//! Go to definition, declaration and type definition.

use sema::{Model, Site, SymbolId, SymbolKind, SymbolRef, Type, TypeKind};
use syntax::Span;
use syntax::declarations::{self, Locals};

use crate::resolve::{self, Resolved, Target};
use crate::{Document, links, text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Navigation {
    /// The word or the header's name under the cursor.
    pub origin: Span,
    pub destinations: Vec<Destination>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Destination {
    pub name: Span,
    /// The whole declaration, which contains `name`.
    pub whole: Span,
}

/// On a function's definition this goes to its prototype, so that one key toggles between the two.
pub fn definition(document: &Document, offset: usize) -> Option<Navigation> {
    navigate(document, offset, |symbol, origin| {
        let (first, definition) = (*symbol.declarations().first()?, symbol.definition()?);
        Some(if document.name_span(definition.name_token) == origin { first } else { definition })
    })
}

pub fn declaration(document: &Document, offset: usize) -> Option<Navigation> {
    navigate(document, offset, |symbol, _| symbol.declarations().first().copied())
}

/// The user's type behind any pointers and arrays. For a function, that of its result.
pub fn type_definition(document: &Document, offset: usize) -> Option<Navigation> {
    let word = resolve::word_at(document, offset)?;
    let sites = word.targets.iter().filter_map(|target| match *target {
        Target::Symbol(symbol) => type_of(symbol)?.definition(),
        _ => None,
    });
    finish(word.span, sites.map(|it| destination(document, it)).collect())
}

fn navigate(
    document: &Document,
    offset: usize,
    choose: impl Fn(SymbolRef<'_>, Span) -> Option<Site>,
) -> Option<Navigation> {
    let (source, word) = (document.source(), resolve::word_at(document, offset));
    let mut destinations = Vec::new();
    for (target, origin) in
        word.iter().flat_map(|word| word.targets.iter().map(|it| (it, word.span)))
    {
        destinations.extend(match target {
            Target::Symbol(symbol) => choose(*symbol, origin).map(|it| destination(document, it)),
            Target::Macro(id) => {
                Some(Destination { name: source[*id].name_span, whole: source[*id].span })
            }
            Target::MacroParameter { name, .. } => Some(Destination { name: *name, whole: *name }),
        });
    }
    // In a computed include, only a macro of the user's own takes precedence over the header.
    let is_own_macro =
        |it: &Target<'_>| matches!(it, Target::Macro(id) if source[*id].span.file.is_real());
    if !word.iter().flat_map(|it| &it.targets).any(is_own_macro)
        && let Some(link) = links::link_at(document, offset)
    {
        let start = Span::new(link.target, 0..0);
        return finish(link.span, vec![Destination { name: start, whole: start }]);
    }
    let word = word?;
    if word.targets.is_empty() {
        destinations = in_inactive_branches(document, &word);
    }
    finish(word.span, destinations)
}

/// A name that only another configuration declares.
fn in_inactive_branches(document: &Document, word: &Resolved<'_>) -> Vec<Destination> {
    let is_member = text::follows_accessor(document.text(), word.span.start as usize);
    let headers = document.source().headers().map(|(file, _)| file);
    let mut found = Vec::new();
    for file in [syntax::FileId::MAIN].into_iter().chain(headers) {
        let text = &document.source().file(file).text;
        let inactive = document.source().inactive_ranges(file);
        if !inactive.iter().any(|it| text::mentions(&text[it.range()], word.text)) {
            continue;
        }
        for declared in declarations::declarations(text, Locals::Include) {
            let name = Span::new(file, declared.name);
            let is_in_scope = (declared.scope)
                .is_none_or(|it| file == document.file && it.contains(&(word.span.start as usize)));
            if document.text_of(name) == word.text
                && is_in_scope
                && declared.kind.is_member() == is_member
                && inactive.iter().any(|it| it.touches(file, name.start))
            {
                found
                    .push(Destination { name, whole: Span::new(file, declared.range).cover(name) });
            }
        }
    }
    found
}

fn destination(document: &Document, site: Site) -> Destination {
    let (name, whole) =
        (document.name_span(site.name_token), document.source().display(site.range));
    Destination {
        name,
        whole: if whole.cover(name) == whole && whole.file == name.file { whole } else { name },
    }
}

fn finish(origin: Span, mut destinations: Vec<Destination>) -> Option<Navigation> {
    destinations.retain(|it| it.name.file.is_real());
    destinations.sort_by_key(|it| it.name);
    destinations.dedup_by_key(|it| it.name);
    (!destinations.is_empty()).then_some(Navigation { origin, destinations })
}

pub(crate) fn type_of(symbol: SymbolRef<'_>) -> Option<SymbolRef<'_>> {
    let (model, ty) = (symbol.model, symbol.symbol().ty);
    let id = match symbol.symbol().kind {
        SymbolKind::Struct | SymbolKind::Union | SymbolKind::Enum => Some(symbol.id),
        _ if model.dialect().is_cpp => written_type(symbol),
        SymbolKind::Enumerator => symbol.symbol().container,
        SymbolKind::Typedef => {
            model.aliased(ty).and_then(|it| named_type(model, it)).or(Some(symbol.id))
        }
        _ => named_type(model, ty),
    };
    Some(SymbolRef { model, id: id? })
}

fn named_type(model: &Model, mut ty: Type) -> Option<SymbolId> {
    loop {
        ty = match (model.typedef_of(ty), model.kind(ty)) {
            (Some(symbol), _) | (_, TypeKind::Record(symbol) | TypeKind::Enum(symbol, _)) => {
                return Some(symbol);
            }
            (_, TypeKind::Pointer(inner) | TypeKind::Array(inner, _) | TypeKind::Pipe(inner)) => {
                inner
            }
            (_, TypeKind::Function(function)) => function.result,
            _ => return None,
        };
    }
}

/// In C++, where types are unknown: the nearest type's name before the symbol's, outside `<` and `>`.
fn written_type(symbol: SymbolRef<'_>) -> Option<SymbolId> {
    use syntax::TokenKind::{Greater, Less, OpenParen, ShiftRight};
    let (model, first) = (symbol.model, symbol.symbol().range?.first);
    let mut depth = 0;
    for token in
        (first.index()..symbol.symbol().name_token?.index()).rev().map(syntax::TokenId::new)
    {
        match model.source()[token].kind {
            Greater => depth += 1,
            ShiftRight => depth += 2,
            Less => depth -= 1,
            OpenParen => return None,
            kind if kind >= syntax::TokenKind::Void && depth == 0 => return None,
            _ => {}
        }
        let named = model.resolve(token).filter(|it| crate::Kind::from(&model[*it]).is_type());
        if depth == 0 && named.is_some() {
            return named;
        }
    }
    None
}

#[cfg(test)]
mod tests;
