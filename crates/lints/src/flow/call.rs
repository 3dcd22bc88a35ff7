//! Calls: the semantics of built-in functions, and inlining of the user's.

use reference::{BuiltIn, Scope, WorkItemQuery};
use sema::{AddressSpace, Body, SymbolId, SymbolKind, TypeKind};
use syntax::tree::{BinaryOp, ExprId, FunctionBody};
use syntax::{Name, TokenRange};

use super::guard::Exits;
use super::state::Update;
use super::term::{Dependence, Leaf, Op, Term, Terms};
use super::{AccessKind, CallId, Frame, Interpreter, SyncPoint};
use crate::effects::Effects;
use crate::{built_in, health};

const MAX_CALL_DEPTH: usize = 12;
/// A function of up to this many tokens is inlined even if only its result is relevant.
const SMALL_FUNCTION: usize = 200;

impl<'a> Interpreter<'a, '_> {
    pub(super) fn call(&mut self, call: ExprId, exprs: &[ExprId]) -> Term {
        let model = self.frame.body.model;
        let arguments: Vec<Term> = exprs.iter().map(|&it| self.value(it)).collect();
        let range = model.tree()[call].range;
        let Some(symbol) = model.callee(call).map(|it| it.symbol) else {
            return self.opaque_call(exprs, &arguments, Effects::OPAQUE);
        };
        let name = model[symbol].name;
        match model[symbol].kind {
            SymbolKind::BuiltInFunction => match built_in::id(model.name(symbol)) {
                Some(kind) => self.built_in(kind, name, range, exprs, &arguments),
                None => self.pure_call(name, exprs, &arguments),
            },
            SymbolKind::Function => {
                let effects = self.functions.effects(symbol);
                let is_local = |&argument: &ExprId| {
                    model
                        .pointee(model.type_of(argument))
                        .and_then(|pointee| pointee.address_space())
                        == Some(AddressSpace::Local)
                };
                // A generic pointer does not show that the function uses local memory.
                let from_arguments =
                    if exprs.iter().any(is_local) { Effects::USES_LOCAL } else { Effects::empty() };
                match self.body_to_inline(symbol, effects | from_arguments) {
                    Some(body) => self.inline(body, range, &arguments),
                    None if effects.intersects(
                        Effects::SYNCHRONIZES | Effects::WORK_ITEM_DEPENDENT | Effects::OPAQUE,
                    ) =>
                    {
                        self.opaque_call(exprs, &arguments, effects)
                    }
                    None => self.pure_call(name, exprs, &arguments),
                }
            }
            _ => self.opaque_call(exprs, &arguments, Effects::OPAQUE),
        }
    }

    fn body_to_inline(&mut self, symbol: SymbolId, effects: Effects) -> Option<Body<'a>> {
        if !effects.is_empty() || self.has_barriers {
            self.functions.inlined.insert(symbol);
        }
        let analysis = self.functions.analysis;
        let (range, is_deferred) = match analysis.model().function(symbol)?.body? {
            FunctionBody::Parsed(root) => (analysis.model().tree()[root].range, false),
            FunctionBody::Deferred(range) => (range, true),
        };
        let is_small = range.last.index().saturating_sub(range.first.index()) <= SMALL_FUNCTION;
        let is_relevant = match is_deferred {
            true => {
                effects.contains(Effects::SYNCHRONIZES)
                    || is_small && effects.contains(Effects::WORK_ITEM_DEPENDENT)
            }
            false => !effects.is_empty() || is_small && self.has_barriers,
        };
        let is_recursive =
            self.callers.iter().chain([&self.frame]).any(|it| it.body.function.symbol == symbol);
        if !is_relevant || is_recursive || self.callers.len() >= MAX_CALL_DEPTH || self.is_stopped()
        {
            return None;
        }
        analysis.body(symbol).filter(|it| !health::is_damaged(analysis, *it))
    }

    fn inline(&mut self, body: Body<'a>, range: TokenRange, arguments: &[Term]) -> Term {
        self.trace.calls.push(self.site(range));
        let frame = Frame::new(body, Some(CallId::new(self.trace.calls.len() - 1)));
        self.callers.push(std::mem::replace(&mut self.frame, frame));
        let (mark, guards) = (self.mark(), self.state.guards.clone());
        let mut result = None;
        self.scoped(|this| {
            for (&parameter, &value) in body.function.parameters.iter().zip(arguments) {
                let slot = this.variable(parameter);
                this.declared.push(slot);
                this.write(slot, value, Terms::ZERO, Update::Other);
            }
            this.statement(body.root);
            let (decision, values) = this.join_jumps(mark, Exits::RETURN, None);
            result = values.into_iter().reduce(|a, b| this.trace.terms.merge(a, b, decision));
        });
        self.state.guards = guards;
        if let Some(caller) = self.callers.pop() {
            self.frame = caller;
        }
        result.unwrap_or_else(|| self.trace.terms.unknown())
    }

    /// A function whose result and outputs depend on its arguments alone.
    fn pure_call(&mut self, name: Name, exprs: &[ExprId], arguments: &[Term]) -> Term {
        let mut result = Terms::ZERO;
        for &argument in arguments {
            let pointee = self.trace.terms[argument].target.map(|slot| self.read(slot));
            let input = pointee.unwrap_or(argument);
            result = self.trace.terms.apply(Op::Other(name.index() as u32), result, input);
        }
        self.write_outputs(exprs, arguments, result);
        result
    }

    fn opaque_call(&mut self, exprs: &[ExprId], arguments: &[Term], effects: Effects) -> Term {
        if effects.intersects(Effects::SYNCHRONIZES | Effects::OPAQUE) {
            self.state.unordered.clear();
        }
        self.may_be_locked |= effects.contains(Effects::LOCKS);
        let result = self.trace.terms.unknown();
        self.write_outputs(exprs, arguments, result);
        result
    }

    /// A function that is not inlined may write to the private variables whose addresses it receives.
    fn write_outputs(&mut self, exprs: &[ExprId], arguments: &[Term], value: Term) {
        let model = self.frame.body.model;
        for (&expr, &argument) in exprs.iter().zip(arguments) {
            let pointee = model.pointee(model.converted_type(expr).unwrap_or(model.type_of(expr)));
            let Some(slot) = self.trace.terms[argument].target else {
                let space = pointee.and_then(|it| it.address_space());
                self.trace.sees_all_local_writes &=
                    !matches!(space, Some(AddressSpace::Local | AddressSpace::Generic));
                continue;
            };
            if !pointee.is_some_and(|it| it.is_const()) {
                let is_struct =
                    pointee.is_some_and(|it| matches!(model.kind(it), TypeKind::Record(_)));
                let value = if is_struct { self.trace.terms.maybe_divergent(value) } else { value };
                self.write(slot, value, Terms::ZERO, Update::Other);
            }
        }
    }

    fn built_in(
        &mut self,
        kind: BuiltIn,
        name: Name,
        range: TokenRange,
        exprs: &[ExprId],
        arguments: &[Term],
    ) -> Term {
        let model = self.frame.body.model;
        if let Some(scope) = kind.effects().synchronizes.filter(|_| !self.is_stopped()) {
            self.spend(self.state.guards.len() / 4);
            let (site, guards) = (self.site(range), self.state.guards.clone());
            self.trace.sync_points.push(SyncPoint { site, scope, guards });
        }
        let terms = &mut self.trace.terms;
        match kind {
            BuiltIn::WorkItem(id) => self.work_item_query(id, range, arguments.first().copied()),
            BuiltIn::Barrier(_) => {
                self.fence(exprs.first().copied().zip(arguments.first().copied()));
                Terms::ZERO
            }
            BuiltIn::Collective(scope) | BuiltIn::Scan(scope) => {
                // Drivers build these on barriers, and kernels rely on it.
                if scope == Scope::WorkGroup {
                    self.state.unordered.clear();
                }
                match kind {
                    BuiltIn::Collective(Scope::WorkGroup) => terms.fresh(Dependence::GROUP, None),
                    BuiltIn::Collective(Scope::SubGroup) => {
                        terms.fresh(Dependence::GROUP | Dependence::UNKNOWN, None)
                    }
                    _ => terms.fresh(
                        Dependence::GROUP | Dependence::ITEM | Dependence::DATA,
                        Some(range),
                    ),
                }
            }
            BuiltIn::AsyncCopy => {
                self.trace.sees_all_local_writes = false;
                terms.fresh(Dependence::GROUP, None)
            }
            BuiltIn::NonUniformSubGroup => terms.unknown(),
            BuiltIn::Atomic { is_exchange } => {
                let result = terms
                    .fresh(Dependence::ITEM | Dependence::GROUP | Dependence::ATOMIC, Some(range));
                self.may_be_locked |= is_exchange;
                let object =
                    exprs.first().and_then(|&it| Some((it, model.pointee(model.type_of(it))?)));
                if let Some((expr, ty)) = object.filter(|_| !is_exchange) {
                    self.access(AccessKind::Atomic, arguments[0], ty, expr);
                }
                self.write_outputs(exprs, arguments, result);
                result
            }
            BuiltIn::Multiply24 => match *arguments {
                [a, b, ref rest @ ..] => {
                    let product = terms.binary(BinaryOp::Multiply, a, b);
                    rest.iter().fold(product, |sum, &it| terms.binary(BinaryOp::Add, sum, it))
                }
                _ => terms.unknown(),
            },
            BuiltIn::VectorLoad
            | BuiltIn::HalfLoad
            | BuiltIn::AtomicLoad
            | BuiltIn::ReadImage(_) => {
                let function = reference::function(model.source().names().text(name));
                let width = function
                    .and_then(reference::Function::width)
                    .filter(|_| kind == BuiltIn::VectorLoad);
                if let (Some(width), &[offset, pointer], &[_, expr]) = (width, arguments, exprs)
                    && let Some(element) = model.pointee(model.type_of(expr))
                {
                    let width = terms.constant(width.into());
                    let offset = terms.binary(BinaryOp::Multiply, offset, width);
                    let first = terms.binary(BinaryOp::Add, pointer, offset);
                    self.access(AccessKind::Read, first, element, expr);
                }
                let address = self.pure_call(name, &[], arguments);
                self.trace.terms.apply(Op::Load, address, Terms::ZERO)
            }
            BuiltIn::Printf => Terms::ZERO,
            _ => self.pure_call(name, exprs, arguments),
        }
    }

    fn fence(&mut self, flags: Option<(ExprId, Term)>) {
        let known =
            flags.and_then(|(expr, value)| Some((expr, self.trace.terms.as_constant(value)?)));
        let Some((expr, flags)) = known else { return self.state.unordered.clear() };
        let site = self.site(self.frame.body.model.tree()[expr].range);
        let accesses = &self.trace.accesses;
        self.state.unordered.retain(|it| flags & built_in::fence(accesses[it.access].space).1 == 0);
        self.state.unordered.iter_mut().for_each(|it| it.wrong_fence = Some(site));
    }

    fn work_item_query(
        &mut self,
        id: WorkItemQuery,
        range: TokenRange,
        argument: Option<Term>,
    ) -> Term {
        let trace = &mut self.trace;
        let terms = &mut trace.terms;
        let dimension =
            argument.and_then(|it| terms.as_constant(it)).and_then(|it| u8::try_from(it).ok());
        let origin = Some(range);
        match (id, dimension) {
            (
                WorkItemQuery::LocalId | WorkItemQuery::GlobalId | WorkItemQuery::GroupId,
                Some(3..),
            ) => Terms::ZERO,
            (WorkItemQuery::LocalId | WorkItemQuery::GlobalId, Some(dimension)) => {
                let along = Dependence::dimension(dimension);
                let is_flat = terms.group_size.is_some_and(|it| it[usize::from(dimension)] == 1);
                let local = if is_flat {
                    Terms::ZERO
                } else {
                    terms.leaf(|_| Leaf::LocalId(dimension), along, origin)
                };
                let read = if is_flat { Dependence::empty() } else { along };
                if id == WorkItemQuery::LocalId {
                    trace.local_ids |= read;
                    return local;
                }
                trace.global_ids |= read | Dependence::GROUP;
                let group = terms.leaf(|_| Leaf::GroupId(dimension), Dependence::GROUP, None);
                let size = terms.local_size(dimension);
                let first = terms.binary(BinaryOp::Multiply, group, size);
                terms.binary(BinaryOp::Add, first, local)
            }
            (WorkItemQuery::GroupId, _) => {
                trace.global_ids |= Dependence::GROUP;
                terms.leaf(
                    |it| dimension.map_or(Leaf::Other(it), Leaf::GroupId),
                    Dependence::GROUP,
                    None,
                )
            }
            (WorkItemQuery::LocalSize, Some(dimension @ ..3)) => terms.local_size(dimension),
            (
                WorkItemQuery::LocalSize | WorkItemQuery::GlobalRange | WorkItemQuery::NumGroups,
                _,
            ) => terms.apply(
                Op::Other(u32::MAX / 2 + id as u32),
                argument.unwrap_or(Terms::ZERO),
                Terms::ZERO,
            ),
            (WorkItemQuery::LocalId | WorkItemQuery::GlobalId, None) if argument.is_some() => {
                terms.unknown()
            }
            (
                WorkItemQuery::LocalId
                | WorkItemQuery::GlobalId
                | WorkItemQuery::SubGroupId
                | WorkItemQuery::SubGroupLocalId,
                _,
            ) => {
                trace.local_ids |= Dependence::ITEM;
                let dependence = match id {
                    WorkItemQuery::GlobalId => Dependence::GROUP,
                    WorkItemQuery::SubGroupLocalId => Dependence::LANE,
                    _ => Dependence::empty(),
                };
                trace.global_ids |= dependence & Dependence::GROUP;
                terms.leaf(|_| Leaf::Linear(id), Dependence::ITEM | dependence, origin)
            }
        }
    }
}
