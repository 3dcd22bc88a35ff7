//! Symbolic values, and whether they are uniform or divergent.
//!
//! Making a term only appends to a table. The few that are compared, addresses and conditions, are brought into the
//! normal form of [`Sum`] on demand.

use std::rc::Rc;

use reference::WorkItemQuery;
use rustc_hash::FxHashMap;
use syntax::TokenRange;
use syntax::tree::BinaryOp;

use super::Slot;
use super::sum::{Atom, Sum};

/// Taller terms are replaced by an unknown value, which bounds all recursion over them.
const MAX_HEIGHT: u8 = 40;

base::define_id!(Term);

bitflags::bitflags! {
    /// What a value depends on. With no flag set it is uniform across the launch.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Dependence: u16 {
        /// The local id in each dimension.
        const X = 1;
        const Y = 1 << 1;
        const Z = 1 << 2;
        const ITEM = 0b111;
        /// The id within the sub-group.
        const LANE = 1 << 3;
        const GROUP = 1 << 4;
        /// Something that the analysis cannot see. It proves neither divergence nor uniformity.
        const UNKNOWN = 1 << 5;
        /// A load from a divergent address.
        const DATA = 1 << 6;
        const ATOMIC = 1 << 7;
        /// The iteration of a loop.
        const ITERATION = 1 << 8;
        /// The path that was taken. Two such values cannot be compared.
        const PATH = 1 << 9;
        /// The ids in it may cancel out, as in `get_global_id(0) - get_local_id(0)`.
        const MAY_CANCEL = 1 << 10;
    }
}

impl Dependence {
    pub(crate) fn dimension(dimension: u8) -> Dependence {
        Dependence::from_bits_retain(1 << dimension)
    }

    pub(crate) fn is_divergent(self) -> bool {
        self.intersects(Dependence::ITEM)
    }

    /// Replaces known divergence by `UNKNOWN`, for a value of which only some parts are divergent.
    pub(crate) fn without_divergence(self) -> Dependence {
        if self.is_divergent() {
            (self - Dependence::ITEM - Dependence::LANE) | Dependence::UNKNOWN
        } else {
            self
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Leaf {
    LocalId(u8),
    LocalSize(u8),
    GroupId(u8),
    /// A linear id, which combines all dimensions.
    Linear(WorkItemQuery),
    /// The address of a variable in shared memory, or a pointer that the analysed function is given.
    Object(Slot),
    /// The number of completed iterations of a loop.
    Counter(Term),
    /// A variable that each iteration scales or steps, such as the stride of a reduction.
    Stride(Term),
    Other(Term),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// On integers and pointers.
    Binary(BinaryOp),
    Load,
    /// The address of the first element or field of what the left operand points to.
    Inside,
    /// A phi: a variable's value at a join.
    Merge,
    /// An uninterpreted function of the operands. Equal numbers stand for the same function.
    Other(u32),
}

impl Op {
    pub(crate) const PAIR: Op = Op::Other(u32::MAX);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Constant(i64),
    Leaf(Leaf),
    Apply(Op, Term, Term),
}

#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub(crate) kind: Kind,
    /// An upper bound: [`Terms::dependence`] is more exact.
    pub(crate) dependence: Dependence,
    /// The call that makes the value divergent.
    pub(crate) origin: Option<TokenRange>,
    /// The private variable that it points to.
    pub(crate) target: Option<Slot>,
    height: u8,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum AtomKind {
    Leaf(Leaf),
    Apply(Op, Rc<Sum>, Rc<Sum>),
}

pub(crate) struct Terms {
    nodes: Vec<Node>,
    sums: FxHashMap<Term, Rc<Sum>>,
    atoms: Vec<(AtomKind, Dependence)>,
    atom_ids: FxHashMap<AtomKind, Atom>,
    /// From `reqd_work_group_size`.
    pub(crate) group_size: Option<[u64; 3]>,
}

impl std::ops::Index<Term> for Terms {
    type Output = Node;

    fn index(&self, term: Term) -> &Node {
        &self.nodes[term.index()]
    }
}

impl Terms {
    pub(crate) const ZERO: Term = Term::new(0);
    pub(crate) const ONE: Term = Term::new(1);

    pub(crate) fn new(group_size: Option<[u64; 3]>) -> Terms {
        let (sums, atoms, atom_ids) = Default::default();
        let mut terms = Terms { nodes: Vec::with_capacity(512), sums, atoms, atom_ids, group_size };
        terms.constant(0);
        terms.constant(1);
        terms
    }

    fn push(&mut self, node: Node) -> Term {
        self.nodes.push(node);
        Term::new(self.nodes.len() - 1)
    }

    fn push_leaf(
        &mut self,
        kind: Kind,
        dependence: Dependence,
        origin: Option<TokenRange>,
    ) -> Term {
        self.push(Node { kind, dependence, origin, target: None, height: 0 })
    }

    pub(crate) fn constant(&mut self, value: i64) -> Term {
        self.push_leaf(Kind::Constant(value), Dependence::empty(), None)
    }

    pub(crate) fn as_constant(&self, term: Term) -> Option<i64> {
        if let Kind::Constant(value) = self[term].kind { Some(value) } else { None }
    }

    /// `leaf` receives the new term's id, with which it can make a unique leaf.
    pub(crate) fn leaf(
        &mut self,
        leaf: impl FnOnce(Term) -> Leaf,
        dependence: Dependence,
        origin: Option<TokenRange>,
    ) -> Term {
        let kind = Kind::Leaf(leaf(Term::new(self.nodes.len())));
        self.push_leaf(kind, dependence - Dependence::MAY_CANCEL, origin)
    }

    pub(crate) fn fresh(&mut self, dependence: Dependence, origin: Option<TokenRange>) -> Term {
        self.leaf(Leaf::Other, dependence, origin)
    }

    pub(crate) fn unknown(&mut self) -> Term {
        self.fresh(Dependence::UNKNOWN | Dependence::PATH, None)
    }

    /// A fresh value with the dependence of `term`, but unknown divergence.
    pub(crate) fn maybe_divergent(&mut self, term: Term) -> Term {
        self.fresh(self[term].dependence.without_divergence() | Dependence::PATH, None)
    }

    pub(crate) fn pointer_to(&mut self, slot: Slot) -> Term {
        let term = self.fresh(Dependence::empty(), None);
        self.nodes[term.index()].target = Some(slot);
        term
    }

    pub(crate) fn local_size(&mut self, dimension: u8) -> Term {
        match self.group_size {
            Some(sizes) => self.constant(sizes[usize::from(dimension)] as i64),
            None => self.leaf(|_| Leaf::LocalSize(dimension), Dependence::empty(), None),
        }
    }

    pub(crate) fn binary(&mut self, op: BinaryOp, left: Term, right: Term) -> Term {
        let constants = self.as_constant(left).zip(self.as_constant(right));
        // Larger and negative numbers would need their types, which terms do not have.
        let is_plain = |value: i64| (0..1 << 31).contains(&value);
        let folded = constants
            .filter(|&(a, b)| is_plain(a) && is_plain(b) || op == BinaryOp::Add)
            .and_then(|(a, b)| op.apply(a as u64, b as u64, false));
        match folded {
            Some(value) => self.constant(value as i64),
            None => self.apply(Op::Binary(op), left, right),
        }
    }

    pub(crate) fn apply(&mut self, op: Op, left: Term, right: Term) -> Term {
        let (a, b) = (self[left], self[right]);
        let mut dependence = result_dependence(op, a.dependence | b.dependence);
        let may_cancel = match op {
            Op::Binary(BinaryOp::Subtract) => {
                a.dependence.is_divergent() && b.dependence.is_divergent()
            }
            Op::Binary(BinaryOp::Divide | BinaryOp::ShiftRight) => a.dependence.is_divergent(),
            _ => false,
        };
        if may_cancel {
            dependence |= Dependence::MAY_CANCEL;
        }
        let target = match op {
            Op::Binary(BinaryOp::Add | BinaryOp::Subtract) => a.target.or(b.target),
            _ => None,
        };
        let (origin, height) = (a.origin.or(b.origin), a.height.max(b.height) + 1);
        let term = self.push(Node {
            kind: Kind::Apply(op, left, right),
            dependence,
            origin,
            target,
            height,
        });
        if height < MAX_HEIGHT {
            return term;
        }
        let dependence = self.dependence(term) | Dependence::PATH;
        let cut = self.fresh(dependence, origin);
        self.nodes[cut.index()].target = target;
        cut
    }

    /// The value that is `left` or `right`, as `condition` decides.
    pub(crate) fn merge(&mut self, left: Term, right: Term, condition: Term) -> Term {
        if self[left].kind == self[right].kind {
            return left;
        }
        let both = self.apply(Op::PAIR, left, right);
        let merged = self.apply(Op::Merge, condition, both);
        self.nodes[merged.index()].target = self[left].target.or(self[right].target);
        merged
    }

    pub(crate) fn dependence(&mut self, term: Term) -> Dependence {
        let bound = self[term].dependence;
        if !bound.contains(Dependence::MAY_CANCEL) {
            return bound;
        }
        let sum = self.sum(term);
        self.sum_dependence(&sum)
    }

    pub(crate) fn sum_dependence(&self, sum: &Sum) -> Dependence {
        self.atoms_dependence(sum.atoms())
    }

    pub(crate) fn atoms_dependence(&self, atoms: impl Iterator<Item = Atom>) -> Dependence {
        atoms.fold(Dependence::empty(), |all, atom| all | self.atoms[atom.index()].1)
    }

    pub(crate) fn atom_kind(&self, atom: Atom) -> &AtomKind {
        &self.atoms[atom.index()].0
    }

    pub(crate) fn as_leaf(&self, atom: Atom) -> Option<Leaf> {
        if let AtomKind::Leaf(leaf) = self.atom_kind(atom) { Some(*leaf) } else { None }
    }

    pub(crate) fn sum(&mut self, term: Term) -> Rc<Sum> {
        if let Some(sum) = self.sums.get(&term) {
            return sum.clone();
        }
        let sum = Rc::new(match self[term].kind {
            Kind::Constant(value) => Sum::constant(value),
            Kind::Leaf(leaf) => self.atom(AtomKind::Leaf(leaf), self[term].dependence),
            Kind::Apply(op, left, right) => {
                let (left, right) = (self.sum(left), self.sum(right));
                self.simplify(op, &left, &right).unwrap_or_else(|| self.opaque(op, left, right))
            }
        });
        self.sums.insert(term, sum.clone());
        sum
    }

    fn simplify(&mut self, op: Op, left: &Sum, right: &Sum) -> Option<Sum> {
        let Op::Binary(op) = op else { return None };
        let power = || {
            right.as_constant().filter(|it| (0..32).contains(it)).map(|it| Sum::constant(1 << it))
        };
        let sum = match op {
            BinaryOp::Add => left.plus(right),
            BinaryOp::Subtract => left.minus(right),
            BinaryOp::Multiply => left.times(right)?,
            BinaryOp::ShiftLeft => left.times(&power()?)?,
            BinaryOp::Divide => self.group_of(left, right)?,
            BinaryOp::ShiftRight => self.group_of(left, &power()?)?,
            BinaryOp::Remainder => left.minus(&self.group_of(left, right)?.times(right)?),
            _ => return None,
        };
        sum.is_small().then_some(sum)
    }

    /// The quotient, when `id` is a multiple of the group's size plus a local id, and `divisor` is that size.
    fn group_of(&mut self, id: &Sum, divisor: &Sum) -> Option<Sum> {
        let (divergent, rest) = self.split(id);
        let Leaf::LocalId(dimension) = self.as_leaf(divergent.as_atom()?)? else { return None };
        let size = self.local_size(dimension);
        (*self.sum(size) == *divisor).then(|| rest.divided(divisor))?
    }

    fn opaque(&mut self, op: Op, left: Rc<Sum>, right: Rc<Sum>) -> Sum {
        let mut dependence =
            result_dependence(op, self.sum_dependence(&left) | self.sum_dependence(&right));
        // `get_global_id(0) / 64` is the group's number if the host launches groups of 64, and the remainder is the
        // local id.
        let divisor = right.as_constant().and_then(|constant| match op {
            Op::Binary(BinaryOp::Divide) => u64::try_from(constant).ok(),
            Op::Binary(BinaryOp::ShiftRight) => 1u64.checked_shl(constant.try_into().ok()?),
            Op::Binary(BinaryOp::Remainder) => u64::try_from(constant).ok(),
            Op::Binary(BinaryOp::BitAnd) => u64::try_from(constant).ok().map(|mask| mask + 1),
            _ => None,
        });
        let smallest = self.group_size.map_or(32, |it| it[0]);
        if divisor.is_some_and(|it| it >= smallest && it.is_power_of_two())
            && dependence.contains(Dependence::GROUP)
            && !dependence.contains(Dependence::DATA)
        {
            let is_remainder = matches!(op, Op::Binary(BinaryOp::Remainder | BinaryOp::BitAnd));
            dependence = if is_remainder {
                dependence | Dependence::UNKNOWN
            } else {
                dependence.without_divergence()
            };
        }
        self.atom(AtomKind::Apply(op, left, right), dependence)
    }

    fn atom(&mut self, kind: AtomKind, dependence: Dependence) -> Sum {
        let add = |kind: &AtomKind| {
            self.atoms.push((kind.clone(), dependence));
            Atom::new(self.atoms.len() - 1)
        };
        Sum::atom(*self.atom_ids.entry(kind).or_insert_with_key(add))
    }

    /// Splits a sum into its divergent and its uniform part.
    pub(crate) fn split(&self, sum: &Sum) -> (Sum, Sum) {
        sum.partition(|product| self.atoms_dependence(product.atoms()).is_divergent())
    }
}

fn result_dependence(op: Op, operands: Dependence) -> Dependence {
    match op {
        Op::Load if operands.is_divergent() => operands | Dependence::DATA,
        Op::Merge => operands | Dependence::PATH,
        _ => operands,
    }
}
