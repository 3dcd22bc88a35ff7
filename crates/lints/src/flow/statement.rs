//! Statements: branches, jumps and joins.

use sema::{AddressSpace, SymbolKind};
use syntax::tree::{DeclId, ExprId, StmtId, StmtKind};
use syntax::{Name, TokenRange};

use super::guard::{self, Exits, Guard, Holds};
use super::loops::Loop;
use super::state::{State, Update};
use super::term::{Dependence, Op, Term, Terms};
use super::{Interpreter, Jump, MAX_DEPTH, Mark};

impl Interpreter<'_, '_> {
    pub(super) fn statement(&mut self, id: StmtId) {
        if self.depth >= MAX_DEPTH {
            self.fuel = 0;
        }
        if self.fuel > 0 {
            self.spend(1);
            self.depth += 1;
            self.run(id);
            self.depth -= 1;
        }
    }

    fn run(&mut self, id: StmtId) {
        let model = self.frame.body.model;
        let (tree, range) = (model.tree(), model.tree()[id].range);
        match tree[id].kind {
            StmtKind::Block(list) => {
                self.scoped(|this| tree[list].iter().for_each(|&stmt| this.statement(stmt)))
            }
            StmtKind::Case { .. } => self.case(false),
            StmtKind::Default => self.case(true),
            StmtKind::Label(name) => self.label(model.source()[name].name),
            _ if self.state.is_dead => {}
            StmtKind::Empty => {}
            StmtKind::Expr(expr) => _ = self.value(expr),
            StmtKind::Declaration(declaration) => self.declaration(declaration),
            StmtKind::If { condition, then, otherwise } => {
                let value = self.value(condition);
                self.branch(condition, value, &mut |this, truth| {
                    if let Some(taken) = if truth { Some(then) } else { otherwise } {
                        this.statement(taken);
                    }
                });
            }
            StmtKind::While { condition, body } => {
                self.run_loop(Loop {
                    id,
                    condition: Some(condition),
                    step: None,
                    body,
                    tests_first: true,
                });
            }
            StmtKind::DoWhile { body, condition } => {
                self.run_loop(Loop {
                    id,
                    condition: Some(condition),
                    step: None,
                    body,
                    tests_first: false,
                });
            }
            StmtKind::For { start, condition, step, body } => self.scoped(|this| {
                start.into_iter().for_each(|it| this.statement(it));
                this.run_loop(Loop { id, condition, step, body, tests_first: true });
            }),
            StmtKind::Switch { value, body } => self.switch(value, body),
            StmtKind::Goto(label) => {
                self.jump(Exits::GOTO, range, label.map(|it| model.source()[it].name), None)
            }
            StmtKind::Break => self.jump(Exits::BREAK, range, None, None),
            StmtKind::Continue => self.jump(Exits::CONTINUE, range, None, None),
            StmtKind::Return(value) => {
                let value = value.map(|it| self.value(it));
                self.jump(Exits::RETURN, range, None, value);
            }
            StmtKind::Asm { outputs, .. } => {
                // It may be a barrier.
                self.state.unordered.clear();
                for &output in &tree[outputs] {
                    let (place, value) = (self.place(output), self.trace.terms.unknown());
                    self.store(place, output, value, Update::Other);
                }
            }
        }
    }

    pub(super) fn scoped(&mut self, run: impl FnOnce(&mut Self)) {
        let outer = self.declared.len();
        run(self);
        while self.declared.len() > outer
            && let Some(slot) = self.declared.pop()
        {
            self.forget(slot);
        }
    }

    fn declaration(&mut self, declaration: DeclId) {
        let model = self.frame.body.model;
        let tree = model.tree();
        for declarator in &tree[tree[declaration].declarators] {
            let Some(symbol) = declarator.name.and_then(|it| model.resolve(it)) else { continue };
            let is_private =
                matches!(model[symbol].ty.address_space(), None | Some(AddressSpace::Private));
            if model[symbol].kind == SymbolKind::Variable && is_private {
                let value = match declarator.initializer {
                    Some(initializer) => self.value(initializer),
                    None => self.trace.terms.fresh(Dependence::empty(), None),
                };
                let slot = self.variable(symbol);
                self.declared.push(slot);
                self.write(slot, value, Terms::ZERO, Update::Other);
            }
        }
    }

    pub(super) fn mark(&self) -> Mark {
        Mark {
            guards: self.state.guards.len(),
            jumps: self.frame.jumps.len(),
            accesses: self.trace.accesses.len(),
        }
    }

    pub(super) fn assume(&mut self, condition: ExprId, value: Term, truth: bool) {
        let site = self.site(self.frame.body.model.tree()[condition].range);
        guard::assume(&mut self.state.guards, &self.trace.terms, value, truth, site);
    }

    /// Runs `arm` once for each outcome of the condition, whose term is `value`, and joins the two states.
    pub(super) fn branch(
        &mut self,
        condition: ExprId,
        value: Term,
        arm: &mut dyn FnMut(&mut Self, bool),
    ) {
        if let Some(constant) = self.trace.terms.as_constant(value) {
            return arm(self, constant != 0);
        }
        let (mark, entry) = (self.mark(), self.fork());
        self.assume(condition, value, true);
        arm(self, true);
        let then = std::mem::replace(&mut self.state, entry);
        if self.trace.terms[value].dependence.is_divergent() {
            // The branch is divergent, so its arms run concurrently.
            self.state
                .unordered
                .extend(then.unordered.iter().filter(|it| it.access >= mark.accesses));
        }
        self.assume(condition, value, false);
        arm(self, false);

        let both_fall_through = !then.is_dead && !self.state.is_dead;
        if both_fall_through {
            let theirs = then.guards.iter().skip(mark.guards).filter(|it| !it.exits.is_empty());
            self.state.guards.extend(theirs);
        }
        self.join(then, value, mark.accesses);
        if both_fall_through {
            self.retain_exit_guards(mark);
            self.add_guard(condition, value, Holds::Opaque);
        }
        self.record_exits(mark);
    }

    pub(super) fn add_guard(&mut self, condition: ExprId, value: Term, holds: Holds) {
        if self.trace.terms[value]
            .dependence
            .intersects(Dependence::ITEM | Dependence::GROUP | Dependence::UNKNOWN)
        {
            let site = self.site(self.frame.body.model.tree()[condition].range);
            self.state.guards.push(Guard {
                condition: value,
                holds,
                site,
                exits: Exits::empty(),
                exit: None,
            });
        }
    }

    /// Of the guards since `mark`, keeps those under which some work-items jumped away, and forgets their truth values.
    pub(super) fn retain_exit_guards(&mut self, mark: Mark) {
        self.edit_guards(mark, |guard| {
            if guard.holds != Holds::InEarlierIteration {
                guard.holds = Holds::Opaque;
            }
            !guard.exits.is_empty()
        });
    }

    /// At the end of a statement, tags its guards with the pending jumps out of it. A guard lasts until those jumps are
    /// joined; one with no such jump is dropped.
    pub(super) fn record_exits(&mut self, mark: Mark) {
        let jumps = self.frame.jumps.get(mark.jumps..).unwrap_or_default();
        let exits = jumps.iter().fold(Exits::empty(), |all, it| all | it.kind);
        let exit = jumps.first().map(|it| it.range);
        self.edit_guards(mark, |guard| {
            if guard.exits.is_empty() {
                (guard.exits, guard.exit) = (exits, exit);
            }
            !guard.exits.is_empty()
        });
    }

    /// Changes the guards since `mark`, and drops those for which `edit` is false.
    fn edit_guards(&mut self, mark: Mark, mut edit: impl FnMut(&mut Guard) -> bool) {
        let guards = &mut self.state.guards;
        guards.extract_if(mark.guards.min(guards.len()).., |it| !edit(it)).for_each(drop);
    }

    fn jump(&mut self, kind: Exits, range: TokenRange, label: Option<Name>, value: Option<Term>) {
        let state = std::mem::replace(&mut self.state, State::dead());
        self.frame.jumps.push(Jump { kind, range, label, value, state });
    }

    /// Merges the states of the matching jumps recorded since `mark` into the current state. Returns the conditions
    /// that controlled the jumps, as one term, and the returned values.
    pub(super) fn join_jumps(
        &mut self,
        mark: Mark,
        kind: Exits,
        label: Option<Name>,
    ) -> (Term, Vec<Term>) {
        let first = mark.jumps.min(self.frame.jumps.len());
        let targets_here = |it: &mut Jump| it.kind == kind && it.label == label;
        let jumps: Vec<Jump> = self.frame.jumps.extract_if(first.., targets_here).collect();
        let (mut decision, mut values) = (Terms::ZERO, Vec::new());
        for Jump { value, state, .. } in jumps {
            self.spend(state.guards.len() + state.values.len() / 32);
            for guard in state.guards.iter().skip(mark.guards) {
                if guard.exits.is_empty() || guard.exits.contains(kind) {
                    decision = self.trace.terms.apply(Op::PAIR, decision, guard.condition);
                }
            }
            values.extend(value);
            if self.state.is_dead {
                self.state = state;
                self.retain_exit_guards(mark);
            } else {
                self.join(state, decision, mark.accesses);
            }
        }
        self.edit_guards(mark, |guard| {
            let was_exit_guard = guard.exits.contains(kind);
            guard.exits -= kind;
            !was_exit_guard || !guard.exits.is_empty()
        });
        (decision, values)
    }

    /// A jump backward is not followed.
    fn label(&mut self, name: Name) {
        let jumps = self.frame.jumps.iter().filter(|it| it.label == Some(name));
        let Some(first) = jumps.map(|it| &it.state.guards).next() else { return };
        let is_common =
            |(theirs, ours): &(&Guard, &Guard)| theirs.site == ours.site && ours.exits.is_empty();
        let guards = first.iter().zip(&self.state.guards).take_while(is_common).count();
        self.join_jumps(
            Mark { guards, jumps: 0, accesses: self.trace.accesses.len() },
            Exits::GOTO,
            Some(name),
        );
    }

    fn switch(&mut self, expr: ExprId, body: StmtId) {
        let value = self.value(expr);
        let mark = self.mark();
        self.add_guard(expr, value, Holds::Opaque);
        let entry = std::mem::replace(&mut self.state, State::dead());
        self.frame.switches.push((entry, value, false));
        self.statement(body);
        if let Some((entry, _, false)) = self.frame.switches.pop() {
            self.join(entry, value, mark.accesses);
        }
        self.join_jumps(mark, Exits::BREAK, None);
        self.retain_exit_guards(mark);
        self.add_guard(expr, value, Holds::Opaque);
        self.record_exits(mark);
    }

    fn case(&mut self, is_default: bool) {
        let Some((entry, value, has_default)) = self.frame.switches.last_mut() else { return };
        *has_default |= is_default;
        let (entry, value) = (entry.clone(), *value);
        self.spend(entry.values.len() / 32);
        self.join(entry, value, 0);
    }
}
