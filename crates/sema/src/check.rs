//! The type checker: one walk over the tree that declares names, types expressions and folds constants.
//!
//! It reports what clang rejects, and nothing that clang only warns about. Where it cannot tell, it gives the unknown
//! type, which fits everything.

mod assignment;
mod built_in;
mod call;
mod constant;
mod conversion;
mod declaration;
mod expression;
mod function;
mod initializer;
mod member;
mod operator;
mod overload;
mod pragma;
mod scope;
mod statement;
mod tag;
mod type_name;
mod unknown;

pub(crate) use built_in::BuiltIns;
pub use member::swizzle_components;
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use scope::Scopes;
use syntax::tree::{ExprId, StmtId, Tree};
use syntax::{Code, Diagnostic, FileId, Name, Preprocessed, TokenId, TokenRange, limits};

use crate::model::Facts;
use crate::{Dialect, Function, Model, Type, TypeKind};

/// Checks the declarations at file scope from the one at index `first` on. A silent check spends no time on messages.
pub(crate) fn check_items(
    model: &mut Model,
    scopes: &mut Scopes,
    first: usize,
    is_silent: bool,
) -> Vec<Diagnostic> {
    Checker::run(model, scopes, |checker| {
        checker.is_silent = is_silent;
        for (_, &item) in checker.tree.items.iter_from(first) {
            checker.declaration(item);
        }
    })
}

/// Checks a body that waited. `scopes` is the state after all the headers.
pub(crate) fn check_body(
    model: &mut Model,
    scopes: &mut Scopes,
    function: &Function,
    body: StmtId,
) -> Vec<Diagnostic> {
    Checker::run(model, scopes, |checker| {
        checker.horizon = Some(checker.tree[body].range.last);
        checker.function_body(function, body);
    })
}

struct Checker<'a> {
    source: &'a Preprocessed,
    tree: &'a Tree,
    dialect: Dialect,
    model: &'a mut Model,
    scopes: &'a mut Scopes,
    /// Symbols that are declared after this token are not visible yet.
    horizon: Option<TokenId>,
    function: Option<statement::FunctionState>,
    pragmas: pragma::Pragmas,
    /// The expressions whose first operand is being checked.
    spine: Vec<ExprId>,
    /// The arguments of the calls that are being checked.
    arguments: Vec<Facts>,
    overload_cache: FxHashMap<overload::CallKey, Type>,
    reported_names: FxHashSet<(Name, FileId)>,
    is_silent: bool,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Checker<'a> {
    fn run(
        model: &mut Model,
        scopes: &mut Scopes,
        work: impl FnOnce(&mut Checker<'_>),
    ) -> Vec<Diagnostic> {
        let (source, tree) = (model.source.clone(), model.tree.clone());
        let new_exprs = tree.exprs.len() - model.exprs.len();
        model.exprs.push_list(std::iter::repeat_n(Facts::UNKNOWN, new_exprs));
        scopes.make_room(source.names().count());
        let mut checker = Checker {
            source: &source,
            tree: &tree,
            dialect: model.dialect,
            model,
            scopes,
            horizon: None,
            function: None,
            pragmas: pragma::Pragmas::new(&source),
            spine: Vec::new(),
            arguments: Vec::new(),
            overload_cache: FxHashMap::default(),
            reported_names: FxHashSet::default(),
            is_silent: false,
            diagnostics: Vec::new(),
        };
        work(&mut checker);
        checker.diagnostics
    }

    #[inline]
    fn kind(&self, ty: Type) -> TypeKind {
        self.model.kind(ty)
    }

    #[inline]
    fn is_unknown(&self, ty: Type) -> bool {
        self.kind(ty) == TypeKind::Unknown
    }

    fn text(&self, token: TokenId) -> &'a str {
        self.source.text(self.source[token])
    }

    fn range(&self, expr: ExprId) -> TokenRange {
        self.tree[expr].range
    }

    /// A type for a message, in backticks, with what a typedef of a number stands for.
    fn quoted(&self, ty: Type) -> String {
        let text = self.model.type_text(ty.unqualified());
        match self.model.shape(ty).filter(|_| self.model.typedef_of(ty).is_some()) {
            Some((scalar, width)) => {
                format!("`{text}` (`{}`)", self.model.type_text(Type::vector(scalar, width)))
            }
            None => format!("`{text}`"),
        }
    }

    /// An error at some tokens. If a macro's body supplied them, a note points into it.
    #[cold]
    fn problem(
        &self,
        code: Code,
        at: impl Into<TokenRange>,
        message: impl Into<String>,
    ) -> Diagnostic {
        let at = at.into();
        let error = Diagnostic::at_token(code, self.source.display(at), at.first, message);
        match self.source[at.first].expansion {
            Some(call) => {
                let name = self.source.text(self.source[call].name);
                error.with_note(
                    self.source.spelling(at.first),
                    format!("It comes from the macro `{name}`."),
                )
            }
            None => error,
        }
    }

    #[cold]
    fn error(&mut self, code: Code, at: impl Into<TokenRange>, message: impl Into<String>) {
        self.report(self.problem(code, at, message));
    }

    /// Where the parser had to guess, only an unknown name is still sure to be a mistake.
    #[cold]
    fn report(&mut self, diagnostic: Diagnostic) {
        let is_sure = matches!(diagnostic.code, Code::UnknownName | Code::UnknownType);
        let is_repeat = diagnostic.once_key().is_some_and(|key| {
            self.diagnostics.iter().any(|earlier| earlier.once_key() == Some(key))
        });
        if !self.is_full() && !is_repeat && (is_sure || !self.is_damaged(diagnostic.position)) {
            self.diagnostics.push(diagnostic);
        }
    }

    fn is_full(&self) -> bool {
        self.is_silent || self.diagnostics.len() >= limits::DIAGNOSTICS_IN_PASS
    }

    /// Beyond the first errors, all is taken to be damaged.
    fn is_damaged(&self, token: TokenId) -> bool {
        self.tree.damaged.len() > limits::DIAGNOSTICS_IN_PASS
            || self.tree.damaged.iter().any(|range| range.contains(token))
    }
}
