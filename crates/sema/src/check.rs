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
pub(crate) mod pragma;
mod repeats;
mod scope;
mod statement;
mod tag;
mod type_name;
mod unknown;

use std::ops::Range;

pub(crate) use built_in::BuiltIns;
pub use constant::common as common_type;
pub use member::swizzle_components;
pub(crate) use repeats::Repeats;
use rustc_hash::FxHashMap;
pub(crate) use scope::Scopes;
use syntax::tree::{DeclId, ExprId, StmtId, Tree};
use syntax::{Code, Diagnostic, Preprocessed, TokenId, TokenRange, limits};

use crate::model::{ExprInfo, ModelLengths};
use crate::{Dialect, Function, Model, SymbolId, Type, TypeKind};

/// What the checker carries from one declaration at file scope to the next, besides the model.
#[derive(Clone, Default)]
pub(crate) struct State {
    pub(crate) scopes: Scopes,
    pub(crate) repeats: Repeats,
    /// The last declaration that changed the symbol of an earlier one, as `kernel` does after a plain prototype.
    pub(crate) last_amendment: Option<TokenId>,
}

/// A function's definition that the checker can check again by itself.
#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub(crate) declaration: DeclId,
    /// The lengths of the model's arenas before the definition.
    pub(crate) model_lengths: ModelLengths,
    /// As [`Scopes::bindings`], before it.
    pub(crate) bindings: usize,
    /// The definition's diagnostics, as indices into those that [`check_items`] returns.
    pub(crate) diagnostics: Range<usize>,
}

/// Checks the declarations at file scope from the one at index `first` on.
pub(crate) fn check_items(
    model: &mut Model,
    state: &mut State,
    first: usize,
) -> (Vec<Diagnostic>, Vec<Definition>) {
    let mut definitions = Vec::new();
    let diagnostics = Checker::run(model, state, |checker| {
        for (_, &declaration) in checker.tree.items.iter_from(first) {
            let (model_lengths, bindings) = (checker.model.lengths(), checker.scopes.bindings());
            let reported = checker.diagnostics.len();
            checker.item = (checker.tree[declaration].range, model_lengths.symbols);
            checker.declaration(declaration);
            // A prototype inside a body is visible to the linker, and so to the code after it.
            let declares_only_itself = checker.model.functions.len() == model_lengths.functions + 1;
            if checker.tree[declaration].body.is_some() && declares_only_itself {
                let diagnostics = reported..checker.diagnostics.len();
                definitions.push(Definition { declaration, model_lengths, bindings, diagnostics });
            }
        }
    });
    (diagnostics, definitions)
}

/// Checks a deferred body. `state` is the one after all the headers.
pub(crate) fn check_body(
    model: &mut Model,
    state: &mut State,
    function: &Function,
    body: StmtId,
) -> Vec<Diagnostic> {
    Checker::run(model, state, |checker| {
        checker.item.0 = checker.tree[body].range;
        checker.visible_until = Some(checker.tree[body].range.last);
        checker.function_body(function, body);
    })
}

/// Checks an expression that is in no function, but sees these `locals` of one.
pub(crate) fn check_expression(
    model: &mut Model,
    state: &mut State,
    locals: &[SymbolId],
    root: ExprId,
) -> Vec<Diagnostic> {
    Checker::run(model, state, |checker| checker.lone_expression(locals, root))
}

struct Checker<'a> {
    source: &'a Preprocessed,
    tree: &'a Tree,
    dialect: Dialect,
    model: &'a mut Model,
    scopes: &'a mut Scopes,
    repeats: &'a mut Repeats,
    last_amendment: &'a mut Option<TokenId>,
    /// The declaration at file scope that is being checked, and the number of symbols before it.
    item: (TokenRange, usize),
    /// Symbols that are declared after this token are not visible yet.
    visible_until: Option<TokenId>,
    function: Option<statement::FunctionState>,
    pragmas: pragma::Pragmas,
    /// The expressions whose first operand is being checked.
    spine: Vec<ExprId>,
    /// The arguments of the calls that are being checked.
    arguments: Vec<ExprInfo>,
    overload_cache: FxHashMap<overload::CallKey, Type>,

    diagnostics: Vec<Diagnostic>,
}

impl<'a> Checker<'a> {
    fn run(
        model: &mut Model,
        State { scopes, repeats, last_amendment }: &mut State,
        work: impl FnOnce(&mut Checker<'_>),
    ) -> Vec<Diagnostic> {
        let (source, tree) = (model.source.clone(), model.tree.clone());
        let new_exprs = tree.exprs.len() - model.exprs.len();
        model.exprs.push_list(std::iter::repeat_n(ExprInfo::UNKNOWN, new_exprs));
        scopes.make_room(source.names().count());
        let mut checker = Checker {
            source: &source,
            tree: &tree,
            dialect: model.dialect,
            model,
            scopes,
            repeats,
            last_amendment,
            item: (TokenId::new(0).into(), 0),
            visible_until: None,
            function: None,
            pragmas: pragma::Pragmas::new(&source),
            spine: Vec::new(),
            arguments: Vec::new(),
            overload_cache: FxHashMap::default(),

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
    fn diagnostic(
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
        self.report(self.diagnostic(code, at, message));
    }

    /// Inside a range that was parsed with error recovery, only unknown names are reported.
    #[cold]
    fn report(&mut self, diagnostic: Diagnostic) {
        let is_reliable = matches!(diagnostic.code, Code::UnknownName | Code::UnknownType);
        if self.is_full() || !is_reliable && self.is_damaged(diagnostic.position) {
            return;
        }
        let is_repeat = diagnostic.once_key().is_some_and(|(file, subject)| {
            self.repeats.is_repeat(
                file,
                repeats::Subject::Reported(subject.into()),
                diagnostic.position,
            )
        });
        if !is_repeat {
            self.diagnostics.push(diagnostic);
        }
    }

    fn is_full(&self) -> bool {
        self.diagnostics.len() >= limits::DIAGNOSTICS_IN_PASS
    }

    /// Past the limit on diagnostics, every token counts as damaged.
    fn is_damaged(&self, token: TokenId) -> bool {
        self.tree.damaged.len() > limits::DIAGNOSTICS_IN_PASS
            || self.tree.damaged.iter().any(|range| range.contains(token))
    }
}
