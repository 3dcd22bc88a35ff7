//! The occurrences of one name in one translation unit, grouped by the entity (a symbol or the macro) that they name.

use rustc_hash::{FxHashMap, FxHashSet};
use sema::{Analysis, SymbolKind, SymbolRef, TypeKind};
use syntax::{FileId, Name, Preprocessed, Span, Token, TokenId, TokenKind, TokenRange};

use super::Obstacle;
use crate::Kind;
use crate::text::Word;

#[derive(Default)]
pub(super) struct Entity<'a> {
    /// `None` for the macro. All definitions of a name count as one, as `#ifndef` and `#undef` tie them.
    pub(super) symbol: Option<SymbolRef<'a>>,
    pub(super) tokens: Vec<TokenId>,
    pub(super) spellings: Vec<Span>,
    pub(super) declarations: Vec<Span>,
    /// The calls that paste the name, and the spellings that name other things too.
    pub(super) indirect: Vec<Span>,
    pub(super) is_built_in: bool,
    /// Whether the build options define or use it.
    pub(super) is_in_options: bool,
    pub(super) obstacle: Option<(Obstacle, Span)>,
}

pub(super) struct Occurrences<'a> {
    analysis: &'a Analysis,
    pub(super) entities: Vec<Entity<'a>>,
    /// Spellings that name none of the entities: swizzles, macros' parameters, pieces of pasted names.
    pub(super) others: Vec<Span>,
    /// The calls that paste a name which contains this one.
    pastes: FxHashSet<Span>,
    /// The spellings that the compiler read and could not resolve.
    unresolved: FxHashSet<(FileId, u32)>,
}

impl<'a> Occurrences<'a> {
    /// The function bodies of large headers are checked only for `origins`, for names at file scope, and
    /// where they have a spelling that is not yet known.
    pub(super) fn new(
        analysis: &'a Analysis,
        text: &str,
        origins: &[SymbolRef<'a>],
        is_known: &dyn Fn(Span) -> bool,
    ) -> Occurrences<'a> {
        let (entities, others) = (Vec::new(), Vec::new());
        let (pastes, unresolved) = Default::default();
        let mut occurrences = Occurrences { analysis, entities, others, pastes, unresolved };
        if let Some(name) = analysis.source().names().find(text) {
            let tokens = occurrences.scan(name);
            occurrences.read_macro(name);
            occurrences.read_symbols(name, tokens, origins, is_known);
            occurrences.separate_shared_spellings();
            occurrences.note_pastes();
        }
        occurrences
    }

    /// The tokens that spell the name.
    fn scan(&mut self, name: Name) -> Vec<TokenId> {
        let (source, mut tokens) = (self.analysis.source(), Vec::new());
        let text = source.names().text(name);
        let mut note_paste = |token: Token| {
            if token.is_synthetic()
                && token.kind == TokenKind::Identifier
                && source.text(token).contains(text)
            {
                self.pastes.insert(source.token_span(token));
            }
        };
        // Large headers that were read before any such word was seen need no look.
        let names = (0..source.names().count()).map(Name::new);
        let first =
            names.into_iter().find(|it| source.names().text(*it).contains(text)).unwrap_or(name);
        source.tokens_from(source.first_chance_of(first)).for_each(|(id, token)| {
            note_paste(token);
            tokens.extend((token.name == name).then_some(id));
        });
        source.expansions().for_each(|(_, call)| note_paste(call.name));
        for (_, definition) in source.macros() {
            let (parameters, body) =
                (definition.parameters.map_or(&[][..], |it| &source[it]), &source[definition.body]);
            let is_operand = |at: usize| {
                [at.wrapping_sub(1), at + 1].iter().any(|neighbor| {
                    body.get(*neighbor).is_some_and(|it| it.kind == TokenKind::HashHash)
                })
            };
            let in_body = body.iter().enumerate().filter(|(_, it)| it.name == name);
            let in_body =
                in_body.filter(|(at, it)| it.kind == TokenKind::MacroParameter || is_operand(*at));
            let own = parameters.iter().filter(|it| it.name == name).chain(in_body.map(|it| it.1));
            self.others.extend(own.map(|it| source.token_spelling(*it)));
        }
        tokens
    }

    fn read_macro(&mut self, name: Name) {
        let (source, mut entity) = (self.analysis.source(), Entity::default());
        for (_, definition) in source.macros().filter(|(_, it)| it.name == name) {
            entity.is_built_in |= definition.name_span.file == FileId::BUILT_IN;
            entity.add_spelling(definition.name_span);
            entity.declarations.push(definition.name_span);
        }
        for (_, call) in source.expansions().filter(|(_, it)| it.name.name == name) {
            entity.add_token(source, call.name);
        }
        // The options undefine each name before they define it.
        let mentions =
            source.macro_mentions().filter(|it| it.name == name && it.span.file.is_real());
        mentions.for_each(|it| entity.add_spelling(it.span));
        if entity.is_built_in || entity.is_in_options || !entity.spellings.is_empty() {
            self.entities.push(entity);
        }
    }

    fn read_symbols(
        &mut self,
        name: Name,
        tokens: Vec<TokenId>,
        origins: &[SymbolRef<'a>],
        is_known: &dyn Fn(Span) -> bool,
    ) {
        let (analysis, source, model) =
            (self.analysis, self.analysis.source(), self.analysis.model());
        let (mut deferred, tokens): (Vec<_>, Vec<_>) =
            tokens.into_iter().partition(|it| analysis.is_deferred(*it));
        deferred.retain(|it| source[*it].is_synthetic() || !is_known(source.spelling(*it)));

        let mut uses: Vec<(SymbolRef<'a>, TokenId)> = Vec::new();
        for token in tokens {
            match analysis.symbol_of(token) {
                Some(symbol) => uses.push((symbol, token)),
                None => self.note_unresolved(token),
            }
        }
        if deferred.len() <= MAX_SINGLY_RESOLVED {
            for token in deferred {
                uses.extend(analysis.symbol_of(token).map(|it| (it, token)));
            }
        } else {
            let wanted = model.symbols().filter(|(_, it)| it.name == name && !it.is_local());
            let mut wanted: Vec<SymbolRef<'a>> =
                wanted.map(|(id, _)| SymbolRef { model, id }).collect();
            wanted.extend(
                origins.iter().filter(|it| !wanted.contains(it)).copied().collect::<Vec<_>>(),
            );
            let mut rest: FxHashSet<TokenId> = deferred.into_iter().collect();
            for symbol in wanted {
                let tokens = analysis.references(symbol).into_iter();
                uses.extend(tokens.filter(|it| rest.remove(it)).map(|it| (symbol, it)));
            }
            self.others.extend(rest.into_iter().map(|it| source.spelling(it)));
        }

        let mut indices = FxHashMap::default();
        for (named, token) in uses {
            let key = (named.symbol().kind, named.symbol().name_token);
            let index = *indices.entry(key).or_insert_with(|| {
                self.entities.push(Entity::of(named));
                self.entities.len() - 1
            });
            self.entities[index].add_use(source, token);
        }
    }

    fn note_unresolved(&mut self, token: TokenId) {
        let (source, span) = (self.analysis.source(), self.analysis.source().spelling(token));
        let base = self.analysis.member_base_at(span.file, span.start);
        let is_swizzle =
            base.is_some_and(|(model, ty)| matches!(model.kind(ty), TypeKind::Vector(..)));
        let is_attribute =
            reference::ATTRIBUTES.iter().any(|it| it.0 == source.text(source[token]));
        if is_swizzle || is_attribute {
            self.others.push(span);
        } else {
            self.unresolved.insert((span.file, span.start));
        }
    }

    /// A macro that declares a local of its own makes a symbol at each call, and those count as one entity. A spelling
    /// that resolves to whichever `n` the caller has in scope is shared, and blocks a rename.
    fn separate_shared_spellings(&mut self) {
        let mut owners: FxHashMap<Span, Option<Span>> = FxHashMap::default();
        let mut shared: FxHashSet<Span> = self.others.iter().copied().collect();
        for entity in &self.entities {
            let declaration = entity.declarations.first().copied();
            let is_taken = |it: &&Span| *owners.entry(**it).or_insert(declaration) != declaration;
            shared.extend(entity.spellings.iter().filter(is_taken));
        }
        for entity in &mut self.entities {
            let spans: Vec<Span> =
                entity.spellings.extract_if(.., |it| shared.contains(it)).collect();
            for span in spans {
                entity.block(Obstacle::Shared, span);
                entity.indirect.push(span);
                self.others.push(span);
            }
        }
    }

    fn note_pastes(&mut self) {
        if self.pastes.is_empty() {
            return;
        }
        for index in 0..self.entities.len() {
            let mut spellings = self.entities[index].spellings.iter().copied();
            if let Some(span) = spellings.find(|it| self.is_in_paste(it.file, it.start)) {
                self.entities[index].block(Obstacle::Pasted, span);
            }
        }
    }

    /// Whether the word is among the arguments of a call that may paste it to something.
    pub(super) fn is_in_paste(&self, file: FileId, start: u32) -> bool {
        self.pastes.iter().any(|it| it.file == file && it.start < start && start < it.end)
    }

    /// The entities that an unresolved word may name, and whether the guess is certain.
    pub(super) fn guess(&self, file: FileId, word: Word) -> (Vec<usize>, bool) {
        let source = self.analysis.source();
        let entities_where = |predicate: &dyn Fn(Option<&sema::Symbol>) -> bool| -> Vec<usize> {
            (0..self.entities.len())
                .filter(|it| predicate(self.entities[*it].symbol.map(SymbolRef::symbol)))
                .collect()
        };
        let is_field = |it: &sema::Symbol| it.kind == SymbolKind::Field;
        let encloses_word = |symbol: &sema::Symbol| {
            let last = symbol.scope_end.map(|it| it.min(TokenId::new(source.token_count() - 1)));
            let scope = symbol
                .name_token
                .zip(last)
                .map(|(first, last)| source.display(TokenRange { first, last }));
            !is_field(symbol) && scope.is_some_and(|it| it.touches(file, word.start))
        };
        let mut found = Vec::new();
        if word.is_member {
            found = entities_where(&|it| it.is_some_and(is_field));
        } else {
            found.extend(entities_where(&|it| it.is_some_and(encloses_word)).last());
        }
        if found.is_empty() {
            found = entities_where(&|symbol| {
                symbol.is_none_or(|it| !word.is_member && !it.is_local() && !is_field(it))
            });
        }
        // A member may be a swizzle, or belong to a type that is not known.
        let may_be_swizzle = || sema::swizzle_components(self.text(file, word), 16).is_ok();
        let is_ambiguous =
            word.is_member && (self.unresolved.contains(&(file, word.start)) || may_be_swizzle());
        let is_certain = found.len() == 1 && !is_ambiguous && !self.is_in_paste(file, word.start);
        (found, is_certain)
    }

    fn text(&self, file: FileId, word: Word) -> &str {
        let text = &self.analysis.source().file(file).text;
        &text[word.start as usize..crate::text::word_end(text, word.start as usize)]
    }
}

/// The analysis caches each deferred body that it checks, so only this many tokens are resolved one by one.
const MAX_SINGLY_RESOLVED: usize = 16;

impl<'a> Entity<'a> {
    fn of(named: SymbolRef<'a>) -> Entity<'a> {
        let (source, symbol) = (named.model.source(), named.symbol());
        let mut entity =
            Entity { symbol: Some(named), is_built_in: symbol.is_built_in(), ..Entity::default() };
        let is_repeatable = !symbol.is_local() || Kind::from(symbol).is_callable();
        let names: Vec<TokenId> = match is_repeatable {
            true => named.declarations().iter().map(|it| it.name_token).collect(),
            false => Vec::from_iter(symbol.name_token),
        };
        entity.declarations = names.into_iter().map(|it| source.spelling(it)).collect();
        // The declaration is what joins this unit to others, whichever uses are looked at.
        symbol.name_token.into_iter().for_each(|it| entity.add_token(source, source[it]));
        let nowhere = Span::new(FileId::BUILT_IN, 0..0);
        if symbol.is_built_in() {
            entity.block(Obstacle::BuiltIn, nowhere);
        } else if named.model.dialect().is_cpp {
            entity.block(Obstacle::Cpp, nowhere);
        }
        entity
    }

    fn add_use(&mut self, source: &Preprocessed, id: TokenId) {
        let token = source[id];
        self.tokens.push(id);
        self.add_token(source, token);
        let is_local = self.symbol.is_some_and(|it| it.symbol().is_local());
        if is_local
            && token.expansion.is_some()
            && self.declarations.iter().all(|it| it.file != token.file)
        {
            self.block(Obstacle::InForeignMacro, source.token_spelling(token));
        }
    }

    fn add_token(&mut self, source: &Preprocessed, token: Token) {
        let spelling = source.token_spelling(token);
        if token.is_synthetic() || spelling.range().len() != source.text(token).len() {
            self.indirect.push(source.token_span(token));
            self.block(Obstacle::Pasted, source.token_span(token));
        } else {
            self.add_spelling(spelling);
        }
    }

    fn add_spelling(&mut self, span: Span) {
        match span.file {
            FileId::BUILT_IN => self.block(Obstacle::BuiltIn, span),
            FileId::OPTIONS => self.is_in_options = true,
            _ => self.spellings.push(span),
        }
    }

    fn block(&mut self, obstacle: Obstacle, span: Span) {
        self.obstacle = self.obstacle.into_iter().chain([(obstacle, span)]).min();
    }
}
