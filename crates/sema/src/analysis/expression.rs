//! Analyses an expression as if it stood at some place in a function, for a debugger.

use std::sync::Arc;

use syntax::parse::{self, NameClass};
use syntax::tree::{ExprId, Tree};
use syntax::{FileId, MemoryLoader, Severity, TokenId, preprocess};

use super::{Analysis, Request, analyze, config};
use crate::{Model, SymbolId, SymbolKind, TypeKind, check};

/// A typed expression that is in no file.
pub struct Expression {
    /// Extends the main model of the analysis, whose ids it knows too.
    pub model: Model,
    pub root: ExprId,
}

impl Expression {
    /// The symbols that it names.
    pub fn symbols(&self) -> Vec<SymbolId> {
        let range = self.model.tree[self.root].range;
        let tokens = (range.first.index()..=range.last.index()).map(TokenId::new);
        tokens.filter_map(|it| self.model.resolve(it)).collect()
    }
}

impl Analysis {
    /// The same translation unit with every function body in the main model.
    pub fn without_deferred_bodies(&self) -> Analysis {
        if self.deferred().is_empty() {
            return self.clone();
        }
        let mut loader = MemoryLoader::default();
        self.source().headers().for_each(|(_, it)| loader.insert(&it.path, it.text.clone()));
        analyze(&self.request(&loader))
    }

    /// Gives `text` the macros and the names that the code at `position` sees, or else the message of its first error.
    /// The position must be in no [deferred](Self::without_deferred_bodies) body.
    pub fn expression_at(&self, position: TokenId, text: &str) -> Result<Expression, String> {
        let (stage, loader) = (&self.0.stage, MemoryLoader::default());
        let (mut model, mut names) = (stage.model.clone(), stage.names.clone());
        let config = config(&self.request(&loader), &model.dialect, None);
        let source = preprocess::append(&model.source, position, text, &config);
        if source.token_count() == stage.tokens_done {
            return Err("There is no expression here.".to_owned());
        }
        model.resolutions.extend_to(source.token_count());
        model.source = Arc::new(source);

        let locals = model.locals_at(position);
        for symbol in locals.iter().map(|it| &model[*it]) {
            let class = match (symbol.kind, model.kind(symbol.ty)) {
                (SymbolKind::Struct | SymbolKind::Union | SymbolKind::Enum, _) => continue,
                (SymbolKind::Typedef, TypeKind::Vector(..)) => NameClass::VectorType,
                (SymbolKind::Typedef, _) => NameClass::Type,
                _ => NameClass::Value,
            };
            names.set(symbol.name, class);
        }
        let (first, tree) = (TokenId::new(stage.tokens_done), Tree::clone(&model.tree));
        let (parsed, root) = parse::parse_expression(&model.source, first, tree, names);
        model.tree = Arc::new(parsed.tree);

        let mut state =
            check::State { scopes: stage.checker.scopes.clone(), ..check::State::default() };
        let checked = check::check_expression(&mut model, &mut state, &locals, root);
        let error = (model.source.diagnostics().iter().chain(&parsed.diagnostics).chain(&checked))
            .find(|it| it.severity == Severity::Error)
            .map(|it| it.message.replace("the end of the file", "the end"));
        error.map_or(Ok(Expression { model, root }), Err)
    }

    fn request<'a>(&'a self, loader: &'a MemoryLoader) -> Request<'a> {
        let main = self.source().file(FileId::MAIN);
        Request { path: &main.path, text: main.text.clone(), options: &self.0.options, loader }
    }
}

impl Model {
    /// The names that a function has declared, and initialized, before the token and that are still in scope there. A
    /// later one hides an earlier one of the same name.
    pub fn locals_at(&self, position: TokenId) -> Vec<SymbolId> {
        let visible = self.symbols().filter(|(_, symbol)| {
            let end =
                || symbol.initializer.map(|it| self.tree[it].range.last).or(symbol.name_token);
            symbol.scope_end >= Some(position)
                && !matches!(symbol.kind, SymbolKind::Field | SymbolKind::Label)
                && end().is_some_and(|it| it < position)
        });
        visible.map(|it| it.0).collect()
    }
}
