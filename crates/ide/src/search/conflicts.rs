//! The conflicts that a rename would cause in one translation unit.

use sema::{Analysis, Symbol, SymbolKind, SymbolRef};
use syntax::{FileId, Name, Span, TokenId};

use super::Obstacle;
use super::occurrences::Entity;
use crate::{Kind, text};

/// For each entity that cannot take the new name: its index, why, and where.
pub(super) fn find(
    analysis: &Analysis,
    entities: &[Entity<'_>],
    new: &str,
) -> Vec<(usize, Obstacle, Span)> {
    let (source, name) = (analysis.source(), analysis.source().names().find(new));
    let in_directive = name.and_then(|name| {
        let definitions =
            source.macros().filter(|(_, it)| it.name == name).map(|(_, it)| it.name_span);
        definitions
            .chain(source.macro_mentions().filter(|it| it.name == name).map(|it| it.span))
            .next()
    });
    let tokens = name.into_iter().flat_map(|name| source.tokens_named(name));
    let existing_uses: Vec<(TokenId, SymbolRef<'_>)> = tokens
        .filter(|_| !entities.is_empty())
        .filter_map(|id| Some((id, analysis.symbol_of(id)?)))
        .collect();
    let conflict = |entity: &Entity<'_>| match (in_directive, entity.symbol) {
        (Some(span), _) => Some((Obstacle::TakenByMacro, span)),
        (None, None) => Some((Obstacle::Captured, any_word(analysis, new)?)),
        (None, Some(symbol)) => by_parameter(analysis, entity, name?).or_else(|| {
            let with_existing = |(token, existing): &(TokenId, SymbolRef<'_>)| {
                by_symbol(entity, symbol, *token, *existing)
            };
            existing_uses
                .iter()
                .find_map(with_existing)
                .map(|(obstacle, token)| (obstacle, source.spelling(token)))
        }),
    };
    let conflicts =
        entities.iter().enumerate().filter_map(|(index, it)| Some((index, conflict(it)?)));
    conflicts.map(|(index, (obstacle, span))| (index, obstacle, span)).collect()
}

/// A macro captures every occurrence of its name, whatever that referred to.
fn any_word(analysis: &Analysis, new: &str) -> Option<Span> {
    let source = analysis.source();
    let mut files =
        [FileId::MAIN, FileId::OPTIONS].into_iter().chain(source.headers().map(|it| it.0));
    files.find_map(|file| {
        let start = text::words(&source.file(file).text, new).first()?.start;
        Some(Span { file, start, end: start + new.len() as u32 })
    })
}

/// A use in the body of a macro that has a parameter of the new name.
fn by_parameter(analysis: &Analysis, entity: &Entity<'_>, new: Name) -> Option<(Obstacle, Span)> {
    let (source, old) = (analysis.source(), entity.symbol?.symbol().name);
    source.macros().find_map(|(_, definition)| {
        let parameter = source[definition.parameters?].iter().find(|it| it.name == new)?;
        let mut uses = source[definition.body].iter().filter(|it| it.name == old);
        let is_ours = |span: Span| {
            !entity.symbol.is_some_and(|it| it.symbol().is_local())
                || entity.spellings.contains(&span)
        };
        uses.any(|token| {
            token.kind != syntax::TokenKind::MacroParameter
                && is_ours(source.token_spelling(*token))
        })
        .then(|| (Obstacle::Captured, source.token_spelling(*parameter)))
    })
}

/// `token` has the new name, and resolves to `existing`.
fn by_symbol(
    entity: &Entity<'_>,
    named: SymbolRef<'_>,
    token: TokenId,
    existing: SymbolRef<'_>,
) -> Option<(Obstacle, TokenId)> {
    let (ours, theirs) = (named.symbol(), existing.symbol());
    let namespace = |symbol: &Symbol| {
        (
            Kind::from(symbol).is_tag(),
            symbol.kind == SymbolKind::Field,
            symbol.kind == SymbolKind::Label,
        )
    };
    let reaches = |symbol: &Symbol, token: TokenId| {
        symbol.name_token <= Some(token) && symbol.scope_end.is_none_or(|end| token <= end)
    };
    let is_taken = match ours.kind {
        _ if namespace(ours) != namespace(theirs) => return None,
        SymbolKind::Field => are_siblings(named, existing),
        _ => ours.scope_end == theirs.scope_end,
    };
    let declaration = theirs.name_token.unwrap_or(token);
    if is_taken {
        Some((Obstacle::Taken, declaration))
    } else if matches!(ours.kind, SymbolKind::Field | SymbolKind::Label) {
        None
    } else if theirs.name_token < ours.name_token {
        reaches(ours, token).then_some((Obstacle::Captured, token))
    } else {
        let is_hidden = theirs.is_local() && entity.tokens.iter().any(|it| reaches(theirs, *it));
        is_hidden.then_some((Obstacle::Captured, declaration))
    }
}

/// Whether one record has both fields, perhaps through a nameless member.
fn are_siblings(ours: SymbolRef<'_>, theirs: SymbolRef<'_>) -> bool {
    let model = ours.model;
    let records =
        model.symbols().filter(|(_, it)| matches!(it.kind, SymbolKind::Struct | SymbolKind::Union));
    records.map(|(_, it)| model.members(it.ty)).any(|members| {
        members.contains(&ours.id)
            && members.iter().any(|id| SymbolRef { model, id: *id } == theirs)
    })
}
