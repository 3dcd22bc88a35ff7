//! Loops.
//!
//! A trial round shows which variables the loop changes. These get values that stand for any round, and the trial is
//! repeated until it teaches nothing new. A loop is taken to run at least once, as kernels are written to.

use syntax::TokenRange;
use syntax::tree::{BinaryOp, ExprId, StmtId};

use super::guard::{Exits, Guard, Holds};
use super::state::{State, Update};
use super::term::{Leaf, Op, Term, Terms, Varies};
use super::{AccessKind, Machine, Mark, Slot};

#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub(super) id: StmtId,
    pub(super) condition: Option<ExprId>,
    pub(super) step: Option<ExprId>,
    pub(super) body: StmtId,
    pub(super) tests_first: bool,
}

/// What one round hands to the next. It is kept, so that an inner loop is not learned anew in each trial of an outer one.
#[derive(Default)]
pub(super) struct Summary {
    /// In the order of their slots.
    variables: Vec<Carried>,
    /// Why some work-items do not come to the next round.
    departure: Option<Guard>,
}

struct Carried {
    slot: Slot,
    update: Update,
    /// What the rounds add to the dependencies of its first value.
    varies: Varies,
    origin: Option<TokenRange>,
}

impl Machine<'_, '_> {
    pub(super) fn repeat(&mut self, it: Loop) {
        let mut summary = self.frame.loops.remove(&it.id).unwrap_or_default();
        let (mark, sync_points, entry) = (self.mark(), self.trace.sync_points.len(), self.fork());
        let mut condition = loop {
            self.generalize(&summary);
            let start = self.fork();
            if it.tests_first {
                let first = self.test(it);
                if self.trace.terms.as_constant(first) == Some(0) {
                    break first;
                }
                it.condition.into_iter().for_each(|expr| self.assume(expr, first, true));
            }
            let end = self.round(it, mark);
            let again = self.test(it);
            let is_last = self.state.is_dead || self.trace.terms.as_constant(again) == Some(0);
            if is_last {
                break Terms::ZERO;
            }
            let end = if it.tests_first { end } else { self.fork() };
            let has_grown = self.learn_variables(&mut summary, &start, &end);
            if !(self.learn_departure(&mut summary, it, again, mark) | has_grown) && self.fuel > 0 {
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
        if condition != Terms::ZERO && self.may_race_with_next_round(mark) {
            self.keep_departures(mark);
            it.condition.into_iter().for_each(|expr| self.assume(expr, condition, true));
            self.round(it, mark);
            condition = self.test(it);
        }
        self.leave(it, &summary, condition, mark);
        self.frame.loops.insert(it.id, summary);
    }

    fn test(&mut self, it: Loop) -> Term {
        it.condition.map_or(Terms::ONE, |expr| self.value(expr))
    }

    /// Runs the body and the step, and returns a copy of the state after them.
    fn round(&mut self, it: Loop, mark: Mark) -> State {
        let inner = Mark { jumps: mark.jumps, ..self.mark() };
        self.statement(it.body);
        self.arrive(inner, Exits::CONTINUE, None);
        if let Some(step) = it.step.filter(|_| !self.state.is_dead) {
            self.value(step);
        }
        self.fork()
    }

    /// Turns the state before the first round into that before any.
    fn generalize(&mut self, summary: &Summary) {
        let terms = &mut self.trace.terms;
        let counter = terms.leaf(Leaf::Counter, Varies::ROUND, None);
        for carried in summary.variables.iter().rev() {
            let Some(first) = self.slots.value(carried.slot, &self.state, terms) else { continue };
            let varies = terms.varies(first) | carried.varies | Varies::ROUND;
            let origin = terms[first].origin.or(carried.origin);
            let value = match carried.update {
                Update::Step(step) => {
                    let steps = terms.binary(BinaryOp::Multiply, counter, step);
                    terms.binary(BinaryOp::Add, first, steps)
                }
                _ if terms[first].target.is_some() => {
                    let offset = terms.fresh(varies | Varies::PATH, origin);
                    terms.binary(BinaryOp::Add, first, offset)
                }
                Update::Scale if !varies.in_group() => {
                    terms.leaf(Leaf::Stride, varies - Varies::PATH, origin)
                }
                _ => terms.fresh(varies | Varies::PATH, origin),
            };
            self.state.set(carried.slot, Some(value));
        }
        self.state.guards.extend(summary.departure);
    }

    /// Returns whether the round did something that its start had not allowed for.
    fn learn_variables(&mut self, summary: &mut Summary, start: &State, end: &State) -> bool {
        const LASTING: Varies =
            Varies::ROUND.union(Varies::PATH).union(Varies::MAY_CANCEL).complement();
        let terms = &mut self.trace.terms;
        let mut has_grown = false;
        for slot in (0..end.values.len()).map(Slot::new).filter(|&it| start.own(it) != end.own(it))
        {
            let before = self.slots.value(slot, start, terms);
            let Some((before, after)) = before.zip(self.slots.value(slot, end, terms)) else {
                continue;
            };
            let added = (terms.varies(after) - terms.varies(before)) & LASTING;
            let origin = terms[after].origin;
            match summary.variables.binary_search_by_key(&slot, |it| it.slot) {
                Err(position) => {
                    let update = self.slots.all[slot.index()].update;
                    summary
                        .variables
                        .insert(position, Carried { slot, update, varies: added, origin });
                    has_grown = true;
                }
                Ok(position) => {
                    let carried = &mut summary.variables[position];
                    if let Update::Step(step) = carried.update {
                        if terms.sum(after).minus(&terms.sum(before)) == *terms.sum(step) {
                            continue;
                        }
                        (carried.update, has_grown) = (Update::Scale, true);
                    }
                    has_grown |= !carried.varies.contains(added);
                    carried.varies |= added;
                    carried.origin = carried.origin.or(origin);
                }
            }
        }
        has_grown
    }

    /// Returns whether this round is the first to show that some work-items leave before others.
    fn learn_departure(
        &mut self,
        summary: &mut Summary,
        it: Loop,
        again: Term,
        mark: Mark,
    ) -> bool {
        if summary.departure.is_some() || !self.has_barriers {
            return false;
        }
        let own = self.state.guards.len();
        if let Some(expr) = it.condition.filter(|_| !it.tests_first) {
            self.add_guard(expr, again, Holds::Earlier);
        }
        let terms = &mut self.trace.terms;
        let mut guards = self.state.guards.iter().enumerate().skip(mark.guards);
        let found = guards.find(|(index, it)| {
            (*index >= own || !it.exits.is_empty()) && it.varies(terms).in_group()
        });
        summary.departure =
            found.map(|(_, it)| Guard { holds: Holds::Earlier, exits: Exits::empty(), ..*it });
        self.state.guards.truncate(own);
        summary.departure.is_some()
    }

    fn may_race_with_next_round(&self, mark: Mark) -> bool {
        let mut accesses =
            self.trace.accesses.iter().skip(mark.accesses).filter(|it| it.address.is_some());
        self.state.unordered.last().is_some_and(|it| it.access >= mark.accesses)
            && accesses.clone().any(|it| it.kind != AccessKind::Read)
            && accesses.any(|it| !matches!(it.kind, AccessKind::Write(_)))
    }

    fn leave(&mut self, it: Loop, summary: &Summary, condition: Term, mark: Mark) {
        if self.trace.terms.as_constant(condition).is_some_and(|it| it != 0) {
            self.state = State::dead();
        }
        let (breaks, _) = self.arrive(mark, Exits::BREAK, None);
        if self.state.is_dead {
            return;
        }
        // Work-items that leave in different rounds take different values along.
        let terms = &mut self.trace.terms;
        let decision = terms.apply(Op::PAIR, condition, breaks);
        if terms[decision].varies.intersects(Varies::ITEM | Varies::GROUP | Varies::UNKNOWN) {
            for carried in &summary.variables {
                let value = self.state.own(carried.slot);
                self.state
                    .set(carried.slot, value.map(|it| terms.merge(it, Terms::ZERO, decision)));
            }
        }
        // The body of `do { ... } while (0)` is plain code.
        if condition != Terms::ZERO || breaks != Terms::ZERO || it.tests_first {
            self.keep_departures(mark);
        }
        it.condition.into_iter().for_each(|expr| self.add_guard(expr, condition, Holds::Earlier));
        self.note_departures(mark);
    }
}
