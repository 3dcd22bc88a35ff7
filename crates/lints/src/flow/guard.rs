//! The conditions under which a program point is reached.

use syntax::TokenRange;
use syntax::tree::BinaryOp;

use super::Site;
use super::sum::Sum;
use super::term::{Dependence, Kind, Leaf, Op, Term, Terms};

bitflags::bitflags! {
    /// Ways to leave a statement early.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Exits: u8 {
        const CONTINUE = 1;
        const BREAK = 1 << 1;
        const GOTO = 1 << 2;
        const RETURN = 1 << 3;
    }
}

/// A condition that may differ between work-items. Uniform conditions are not recorded.
#[derive(Clone, Copy)]
pub(crate) struct Guard {
    pub(crate) condition: Term,
    pub(crate) holds: Holds,
    pub(crate) site: Site,
    /// The jumps taken by the work-items that fail the condition. Empty inside the condition's own statement.
    pub(crate) exits: Exits,
    /// The first of those jumps.
    pub(crate) exit: Option<TokenRange>,
}

/// What is known of a guard's condition at the current point.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holds {
    Is(bool),
    /// The condition controls this point, but its truth value is not tracked.
    Opaque,
    /// The condition made some work-items leave in an earlier iteration of a loop.
    InEarlierIteration,
}

/// A guard in normal form.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Test {
    NotNegative(Sum),
    Zero(Sum),
    NotZero(Sum),
    Opaque(Sum),
}

impl Test {
    pub(crate) fn sum(&self) -> &Sum {
        let (Test::NotNegative(sum) | Test::Zero(sum) | Test::NotZero(sum) | Test::Opaque(sum)) =
            self;
        sum
    }
}

/// Adds the guards implied by `condition == truth`, one for each conjunct.
pub(super) fn assume(
    guards: &mut Vec<Guard>,
    terms: &Terms,
    condition: Term,
    truth: bool,
    site: Site,
) {
    if !terms[condition]
        .dependence
        .intersects(Dependence::ITEM | Dependence::GROUP | Dependence::UNKNOWN)
    {
        return;
    }
    let is_truth = |term: Term| {
        matches!(terms[term].kind,
            Kind::Apply(Op::Binary(op), ..) if op.is_comparison() || op.is_logical())
    };
    match terms[condition].kind {
        Kind::Apply(Op::Binary(op), left, right)
            if op == (if truth { BinaryOp::And } else { BinaryOp::Or }) && guards.len() < 64 =>
        {
            assume(guards, terms, left, truth, site);
            assume(guards, terms, right, truth, site);
        }
        Kind::Apply(Op::Binary(op @ (BinaryOp::Equal | BinaryOp::NotEqual)), left, right)
            if terms.as_constant(right) == Some(0) && is_truth(left) =>
        {
            assume(guards, terms, left, truth == (op == BinaryOp::NotEqual), site);
        }
        _ => guards.push(Guard {
            condition,
            holds: Holds::Is(truth),
            site,
            exits: Exits::empty(),
            exit: None,
        }),
    }
}

impl Guard {
    pub(crate) fn test(&self, terms: &mut Terms) -> Test {
        let whole = Sum::clone(&terms.sum(self.condition));
        let Holds::Is(truth) = self.holds else { return Test::Opaque(whole) };
        let equality = |sum: Sum, is_zero: bool| {
            // `a == b` and `b == a` are to be the same test.
            let sum =
                if sum.parts().last().is_some_and(|it| it.1 < 0) { sum.negated() } else { sum };
            if is_zero { Test::Zero(sum) } else { Test::NotZero(sum) }
        };
        let (op, difference) = match terms[self.condition].kind {
            Kind::Apply(Op::Binary(op), left, right) if op.is_comparison() => {
                (op, terms.sum(left).minus(&terms.sum(right)))
            }
            Kind::Apply(Op::Binary(op), ..) if op.is_logical() => return Test::Opaque(whole),
            _ => return equality(whole, !truth),
        };
        let one = Sum::constant(1);
        let not_negative = match op {
            BinaryOp::Greater => difference.minus(&one),
            BinaryOp::GreaterEqual => difference,
            BinaryOp::Less => difference.negated().minus(&one),
            BinaryOp::LessEqual => difference.negated(),
            _ => return equality(difference, truth == (op == BinaryOp::Equal)),
        };
        Test::NotNegative(if truth { not_negative } else { not_negative.negated().minus(&one) })
    }

    /// The dependence of the outcome, which may be less than that of the operands.
    pub(crate) fn dependence(&self, terms: &mut Terms) -> Dependence {
        let dependence = terms.dependence(self.condition);
        if !dependence.is_divergent() {
            return dependence;
        }
        let test = Guard { holds: Holds::Is(true), ..*self }.test(terms);
        match &test {
            Test::NotNegative(sum) if splits_between_groups(sum, terms) => {
                dependence - Dependence::ITEM
            }
            _ => terms.sum_dependence(test.sum()),
        }
    }
}

/// Whether `sum >= 0` compares a local id with a multiple of the group size, which is uniform within a group.
fn splits_between_groups(sum: &Sum, terms: &mut Terms) -> bool {
    let (divergent, rest) = terms.split(sum);
    let (id, rest) = match divergent.as_atom() {
        Some(id) => (Some(id), rest),
        None => (divergent.negated().as_atom(), rest.plus(&Sum::constant(1))),
    };
    let Some(Leaf::LocalId(dimension)) = id.and_then(|it| terms.as_leaf(it)) else { return false };
    let size = terms.local_size(dimension);
    // `for (i = lid; i < 1024; i += 256)` is written for groups of 256.
    let is_counter = |atom| matches!(terms.as_leaf(atom), Some(Leaf::Counter(_)));
    let step = rest
        .parts()
        .find(|it| it.0.atoms().map(is_counter).eq([true]) && it.1.unsigned_abs() >= 16);
    let step = step.filter(|_| terms.group_size.is_none()).map(|it| Sum::constant(it.1));
    rest.divided(&terms.sum(size)).is_some() || step.is_some_and(|it| rest.divided(&it).is_some())
}
