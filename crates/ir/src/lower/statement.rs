//! Statements.
//!
//! Every path through a loop's body ends in one block at its end, the only one that jumps back. So work-items that
//! `continue` wait there for the others.

use sema::{TypeKind, Value};
use syntax::{
    TokenId,
    tree::{ExprId, StmtId, StmtKind},
};

use super::{Lowerer, Result, Switch, constant, place::address};
use crate::{BlockId, Case, InstructionKind, Operand, Statement, Terminator, TokenRange, Type};

impl Lowerer<'_, '_> {
    pub(super) fn statement(&mut self, id: StmtId) {
        if let Err(unsupported) =
            self.nested(self.tree[id].range.first.into(), |this| this.statement_by_kind(id))
        {
            self.opaque(unsupported, None);
        }
    }

    /// The tokens that a debugger shows when it stops before the statement. `None` if nothing runs there.
    fn head(&self, id: StmtId) -> Option<TokenRange> {
        let range = self.tree[id].range;
        match self.tree[id].kind {
            StmtKind::Declaration(declaration) => self.initializes(declaration).then_some(range),
            StmtKind::If { condition: last, .. } | StmtKind::Switch { value: last, .. } => {
                Some(TokenRange { last: self.tree[last].range.last.next(), ..range })
            }
            StmtKind::Expr(_)
            | StmtKind::Goto(_)
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Return(_) => Some(range),
            _ => None,
        }
    }

    fn statement_by_kind(&mut self, id: StmtId) -> Result<()> {
        self.head(id).into_iter().for_each(|it| self.mark(Statement::Plain, it));
        match self.tree[id].kind {
            StmtKind::Empty | StmtKind::Goto(None) => {}
            StmtKind::Expr(expr) => self.effect(expr),
            StmtKind::Declaration(declaration) => self.declaration(declaration),
            StmtKind::Block(items) => self.tree[items].iter().for_each(|it| self.statement(*it)),
            StmtKind::If { condition, then, otherwise } => {
                let [first, second] = [(); 2].map(|()| self.code.new_block());
                self.branch(condition, first, second);
                self.code.begin(first);
                self.statement(then);
                let end = otherwise.map_or(second, |otherwise| {
                    let end = self.code.new_block();
                    self.code.jump(end);
                    self.code.begin(second);
                    self.statement(otherwise);
                    end
                });
                self.code.begin(end);
            }
            StmtKind::While { condition, body } => self.repeat(Some(condition), body, None, None),
            StmtKind::DoWhile { body, condition } => self.repeat(None, body, None, Some(condition)),
            StmtKind::For { start, condition, step, body } => {
                start.into_iter().for_each(|it| self.statement(it));
                self.repeat(condition, body, step, None);
            }
            StmtKind::Switch { value, body } => self.switch(value, body),
            StmtKind::Case { first, last } => self.case(Some([first, last.unwrap_or(first)]))?,
            StmtKind::Default => self.case(None)?,
            StmtKind::Label(name) => {
                let block = self.label(name);
                if self.code.is_begun(block) {
                    return Err(self.unsupported("two labels of one name"));
                }
                self.code.begin(block);
            }
            StmtKind::Goto(Some(name)) => {
                let target = self.label(name);
                self.code.function.has_backward_goto |= self.code.is_begun(target);
                self.code.jump(target);
            }
            StmtKind::Break => {
                self.break_targets.last().copied().into_iter().for_each(|it| self.code.jump(it))
            }
            StmtKind::Continue => {
                self.continue_targets.last().copied().into_iter().for_each(|it| self.code.jump(it))
            }
            StmtKind::Return(value) => {
                value.map_or(Ok(()), |it| self.return_value(it))?;
                self.code.jump(self.code.exit);
            }
            StmtKind::Asm { .. } => return Err(self.unsupported("inline assembly")),
        }
        Ok(())
    }

    /// A loop, with its condition before the body or after it.
    fn repeat(
        &mut self,
        before: Option<ExprId>,
        body: StmtId,
        step: Option<ExprId>,
        after: Option<ExprId>,
    ) {
        let [head, start, latch, again, end] = [(); 5].map(|()| self.code.new_block());
        self.code.begin(head);
        if let Some(condition) = before {
            self.mark(Statement::LoopCondition, self.tree[condition].range);
            self.branch(condition, start, end);
            self.code.begin(start);
        } else if after.is_none() {
            // Even `for (;;);` can be paused.
            self.mark(Statement::LoopCondition, self.code.range);
        }
        self.break_targets.push(end);
        self.continue_targets.push(latch);
        self.statement(body);
        self.continue_targets.pop();
        self.break_targets.pop();
        self.code.begin(latch);
        if let Some(step) = step {
            self.mark(Statement::LoopStep, self.tree[step].range);
            self.effect(step);
        }
        if let Some(condition) = after {
            self.mark(Statement::LoopCondition, self.tree[condition].range);
            self.branch(condition, again, end);
            self.code.begin(again);
        }
        self.code.jump(head);
        self.code.begin(end);
    }

    fn switch(&mut self, value: ExprId, body: StmtId) {
        let ty = self
            .type_of(value)
            .map_or(Type::INT, |it| Type::of(sema::common_type(it.scalar, it.scalar)));
        let (range, value) = (self.tree[value].range, self.operand_as(value, ty));
        let end = self.code.new_block();
        let head = self.code.terminate(Terminator::Jump(end));
        self.switches.push(Switch { ty, cases: Vec::new(), default: None });
        self.break_targets.push(end);
        self.statement(body);
        self.break_targets.pop();
        if let Some(Switch { cases, default, .. }) = self.switches.pop() {
            let block = &mut self.code.function.blocks[head.index()];
            (block.terminator, block.range) =
                (Terminator::Switch { value, cases, default: default.unwrap_or(end) }, range);
        }
        self.code.begin(end);
    }

    /// A `case` with its least and greatest value, or else `default`.
    fn case(&mut self, values: Option<[ExprId; 2]>) -> Result<()> {
        let target = self.code.new_block();
        self.code.begin(target);
        let values: Option<[Option<Value>; 2]> = values.map(|it| it.map(|it| self.model.value(it)));
        match (self.switches.last_mut(), values) {
            (Some(switch), None) => switch.default = Some(target),
            (Some(switch), Some([Some(first), Some(last)])) => {
                switch.cases.push(Case {
                    values: [first, last].map(|it| constant::bits(switch.ty.scalar, it)),
                    target,
                });
            }
            _ => return Err(self.unsupported("a `case` whose value is not known")),
        }
        Ok(())
    }

    fn label(&mut self, name: TokenId) -> BlockId {
        *self.labels.entry(self.model.source()[name].name).or_insert_with(|| self.code.new_block())
    }

    fn return_value(&mut self, value: ExprId) -> Result<()> {
        match (self.code.function.result, self.result) {
            (Some(result), _) => {
                let value = self.operand_as(value, self.code.function[result].ty);
                self.code.emit(Some(result), InstructionKind::Copy(value));
            }
            (_, (_, Some(place))) => {
                self.copy_aggregate(address(Operand::Local(place), 1), value)?
            }
            (_, (ty, _)) if self.model.kind(ty) == TypeKind::Void => self.effect(value),
            (_, (ty, _)) => _ = self.value_type(ty)?,
        }
        Ok(())
    }
}
