//! Symbolic values, and what is known of how they differ between work-items.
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
    /// What a value depends on. With none of these it is the same for all work-items of a launch.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Varies: u16 {
        /// The work-item's place in its group, in each dimension.
        const X = 1;
        const Y = 1 << 1;
        const Z = 1 << 2;
        const ITEM = 0b111;
        /// The work-item's place in its sub-group.
        const LANE = 1 << 3;
        const GROUP = 1 << 4;
        /// Something that the analysis cannot see. It proves neither that a value varies nor that it does not.
        const UNKNOWN = 1 << 5;
        /// Memory at an address that differs between work-items.
        const DATA = 1 << 6;
        const ATOMIC = 1 << 7;
        /// The round of a loop.
        const ROUND = 1 << 8;
        /// The path that was taken. Two such values cannot be compared.
        const PATH = 1 << 9;
        /// The ids in it may cancel out, as in `get_global_id(0) - get_local_id(0)`.
        const MAY_CANCEL = 1 << 10;
    }
}

impl Varies {
    pub(crate) fn dimension(dimension: u8) -> Varies {
        Varies::from_bits_retain(1 << dimension)
    }

    pub(crate) fn in_group(self) -> bool {
        self.intersects(Varies::ITEM)
    }

    /// For a value of which only some parts vary.
    pub(crate) fn doubted(self) -> Varies {
        if self.in_group() { (self - Varies::ITEM - Varies::LANE) | Varies::UNKNOWN } else { self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Leaf {
    LocalId(u8),
    LocalSize(u8),
    GroupId(u8),
    /// An id that counts through all dimensions.
    Linear(WorkItemQuery),
    /// The address of a variable in shared memory, or a pointer that the analysed function is given.
    Object(Slot),
    /// How many rounds of a loop are done.
    Counter(Term),
    /// A variable that each round of a loop scales or steps, such as the stride of a reduction.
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
    /// A variable where paths meet.
    Merge,
    /// Any other function of its operands. Equal numbers stand for the same function.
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
    /// An upper bound: [`Terms::varies`] is more exact.
    pub(crate) varies: Varies,
    /// The call that makes it differ between work-items.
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
    atoms: Vec<(AtomKind, Varies)>,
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

    fn childless(&mut self, kind: Kind, varies: Varies, origin: Option<TokenRange>) -> Term {
        self.push(Node { kind, varies, origin, target: None, height: 0 })
    }

    pub(crate) fn constant(&mut self, value: i64) -> Term {
        self.childless(Kind::Constant(value), Varies::empty(), None)
    }

    pub(crate) fn as_constant(&self, term: Term) -> Option<i64> {
        if let Kind::Constant(value) = self[term].kind { Some(value) } else { None }
    }

    /// `leaf` is given the new term, which tells it from all others.
    pub(crate) fn leaf(
        &mut self,
        leaf: impl FnOnce(Term) -> Leaf,
        varies: Varies,
        origin: Option<TokenRange>,
    ) -> Term {
        let kind = Kind::Leaf(leaf(Term::new(self.nodes.len())));
        self.childless(kind, varies - Varies::MAY_CANCEL, origin)
    }

    pub(crate) fn fresh(&mut self, varies: Varies, origin: Option<TokenRange>) -> Term {
        self.leaf(Leaf::Other, varies, origin)
    }

    pub(crate) fn unknown(&mut self) -> Term {
        self.fresh(Varies::UNKNOWN | Varies::PATH, None)
    }

    /// A value like `term` that may or may not vary.
    pub(crate) fn doubt(&mut self, term: Term) -> Term {
        self.fresh(self[term].varies.doubted() | Varies::PATH, None)
    }

    pub(crate) fn pointer_to(&mut self, slot: Slot) -> Term {
        let term = self.fresh(Varies::empty(), None);
        self.nodes[term.index()].target = Some(slot);
        term
    }

    pub(crate) fn local_size(&mut self, dimension: u8) -> Term {
        match self.group_size {
            Some(sizes) => self.constant(sizes[usize::from(dimension)] as i64),
            None => self.leaf(|_| Leaf::LocalSize(dimension), Varies::empty(), None),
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
        let mut varies = added_by(op, a.varies | b.varies);
        let may_cancel = match op {
            Op::Binary(BinaryOp::Subtract) => a.varies.in_group() && b.varies.in_group(),
            Op::Binary(BinaryOp::Divide | BinaryOp::ShiftRight) => a.varies.in_group(),
            _ => false,
        };
        if may_cancel {
            varies |= Varies::MAY_CANCEL;
        }
        let target = match op {
            Op::Binary(BinaryOp::Add | BinaryOp::Subtract) => a.target.or(b.target),
            _ => None,
        };
        let (origin, height) = (a.origin.or(b.origin), a.height.max(b.height) + 1);
        let term =
            self.push(Node { kind: Kind::Apply(op, left, right), varies, origin, target, height });
        if height < MAX_HEIGHT {
            return term;
        }
        let varies = self.varies(term) | Varies::PATH;
        let cut = self.fresh(varies, origin);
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

    pub(crate) fn varies(&mut self, term: Term) -> Varies {
        let bound = self[term].varies;
        if !bound.contains(Varies::MAY_CANCEL) {
            return bound;
        }
        let sum = self.sum(term);
        self.sum_varies(&sum)
    }

    pub(crate) fn sum_varies(&self, sum: &Sum) -> Varies {
        self.atoms_vary(sum.atoms())
    }

    pub(crate) fn atoms_vary(&self, atoms: impl Iterator<Item = Atom>) -> Varies {
        atoms.fold(Varies::empty(), |all, atom| all | self.atoms[atom.index()].1)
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
            Kind::Leaf(leaf) => self.atom(AtomKind::Leaf(leaf), self[term].varies),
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
        let (varying, rest) = self.split(id);
        let Leaf::LocalId(dimension) = self.as_leaf(varying.as_atom()?)? else { return None };
        let size = self.local_size(dimension);
        (*self.sum(size) == *divisor).then(|| rest.divided(divisor))?
    }

    fn opaque(&mut self, op: Op, left: Rc<Sum>, right: Rc<Sum>) -> Sum {
        let mut varies = added_by(op, self.sum_varies(&left) | self.sum_varies(&right));
        // `get_global_id(0) / 64` is the group's number if the host launches groups of 64, and the remainder is the
        // local id.
        let divisor = right.as_constant().and_then(|it| match op {
            Op::Binary(BinaryOp::Divide) => u64::try_from(it).ok(),
            Op::Binary(BinaryOp::ShiftRight) => 1u64.checked_shl(it.try_into().ok()?),
            Op::Binary(BinaryOp::Remainder) => u64::try_from(it).ok(),
            Op::Binary(BinaryOp::BitAnd) => u64::try_from(it).ok().map(|mask| mask + 1),
            _ => None,
        });
        let smallest = self.group_size.map_or(32, |it| it[0]);
        if divisor.is_some_and(|it| it >= smallest && it.is_power_of_two())
            && varies.contains(Varies::GROUP)
            && !varies.contains(Varies::DATA)
        {
            let is_remainder = matches!(op, Op::Binary(BinaryOp::Remainder | BinaryOp::BitAnd));
            varies = if is_remainder { varies | Varies::UNKNOWN } else { varies.doubted() };
        }
        self.atom(AtomKind::Apply(op, left, right), varies)
    }

    fn atom(&mut self, kind: AtomKind, varies: Varies) -> Sum {
        let add = |kind: &AtomKind| {
            self.atoms.push((kind.clone(), varies));
            Atom::new(self.atoms.len() - 1)
        };
        Sum::atom(*self.atom_ids.entry(kind).or_insert_with_key(add))
    }

    /// The part that differs within a work-group, and the rest.
    pub(crate) fn split(&self, sum: &Sum) -> (Sum, Sum) {
        sum.partition(|product| self.atoms_vary(product.atoms()).in_group())
    }
}

fn added_by(op: Op, operands: Varies) -> Varies {
    match op {
        Op::Load if operands.in_group() => operands | Varies::DATA,
        Op::Merge => operands | Varies::PATH,
        _ => operands,
    }
}
