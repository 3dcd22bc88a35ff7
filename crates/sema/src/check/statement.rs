//! Statements and function bodies.

use rustc_hash::FxHashMap;
use syntax::tree::{DeclId, ExprId, StmtId, StmtKind};
use syntax::{Code, List, Name, TokenId};

use super::Checker;
use super::conversion::Purpose;
use super::scope::Namespace;
use super::unknown::Suggester;
use crate::model::ExprInfo;
use crate::{Function, Symbol, SymbolId, SymbolKind, Type, TypeKind};

/// The function or block that is being checked.
pub(super) struct FunctionState {
    pub(super) symbol: SymbolId,
    pub(super) is_kernel: bool,
    result: Type,
    end: TokenId,
    loops: usize,
    /// For each open `switch`, its labels so far by value, with `None` for `default`.
    switches: Vec<FxHashMap<Option<i128>, TokenId>>,
    labels: FxHashMap<Name, SymbolId>,
    gotos: Vec<TokenId>,
}

impl FunctionState {
    fn new(symbol: SymbolId, is_kernel: bool, result: Type, end: TokenId) -> FunctionState {
        let (switches, labels, gotos) = Default::default();
        FunctionState { symbol, is_kernel, result, end, loops: 0, switches, labels, gotos }
    }
}

impl Checker<'_> {
    pub(super) fn function_body(&mut self, function: &Function, body: StmtId) {
        let result = self
            .model
            .signature(self.model[function.symbol].ty)
            .map_or(Type::UNKNOWN, |it| it.result);
        // A word that is not defined may well be `kernel`.
        let is_kernel = function.is_kernel
            || !self.tree[function.declaration].specifiers.unknown_words.is_empty();
        let state =
            FunctionState::new(function.symbol, is_kernel, result, self.tree[body].range.last);
        self.in_scope(self.tree[body].range, |this| {
            function
                .parameters
                .iter()
                .for_each(|&parameter| this.bind(Namespace::Ordinary, parameter));
            this.body(Some(state), body);
        });
    }

    pub(super) fn lone_expression(&mut self, locals: &[SymbolId], root: ExprId) {
        let range = self.range(root);
        let owner = self.new_symbol(SymbolKind::Function, None, range, Type::UNKNOWN);
        let owner = self.model.add_symbol(owner);
        self.item = (range, owner.index());
        self.function = Some(FunctionState::new(owner, false, Type::UNKNOWN, range.last));
        self.in_scope(range, |this| {
            for &local in locals {
                let namespace = match this.model[local].kind {
                    SymbolKind::Struct | SymbolKind::Union | SymbolKind::Enum => Namespace::Tags,
                    _ => Namespace::Ordinary,
                };
                this.bind(namespace, local);
            }
            this.expr(root);
        });
    }

    /// `^(parameters) { ... }`. Its result is not inferred.
    pub(super) fn block_literal(&mut self, parameters: List<DeclId>, body: StmtId) -> Type {
        let range = self.tree[body].range;
        let owner = self.function.as_ref().map(|function| function.symbol);
        let owner = owner.unwrap_or_else(|| {
            self.model.add_symbol(self.new_symbol(SymbolKind::Function, None, range, Type::UNKNOWN))
        });
        let types: Vec<Type> = self.in_scope(range, |this| {
            let parameters = this.parameters(parameters);
            this.body(Some(FunctionState::new(owner, false, Type::UNKNOWN, range.last)), body);
            parameters.iter().map(|&parameter| this.model[parameter].ty.unqualified()).collect()
        });
        let function = self.model.types.function(Type::UNKNOWN, types, false);
        self.model.types.intern(TypeKind::Block(function))
    }

    fn body(&mut self, state: Option<FunctionState>, body: StmtId) {
        let outer = std::mem::replace(&mut self.function, state);
        self.block_items(body);
        let Some(state) = std::mem::replace(&mut self.function, outer) else { return };
        for &label in &state.gotos {
            match state.labels.get(&self.source[label].name) {
                Some(&symbol) => self.model.resolutions.set(label, symbol),
                None if self.is_full() => {}
                None => {
                    let mut suggester = Suggester::new(self.text(label));
                    state
                        .labels
                        .keys()
                        .for_each(|&name| suggester.consider(self.source.names().text(name), 0));
                    let error = self.diagnostic(
                        Code::ControlFlow,
                        label,
                        format!("This function has no label `{}`.", self.text(label)),
                    );
                    self.report(
                        suggester
                            .best()
                            .into_iter()
                            .fold(error, |error, meant| self.with_suggestion(error, label, meant)),
                    );
                }
            }
        }
    }

    fn block_items(&mut self, block: StmtId) {
        if let StmtKind::Block(items) = self.tree[block].kind {
            self.tree[items].iter().for_each(|&item| self.statement(item));
        }
    }

    /// `({ ... })`, which has the value of its last statement.
    pub(super) fn statement_expression(&mut self, block: StmtId) -> ExprInfo {
        self.statement(block);
        let StmtKind::Block(items) = self.tree[block].kind else { return ExprInfo::UNKNOWN };
        match self.tree[items]
            .iter()
            .map(|&item| self.tree[item].kind)
            .rfind(|kind| !matches!(kind, StmtKind::Empty))
        {
            Some(StmtKind::Expr(last)) => ExprInfo::value(self.decayed(self.model.type_of(last))),
            _ => ExprInfo::value(Type::VOID),
        }
    }

    fn statement(&mut self, id: StmtId) {
        let (range, keyword) = (self.tree[id].range, self.tree[id].range.first);
        match self.tree[id].kind {
            StmtKind::Empty | StmtKind::Goto(None) => {}
            StmtKind::Expr(expr) => drop(self.expr(expr)),
            StmtKind::Declaration(declaration) => self.declaration(declaration),
            StmtKind::Block(_) => self.in_scope(range, |this| this.block_items(id)),
            StmtKind::If { .. } => self.if_chain(id),
            StmtKind::While { condition, body } => {
                self.condition(condition);
                self.loop_body(body);
            }
            StmtKind::DoWhile { body, condition } => {
                self.loop_body(body);
                self.condition(condition);
            }
            StmtKind::For { start, condition, step, body } => self.in_scope(range, |this| {
                start.into_iter().for_each(|start| this.statement(start));
                condition.into_iter().for_each(|condition| this.condition(condition));
                step.map(|step| this.expr(step));
                this.loop_body(body);
            }),
            StmtKind::Switch { value, body } => self.switch(value, body),
            StmtKind::Case { first, last } => {
                let value = self.integer_constant(first, "A `case`");
                last.map(|last| self.integer_constant(last, "A `case`"));
                self.switch_label(keyword, value.map(Some));
            }
            StmtKind::Default => self.switch_label(keyword, Some(None)),
            StmtKind::Label(name) => self.label(name),
            StmtKind::Goto(Some(label)) => {
                self.function.iter_mut().for_each(|function| function.gotos.push(label))
            }
            StmtKind::Break
                if self
                    .function
                    .as_ref()
                    .is_some_and(|it| it.loops == 0 && it.switches.is_empty()) =>
            {
                self.error(Code::ControlFlow, keyword, "This `break` is in no loop or `switch`.");
            }
            StmtKind::Continue if self.function.as_ref().is_some_and(|it| it.loops == 0) => {
                self.error(Code::ControlFlow, keyword, "This `continue` is in no loop.");
            }
            StmtKind::Break | StmtKind::Continue => {}
            StmtKind::Return(value) => self.return_statement(keyword, value),
            StmtKind::Asm { outputs, inputs } => {
                for &operand in self.tree[outputs].iter().chain(&self.tree[inputs]) {
                    self.expr(operand);
                }
            }
        }
    }

    fn if_chain(&mut self, mut id: StmtId) {
        while let StmtKind::If { condition, then, otherwise } = self.tree[id].kind {
            self.condition(condition);
            self.statement(then);
            let Some(otherwise) = otherwise else { return };
            id = otherwise;
        }
        self.statement(id);
    }

    fn condition(&mut self, expr: ExprId) {
        let ty = self.operand(expr).ty;
        if !self.is_testable(ty) {
            let advice =
                if self.model.shape(ty).is_some() { " Reduce it with `any` or `all`." } else { "" };
            self.error(
                Code::TypeMismatch,
                self.range(expr),
                format!("A condition must be a scalar, not {}.{advice}", self.quoted(ty)),
            );
        }
    }

    fn loop_body(&mut self, body: StmtId) {
        self.function.iter_mut().for_each(|function| function.loops += 1);
        self.statement(body);
        self.function.iter_mut().for_each(|function| function.loops -= 1);
    }

    fn switch(&mut self, value: ExprId, body: StmtId) {
        let ty = self.operand(value).ty;
        if !self.is_integer(ty) {
            self.error(
                Code::TypeMismatch,
                self.range(value),
                format!("`switch` needs an integer, not {}.", self.quoted(ty)),
            );
        }
        self.function.iter_mut().for_each(|function| function.switches.push(FxHashMap::default()));
        self.statement(body);
        self.function.iter_mut().for_each(|function| drop(function.switches.pop()));
    }

    /// `key` is absent for a value that could not be computed.
    fn switch_label(&mut self, keyword: TokenId, key: Option<Option<i128>>) {
        let Some(labels) = self.function.as_mut().and_then(|function| function.switches.last_mut())
        else {
            return self.error(
                Code::ControlFlow,
                keyword,
                format!("This `{}` is in no `switch`.", self.text(keyword)),
            );
        };
        if let Some((key, earlier)) = key.and_then(|key| Some((key, labels.insert(key, keyword)?)))
        {
            let label = key.map_or("default".to_owned(), |value| format!("case {value}"));
            let error = self.diagnostic(
                Code::Redefinition,
                keyword,
                format!("This `switch` already has `{label}`."),
            );
            self.report(error.with_note(self.source.display(earlier), "The earlier one is here."));
        }
    }

    fn label(&mut self, name: TokenId) {
        let symbol = self.new_symbol(SymbolKind::Label, Some(name), name.into(), Type::UNKNOWN);
        let Some(function) = &mut self.function else { return };
        let id = self.model.add_symbol(Symbol { scope_end: Some(function.end), ..symbol });
        // A macro may have made its label local with `__label__`.
        if let Some(earlier) = function
            .labels
            .insert(symbol.name, id)
            .filter(|_| self.source[name].expansion.is_none())
        {
            self.redefinition(name, earlier, "is already a label");
        }
    }

    fn return_statement(&mut self, keyword: TokenId, value: Option<ExprId>) {
        let result = self.function.as_ref().map_or(Type::UNKNOWN, |function| function.result);
        match (value, self.kind(result)) {
            (None, TypeKind::Void | TypeKind::Unknown) => {}
            (None, _) => self.error(
                Code::TypeMismatch,
                keyword,
                format!("This function must return {}.", self.quoted(result)),
            ),
            (Some(value), TypeKind::Void) => {
                let ty = self.expr(value).ty;
                if !matches!(self.kind(ty), TypeKind::Void | TypeKind::Unknown) {
                    self.error(
                        Code::TypeMismatch,
                        keyword,
                        "This function returns `void`, so it cannot return a value.",
                    );
                }
            }
            (Some(value), _) => {
                let facts = self.operand(value);
                self.convert(value, facts, result, Purpose::Return, self.range(value).first);
            }
        }
    }
}
