//! Divergence analysis: executes a function symbolically, for all the work-items of a group at once.
//!
//! Each value is a [`Term`](term::Term) that knows whether it is uniform or divergent. A divergent condition becomes a
//! [`Guard`] on the code that it controls, and outlives its statement if some work-items left by `return`, `break` or
//! `continue`. At a join, a variable that differs between the paths becomes dependent on the condition. A loop is
//! iterated to a fixed point. Relevant calls are inlined with their actual arguments.
//!
//! The result is a [`Trace`] of sync points and accesses to shared memory, which the rules check. Work is limited to a
//! multiple of the function's length; beyond that the trace ends early.

mod call;
mod expression;
pub(crate) mod guard;
mod loops;
pub(crate) mod overlap;
mod state;
mod statement;
pub(crate) mod sum;
pub(crate) mod term;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use sema::{AddressSpace, Body, TypeKind};
use syntax::tree::StmtId;
use syntax::{Name, TokenRange};

use self::guard::{Exits, Guard};
use self::overlap::Address;
use self::state::{Key, Slots, State};
use self::term::{Dependence, Leaf, Term, Terms};
use crate::effects::Effects;
use crate::functions::Functions;

/// A function's budget of steps is this many for each token, plus a share of the file's spare fuel.
const FUEL_PER_TOKEN: usize = 16;
pub(crate) const MAX_SHARE: usize = 40_000;
pub(crate) const SPARE_FUEL: usize = 10 * MAX_SHARE;
/// The nesting depth of statements and expressions, counted through inlined calls.
const MAX_DEPTH: usize = 300;

base::define_id!(CallId);

base::define_id! {
    /// A variable, or a part of a private one.
    Slot
}

/// A range of tokens, and the inlined call through which it was reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Site {
    pub(crate) range: TokenRange,
    pub(crate) call: Option<CallId>,
}

pub(crate) struct Trace {
    pub(crate) terms: Terms,
    pub(crate) sync_points: Vec<SyncPoint>,
    pub(crate) accesses: Vec<Access>,
    calls: Vec<Site>,
    /// The dimensions whose local id is read, and those whose global id is. `GROUP` is set by a global or group id.
    pub(crate) local_ids: Dependence,
    pub(crate) global_ids: Dependence,
    /// Nothing writes to local memory but the accesses that have an address.
    pub(crate) sees_all_local_writes: bool,
}

/// A call that all work-items of a group or sub-group must reach together.
pub(crate) struct SyncPoint {
    pub(crate) site: Site,
    pub(crate) scope: reference::Scope,
    pub(crate) guards: Vec<Guard>,
}

pub(crate) struct Access {
    pub(crate) site: Site,
    pub(crate) kind: AccessKind,
    pub(crate) space: AddressSpace,
    pub(crate) is_volatile: bool,
    /// An atomic exchange precedes the access, so it may be under a lock.
    pub(crate) may_be_locked: bool,
    pub(crate) pointer: Term,
    pub(crate) address: Option<Rc<Address>>,
    pub(crate) guards: Vec<Guard>,
    /// The earlier accesses to the same object that no barrier has ordered before this one.
    pub(crate) unordered: Vec<Unordered>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AccessKind {
    Read,
    /// Holds the stored value.
    Write(Term),
    Atomic,
}

#[derive(Clone, Copy)]
pub(crate) struct Unordered {
    /// An index into [`Trace::accesses`].
    pub(crate) access: usize,
    /// The flags argument of an intervening barrier that fences only another address space.
    pub(crate) wrong_fence: Option<Site>,
}

impl Trace {
    /// `site`, then the calls that lead to it from the inside out.
    pub(crate) fn outward(&self, site: Site) -> impl Iterator<Item = Site> + '_ {
        std::iter::successors(Some(site), |it| Some(self.calls[it.call?.index()]))
    }
}

pub(crate) fn trace<'a>(
    body: Body<'a>,
    effects: Effects,
    functions: &mut Functions<'a>,
    spare_fuel: &mut usize,
) -> Trace {
    let share = MAX_SHARE.min(*spare_fuel);
    let range = body.model.tree()[body.root].range;
    let size = body.function.required_work_group_size.map(|it| it.0);
    let mut interpreter = Interpreter {
        functions,
        trace: Trace {
            terms: Terms::new(size.filter(|it| it.iter().all(|size| (1..1 << 20).contains(size)))),
            sync_points: Vec::new(),
            accesses: Vec::new(),
            calls: Vec::new(),
            local_ids: Dependence::empty(),
            global_ids: Dependence::empty(),
            sees_all_local_writes: body.function.is_kernel,
        },
        slots: Slots::default(),
        state: State::default(),
        frame: Frame::new(body, None),
        callers: Vec::new(),
        declared: Vec::new(),
        has_barriers: effects.contains(Effects::SYNCHRONIZES),
        may_be_locked: false,
        fuel: share + FUEL_PER_TOKEN * range.last.index().saturating_sub(range.first.index()),
        depth: 0,
    };
    // A kernel's arguments are uniform. Those of another function depend on its unknown callers.
    let dependence =
        if body.function.is_kernel { Dependence::empty() } else { Dependence::UNKNOWN };
    for &parameter in &body.function.parameters {
        let slot = interpreter.slots.get(Key::Variable(Some(body.function.symbol), parameter));
        let value = match body.model.kind(body.model[parameter].ty) {
            TypeKind::Pointer(_) => {
                interpreter.trace.terms.leaf(|_| Leaf::Object(slot), dependence, None)
            }
            _ => interpreter.trace.terms.fresh(dependence, None),
        };
        interpreter.state.set(slot, Some(value));
    }
    interpreter.statement(body.root);
    *spare_fuel -= share.saturating_sub(interpreter.fuel);
    interpreter.trace
}

struct Interpreter<'a, 'f> {
    functions: &'f mut Functions<'a>,
    trace: Trace,
    slots: Slots,
    state: State,
    frame: Frame<'a>,
    callers: Vec<Frame<'a>>,
    /// The variables in scope, to forget when their blocks end.
    declared: Vec<Slot>,
    has_barriers: bool,
    may_be_locked: bool,
    fuel: usize,
    depth: usize,
}

/// One call of a function.
struct Frame<'a> {
    body: Body<'a>,
    call: Option<CallId>,
    /// The jumps whose targets have not been reached yet.
    jumps: Vec<Jump>,
    /// For each enclosing `switch`: the state on entry, its value, and whether it has a `default`.
    switches: Vec<(State, Term, bool)>,
    loops: FxHashMap<StmtId, loops::Summary>,
}

/// The lengths of the interpreter's lists at the start of a statement.
#[derive(Clone, Copy)]
struct Mark {
    guards: usize,
    jumps: usize,
    accesses: usize,
}

struct Jump {
    kind: Exits,
    range: TokenRange,
    label: Option<Name>,
    value: Option<Term>,
    state: State,
}

impl<'a> Frame<'a> {
    fn new(body: Body<'a>, call: Option<CallId>) -> Frame<'a> {
        Frame { body, call, jumps: Vec::new(), switches: Vec::new(), loops: FxHashMap::default() }
    }
}

impl Interpreter<'_, '_> {
    fn spend(&mut self, steps: usize) {
        self.fuel = self.fuel.saturating_sub(steps);
    }

    /// Whether nothing is recorded, because the code is unreachable or the fuel has run out.
    fn is_stopped(&self) -> bool {
        self.state.is_dead || self.fuel == 0
    }

    fn site(&self, range: TokenRange) -> Site {
        Site { range, call: self.frame.call }
    }
}
