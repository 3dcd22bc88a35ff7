//! Whether two accesses are to the same address by different work-items.
//!
//! The size of a group and the values of arguments are rarely known, so this cannot be decided. The answer is yes only
//! for indices of a shape that is a race for any sensible launch, and no wherever a correct idiom has that shape.

use super::guard::{Holds, Test};
use super::sum::{Atom, Product, Sum};
use super::term::{AtomKind, Dependence, Leaf, Op, Term, Terms};
use super::{Access, AccessKind, Slot};

/// Up to this distance, `a[lid + d]` is a neighbour's element. Further away it may be one's own in a second row.
const NEAR: i64 = 8;
/// From this offset on, an index may be into another part of a buffer that holds several arrays.
const FAR: i64 = 32;

#[derive(PartialEq, Eq)]
pub(crate) struct Address {
    pub(crate) object: Slot,
    /// From the outside in. A field is a constant.
    subscripts: Vec<Sum>,
}

impl Address {
    pub(super) fn of(pointer: Term, terms: &mut Terms) -> Option<Address> {
        let (mut sum, mut subscripts) = (terms.sum(pointer), Vec::new());
        loop {
            let is_base = |atom| {
                matches!(
                    terms.atom_kind(atom),
                    AtomKind::Leaf(Leaf::Object(_)) | AtomKind::Apply(Op::Inside, ..)
                )
            };
            let (base, offset) = sum.partition(|it| it.atoms().any(is_base));
            subscripts.insert(0, offset);
            match terms.atom_kind(base.as_atom()?) {
                AtomKind::Apply(_, outer, _) => sum = outer.clone(),
                AtomKind::Leaf(Leaf::Object(object)) => {
                    return Some(Address { object: *object, subscripts });
                }
                AtomKind::Leaf(_) => return None,
            }
        }
    }
}

/// An access, with its guards in normal form.
pub(crate) struct GuardedAccess<'a> {
    pub(crate) access: &'a Access,
    pub(crate) address: &'a Address,
    /// The guards, without bounds checks on the global id, which say nothing about local ids.
    tests: Vec<Test>,
    /// The ids that the tests fix, as `lid == 0` does.
    fixed_ids: Vec<(Atom, Sum)>,
}

impl<'a> GuardedAccess<'a> {
    pub(crate) fn new(access: &'a Access, terms: &mut Terms) -> Option<GuardedAccess<'a>> {
        let address = access.address.as_deref()?;
        let guards = access.guards.iter().filter(|it| it.holds != Holds::InEarlierIteration);
        let mut tests: Vec<Test> = guards.map(|it| it.test(terms)).collect();
        tests.retain(|test| {
            let dependence = terms.sum_dependence(test.sum());
            let divergent = terms.split(test.sum()).0;
            let is_bounds_check = matches!(test, Test::NotNegative(_))
                && dependence.contains(Dependence::GROUP)
                && divergent.atoms().all(|it| terms.as_leaf(it).is_some());
            dependence.intersects(Dependence::ITEM | Dependence::UNKNOWN) && !is_bounds_check
        });
        let mut fixed_ids: Vec<(Atom, Sum)> =
            tests.iter().flat_map(|it| fixed_ids(it, terms)).collect();
        fixed_ids.sort_by_key(|it| it.0);
        fixed_ids.dedup_by_key(|it| it.0);
        Some(GuardedAccess { access, address, tests, fixed_ids })
    }

    /// Whether every work-item that makes `other` makes this access too, as far as their ids decide.
    pub(crate) fn includes(&self, other: &GuardedAccess<'_>, terms: &Terms) -> bool {
        self.tests.iter().all(|test| {
            other.tests.contains(test)
                || terms.sum_dependence(test.sum()).contains(Dependence::DATA)
                    && self.dependence(terms).is_divergent()
        })
    }

    fn dependence(&self, terms: &Terms) -> Dependence {
        terms.atoms_dependence(self.address.subscripts.iter().flat_map(Sum::atoms))
    }

    fn with_fixed_ids(&self, subscript: &Sum) -> Sum {
        self.fixed_ids
            .iter()
            .fold(subscript.clone(), |sum, (atom, value)| sum.substitute(*atom, value))
    }

    /// Whether this access is limited to fixed ids, and `other` reaches the same address for those ids only.
    fn owns(&self, other: &GuardedAccess<'_>, terms: &Terms) -> bool {
        let mut pairs = self.address.subscripts.iter().zip(&other.address.subscripts);
        !self.fixed_ids.is_empty()
            && other.dependence(terms).contains(
                terms.atoms_dependence(self.fixed_ids.iter().map(|it| it.0)) & Dependence::ITEM,
            )
            && pairs.all(|(ours, theirs)| self.with_fixed_ids(ours) == self.with_fixed_ids(theirs))
    }

    /// The upper or lower bounds that the tests put on `divergent`.
    fn bounds(&self, divergent: &Sum, is_upper: bool, terms: &Terms) -> Vec<Sum> {
        let bound = |test: &Test| {
            let Test::NotNegative(sum) = test else { return None };
            let (tested, rest) = terms.split(sum);
            let scale = match divergent {
                _ if *divergent == tested => 1,
                _ if *divergent == tested.negated() => -1,
                _ => divergent.divided(&tested)?.as_constant()?,
            };
            (scale != 0 && (scale < 0) == is_upper)
                .then(|| rest.times(&Sum::constant(scale).negated()))?
        };
        let mut bounds: Vec<Sum> = self.tests.iter().filter_map(bound).collect();
        if !is_upper && divergent.parts().all(|it| it.1 > 0) && is_affine_in_ids(divergent, terms)
            || divergent.is_zero()
        {
            bounds.push(Sum::default());
        } else if let Some(Leaf::LocalId(along)) =
            divergent.as_atom().and_then(|it| terms.as_leaf(it))
        {
            bounds.extend(
                terms.group_size.map(|it| Sum::constant(it[usize::from(along)] as i64 - 1)),
            );
        }
        bounds
    }

    /// Whether fewer work-items take part in each iteration of a loop, so that the last may have only one.
    fn shrinks_each_iteration(&self, terms: &Terms) -> bool {
        self.tests.iter().flat_map(|it| it.sum().atoms()).any(|atom| {
            terms.atoms_dependence([atom].into_iter()).contains(Dependence::ITERATION)
                && !matches!(terms.as_leaf(atom), Some(Leaf::Counter(_)))
        })
    }
}

/// The ids that a test fixes, with their values.
pub(crate) fn fixed_ids(test: &Test, terms: &Terms) -> Vec<(Atom, Sum)> {
    let (divergent, rest) = terms.split(test.sum());
    // Of a global id, only the local part matters here.
    let is_group = |product: Product| {
        product.atoms().any(|atom| matches!(terms.as_leaf(atom), Some(Leaf::GroupId(_))))
    };
    let rest = rest.partition(is_group).1;
    let all_zero = || {
        divergent.atoms().filter(|&it| is_id(it, terms)).map(|it| (it, Sum::default())).collect()
    };
    match test {
        _ if !is_affine_in_ids(&divergent, terms) => Vec::new(),
        Test::Zero(_) => match (divergent.as_atom(), divergent.negated().as_atom()) {
            (Some(id), _) => vec![(id, rest.negated())],
            (_, Some(id)) => vec![(id, rest)],
            _ if rest.is_zero() && divergent.parts().all(|it| it.1 > 0) => all_zero(),
            _ => Vec::new(),
        },
        Test::NotNegative(_) if rest.is_zero() && divergent.parts().all(|it| it.1 < 0) => {
            all_zero()
        }
        _ => Vec::new(),
    }
}

fn is_id(atom: Atom, terms: &Terms) -> bool {
    matches!(terms.as_leaf(atom), Some(Leaf::LocalId(_) | Leaf::Linear(_)))
}

/// Whether the ids are the only divergent atoms of the sum.
pub(crate) fn is_affine_in_ids(divergent: &Sum, terms: &Terms) -> bool {
    divergent
        .atoms()
        .all(|it| is_id(it, terms) || !terms.atoms_dependence([it].into_iter()).is_divergent())
}

/// How two subscripts relate.
enum Relation {
    /// They are equal only for work-items that agree in these dimensions.
    SameItem(Dependence),
    /// They are equal for two work-items whose ids differ in these dimensions.
    CrossItem(Dependence),
    /// They are never equal, or nothing can be proved.
    Unrelated,
}

/// Whether two work-items may reach the same address. `is_only_write` says that `a` is the only write so far, so that
/// whatever `b` reads was stored by `a`.
pub(crate) fn may_conflict(
    a: &GuardedAccess<'_>,
    b: &GuardedAccess<'_>,
    is_only_write: bool,
    terms: &Terms,
) -> bool {
    let is_range = |test: &Test| {
        matches!(test, Test::NotNegative(sum)
            if is_affine_in_ids(sum, terms) && terms.sum_dependence(sum).is_divergent())
    };
    let is_data_dependent =
        |test: &Test| terms.sum_dependence(test.sum()).contains(Dependence::DATA);
    // Under `lid % 2 == 0`, the written elements and the read ones are disjoint.
    let is_selective = a.tests.iter().any(|test| {
        !is_range(test)
            && !is_data_dependent(test)
            && b.tests.iter().any(|it| it.sum() == test.sum())
            && (b.tests.contains(test)
                || fixed_ids(test, terms).is_empty() && b.fixed_ids.is_empty())
    });
    let is_one_item = !a.fixed_ids.is_empty()
        && (a.fixed_ids == b.fixed_ids || b.shrinks_each_iteration(terms))
        || !b.fixed_ids.is_empty() && a.shrinks_each_iteration(terms);
    if is_selective || is_one_item || a.owns(b, terms) || b.owns(a, terms) {
        return false;
    }
    let (mut own, mut crossed) = (Dependence::empty(), Dependence::empty());
    for (left, right) in a.address.subscripts.iter().zip(&b.address.subscripts) {
        match relate(
            (a, &a.with_fixed_ids(left)),
            (b, &b.with_fixed_ids(right)),
            is_only_write,
            terms,
        ) {
            Relation::SameItem(along) => own |= along,
            // One id is in two subscripts, as along the diagonal of a wavefront.
            Relation::CrossItem(along)
                if (along & crossed).is_divergent()
                    && terms.split(left).0 == terms.split(right).0 =>
            {
                return false;
            }
            Relation::CrossItem(along) => crossed |= along,
            Relation::Unrelated => return false,
        }
    }
    if crossed.is_divergent() {
        return (crossed - own).is_divergent();
    }
    // The address is the same, so the guards decide whether different work-items reach it.
    let dependence = a.dependence(terms) | b.dependence(terms);
    let is_atomic = a.access.kind == AccessKind::Atomic || b.access.kind == AccessKind::Atomic;
    let fixed = terms.atoms_dependence(a.fixed_ids.iter().chain(&b.fixed_ids).map(|it| it.0));
    let has_extra_guard = |x: &GuardedAccess<'_>, y: &GuardedAccess<'_>| {
        x.tests
            .iter()
            .any(|it| terms.sum_dependence(it.sum()).is_divergent() && !y.tests.contains(it))
    };
    let has_unknown_guard = a.tests.iter().chain(&b.tests).any(|test| {
        terms.sum_dependence(test.sum()).intersects(Dependence::UNKNOWN | Dependence::ATOMIC)
    });
    !dependence.contains(Dependence::UNKNOWN)
        && !has_unknown_guard
        && match own.is_divergent() {
            true => (fixed - own).is_divergent() || is_atomic && own.contains(Dependence::DATA),
            false => is_atomic || has_extra_guard(a, b) || has_extra_guard(b, a),
        }
}

fn relate(
    (a, left): (&GuardedAccess<'_>, &Sum),
    (b, right): (&GuardedAccess<'_>, &Sum),
    is_only_write: bool,
    terms: &Terms,
) -> Relation {
    let ((left_ids, left_rest), (right_ids, right_rest)) = (terms.split(left), terms.split(right));
    let distance = right_rest.minus(&left_rest);
    let is_below = |(low, low_ids): (&GuardedAccess<'_>, &Sum),
                    (high, high_ids): (&GuardedAccess<'_>, &Sum),
                    distance: &Sum| {
        let (upper, lower) =
            (low.bounds(low_ids, true, terms), high.bounds(high_ids, false, terms));
        upper
            .iter()
            .any(|upper| lower.iter().any(|lower| lower.plus(distance).minus(upper).is_positive()))
    };
    let (first, second) = ((a, &left_ids), (b, &right_ids));
    let dependence = terms.sum_dependence(&left.minus(right));
    if left == right {
        Relation::SameItem(terms.sum_dependence(left))
    } else if dependence.contains(Dependence::UNKNOWN)
        || is_below(first, second, &distance)
        || is_below(second, first, &distance.negated())
    {
        Relation::Unrelated
    } else if is_only_write
        && a.tests.is_empty()
        && !terms.sum_dependence(left).contains(Dependence::ITERATION)
        && left_ids.as_atom().is_some_and(|it| is_id(it, terms))
    {
        Relation::CrossItem(terms.sum_dependence(&left_ids))
    } else if dependence.contains(Dependence::PATH) {
        Relation::Unrelated
    } else if left_ids == right_ids {
        relate_by_offset(a, b, &left_ids, &distance, terms)
    } else {
        relate_by_shape(first, second, (!is_only_write).then_some(&distance), terms)
    }
}

fn has_counter(product: Product, terms: &Terms) -> bool {
    product.atoms().any(|it| matches!(terms.as_leaf(it), Some(Leaf::Counter(_))))
}

/// For `a[ids]` and `a[ids + distance]`.
fn relate_by_offset(
    a: &GuardedAccess<'_>,
    b: &GuardedAccess<'_>,
    ids: &Sum,
    distance: &Sum,
    terms: &Terms,
) -> Relation {
    let (counted, fixed) = distance.partition(|it| has_counter(it, terms));
    if ids.is_zero() {
        // Two loops over the same array.
        let is_swept = !counted.is_zero()
            && fixed.as_constant().is_some_and(|it| it.unsigned_abs() < FAR as u64);
        return if is_swept {
            Relation::SameItem(Dependence::empty())
        } else {
            Relation::Unrelated
        };
    }
    let upper = |guarded: &GuardedAccess<'_>| guarded.bounds(ids, true, terms);
    // The halves of a reduction, which may be rounded either way.
    let is_halved = distance.as_constant().is_none()
        && upper(a).iter().any(|it| it.as_constant().is_none() && upper(b).contains(it));
    let is_band = |guarded: &GuardedAccess<'_>| {
        guarded.shrinks_each_iteration(terms)
            && !upper(guarded).is_empty()
            && guarded.bounds(ids, false, terms).len() > 1
    };
    if !is_affine_in_ids(ids, terms) || is_halved || is_band(a) || is_band(b) {
        return if fixed.is_zero() {
            Relation::SameItem(terms.sum_dependence(ids))
        } else {
            Relation::Unrelated
        };
    }
    // How far the index moves from one work-item to the next, in each dimension, the longest first.
    let mut strides: Vec<(Product, i64, Atom)> = (ids.parts())
        .filter_map(|(product, factor)| {
            let id = product.atoms().find(|&it| is_id(it, terms))?;
            Some((product.without(id)?, factor.checked_abs()?, id))
        })
        .collect();
    strides.sort_by_key(|it| -it.1);
    let max_steps =
        upper(a).iter().chain(&upper(b)).filter_map(Sum::as_constant).max().unwrap_or(NEAR);
    let along = |id: Atom| terms.atoms_dependence([id].into_iter());
    let mut crossed = Dependence::empty();
    for (product, mut factor) in distance.parts() {
        let changing = product.atoms().find(|&it| along(it).contains(Dependence::ITERATION));
        let unit = changing.and_then(|it| product.without(it)).unwrap_or(product);
        for &(_, stride, id) in strides.iter().filter(|it| it.0 == unit) {
            let steps = factor.saturating_add(factor.signum() * ((stride - 1) / 2)) / stride;
            let is_step = match changing {
                Some(_) if has_counter(product, terms) => factor.unsigned_abs() == stride as u64,
                // The next iteration's stride may be twice this one's.
                Some(_) => factor % stride == 0 && steps.unsigned_abs() <= 2,
                None => steps.unsigned_abs() <= max_steps as u64,
            };
            if steps != 0 && is_step {
                factor = factor.wrapping_sub(steps.wrapping_mul(stride));
                crossed |= along(id);
            }
        }
        // A counter with another step walks through the work-item's own elements.
        if factor != 0 && !has_counter(product, terms) {
            return Relation::Unrelated;
        }
    }
    if crossed.is_empty() {
        Relation::SameItem(terms.sum_dependence(ids))
    } else {
        Relation::CrossItem(crossed)
    }
}

/// For indices that depend on the ids in different ways, or of which one does not at all. `distance` is
/// `None` if they are known to be into the same part of the buffer.
fn relate_by_shape(
    (a, left): (&GuardedAccess<'_>, &Sum),
    (b, right): (&GuardedAccess<'_>, &Sum),
    distance: Option<&Sum>,
    terms: &Terms,
) -> Relation {
    let common: Sum = left.parts().filter(|it| right.parts().any(|other| other == *it)).collect();
    let difference = left.minus(right);
    // `a[16 * lid + bin]` stays in the work-item's own row, wherever `bin` comes from.
    let by_ids = terms.atoms_dependence(difference.atoms().filter(|&it| is_id(it, terms)));
    let crossed = by_ids | (terms.sum_dependence(&difference) - terms.sum_dependence(&common));
    // Within `if (lid > k)`, `a[k]` is not what any of them writes.
    let shares_range = a.tests.iter().any(|test| {
        b.tests.contains(test) && !terms.sum_dependence(test.sum()).contains(Dependence::DATA)
    });
    if !crossed.is_divergent() || shares_range {
        return Relation::Unrelated;
    }
    let Some(distance) = distance else { return Relation::CrossItem(crossed) };
    let fixed = distance.partition(|it| has_counter(it, terms)).1;
    let is_reversed = left.parts().chain(right.parts()).any(|it| it.1 < 0);
    let is_near = fixed.as_constant().is_some_and(|it| it.unsigned_abs() < FAR as u64);
    // Relative to the divergent index: `a[0]` and `a[n - 1]` belong to some work-item, but `a[n]` may be a spare.
    let is_within = |offset: &Sum| match offset.as_constant() {
        Some(offset) => offset < FAR || !(offset as u64).is_multiple_of(FAR as u64),
        None if offset.parts().all(|it| it.1 < 0) => false,
        None => {
            offset.constant_part() < 0
                || offset
                    .as_atom()
                    .is_some_and(|it| matches!(terms.as_leaf(it), Some(Leaf::Stride(_))))
        }
    };
    let overlaps = match (left.is_zero(), right.is_zero()) {
        (_, true) => is_within(&fixed),
        (true, _) => is_within(&fixed.negated()),
        _ => {
            is_near
                || is_reversed
                || fixed
                    .atoms()
                    .all(|it| left.atoms().chain(right.atoms()).any(|other| other == it))
                    && fixed.as_constant().is_none()
        }
    };
    if overlaps { Relation::CrossItem(crossed) } else { Relation::Unrelated }
}
