//! One walk over a function, in the order of evaluation and without recursion. It shows each expression to a visitor,
//! and notes how variables are used and what is called.

use reference::BuiltIn;
use rustc_hash::FxHashMap;
use sema::{Body, Model, SymbolId, SymbolKind, TypeKind, Value};
use syntax::TokenId;
use syntax::tree::{BaseType, BinaryOp, DeclId, ExprId, ExprKind, Node, StmtId, StmtKind, UnaryOp};

#[derive(Default)]
pub(crate) struct Survey {
    pub(crate) callees: Vec<SymbolId>,
    /// The parameters, then the local variables.
    pub(crate) variables: Vec<Variable>,
    /// In preorder. The first is the function's body.
    pub(crate) regions: Vec<Region>,
    pub(crate) has_labels: bool,
    pub(crate) has_unknown_names: bool,
}

pub(crate) struct Variable {
    pub(crate) symbol: SymbolId,
    pub(crate) region: usize,
    pub(crate) has_attribute: bool,
    /// Whether it is named other than to be assigned.
    pub(crate) is_used: bool,
    pub(crate) assignments: usize,
    /// Kept only for a local variable without an initializer.
    pub(crate) mentions: Option<Vec<Mention>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Mention {
    pub(crate) token: TokenId,
    pub(crate) usage: Usage,
    pub(crate) region: usize,
    /// How many `return`, `break` and `continue` statements came before.
    pub(crate) jumps: usize,
}

/// What is done with an object, or with a part of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    Read,
    Write,
    Update,
    /// Its address is taken.
    Escape,
    /// It is cast to `void`.
    Discard,
}

/// Code that may run more or less often than that around it.
#[derive(Clone, Copy)]
pub(crate) struct Region {
    pub(crate) kind: RegionKind,
    pub(crate) parent: usize,
    /// It never runs: its condition is a constant, or it is the operand of `sizeof`.
    pub(crate) is_dead: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RegionKind {
    Then {
        condition: ExprId,
        has_else: bool,
    },
    /// It directly follows its `Then` among the regions.
    Else,
    Loop,
    Other,
}

/// An expression that may be evaluated.
#[derive(Clone, Copy)]
pub(crate) struct Visit {
    pub(crate) expr: ExprId,
    pub(crate) parent: Option<ExprId>,
    pub(crate) usage: Usage,
    /// The callee, if the expression calls a built-in function.
    pub(crate) built_in: Option<BuiltIn>,
}

#[derive(Clone, Copy)]
struct Task {
    node: Node,
    parent: Option<ExprId>,
    usage: Usage,
    region: usize,
}

struct Walker<'a> {
    model: &'a Model,
    survey: Survey,
    tasks: Vec<Task>,
    positions: FxHashMap<SymbolId, usize>,
    jumps: usize,
}

impl Survey {
    pub(crate) fn of(body: Body<'_>, mut visit: impl FnMut(Visit)) -> Survey {
        let (model, tree) = (body.model, body.model.tree());
        let (survey, tasks, positions) = Default::default();
        let mut walker = Walker { model, survey, tasks, positions, jumps: 0 };
        walker.survey.regions.push(Region { kind: RegionKind::Other, parent: 0, is_dead: false });
        let declarator = tree[tree[body.function.declaration].declarators].first();
        let written = declarator.and_then(|it| tree.parameters(it)).unwrap_or_default();
        for (index, &parameter) in body.function.parameters.iter().enumerate() {
            let has_attribute = written.get(index).is_some_and(|&it| walker.has_attribute(it));
            walker.declare(parameter, 0, has_attribute, false);
        }
        walker.push(Node::Stmt(body.root), 0);
        while let Some(task) = walker.tasks.pop() {
            let first_child = walker.tasks.len();
            match task.node {
                Node::Stmt(stmt) => walker.statement(stmt, task.region),
                Node::Expr(expr) => {
                    let visited = walker.expression(expr, task);
                    if !walker.survey.regions[task.region].is_dead {
                        visit(visited);
                    }
                }
            }
            walker.tasks[first_child..].reverse();
        }
        walker.survey
    }

    /// The indices of the branches and loops that enclose some code, innermost first: `region`, then its ancestors that
    /// lie inside `outer`.
    pub(crate) fn regions_within(
        &self,
        region: usize,
        outer: usize,
    ) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(region), |&it| Some(self.regions[it].parent))
            .take_while(move |&it| it > outer)
    }
}

impl Walker<'_> {
    fn push(&mut self, node: Node, region: usize) {
        self.tasks.push(Task { node, parent: None, usage: Usage::Read, region });
    }

    /// `needs` is the condition and the truth value under which the region runs.
    fn region(&mut self, kind: RegionKind, parent: usize, needs: Option<(ExprId, bool)>) -> usize {
        let is_never_taken = needs.is_some_and(|(condition, truth)| {
            matches!(self.model.value(condition), Some(Value::Int(value)) if (value != 0) != truth)
        });
        let is_dead = is_never_taken || self.survey.regions[parent].is_dead;
        self.survey.regions.push(Region { kind, parent, is_dead });
        self.survey.regions.len() - 1
    }

    fn dead_region(&mut self, parent: usize) -> usize {
        let region = self.region(RegionKind::Other, parent, None);
        self.survey.regions[region].is_dead = true;
        region
    }

    fn statement(&mut self, stmt: StmtId, region: usize) {
        let tree = self.model.tree();
        let mut inner = region;
        match tree[stmt].kind {
            StmtKind::If { condition, then, otherwise } => {
                self.push(Node::Expr(condition), region);
                let kind = RegionKind::Then { condition, has_else: otherwise.is_some() };
                for (kind, arm, truth) in
                    [(kind, Some(then), true), (RegionKind::Else, otherwise, false)]
                {
                    if let Some(arm) = arm {
                        let region = self.region(kind, region, Some((condition, truth)));
                        self.push(Node::Stmt(arm), region);
                    }
                }
                return;
            }
            StmtKind::For { start, condition, step, body } => {
                start.into_iter().for_each(|it| self.push(Node::Stmt(it), region));
                let inner = self.region(RegionKind::Loop, region, condition.map(|it| (it, true)));
                let parts =
                    [condition.map(Node::Expr), Some(Node::Stmt(body)), step.map(Node::Expr)];
                return parts.into_iter().flatten().for_each(|it| self.push(it, inner));
            }
            StmtKind::Asm { outputs, inputs } => {
                let operands = tree[outputs].iter().chain(&tree[inputs]);
                let task =
                    |&it| Task { node: Node::Expr(it), parent: None, usage: Usage::Escape, region };
                return self.tasks.extend(operands.map(task));
            }
            StmtKind::While { .. } | StmtKind::DoWhile { .. } => {
                inner = self.region(RegionKind::Loop, region, None)
            }
            StmtKind::Switch { value, body } => {
                self.push(Node::Expr(value), region);
                let inner = self.region(RegionKind::Other, region, None);
                return self.push(Node::Stmt(body), inner);
            }
            StmtKind::Declaration(declaration) => self.declaration(declaration, region),
            StmtKind::Label(_) => self.survey.has_labels = true,
            StmtKind::Return(_) | StmtKind::Break | StmtKind::Continue => self.jumps += 1,
            _ => {}
        }
        tree.for_each_child(Node::Stmt(stmt), |child| self.push(child, inner));
    }

    fn has_attribute(&self, declaration: DeclId) -> bool {
        let (tree, source) = (self.model.tree(), self.model.source());
        let declarators = tree[tree[declaration].declarators].iter().map(|it| it.attributes);
        let mut attributes =
            declarators.chain([tree[declaration].specifiers.attributes]).flat_map(|it| &tree[it]);
        attributes.any(|it| source.text(source[it.name]).contains("unused"))
    }

    fn declaration(&mut self, declaration: DeclId, region: usize) {
        let (model, tree) = (self.model, self.model.tree());
        if let BaseType::TypeOf(expr) | BaseType::StaticAssert(expr) =
            tree[declaration].specifiers.base
        {
            let region = self.dead_region(region);
            self.push(Node::Expr(expr), region);
        }
        let has_attribute = self.has_attribute(declaration);
        for declarator in &tree[tree[declaration].declarators] {
            let symbol = declarator.name.and_then(|it| model.resolve(it));
            if let Some(symbol) = symbol.filter(|&it| model[it].kind == SymbolKind::Variable) {
                self.survey.has_unknown_names |= model.kind(model[symbol].ty) == TypeKind::Unknown;
                self.declare(symbol, region, has_attribute, declarator.initializer.is_none());
            }
        }
    }

    fn declare(&mut self, symbol: SymbolId, region: usize, has_attribute: bool, is_unset: bool) {
        self.positions.insert(symbol, self.survey.variables.len());
        let mentions = is_unset.then(Vec::new);
        let (is_used, assignments) = Default::default();
        self.survey.variables.push(Variable {
            symbol,
            region,
            has_attribute,
            is_used,
            assignments,
            mentions,
        });
    }

    fn expression(&mut self, expr: ExprId, Task { parent, mut usage, region, .. }: Task) -> Visit {
        let (model, tree) = (self.model, self.model.tree());
        let kind = tree[expr].kind;
        if matches!(
            kind,
            ExprKind::Name
                | ExprKind::Index { .. }
                | ExprKind::Member { .. }
                | ExprKind::Unary { .. }
        ) {
            let ty = model.type_of(expr);
            let is_indexed =
                || parent.is_some_and(|parent| matches!(tree[parent].kind, ExprKind::Index { .. }));
            if matches!(model.kind(ty), TypeKind::Array(..)) && !is_indexed() {
                usage = Usage::Escape;
            }
        }
        let task = |child, usage, region| Task {
            node: Node::Expr(child),
            parent: Some(expr),
            usage,
            region,
        };
        let mut built_in = None;
        match kind {
            ExprKind::Name => self.name(tree[expr].range.first, usage, region),
            ExprKind::Number => {}
            ExprKind::Paren(whole) | ExprKind::Member { base: whole, is_arrow: false, .. } => {
                self.tasks.push(task(whole, usage, region));
            }
            ExprKind::Index { base, index } => {
                let is_part = matches!(
                    model.kind(model.type_of(base)),
                    TypeKind::Array(..) | TypeKind::Vector(..)
                );
                self.tasks.push(task(base, if is_part { usage } else { Usage::Read }, region));
                self.tasks.push(task(index, Usage::Read, region));
            }
            ExprKind::Unary { op: UnaryOp::AddressOf, operand } => {
                self.tasks.push(task(operand, Usage::Escape, region))
            }
            ExprKind::Unary { op, operand } if op.is_step() => {
                self.tasks.push(task(operand, Usage::Update, region))
            }
            ExprKind::Assign { op, target, value } => {
                let usage = if op.is_some() { Usage::Update } else { Usage::Write };
                self.tasks.extend([task(value, Usage::Read, region), task(target, usage, region)]);
            }
            ExprKind::Cast { operand, .. } if model.kind(model.type_of(expr)) == TypeKind::Void => {
                self.tasks.push(task(operand, Usage::Discard, region));
            }
            ExprKind::Binary { op, left, right } => {
                let needs = Some((left, op == BinaryOp::And));
                let inner = if op.is_logical() {
                    self.region(RegionKind::Other, region, needs)
                } else {
                    region
                };
                self.tasks
                    .extend([task(left, Usage::Read, region), task(right, Usage::Read, inner)]);
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                self.tasks.push(task(condition, Usage::Read, region));
                for (arm, truth) in
                    then.map(|it| (it, true)).into_iter().chain([(otherwise, false)])
                {
                    let inner = self.region(RegionKind::Other, region, Some((condition, truth)));
                    self.tasks.push(task(arm, Usage::Read, inner));
                }
            }
            ExprKind::Call { callee, arguments } => {
                match model.referent(callee).map(|it| (it, model[it].kind)) {
                    Some((symbol, SymbolKind::BuiltInFunction)) => {
                        built_in =
                            reference::function(model.name(symbol)).map(reference::Function::id)
                    }
                    Some((symbol, SymbolKind::Function)) => self.survey.callees.push(symbol),
                    _ => self.tasks.push(task(callee, Usage::Read, region)),
                }

                self.tasks.extend(tree[arguments].iter().map(|&it| task(it, Usage::Read, region)));
            }
            _ => {
                let inner = match kind {
                    ExprKind::Query { .. } | ExprKind::Selection { .. } => self.dead_region(region),
                    ExprKind::Block { .. } => self.region(RegionKind::Other, region, None),
                    _ => region,
                };
                let push = |node| {
                    self.tasks.push(Task {
                        node,
                        parent: Some(expr),
                        usage: Usage::Read,
                        region: inner,
                    })
                };
                tree.for_each_child(Node::Expr(expr), push);
            }
        }
        Visit { expr, parent, usage, built_in }
    }

    fn name(&mut self, token: TokenId, usage: Usage, region: usize) {
        let Some(symbol) = self.model.resolve(token) else {
            let source = self.model.source();
            self.survey.has_unknown_names |= !source.text(source[token]).starts_with("__builtin_");
            return;
        };
        let Some(&position) = self.positions.get(&symbol) else { return };
        let variable = &mut self.survey.variables[position];
        variable.is_used |= usage != Usage::Write;
        variable.assignments += usize::from(usage == Usage::Write);
        if let Some(mentions) = &mut variable.mentions {
            mentions.push(Mention { token, usage, region, jumps: self.jumps });
        }
    }
}
