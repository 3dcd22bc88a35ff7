//! What would go wrong in one translation unit if a name became another.

use sema::{Analysis, Symbol, SymbolKind, SymbolRef};
use syntax::{FileId, Name, Span, TokenId};

use super::Obstacle;
use super::occurrences::Meaning;
use crate::{Kind, text};

/// For each meaning that cannot take the new name: its index, why, and where.
pub(super) fn find(
    analysis: &Analysis,
    meanings: &[Meaning<'_>],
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
    let rivals: Vec<(TokenId, SymbolRef<'_>)> = tokens
        .filter(|_| !meanings.is_empty())
        .filter_map(|id| Some((id, analysis.symbol_of(id)?)))
        .collect();
    let clash = |meaning: &Meaning<'_>| match (in_directive, meaning.symbol) {
        (Some(span), _) => Some((Obstacle::TakenByMacro, span)),
        (None, None) => Some((Obstacle::Captured, any_word(analysis, new)?)),
        (None, Some(symbol)) => by_parameter(analysis, meaning, name?).or_else(|| {
            let with_rival = |(token, rival): &(TokenId, SymbolRef<'_>)| {
                by_symbol(meaning, symbol, *token, *rival)
            };
            rivals
                .iter()
                .find_map(with_rival)
                .map(|(obstacle, token)| (obstacle, source.spelling(token)))
        }),
    };
    let clashes = meanings.iter().enumerate().filter_map(|(index, it)| Some((index, clash(it)?)));
    clashes.map(|(index, (obstacle, span))| (index, obstacle, span)).collect()
}

/// A macro takes every word of its name, whatever that meant.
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
fn by_parameter(analysis: &Analysis, meaning: &Meaning<'_>, new: Name) -> Option<(Obstacle, Span)> {
    let (source, old) = (analysis.source(), meaning.symbol?.symbol().name);
    source.macros().find_map(|(_, definition)| {
        let parameter = source[definition.parameters?].iter().find(|it| it.name == new)?;
        let mut uses = source[definition.body].iter().filter(|it| it.name == old);
        let is_ours = |span: Span| {
            !meaning.symbol.is_some_and(|it| it.symbol().is_local())
                || meaning.spellings.contains(&span)
        };
        uses.any(|it| {
            it.kind != syntax::TokenKind::MacroParameter && is_ours(source.token_spelling(*it))
        })
        .then(|| (Obstacle::Captured, source.token_spelling(*parameter)))
    })
}

/// `token` has the new name, and means `rival`.
fn by_symbol(
    meaning: &Meaning<'_>,
    named: SymbolRef<'_>,
    token: TokenId,
    rival: SymbolRef<'_>,
) -> Option<(Obstacle, TokenId)> {
    let (ours, theirs) = (named.symbol(), rival.symbol());
    let namespace = |it: &Symbol| {
        (Kind::from(it).is_tag(), it.kind == SymbolKind::Field, it.kind == SymbolKind::Label)
    };
    let reaches = |it: &Symbol, token: TokenId| {
        it.name_token <= Some(token) && it.scope_end.is_none_or(|end| token <= end)
    };
    let is_taken = match ours.kind {
        _ if namespace(ours) != namespace(theirs) => return None,
        SymbolKind::Field => are_siblings(named, rival),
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
        let is_hidden = theirs.is_local() && meaning.tokens.iter().any(|it| reaches(theirs, *it));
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
