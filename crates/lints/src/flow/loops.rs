//! Loops.
//!
//! A trial iteration shows which variables are loop-carried. These are widened to values that stand for any iteration,
//! and the trial is repeated up to a fixed point. A loop is assumed to run at least once, as it does in most kernels.

use syntax::TokenRange;
use syntax::tree::{BinaryOp, ExprId, StmtId};

use super::guard::{Exits, Guard, Holds};
use super::state::{State, Update};
use super::term::{Dependence, Leaf, Op, Term, Terms};
use super::{AccessKind, Interpreter, Mark, Slot};

#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub(super) id: StmtId,
    pub(super) condition: Option<ExprId>,
    pub(super) step: Option<ExprId>,
    pub(super) body: StmtId,
    pub(super) tests_first: bool,
}

/// The loop-carried state. It is cached, so that an inner loop's fixed point is not recomputed in each trial of an
/// outer loop.
#[derive(Default)]
pub(super) struct Summary {
    /// In the order of their slots.
    variables: Vec<CarriedVariable>,
    /// The divergent condition under which some work-items leave the loop early.
    exit_guard: Option<Guard>,
}

struct CarriedVariable {
    slot: Slot,
    update: Update,
    /// What the iterations add to the dependence of the initial value.
    dependence: Dependence,
    origin: Option<TokenRange>,
}

impl Interpreter<'_, '_> {
    pub(super) fn run_loop(&mut self, the_loop: Loop) {
        let mut summary = self.frame.loops.remove(&the_loop.id).unwrap_or_default();
        let (mark, sync_points, entry) = (self.mark(), self.trace.sync_points.len(), self.fork());
        let mut condition = loop {
            self.widen(&summary);
            let start = self.fork();
            if the_loop.tests_first {
                let first = self.test(the_loop);
                if self.trace.terms.as_constant(first) == Some(0) {
                    break first;
                }
                the_loop.condition.into_iter().for_each(|expr| self.assume(expr, first, true));
            }
            let end = self.iterate(the_loop, mark);
            let again = self.test(the_loop);
            let is_last = self.state.is_dead || self.trace.terms.as_constant(again) == Some(0);
            if is_last {
                break Terms::ZERO;
            }
            let end = if the_loop.tests_first { end } else { self.fork() };
            let has_changed = self.update_carried(&mut summary, &start, &end);
            if !(self.find_exit_guard(&mut summary, the_loop, again, mark) | has_changed)
                && self.fuel > 0
            {
                break again;
            }
            self.trace.sync_points.truncate(sync_points);
            self.trace.accesses.truncate(mark.accesses);
            self.frame.jumps.truncate(mark.jumps);
            self.state = entry.clone();
            if self.fuel == 0 {
                return;
            }
        };
        if condition != Terms::ZERO && self.may_race_across_iterations(mark) {
            self.retain_exit_guards(mark);
            the_loop.condition.into_iter().for_each(|expr| self.assume(expr, condition, true));
            self.iterate(the_loop, mark);
            condition = self.test(the_loop);
        }
        self.leave(the_loop, &summary, condition, mark);
        self.frame.loops.insert(the_loop.id, summary);
    }

    fn test(&mut self, the_loop: Loop) -> Term {
        the_loop.condition.map_or(Terms::ONE, |expr| self.value(expr))
    }

    /// Runs the body and the step, and returns a copy of the state after them.
    fn iterate(&mut self, the_loop: Loop, mark: Mark) -> State {
        let inner = Mark { jumps: mark.jumps, ..self.mark() };
        self.statement(the_loop.body);
        self.join_jumps(inner, Exits::CONTINUE, None);
        if let Some(step) = the_loop.step.filter(|_| !self.state.is_dead) {
            self.value(step);
        }
        self.fork()
    }

    /// Turns the state before the first iteration into the state before an arbitrary one.
    fn widen(&mut self, summary: &Summary) {
        let terms = &mut self.trace.terms;
        let counter = terms.leaf(Leaf::Counter, Dependence::ITERATION, None);
        for carried in summary.variables.iter().rev() {
            let Some(first) = self.slots.value(carried.slot, &self.state, terms) else { continue };
            let dependence = terms.dependence(first) | carried.dependence | Dependence::ITERATION;
            let origin = terms[first].origin.or(carried.origin);
            let value = match carried.update {
                Update::Step(step) => {
                    let steps = terms.binary(BinaryOp::Multiply, counter, step);
                    terms.binary(BinaryOp::Add, first, steps)
                }
                _ if terms[first].target.is_some() => {
                    let offset = terms.fresh(dependence | Dependence::PATH, origin);
                    terms.binary(BinaryOp::Add, first, offset)
                }
                Update::Scale if !dependence.is_divergent() => {
                    terms.leaf(Leaf::Stride, dependence - Dependence::PATH, origin)
                }
                _ => terms.fresh(dependence | Dependence::PATH, origin),
            };
            self.state.set(carried.slot, Some(value));
        }
        self.state.guards.extend(summary.exit_guard);
    }

    /// Adds the iteration's changes to `summary`. Returns false at the fixed point.
    fn update_carried(&mut self, summary: &mut Summary, start: &State, end: &State) -> bool {
        const CARRIED: Dependence = Dependence::ITERATION
            .union(Dependence::PATH)
            .union(Dependence::MAY_CANCEL)
            .complement();
        let terms = &mut self.trace.terms;
        let mut has_changed = false;
        for slot in (0..end.values.len()).map(Slot::new).filter(|&it| start.own(it) != end.own(it))
        {
            let before = self.slots.value(slot, start, terms);
            let Some((before, after)) = before.zip(self.slots.value(slot, end, terms)) else {
                continue;
            };
            let added = (terms.dependence(after) - terms.dependence(before)) & CARRIED;
            let origin = terms[after].origin;
            match summary.variables.binary_search_by_key(&slot, |it| it.slot) {
                Err(position) => {
                    let update = self.slots.all[slot.index()].update;
                    summary.variables.insert(
                        position,
                        CarriedVariable { slot, update, dependence: added, origin },
                    );
                    has_changed = true;
                }
                Ok(position) => {
                    let carried = &mut summary.variables[position];
                    if let Update::Step(step) = carried.update {
                        if terms.sum(after).minus(&terms.sum(before)) == *terms.sum(step) {
                            continue;
                        }
                        (carried.update, has_changed) = (Update::Scale, true);
                    }
                    has_changed |= !carried.dependence.contains(added);
                    carried.dependence |= added;
                    carried.origin = carried.origin.or(origin);
                }
            }
        }
        has_changed
    }

    /// Returns whether this iteration is the first to reveal a divergent exit.
    fn find_exit_guard(
        &mut self,
        summary: &mut Summary,
        the_loop: Loop,
        again: Term,
        mark: Mark,
    ) -> bool {
        if summary.exit_guard.is_some() || !self.has_barriers {
            return false;
        }
        let own = self.state.guards.len();
        if let Some(expr) = the_loop.condition.filter(|_| !the_loop.tests_first) {
            self.add_guard(expr, again, Holds::InEarlierIteration);
        }
        let terms = &mut self.trace.terms;
        let mut guards = self.state.guards.iter().enumerate().skip(mark.guards);
        let found = guards.find(|(index, guard)| {
            (*index >= own || !guard.exits.is_empty()) && guard.dependence(terms).is_divergent()
        });
        summary.exit_guard = found.map(|(_, guard)| Guard {
            holds: Holds::InEarlierIteration,
            exits: Exits::empty(),
            ..*guard
        });
        self.state.guards.truncate(own);
        summary.exit_guard.is_some()
    }

    fn may_race_across_iterations(&self, mark: Mark) -> bool {
        let mut accesses =
            self.trace.accesses.iter().skip(mark.accesses).filter(|it| it.address.is_some());
        self.state.unordered.last().is_some_and(|it| it.access >= mark.accesses)
            && accesses.clone().any(|it| it.kind != AccessKind::Read)
            && accesses.any(|it| !matches!(it.kind, AccessKind::Write(_)))
    }

    fn leave(&mut self, the_loop: Loop, summary: &Summary, condition: Term, mark: Mark) {
        if self.trace.terms.as_constant(condition).is_some_and(|it| it != 0) {
            self.state = State::dead();
        }
        let (breaks, _) = self.join_jumps(mark, Exits::BREAK, None);
        if self.state.is_dead {
            return;
        }
        // After a divergent exit, the loop-carried variables are divergent too.
        let terms = &mut self.trace.terms;
        let decision = terms.apply(Op::PAIR, condition, breaks);
        if terms[decision]
            .dependence
            .intersects(Dependence::ITEM | Dependence::GROUP | Dependence::UNKNOWN)
        {
            for carried in &summary.variables {
                let value = self.state.own(carried.slot);
                self.state
                    .set(carried.slot, value.map(|it| terms.merge(it, Terms::ZERO, decision)));
            }
        }
        // The body of `do { ... } while (0)` is plain code.
        if condition != Terms::ZERO || breaks != Terms::ZERO || the_loop.tests_first {
            self.retain_exit_guards(mark);
        }
        the_loop
            .condition
            .into_iter()
            .for_each(|expr| self.add_guard(expr, condition, Holds::InEarlierIteration));
        self.record_exits(mark);
    }
}
