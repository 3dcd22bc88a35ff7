//! Statements: declarations, branches and loops.

use super::{Evaluator, Frame, Variable, typing::Declared};
use crate::{
    ast::{self, Definition, Expr, ExprKind, Name, Stmt, walk},
    symbols::FileIndex,
    value::{Step, Value},
};

const MAX_ITERATIONS: usize = 64;

impl<'a> Evaluator<'a> {
    pub(super) fn block(&mut self, statements: &'a [Stmt]) {
        let scope = self.scope.len();
        for statement in statements {
            if self.is_reachable {
                self.nested(|this| this.statement(statement));
            }
        }
        if !self.is_python() {
            self.scope.truncate(scope);
        }
    }

    pub(super) fn statement(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Expr(expr) => _ = self.eval(expr),
            Stmt::Declare(name, variable) => self.declaration(name, variable),
            Stmt::Type(name, ty) => {
                let variable =
                    Variable { ty: Declared::written(ty), is_type: true, ..Variable::default() };
                self.declare(name.clone(), variable, Value::Unknown);
            }
            Stmt::Initialize(call, span) => self.initialize_member(call, *span),
            Stmt::Block(body) => self.block(body),
            Stmt::If(condition, then, otherwise) => match self.truth(condition) {
                Some(is_true) => self.block(if is_true { then } else { otherwise }),
                None => self.either([then, otherwise]),
            },
            Stmt::Either(branches) => self.either(branches),
            Stmt::Guarded(needs, body) => {
                let is_macro = |it: &Definition| matches!(it, Definition::Macro(_));
                let is_likely = needs.is_empty()
                    || needs.iter().any(|it| !self.definitions(it, false, is_macro).is_empty());
                self.unscoped(body, !is_likely);
            }
            Stmt::Doubtful(body) => self.unscoped(body, true),
            Stmt::While(condition, body) => self.while_loop(condition, body),
            Stmt::ForEach(target, source, body) => {
                self.for_each(target, source, body, &mut |this| this.block(body));
            }
            Stmt::Return(value) => {
                let value = value.as_ref().map_or(Value::Null, |it| self.eval(it));
                self.observe(&value);
                let frame = self.frames.last_mut().expect("there is a frame until the end");
                frame.result =
                    Some(frame.result.as_ref().map_or_else(|| value.clone(), |it| it.join(&value)));
                self.is_reachable = false;
            }
            Stmt::Throw => self.is_reachable = false,
        }
    }

    /// Statements whose declarations belong to the block around them.
    fn unscoped(&mut self, body: &'a [Stmt], is_doubtful: bool) {
        let was_doubtful = self.moment.is_doubtful;
        self.moment.is_doubtful |= is_doubtful;
        for statement in body {
            if self.is_reachable {
                self.nested(|this| this.statement(statement));
            }
        }
        self.moment.is_doubtful = was_doubtful;
    }

    fn either(&mut self, branches: impl IntoIterator<Item = &'a Vec<Stmt>>) {
        let scope = self.scope.len();
        let run = |body: &'a Vec<Stmt>| {
            self.branch(|this| match &body[..] {
                [guarded @ Stmt::Guarded(..)] => this.statement(guarded),
                _ => this.block(body),
            })
        };
        let changes = branches.into_iter().map(run).collect();
        self.join(changes);
        // What several branches of an `#if` declare has no one type.
        for (index, (name, variable)) in self.scope.clone().iter().enumerate().skip(scope) {
            if self.scope[scope..index].iter().any(|it| it.0 == *name) {
                self.variables[*variable].ty = Declared::Unknown;
                self.write(
                    &crate::value::Place::of(crate::value::Root::Local(*variable)),
                    Value::Unknown,
                );
            }
        }
    }

    fn declaration(&mut self, name: &Name, declared: &'a ast::Variable) {
        let written = declared.ty.as_deref();
        let mut variable = Variable {
            ty: written.map_or(Declared::Unknown, Declared::written),
            ..Variable::default()
        };
        let is_inferred = written.is_none_or(|it| it.name.is_empty() && it.record.is_none());
        if let Some(initializer) = &declared.initializer {
            if is_inferred && written.is_some_and(|it| it.is_auto) {
                variable.ty = self.type_of(initializer);
            }
            variable.is_reference = written.is_some_and(|it| it.is_reference);
            let is_into_array =
                written.is_some_and(|it| it.pointers > 0) && self.is_array(initializer);
            if variable.is_reference || is_into_array {
                let (place, value) = self.locate(initializer);
                self.declare(name.clone(), Variable { alias: place, ..variable }, value);
                return;
            }
        }
        let value = self.initial(declared);
        self.observe(&value);
        // A `static` keeps its value from one call to the next.
        let value = if written.is_some_and(|it| it.is_static && !it.is_const) {
            value.without_integers(&Value::Unknown)
        } else {
            value
        };
        self.declare(name.clone(), variable, value);
    }

    /// What a variable holds after its declaration.
    pub(super) fn initial(&mut self, variable: &'a ast::Variable) -> Value {
        let ty = variable.ty.as_deref().map_or(Declared::Unknown, Declared::written);
        match &variable.initializer {
            Some(initializer) => {
                let value = self.eval(initializer);
                self.convert(value, &ty)
            }
            None => self.default_value(&ty),
        }
    }

    /// Runs `run` where only the top-level names of a file are in scope.
    pub(super) fn at_top_level<T: Default>(
        &mut self,
        file: FileIndex,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let scope = self.scope.len();
        self.frames.push(Frame {
            file,
            own_scope: scope,
            visible_scope: scope,
            ..Frame::default()
        });
        let expansion = self.expansion.take();
        let result = if self.fuel > 0 { self.nested(run) } else { T::default() };
        self.expansion = expansion;
        self.frames.pop();
        result
    }

    fn while_loop(&mut self, condition: &'a Expr, body: &'a [Stmt]) {
        let mut truth = self.truth(condition);
        let is_counted = matches!(condition.kind, ExprKind::Binary(..)) && self.has_effects(body);
        for _ in 0..if is_counted { MAX_ITERATIONS } else { 0 } {
            if truth != Some(true) || self.fuel == 0 || !self.is_reachable {
                break;
            }
            self.block(body);
            truth = self.truth(condition);
        }
        // The condition of a `do` loop may be false at the start.
        if (truth != Some(false) || !is_counted) && self.is_reachable {
            self.forget_assigned(condition);
            self.run_once(body, |this| this.block(body));
        }
    }

    /// Runs `run` for each item of `source`, or else once for an unknown item.
    pub(super) fn for_each(
        &mut self,
        target: &'a Expr,
        source: &'a Expr,
        body: &'a [Stmt],
        run: &mut dyn FnMut(&mut Self),
    ) {
        let (scope, source) = (self.scope.len(), self.eval(source));
        let items: Option<Vec<Value>> = match &source {
            Value::List(items) => Some(items.to_vec()),
            Value::Object(object) if object.is_fresh && object.class.is_none() => {
                Some(self.entries(object, target.span, !self.is_python()))
            }
            _ => None,
        };
        match items.filter(|it| (1..=MAX_ITERATIONS).contains(&it.len()) && self.fuel > 0) {
            Some(items) => items.into_iter().for_each(|item| {
                if self.is_reachable {
                    self.bind(target, item);
                    run(self);
                }
            }),
            None => self.run_once(body, |this| {
                this.bind(
                    target,
                    source.at(&Step::Index(None)).filter(Value::is_handle).unwrap_or_default(),
                );
                run(this);
            }),
        }
        if !self.is_python() {
            self.scope.truncate(scope);
        }
    }

    fn bind(&mut self, target: &'a Expr, value: Value) {
        match &target.kind {
            _ if self.is_python() => self.assign(target, value),
            ExprKind::Name(name) => _ = self.declare(name.clone(), Variable::default(), value),
            ExprKind::List(targets) => {
                for (index, target) in (0..).zip(targets) {
                    self.bind(target, value.at(&Step::Index(Some(index))).unwrap_or_default());
                }
            }
            _ => {}
        }
    }

    /// Runs a loop's body for an iteration of which nothing is known.
    pub(super) fn run_once(&mut self, body: &'a [Stmt], run: impl FnOnce(&mut Self)) {
        body.iter().for_each(|it| it.for_each_expr(&mut |expr| self.forget_assigned(expr)));
        let changes = self.branch(|this| {
            this.moment.is_in_loop = true;
            run(this);
        });
        self.join(vec![changes, Some(Default::default())]);
    }

    fn forget_assigned(&mut self, expr: &'a Expr) {
        if let ExprKind::Assign(_, target, _)
        | ExprKind::Postfix(target, _)
        | ExprKind::AddressOf(target) = &expr.kind
        {
            let mut root = &**target;
            while let ExprKind::Index(inner, _)
            | ExprKind::Field(inner, ..)
            | ExprKind::Dereference(inner) = &root.kind
            {
                root = inner;
            }
            if let ExprKind::Name(name) = &root.kind
                && (self.variable(name).is_some()
                    || self.is_python() && self.frame().function.is_none())
            {
                let place = self.place_of_name(name);
                self.forget_integers(&place);
            }
        }
        expr.for_each_child(&mut |child| self.forget_assigned(child));
    }

    /// Whether a loop uses the API or puts options together. Any other is not worth unrolling.
    fn has_effects(&self, body: &[Stmt]) -> bool {
        let mut found = false;
        if self.frame().is_relevant {
            walk(body, &mut |it| {
                found |= it.is_option()
                    || it.callee().is_some_and(|name| self.symbols.is_relevant_name(name))
            });
        }
        found
    }

    /// `None` if it is not known.
    pub(super) fn truth(&mut self, condition: &'a Expr) -> Option<bool> {
        match (self.eval(condition), &condition.kind) {
            // `options ? options : ""`
            (Value::Text(_), ExprKind::Name(_)) if !self.is_python() => Some(true),
            (value, _) => value.integer().map(|it| it != 0),
        }
    }
}
