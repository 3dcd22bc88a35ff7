//! Expressions: their values, and their reads and writes.

use std::rc::Rc;

use sema::{AddressSpace, Model, SymbolId, SymbolKind, Type, TypeKind, Value};
use syntax::tree::{BinaryOp, ExprId, ExprKind, UnaryOp};

use super::overlap::Address;
use super::state::{Key, Update};
use super::term::{Dependence, Kind, Leaf, Op, Term, Terms};
use super::{Access, AccessKind, Interpreter, MAX_DEPTH, Slot, Unordered};

/// Each access is compared with at most so many earlier ones.
const MAX_UNORDERED: usize = 48;

#[derive(Clone, Copy)]
pub(super) enum Place {
    /// A private variable, with the subscript if it is an array element.
    Private(Slot, Term),
    /// An lvalue in memory, by its address.
    Memory(Term),
    /// An rvalue.
    Value(Term),
}

impl Interpreter<'_, '_> {
    pub(super) fn value(&mut self, expr: ExprId) -> Term {
        match self.frame.body.model.value(expr) {
            Some(Value::Int(value)) => self.trace.terms.constant(value as i64),
            Some(Value::Float(value)) => self.trace.terms.constant(value.to_bits() as i64),
            None => {
                let place = self.place(expr);
                self.load(place, expr)
            }
        }
    }

    pub(super) fn place(&mut self, expr: ExprId) -> Place {
        if self.depth >= MAX_DEPTH || self.fuel == 0 {
            return Place::Value(self.trace.terms.unknown());
        }
        self.spend(1);
        self.depth += 1;
        let place = self.locate(expr);
        self.depth -= 1;
        place
    }

    fn locate(&mut self, expr: ExprId) -> Place {
        let model = self.frame.body.model;
        match model.tree()[expr].kind {
            ExprKind::Name => self.name(expr),
            ExprKind::Paren(inner) => self.place(inner),
            ExprKind::Unary { op: UnaryOp::Dereference, operand } => {
                let pointer = self.value(operand);
                self.pointee(pointer)
            }
            ExprKind::Index { base, index }
                if model.shape(model.type_of(base)).is_some_and(|it| it.1 > 1) =>
            {
                let (whole, index) = (self.place(base), self.value(index));
                let first = self.first_element(whole);
                let pointer = self.trace.terms.binary(BinaryOp::Add, first, index);
                self.pointee(pointer)
            }
            ExprKind::Index { base, index } => {
                let (base, index) = (self.value(base), self.value(index));
                let pointer = self.trace.terms.binary(BinaryOp::Add, base, index);
                self.pointee(pointer)
            }
            ExprKind::Member { base, is_arrow, name: Some(name) } => {
                let whole = if is_arrow {
                    let pointer = self.value(base);
                    self.pointee(pointer)
                } else {
                    self.place(base)
                };
                self.field(whole, model.source()[name].name.index() as u32)
            }
            _ => Place::Value(self.compute(expr)),
        }
    }

    pub(super) fn variable(&mut self, symbol: SymbolId) -> Slot {
        let body = self.frame.body;
        self.slots.get(Key::Variable(
            body.model[symbol].is_local().then_some(body.function.symbol),
            symbol,
        ))
    }

    fn name(&mut self, expr: ExprId) -> Place {
        let model = self.frame.body.model;
        let is_variable =
            |it: &SymbolId| matches!(model[*it].kind, SymbolKind::Variable | SymbolKind::Parameter);
        let Some(symbol) = model.resolve(model.tree()[expr].range.first).filter(is_variable) else {
            return Place::Value(self.trace.terms.unknown());
        };
        let slot = self.variable(symbol);
        match model[symbol].ty.address_space() {
            None | Some(AddressSpace::Private) if model[symbol].is_local() => {
                Place::Private(slot, Terms::ZERO)
            }
            _ => Place::Memory(self.trace.terms.leaf(
                |_| Leaf::Object(slot),
                Dependence::empty(),
                None,
            )),
        }
    }

    pub(super) fn pointee(&mut self, pointer: Term) -> Place {
        self.trace.terms[pointer]
            .target
            .map_or(Place::Memory(pointer), |slot| Place::Private(slot, pointer))
    }

    fn field(&mut self, whole: Place, name: u32) -> Place {
        let terms = &mut self.trace.terms;
        match whole {
            Place::Private(slot, index) => {
                Place::Private(self.slots.get(Key::Field(slot, name)), index)
            }
            Place::Memory(pointer) => {
                let (first, number) =
                    (terms.apply(Op::Inside, pointer, Terms::ZERO), terms.constant(name.into()));
                Place::Memory(terms.binary(BinaryOp::Add, first, number))
            }
            Place::Value(value) => Place::Value(terms.apply(Op::Other(name), value, Terms::ZERO)),
        }
    }

    fn first_element(&mut self, array: Place) -> Term {
        match array {
            Place::Private(slot, index) => {
                let elements = self.slots.get(Key::Elements(slot));
                self.address_of(Place::Private(elements, index))
            }
            Place::Memory(pointer) | Place::Value(pointer) => {
                self.trace.terms.apply(Op::Inside, pointer, Terms::ZERO)
            }
        }
    }

    fn address_of(&mut self, place: Place) -> Term {
        match place {
            Place::Private(slot, index) => {
                let pointer = self.trace.terms.pointer_to(slot);
                self.trace.terms.binary(BinaryOp::Add, pointer, index)
            }
            Place::Memory(pointer) | Place::Value(pointer) => pointer,
        }
    }

    fn load(&mut self, place: Place, expr: ExprId) -> Term {
        let model = self.frame.body.model;
        let ty = model.type_of(expr);
        match place {
            Place::Value(value) => value,
            _ if matches!(model.kind(ty), TypeKind::Array(..)) => self.first_element(place),
            Place::Private(slot, index) => {
                let value = self.read(slot);
                let is_plain = self.trace.terms[index].dependence.is_empty();
                if is_plain { value } else { self.trace.terms.apply(Op::PAIR, value, index) }
            }
            Place::Memory(pointer) => {
                self.access(AccessKind::Read, pointer, ty, expr);
                // A load through an untracked private pointer may give anything.
                let is_shared = !matches!(ty.address_space(), None | Some(AddressSpace::Private));
                let memory = if is_shared { Terms::ZERO } else { self.trace.terms.unknown() };
                self.trace.terms.apply(Op::Load, pointer, memory)
            }
        }
    }

    pub(super) fn store(&mut self, place: Place, expr: ExprId, value: Term, update: Update) {
        match place {
            Place::Private(slot, index) => self.write(slot, value, index, update),
            Place::Memory(pointer) => {
                self.access(
                    AccessKind::Write(value),
                    pointer,
                    self.frame.body.model.type_of(expr),
                    expr,
                );
            }
            Place::Value(_) => {}
        }
    }

    /// Records an access to shared memory. `ty` is the type of the accessed object.
    pub(super) fn access(&mut self, kind: AccessKind, pointer: Term, ty: Type, expr: ExprId) {
        let space = match ty.address_space() {
            Some(AddressSpace::Generic) => self.space_of(pointer),
            space => space,
        };
        let Some(space @ (AddressSpace::Local | AddressSpace::Global)) = space else { return };
        let is_local = space == AddressSpace::Local;
        let is_write = matches!(kind, AccessKind::Write(_));
        // In global memory only a fence can be wrong, and only for a read after a write.
        let follows_fence =
            || self.state.unordered.iter().any(|earlier| earlier.wrong_fence.is_some());
        let is_compared = is_local || self.has_barriers && (is_write || follows_fence());
        if self.is_stopped() || !is_compared && !is_write {
            return;
        }
        let address =
            is_compared.then(|| Address::of(pointer, &mut self.trace.terms)).flatten().map(Rc::new);
        self.trace.sees_all_local_writes &= !(is_local && is_write && address.is_none());
        let mut unordered = Vec::new();
        if let Some(address) = &address {
            let accesses = &self.trace.accesses;
            let is_same_object = |earlier: &&Unordered| {
                accesses[earlier.access]
                    .address
                    .as_ref()
                    .is_some_and(|other| other.object == address.object)
            };
            unordered.extend(self.state.unordered.iter().filter(is_same_object));
            if is_local || is_write {
                let all = &mut self.state.unordered;
                if all.len() >= MAX_UNORDERED {
                    let oldest_read =
                        all.iter().position(|it| accesses[it.access].kind == AccessKind::Read);
                    all.remove(oldest_read.unwrap_or(0));
                }
                all.push(Unordered { access: accesses.len(), wrong_fence: None });
            }
        }
        self.spend(self.state.guards.len() / 4);
        self.trace.accesses.push(Access {
            site: self.site(self.frame.body.model.tree()[expr].range),
            kind,
            space,
            is_volatile: ty.is_volatile(),
            may_be_locked: self.may_be_locked,
            pointer,
            address,
            guards: self.state.guards.clone(),
            unordered,
        });
    }

    /// The address space of the object that a generic pointer points into.
    fn space_of(&mut self, pointer: Term) -> Option<AddressSpace> {
        let object = Address::of(pointer, &mut self.trace.terms)?.object;
        let root = self.callers.first().unwrap_or(&self.frame).body;
        let Key::Variable(owner, symbol) = self.slots.all[object.index()].key else { return None };
        let ty = (owner == Some(root.function.symbol)).then(|| root.model[symbol].ty)?;
        root.model.pointee(ty).unwrap_or(ty).address_space()
    }

    fn compute(&mut self, expr: ExprId) -> Term {
        let model = self.frame.body.model;
        let tree = model.tree();
        match tree[expr].kind {
            ExprKind::Unary { op, operand } => self.unary(op, operand),
            ExprKind::Binary { op, left, right } => {
                let first = self.value(left);
                let mut second = Terms::ZERO;
                if op.is_logical() && is_integral(model, left) {
                    self.branch(left, first, &mut |this, truth| {
                        if truth == (op == BinaryOp::And) {
                            second = this.value(right);
                        }
                    });
                } else {
                    second = self.value(right);
                }
                self.operate(
                    op,
                    is_integral(model, left) && is_integral(model, right),
                    first,
                    second,
                )
            }
            ExprKind::Assign { op, target, value } => self.assign(op, target, value),
            ExprKind::Conditional { condition, then, otherwise } => {
                let test = self.value(condition);
                let mut arms = [test; 2];
                self.branch(condition, test, &mut |this, truth| {
                    if let Some(arm) = if truth { then } else { Some(otherwise) } {
                        arms[usize::from(truth)] = this.value(arm);
                    }
                });
                let terms = &mut self.trace.terms;
                match terms.as_constant(test) {
                    Some(constant) => arms[usize::from(constant != 0)],
                    None if model.pointee(model.type_of(expr)).is_some() => {
                        terms.merge(arms[0], arms[1], test)
                    }
                    None => arms.into_iter().fold(test, |all, arm| terms.apply(Op::PAIR, all, arm)),
                }
            }
            ExprKind::Comma(list) => tree[list].iter().fold(Terms::ZERO, |_, &it| self.value(it)),
            ExprKind::Call { arguments, .. } => self.call(expr, &tree[arguments]),
            ExprKind::Cast { operand, .. } => {
                let value = self.value(operand);
                let size = |expr| {
                    model
                        .pointee(model.type_of(expr))
                        .map(|pointee| model.layout(pointee).map(|layout| layout.size))
                };
                let keeps_value = is_integral(model, expr)
                    && is_integral(model, operand)
                    && size(expr) == size(operand);
                let terms = &mut self.trace.terms;
                if keeps_value || terms[value].target.is_some() {
                    value
                } else {
                    terms.apply(Op::PAIR, value, Terms::ONE)
                }
            }
            ExprKind::VectorLiteral { elements: list, .. } | ExprKind::InitializerList(list) => {
                let parts: Vec<Term> = tree[list].iter().map(|&it| self.value(it)).collect();
                self.aggregate(&parts)
            }
            ExprKind::CompoundLiteral { list: inner, .. }
            | ExprKind::Designated { value: inner, .. } => self.value(inner),
            ExprKind::Statements(body) => {
                self.statement(body);
                self.trace.terms.unknown()
            }
            ExprKind::Number | ExprKind::Character | ExprKind::String | ExprKind::Query { .. } => {
                self.trace.terms.fresh(Dependence::empty(), None)
            }
            _ => self.trace.terms.unknown(),
        }
    }

    fn operate(&mut self, op: BinaryOp, is_integral: bool, left: Term, right: Term) -> Term {
        let terms = &mut self.trace.terms;
        if is_integral {
            terms.binary(op, left, right)
        } else {
            terms.apply(Op::Other(u32::MAX - 1 - op as u32), left, right)
        }
    }

    fn unary(&mut self, op: UnaryOp, operand: ExprId) -> Term {
        let is_integral = is_integral(self.frame.body.model, operand);
        let place = self.place(operand);
        if op == UnaryOp::AddressOf {
            return self.address_of(place);
        }
        let old = self.load(place, operand);
        let minus_one = self.trace.terms.constant(-1);
        match op {
            UnaryOp::Negate => self.operate(BinaryOp::Subtract, is_integral, Terms::ZERO, old),
            UnaryOp::Complement => self.operate(BinaryOp::BitXor, is_integral, old, minus_one),
            UnaryOp::Not => self.operate(BinaryOp::Equal, is_integral, old, Terms::ZERO),
            _ if op.is_step() => {
                let is_up = matches!(op, UnaryOp::PreIncrement | UnaryOp::PostIncrement);
                let step = if is_up { Terms::ONE } else { minus_one };
                let new = self.operate(BinaryOp::Add, is_integral, old, step);
                self.store(
                    place,
                    operand,
                    new,
                    if is_integral { Update::Step(step) } else { Update::Other },
                );
                if matches!(op, UnaryOp::PreIncrement | UnaryOp::PreDecrement) { new } else { old }
            }
            _ => old,
        }
    }

    fn assign(&mut self, op: Option<BinaryOp>, target: ExprId, value: ExprId) -> Term {
        let model = self.frame.body.model;
        let mut new = self.value(value);
        let place = self.place(target);
        if let Some(op) = op {
            let old = self.load(place, target);
            new =
                self.operate(op, is_integral(model, target) && is_integral(model, value), old, new);
        }
        let written = match model.tree()[model.tree().without_parens(value)].kind {
            ExprKind::Binary { op, left, .. } if model.referent(left) == model.referent(target) => {
                Some(op)
            }
            _ => None,
        };
        let terms = &mut self.trace.terms;
        let update = match (op.or(written), terms[new].kind) {
            _ if !is_integral(model, target) => Update::Other,
            (Some(BinaryOp::Add), Kind::Apply(Op::Binary(_), _, step))
                if !terms[step].dependence.intersects(Dependence::ITERATION | Dependence::DATA) =>
            {
                Update::Step(step)
            }
            (Some(BinaryOp::Add), Kind::Constant(_)) if op.is_some() => match model.value(value) {
                Some(Value::Int(step)) => Update::Step(terms.constant(step as i64)),
                _ => Update::Scale,
            },
            (Some(BinaryOp::BitXor | BinaryOp::BitAnd | BinaryOp::BitOr) | None, _) => {
                Update::Other
            }
            _ => Update::Scale,
        };
        self.store(place, target, new, update);
        new
    }
}

/// Whether arithmetic on the expression follows the rules of integers.
fn is_integral(model: &Model, expr: ExprId) -> bool {
    match model.kind(model.type_of(expr)) {
        TypeKind::Scalar(scalar) => !scalar.is_float(),
        TypeKind::Enum(..) | TypeKind::Pointer(_) | TypeKind::Array(..) => true,
        _ => false,
    }
}
