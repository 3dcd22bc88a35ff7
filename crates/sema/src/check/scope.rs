//! The symbol table: each name's current binding, and a log of the bindings that the open scopes shadow.

use rustc_hash::FxHashMap;
use syntax::{Code, FileId, Layered, Name, TokenId, TokenKind, TokenRange};

use super::Checker;
use crate::{Site, Symbol, SymbolId, SymbolKind, Type};

#[derive(Clone, Default)]
pub(crate) struct Scopes {
    ordinary: Vec<Option<SymbolId>>,
    tags: FxHashMap<Name, SymbolId>,
    hidden: Vec<(Namespace, Name, Option<SymbolId>)>,
    /// Each binding that outlasts its declaration, with what the name meant before.
    undo_log: Layered<(Namespace, Name, Option<SymbolId>)>,
    /// The last token of each open scope.
    ends: Vec<TokenId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Namespace {
    Ordinary,
    Tags,
}

impl Scopes {
    pub(super) fn make_room(&mut self, names: usize) {
        self.ordinary.resize(names, None);
    }

    /// How many bindings were made at file scope.
    pub(super) fn bindings(&self) -> usize {
        self.undo_log.len()
    }

    /// Makes the log cheap to clone.
    pub(crate) fn share(&mut self) {
        self.undo_log.share();
    }

    /// These shared scopes as they were after that many [`bindings`](Self::bindings).
    pub(crate) fn truncated(&self, bindings: usize) -> Scopes {
        let mut scopes = Scopes { undo_log: self.undo_log.truncated(bindings), ..self.clone() };
        for (_, &(namespace, name, previous)) in self.undo_log.iter_from(bindings).rev() {
            scopes.set(namespace, name, previous);
        }
        scopes
    }

    pub(super) fn bind_at_file_scope(
        &mut self,
        namespace: Namespace,
        name: Name,
        symbol: SymbolId,
    ) {
        let previous = self.set(namespace, name, Some(symbol));
        self.undo_log.push((namespace, name, previous));
    }

    /// Binds a name without logging it, and returns what it meant.
    pub(super) fn set(
        &mut self,
        namespace: Namespace,
        name: Name,
        symbol: Option<SymbolId>,
    ) -> Option<SymbolId> {
        match (namespace, symbol) {
            (Namespace::Ordinary, _) => std::mem::replace(&mut self.ordinary[name.index()], symbol),
            (Namespace::Tags, Some(symbol)) => self.tags.insert(name, symbol),
            (Namespace::Tags, None) => self.tags.remove(&name),
        }
    }
}

impl Checker<'_> {
    /// 1 at file scope.
    pub(super) fn depth(&self) -> u16 {
        self.scopes.ends.len() as u16 + 1
    }

    pub(super) fn in_scope<T>(
        &mut self,
        tokens: TokenRange,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.scopes.hidden.len();
        self.scopes.ends.push(self.scope_end(tokens));
        let result = work(self);
        self.scopes.ends.pop();
        while self.scopes.hidden.len() > outer
            && let Some((namespace, name, symbol)) = self.scopes.hidden.pop()
        {
            self.scopes.set(namespace, name, symbol);
        }
        result
    }

    /// A scope that is still being typed reaches to the gap after its last token.
    pub(super) fn scope_end(&self, tokens: TokenRange) -> TokenId {
        let is_closed = match self.source[tokens.first].kind {
            TokenKind::OpenBrace => self.source[tokens.last].kind == TokenKind::CloseBrace,
            _ => matches!(
                self.source[tokens.last].kind,
                TokenKind::CloseBrace | TokenKind::Semicolon | TokenKind::CloseParen
            ),
        };
        if is_closed { tokens.last } else { tokens.last.next() }
    }

    #[inline]
    pub(super) fn lookup(&self, namespace: Namespace, name: Name) -> Option<SymbolId> {
        let mut found = match namespace {
            Namespace::Ordinary => self.scopes.ordinary[name.index()]?,
            Namespace::Tags => *self.scopes.tags.get(&name)?,
        };
        while self.visible_until.is_some() && self.model[found].name_token > self.visible_until {
            found = self.model[found].previous_overload?;
        }
        Some(found)
    }

    /// The symbol of this name that the innermost scope itself declares.
    pub(super) fn lookup_here(&self, namespace: Namespace, name: Name) -> Option<SymbolId> {
        self.lookup(namespace, name).filter(|&symbol| self.model[symbol].depth == self.depth())
    }

    pub(super) fn bind(&mut self, namespace: Namespace, symbol: SymbolId) {
        let name = self.model[symbol].name;
        match name {
            Name::EMPTY => {}
            _ if self.scopes.ends.is_empty() => {
                self.scopes.bind_at_file_scope(namespace, name, symbol)
            }
            _ => {
                let hidden = self.scopes.set(namespace, name, Some(symbol));
                self.scopes.hidden.push((namespace, name, hidden));
            }
        }
    }

    /// A symbol of the innermost scope.
    pub(super) fn new_symbol(
        &self,
        kind: SymbolKind,
        name: Option<TokenId>,
        range: TokenRange,
        ty: Type,
    ) -> Symbol {
        Symbol {
            name_token: name,
            range: Some(range),
            container: self.function.as_ref().map(|function| function.symbol),
            scope_end: self.scopes.ends.last().copied(),
            depth: self.depth(),
            ..Symbol::new(name.map_or(Name::EMPTY, |name| self.source[name].name), kind, ty)
        }
    }

    /// Adds and binds a symbol whose name must be new to the scope.
    pub(super) fn declare(&mut self, symbol: Symbol) -> SymbolId {
        if let Some((name, earlier)) =
            symbol.name_token.zip(self.lookup_here(Namespace::Ordinary, symbol.name))
        {
            self.redefinition(name, earlier, "is already defined");
        }
        let id = self.model.add_symbol(symbol);
        self.bind(Namespace::Ordinary, id);
        id
    }

    pub(super) fn add_site(
        &mut self,
        symbol: SymbolId,
        name: Option<TokenId>,
        range: TokenRange,
        is_definition: bool,
    ) {
        if let Some(name) = name {
            self.model.resolutions.set(name, symbol);
        }
        self.model.sites.push(Site {
            symbol,
            name_token: name.unwrap_or(range.first),
            range,
            is_definition,
        });
    }

    pub(super) fn update(&mut self, symbol: SymbolId, change: impl FnOnce(&mut Symbol)) {
        let mut changed = self.model[symbol];
        change(&mut changed);
        let (item, earlier_symbols) = self.item;
        if symbol.index() < earlier_symbols && changed != self.model[symbol] {
            *self.last_amendment = Some(item.first);
        }
        if let Some(slot) = self.model.symbols.get_mut(symbol.index()) {
            *slot = changed;
        }
    }

    #[cold]
    pub(super) fn redefinition(&mut self, name: TokenId, earlier: SymbolId, complaint: &str) {
        let mut error = self.diagnostic(
            Code::Redefinition,
            name,
            format!("`{}` {complaint}.", self.text(name)),
        );
        let earlier = self
            .model
            .function(earlier)
            .map(|function| function.name_token)
            .or(self.model[earlier].name_token);
        if let Some(earlier) = earlier {
            let (first, second) = (self.source.display(earlier), self.source.display(name));
            if first == second
                && self.source[name].expansion.is_none()
                && first.file != FileId::MAIN
            {
                error.message.push_str(" This file is included twice: add `#pragma once` to it.");
            }
            error = error.with_note(first, "The earlier one is here.");
        }
        self.report(error);
    }
}
