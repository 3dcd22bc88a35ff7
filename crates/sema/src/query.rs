//! Questions about a place in a file. Offsets count bytes, and any offset is allowed.

use syntax::tree::ExprId;
use syntax::{FileId, TokenId, TokenKind};

use crate::{Analysis, Model, Site, Symbol, SymbolId, SymbolKind, Type};

/// A symbol with the model that knows it.
#[derive(Clone, Copy)]
pub struct SymbolRef<'a> {
    pub model: &'a Model,
    pub id: SymbolId,
}

impl PartialEq for SymbolRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.symbol(), other.symbol());
        ours.kind == theirs.kind
            && ours.name == theirs.name
            && ours.name_token == theirs.name_token
            && ours.range == theirs.range
    }
}

impl<'a> SymbolRef<'a> {
    pub fn symbol(self) -> &'a Symbol {
        &self.model[self.id]
    }

    pub fn name(self) -> &'a str {
        self.model.name(self.id)
    }

    /// Every declaration, in order. A built-in has none.
    pub fn declarations(self) -> Vec<Site> {
        let mut sites: Vec<Site> =
            self.model.sites().filter(|site| site.symbol == self.id).copied().collect();
        if let Some(range) = self.symbol().range.filter(|_| sites.is_empty()) {
            let name_token = self.symbol().name_token.unwrap_or(range.first);
            sites.push(Site { symbol: self.id, name_token, range, is_definition: true });
        }
        sites
    }

    /// The definition, or else the first declaration.
    pub fn definition(self) -> Option<Site> {
        let sites = self.declarations();
        sites.iter().find(|site| site.is_definition).or(sites.first()).copied()
    }

    /// The prose above or beside the first declaration that has any.
    pub fn doc_comment(self) -> Option<String> {
        let source = self.model.source();
        self.declarations().into_iter().find_map(|site| {
            let span = source.display(site.range);
            syntax::trivia::doc_comment(&source.file(span.file).text, span.range())
        })
    }
}

impl Analysis {
    /// The symbol that the name at a place declares or uses, and that name's token. Try
    /// [`macro_at`](syntax::Preprocessed::macro_at) first.
    pub fn symbol_at(&self, file: FileId, offset: u32) -> Option<(SymbolRef<'_>, TokenId)> {
        self.symbols_at(file, offset).next()
    }

    /// A name in a macro's body or argument is read once for each use, and may mean something else each time.
    pub fn symbols_at(
        &self,
        file: FileId,
        offset: u32,
    ) -> impl Iterator<Item = (SymbolRef<'_>, TokenId)> {
        self.source()
            .tokens_spelled_at(file, offset)
            .filter_map(|token| Some((self.symbol_of(token)?, token)))
    }

    pub fn symbol_of(&self, token: TokenId) -> Option<SymbolRef<'_>> {
        let model = self.model_of(token);
        let id = model.resolve(token)?;
        // Only the main model knows of declarations that follow the headers.
        Some(SymbolRef {
            model: if id.index() < model.symbols.frozen_len() { self.model() } else { model },
            id,
        })
    }

    /// Every token that declares or uses the symbol, in every file, in order. Several may share one spelling.
    pub fn references(&self, target: SymbolRef<'_>) -> Vec<TokenId> {
        let (source, name) = (self.source(), target.symbol().name);
        let names_target = |model: &Model, token| {
            model.resolve(token).is_some_and(|id| SymbolRef { model, id } == target)
        };
        let candidates: Vec<TokenId> = source.tokens_named(name).collect();
        let is_deferred_in_same_body = |a: &TokenId, b: &TokenId| {
            self.deferred_around(*a).map(|it| it.braces)
                == self.deferred_around(*b).map(|it| it.braces)
        };
        let first = target.symbol().name_token.unwrap_or(TokenId::new(0));
        let last = target.symbol().scope_end.unwrap_or(TokenId::new(source.token_count()));
        let is_label = target.symbol().kind == SymbolKind::Label;
        let mut tokens = Vec::new();
        for group in candidates.chunk_by(is_deferred_in_same_body) {
            let mut collect = |model: &Model| {
                tokens.extend(group.iter().filter(|token| names_target(model, **token)))
            };
            match self.deferred_around(group[0]) {
                None => collect(self.model()),
                Some(body)
                    if body.braces.last >= first && (body.braces.first <= last || is_label) =>
                {
                    self.with_deferred_model(body, collect)
                }
                Some(_) => {}
            }
        }
        tokens
    }

    /// When a place is just after a `.` or `->`, or in the name after one, the type whose members belong there: a
    /// struct, a union, a vector, or one that has none. A pointer has been followed, whichever operator was typed.
    pub fn member_base_at(&self, file: FileId, offset: u32) -> Option<(&Model, Type)> {
        let source = self.source();
        let before = source.file(file).text.get(..offset as usize)?;
        let operator_end =
            before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').trim_end().len()
                as u32;
        source
            .tokens_spelled_at(file, operator_end)
            .filter(|&token| source[token].offset < operator_end)
            .find_map(|token| {
                let model = Some(token)
                    .filter(|&it| matches!(source[it].kind, TokenKind::Dot | TokenKind::Arrow))
                    .map(|it| self.model_of(it))?;
                model
                    .member_bases
                    .iter()
                    .rev()
                    .find(|(operator, _)| *operator == token)
                    .map(|&(_, ty)| (model, ty))
            })
    }

    /// The expressions around the token at a place, or around the one before it, the innermost first.
    pub fn exprs_at(&self, file: FileId, offset: u32) -> (&Model, Vec<ExprId>) {
        let source = self.source();
        let spelled = source
            .tokens_spelled_at(file, offset)
            .min_by_key(|&token| !source[token].kind.is_word());
        let token = spelled.unwrap_or_else(|| source.position_at(file, offset).previous());
        let model = self.model_of(token);
        let around = model.tree.exprs.iter_from(0).filter(|(_, expr)| expr.range.contains(token));
        (model, around.map(|(index, _)| ExprId::new(index)).collect())
    }

    /// Whether the place is in a branch that the preprocessor skipped.
    pub fn is_inactive(&self, file: FileId, offset: u32) -> bool {
        self.source()
            .inactive_ranges(file)
            .iter()
            .any(|span| span.start <= offset && offset < span.end)
    }
}
