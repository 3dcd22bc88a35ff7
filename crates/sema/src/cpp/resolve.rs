//! Resolving each name to the nearest declaration of that text.

use rustc_hash::FxHashMap;
use syntax::{Name, Preprocessed, TokenId, TokenKind};

use crate::{Model, Symbol, SymbolId, SymbolKind, Type};

pub(super) fn resolve_names(model: &mut Model, source: &Preprocessed, first: TokenId) {
    let mut by_name: FxHashMap<Name, Vec<SymbolId>> = FxHashMap::default();
    model.symbols().for_each(|(id, symbol)| by_name.entry(symbol.name).or_default().push(id));
    for (id, token) in source.tokens_from(first) {
        if token.kind != TokenKind::Identifier || model.resolve(id).is_some() {
            continue;
        }
        if !by_name.contains_key(&token.name) && reference::function(source.text(token)).is_some() {
            by_name.insert(
                token.name,
                vec![model.add_symbol(Symbol::new(
                    token.name,
                    SymbolKind::BuiltInFunction,
                    Type::UNKNOWN,
                ))],
            );
        }
        let Some(candidates) = by_name.get(&token.name) else { continue };
        let is_member = matches!(source[id.previous()].kind, TokenKind::Dot | TokenKind::Arrow);
        let fits = |&&candidate: &&SymbolId| match &model[candidate] {
            symbol if is_member => !symbol.is_local() && symbol.container.is_some(),
            // A constructor has the name of its class, which is what the name means.
            symbol
                if symbol.container.is_some_and(|owner| model[owner].name == symbol.name)
                    && !symbol.is_local() =>
            {
                false
            }
            symbol => symbol.scope_end.is_none_or(|end| symbol.name_token < Some(id) && id <= end),
        };
        let (earlier, later) =
            candidates.split_at(candidates.partition_point(|&it| model[it].name_token < Some(id)));
        if let Some(&symbol) =
            earlier.iter().rev().take(1000).chain(later.iter().take(1000)).find(fits)
        {
            model.resolutions.set(id, symbol);
        }
    }
}
