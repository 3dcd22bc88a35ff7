//! The abstract state at a program point: private variables, guards, and accesses that no barrier has ordered yet.

use rustc_hash::FxHashMap;
use sema::SymbolId;

use super::guard::Guard;
use super::term::{Dependence, Op, Term, Terms};
use super::{Interpreter, Slot, Unordered};

#[derive(Clone, Default)]
pub(super) struct State {
    /// Indexed by slot. A field or element without a value of its own derives one from its parent.
    pub(super) values: Vec<Option<Term>>,
    pub(super) guards: Vec<Guard>,
    /// The accesses since the last barrier that covered their memory, oldest first.
    pub(super) unordered: Vec<Unordered>,
    /// The program point is unreachable.
    pub(super) is_dead: bool,
}

impl State {
    pub(super) fn dead() -> State {
        State { is_dead: true, ..State::default() }
    }

    pub(super) fn own(&self, slot: Slot) -> Option<Term> {
        self.values.get(slot.index()).copied().flatten()
    }

    pub(super) fn set(&mut self, slot: Slot, value: Option<Term>) {
        if self.values.len() <= slot.index() {
            self.values.resize(slot.index() + 1, None);
        }
        self.values[slot.index()] = value;
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    /// A local is paired with its function, since each deferred body numbers its locals separately.
    Variable(Option<SymbolId>, SymbolId),
    /// A field or a vector component, by the index of its name.
    Field(Slot, u32),
    /// All the elements of an array at once.
    Elements(Slot),
}

/// The form of a variable's last assignment, which identifies induction variables.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Update {
    Step(Term),
    Scale,
    Other,
}

pub(super) struct SlotInfo {
    pub(super) key: Key,
    parts: Vec<Slot>,
    /// The slot stands for several elements, so a store adds to its old value instead of replacing it.
    is_weakly_updated: bool,
    depth: u8,
    pub(super) update: Update,
}

#[derive(Default)]
pub(super) struct Slots {
    pub(super) all: Vec<SlotInfo>,
    by_key: FxHashMap<Key, Slot>,
}

impl Slots {
    pub(super) fn get(&mut self, key: Key) -> Slot {
        if let Some(&slot) = self.by_key.get(&key) {
            return slot;
        }
        let slot = Slot::new(self.all.len());
        let (mut is_weakly_updated, mut depth) = (matches!(key, Key::Elements(_)), 0);
        if let Key::Field(whole, _) | Key::Elements(whole) = key {
            let info = &mut self.all[whole.index()];
            // Deeper parts are not told apart, which bounds the recursion over them.
            if info.depth == 8 {
                return whole;
            }
            info.parts.push(slot);
            (is_weakly_updated, depth) =
                (is_weakly_updated || info.is_weakly_updated, info.depth + 1);
        }
        self.all.push(SlotInfo {
            key,
            parts: Vec::new(),
            is_weakly_updated,
            depth,
            update: Update::Other,
        });
        self.by_key.insert(key, slot);
        slot
    }

    /// The slot's value, apart from what was stored in its parts. `None` outside the variable's scope.
    pub(super) fn value(&self, slot: Slot, state: &State, terms: &mut Terms) -> Option<Term> {
        state.own(slot).or_else(|| match self.all[slot.index()].key {
            Key::Variable(..) => None,
            Key::Elements(whole) => self.value(whole, state, terms),
            Key::Field(whole, name) => {
                let whole = self.value(whole, state, terms)?;
                Some(terms.apply(Op::Other(name), whole, Terms::ZERO))
            }
        })
    }
}

impl Interpreter<'_, '_> {
    pub(super) fn read(&mut self, slot: Slot) -> Term {
        let own = self.slots.value(slot, &self.state, &mut self.trace.terms);
        let mut value = own.unwrap_or_else(|| self.trace.terms.unknown());
        let mut fields = Vec::new();
        for index in 0..self.slots.all[slot.index()].parts.len() {
            let part = self.slots.all[slot.index()].parts[index];
            let info = &self.slots.all[part.index()];
            if self.state.own(part).is_some() || !info.parts.is_empty() {
                self.spend(1);
                fields.push(self.read(part));
            }
        }
        if !fields.is_empty() {
            let parts = self.aggregate(&fields);
            value = self.trace.terms.apply(Op::PAIR, value, parts);
        }
        value
    }

    /// The value of a struct or vector with these parts. If only some are divergent, its divergence is unknown.
    pub(super) fn aggregate(&mut self, parts: &[Term]) -> Term {
        let terms = &mut self.trace.terms;
        let divergent = parts.iter().filter(|it| terms[**it].dependence.is_divergent()).count();
        let all = parts.iter().fold(Terms::ZERO, |all, &part| terms.apply(Op::PAIR, all, part));
        if divergent == 0 || divergent == parts.len() { all } else { terms.maybe_divergent(all) }
    }

    /// `index` is the subscript, if the slot stands for an array's elements.
    pub(super) fn write(&mut self, slot: Slot, value: Term, index: Term, update: Update) {
        self.slots.all[slot.index()].update = update;
        if self.slots.all[slot.index()].is_weakly_updated {
            let old = self.read(slot);
            let terms = &mut self.trace.terms;
            let all = terms[old].dependence | terms.dependence(value) | terms.dependence(index);
            let origin = terms[value].origin.or(terms[index].origin).or(terms[old].origin);
            let merged = terms.fresh(all | Dependence::PATH, origin);
            self.state.set(slot, Some(merged));
        } else {
            self.forget(slot);
            self.state.set(slot, Some(value));
        }
    }

    pub(super) fn forget(&mut self, slot: Slot) {
        self.state.set(slot, None);
        for index in 0..self.slots.all[slot.index()].parts.len() {
            self.forget(self.slots.all[slot.index()].parts[index]);
        }
    }

    pub(super) fn fork(&mut self) -> State {
        self.spend(self.state.values.len() / 32 + self.state.guards.len() / 4);
        self.state.clone()
    }

    /// Joins `other` into the current state. The two paths split on `condition`, when the trace had `since` accesses.
    /// The caller updates the guards.
    pub(super) fn join(&mut self, other: State, condition: Term, since: usize) {
        if other.is_dead {
            return;
        } else if self.state.is_dead {
            self.state = other;
            return;
        }
        let (slots, terms) = (&self.slots, &mut self.trace.terms);
        // Parts go first, as they may still need the old value of their whole.
        for slot in (0..self.state.values.len().max(other.values.len())).rev().map(Slot::new) {
            if self.state.own(slot) != other.own(slot) {
                let both =
                    slots.value(slot, &self.state, terms).zip(slots.value(slot, &other, terms));
                self.state.set(slot, both.map(|(here, there)| terms.merge(here, there, condition)));
            }
        }
        // A barrier on either path counts: its condition is most likely that of the accesses too.
        let unordered = &mut self.state.unordered;
        unordered.retain(|ours| {
            ours.access >= since || other.unordered.iter().any(|other| other.access == ours.access)
        });
        unordered.extend(other.unordered.into_iter().filter(|it| it.access >= since));
        unordered.sort_by_key(|it| (it.access, it.wrong_fence.is_none()));
        unordered.dedup_by_key(|it| it.access);
    }
}
