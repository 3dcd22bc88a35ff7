//! Whether two accesses are to the same address by different work-items.
//!
//! The size of a group and the values of arguments are rarely known, so this cannot be decided. The answer is yes only
//! for indices of a shape that is a race for any sensible launch, and no wherever a correct idiom has that shape.

use super::guard::{Holds, Test};
use super::sum::{Atom, Product, Sum};
use super::term::{AtomKind, Leaf, Op, Term, Terms, Varies};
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

/// An access, with what is known of the work-items that make it.
pub(crate) struct GuardedAccess<'a> {
    pub(crate) access: &'a Access,
    pub(crate) address: &'a Address,
    /// Apart from checks against the size of the data, which say nothing of places within a group.
    tests: Vec<Test>,
    /// The ids that the tests fix, as `lid == 0` does.
    pins: Vec<(Atom, Sum)>,
}

impl<'a> GuardedAccess<'a> {
    pub(crate) fn new(access: &'a Access, terms: &mut Terms) -> Option<GuardedAccess<'a>> {
        let address = access.address.as_deref()?;
        let guards = access.guards.iter().filter(|it| it.holds != Holds::Earlier);
        let mut tests: Vec<Test> = guards.map(|it| it.test(terms)).collect();
        tests.retain(|test| {
            let varies = terms.sum_varies(test.sum());
            let varying = terms.split(test.sum()).0;
            let is_bounds_check = matches!(test, Test::NotNegative(_))
                && varies.contains(Varies::GROUP)
                && varying.atoms().all(|it| terms.as_leaf(it).is_some());
            varies.intersects(Varies::ITEM | Varies::UNKNOWN) && !is_bounds_check
        });
        let mut pins: Vec<(Atom, Sum)> = tests.iter().flat_map(|it| pins(it, terms)).collect();
        pins.sort_by_key(|it| it.0);
        pins.dedup_by_key(|it| it.0);
        Some(GuardedAccess { access, address, tests, pins })
    }

    /// Whether every work-item that makes `other` makes this access too, as far as their ids decide.
    pub(crate) fn includes(&self, other: &GuardedAccess<'_>, terms: &Terms) -> bool {
        self.tests.iter().all(|it| {
            other.tests.contains(it)
                || terms.sum_varies(it.sum()).contains(Varies::DATA)
                    && self.varies(terms).in_group()
        })
    }

    fn varies(&self, terms: &Terms) -> Varies {
        terms.atoms_vary(self.address.subscripts.iter().flat_map(Sum::atoms))
    }

    fn pinned(&self, subscript: &Sum) -> Sum {
        self.pins.iter().fold(subscript.clone(), |sum, (atom, value)| sum.substitute(*atom, value))
    }

    /// Whether the work-items that this one is pinned to touch the same address in `other`, and nobody else does.
    fn owns(&self, other: &GuardedAccess<'_>, terms: &Terms) -> bool {
        let mut pairs = self.address.subscripts.iter().zip(&other.address.subscripts);
        !self.pins.is_empty()
            && other
                .varies(terms)
                .contains(terms.atoms_vary(self.pins.iter().map(|it| it.0)) & Varies::ITEM)
            && pairs.all(|(ours, theirs)| self.pinned(ours) == self.pinned(theirs))
    }

    /// The values that the tests allow for `varying` at most, or else at least.
    fn bounds(&self, varying: &Sum, is_upper: bool, terms: &Terms) -> Vec<Sum> {
        let bound = |test: &Test| {
            let Test::NotNegative(sum) = test else { return None };
            let (tested, rest) = terms.split(sum);
            let scale = match varying {
                _ if *varying == tested => 1,
                _ if *varying == tested.negated() => -1,
                _ => varying.divided(&tested)?.as_constant()?,
            };
            (scale != 0 && (scale < 0) == is_upper)
                .then(|| rest.times(&Sum::constant(scale).negated()))?
        };
        let mut bounds: Vec<Sum> = self.tests.iter().filter_map(bound).collect();
        if !is_upper && varying.parts().all(|it| it.1 > 0) && is_of_ids(varying, terms)
            || varying.is_zero()
        {
            bounds.push(Sum::default());
        } else if let Some(Leaf::LocalId(along)) =
            varying.as_atom().and_then(|it| terms.as_leaf(it))
        {
            bounds.extend(
                terms.group_size.map(|it| Sum::constant(it[usize::from(along)] as i64 - 1)),
            );
        }
        bounds
    }

    /// Whether fewer work-items take part in each round of a loop, so that in the last there may be one.
    fn shrinks_each_iteration(&self, terms: &Terms) -> bool {
        self.tests.iter().flat_map(|it| it.sum().atoms()).any(|atom| {
            terms.atoms_vary([atom].into_iter()).contains(Varies::ROUND)
                && !matches!(terms.as_leaf(atom), Some(Leaf::Counter(_)))
        })
    }
}

/// The ids that a test fixes, with their values.
pub(crate) fn pins(test: &Test, terms: &Terms) -> Vec<(Atom, Sum)> {
    let (varying, rest) = terms.split(test.sum());
    // Of a global id, only the place in the group matters here.
    let is_group =
        |it: Product| it.atoms().any(|it| matches!(terms.as_leaf(it), Some(Leaf::GroupId(_))));
    let rest = rest.partition(is_group).1;
    let all_zero =
        || varying.atoms().filter(|&it| is_id(it, terms)).map(|it| (it, Sum::default())).collect();
    match test {
        _ if !is_of_ids(&varying, terms) => Vec::new(),
        Test::Zero(_) => match (varying.as_atom(), varying.negated().as_atom()) {
            (Some(id), _) => vec![(id, rest.negated())],
            (_, Some(id)) => vec![(id, rest)],
            _ if rest.is_zero() && varying.parts().all(|it| it.1 > 0) => all_zero(),
            _ => Vec::new(),
        },
        Test::NotNegative(_) if rest.is_zero() && varying.parts().all(|it| it.1 < 0) => all_zero(),
        _ => Vec::new(),
    }
}

fn is_id(atom: Atom, terms: &Terms) -> bool {
    matches!(terms.as_leaf(atom), Some(Leaf::LocalId(_) | Leaf::Linear(_)))
}

/// Whether it varies by the ids themselves, and not by some function of them.
pub(crate) fn is_of_ids(varying: &Sum, terms: &Terms) -> bool {
    varying.atoms().all(|it| is_id(it, terms) || !terms.atoms_vary([it].into_iter()).in_group())
}

/// How two subscripts relate.
enum Relation {
    /// They are equal only for work-items that agree in these dimensions.
    Own(Varies),
    /// One work-item's is another's, which differs from it in these dimensions.
    Crossed(Varies),
    /// They differ, or it cannot be told.
    Apart,
}

/// `is_sole_source` says that `a` is the only write so far, so that whatever `b` reads was written there by someone.
pub(crate) fn collide(
    a: &GuardedAccess<'_>,
    b: &GuardedAccess<'_>,
    is_sole_source: bool,
    terms: &Terms,
) -> bool {
    let is_range = |test: &Test| matches!(test, Test::NotNegative(sum) if is_of_ids(sum, terms) && terms.sum_varies(sum).in_group());
    let is_of_data = |test: &Test| terms.sum_varies(test.sum()).contains(Varies::DATA);
    // Under `lid % 2 == 0` and its kin, those who write are not those who are read from.
    let is_selective = a.tests.iter().any(|test| {
        !is_range(test)
            && !is_of_data(test)
            && b.tests.iter().any(|it| it.sum() == test.sum())
            && (b.tests.contains(test) || pins(test, terms).is_empty() && b.pins.is_empty())
    });
    let is_one_item = !a.pins.is_empty() && (a.pins == b.pins || b.shrinks_each_iteration(terms))
        || !b.pins.is_empty() && a.shrinks_each_iteration(terms);
    if is_selective || is_one_item || a.owns(b, terms) || b.owns(a, terms) {
        return false;
    }
    let (mut own, mut crossed) = (Varies::empty(), Varies::empty());
    for (left, right) in a.address.subscripts.iter().zip(&b.address.subscripts) {
        match relate((a, &a.pinned(left)), (b, &b.pinned(right)), is_sole_source, terms) {
            Relation::Own(along) => own |= along,
            // One id is in two subscripts, as along the diagonal of a wavefront.
            Relation::Crossed(along)
                if (along & crossed).in_group() && terms.split(left).0 == terms.split(right).0 =>
            {
                return false;
            }
            Relation::Crossed(along) => crossed |= along,
            Relation::Apart => return false,
        }
    }
    if crossed.in_group() {
        return (crossed - own).in_group();
    }
    // The address is the same, so it is a matter of who goes there.
    let varies = a.varies(terms) | b.varies(terms);
    let is_atomic = a.access.kind == AccessKind::Atomic || b.access.kind == AccessKind::Atomic;
    let pinned = terms.atoms_vary(a.pins.iter().chain(&b.pins).map(|it| it.0));
    let is_apart = |x: &GuardedAccess<'_>, y: &GuardedAccess<'_>| {
        x.tests.iter().any(|it| terms.sum_varies(it.sum()).in_group() && !y.tests.contains(it))
    };
    let is_unsure = a
        .tests
        .iter()
        .chain(&b.tests)
        .any(|it| terms.sum_varies(it.sum()).intersects(Varies::UNKNOWN | Varies::ATOMIC));
    !varies.contains(Varies::UNKNOWN)
        && !is_unsure
        && match own.in_group() {
            true => (pinned - own).in_group() || is_atomic && own.contains(Varies::DATA),
            false => is_atomic || is_apart(a, b) || is_apart(b, a),
        }
}

fn relate(
    (a, left): (&GuardedAccess<'_>, &Sum),
    (b, right): (&GuardedAccess<'_>, &Sum),
    is_sole_source: bool,
    terms: &Terms,
) -> Relation {
    let ((left_ids, left_rest), (right_ids, right_rest)) = (terms.split(left), terms.split(right));
    let distance = right_rest.minus(&left_rest);
    let is_below = |(low, low_ids): (&GuardedAccess<'_>, &Sum),
                    (high, high_ids): (&GuardedAccess<'_>, &Sum),
                    distance: &Sum| {
        let (most, least) = (low.bounds(low_ids, true, terms), high.bounds(high_ids, false, terms));
        most.iter()
            .any(|most| least.iter().any(|least| least.plus(distance).minus(most).is_positive()))
    };
    let (first, second) = ((a, &left_ids), (b, &right_ids));
    let varies = terms.sum_varies(&left.minus(right));
    if left == right {
        Relation::Own(terms.sum_varies(left))
    } else if varies.contains(Varies::UNKNOWN)
        || is_below(first, second, &distance)
        || is_below(second, first, &distance.negated())
    {
        Relation::Apart
    } else if is_sole_source
        && a.tests.is_empty()
        && !terms.sum_varies(left).contains(Varies::ROUND)
        && left_ids.as_atom().is_some_and(|it| is_id(it, terms))
    {
        Relation::Crossed(terms.sum_varies(&left_ids))
    } else if varies.contains(Varies::PATH) {
        Relation::Apart
    } else if left_ids == right_ids {
        shifted(a, b, &left_ids, &distance, terms)
    } else {
        reshaped(first, second, (!is_sole_source).then_some(&distance), terms)
    }
}

fn has_counter(product: Product, terms: &Terms) -> bool {
    product.atoms().any(|it| matches!(terms.as_leaf(it), Some(Leaf::Counter(_))))
}

/// For `a[ids]` and `a[ids + distance]`.
fn shifted(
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
        return if is_swept { Relation::Own(Varies::empty()) } else { Relation::Apart };
    }
    let most = |party: &GuardedAccess<'_>| party.bounds(ids, true, terms);
    // The halves of a reduction, which may be rounded either way.
    let is_halved = distance.as_constant().is_none()
        && most(a).iter().any(|it| it.as_constant().is_none() && most(b).contains(it));
    let is_band = |party: &GuardedAccess<'_>| {
        party.shrinks_each_iteration(terms)
            && !most(party).is_empty()
            && party.bounds(ids, false, terms).len() > 1
    };
    if !is_of_ids(ids, terms) || is_halved || is_band(a) || is_band(b) {
        return if fixed.is_zero() {
            Relation::Own(terms.sum_varies(ids))
        } else {
            Relation::Apart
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
    let reach = most(a).iter().chain(&most(b)).filter_map(Sum::as_constant).max().unwrap_or(NEAR);
    let along = |id: Atom| terms.atoms_vary([id].into_iter());
    let mut crossed = Varies::empty();
    for (product, mut factor) in distance.parts() {
        let changing = product.atoms().find(|&it| along(it).contains(Varies::ROUND));
        let unit = changing.and_then(|it| product.without(it)).unwrap_or(product);
        for &(_, stride, id) in strides.iter().filter(|it| it.0 == unit) {
            let steps = factor.saturating_add(factor.signum() * ((stride - 1) / 2)) / stride;
            let is_step = match changing {
                Some(_) if has_counter(product, terms) => factor.unsigned_abs() == stride as u64,
                // The next round's stride may be twice this one's.
                Some(_) => factor % stride == 0 && steps.unsigned_abs() <= 2,
                None => steps.unsigned_abs() <= reach as u64,
            };
            if steps != 0 && is_step {
                factor = factor.wrapping_sub(steps.wrapping_mul(stride));
                crossed |= along(id);
            }
        }
        // A counter with another step walks through the work-item's own elements.
        if factor != 0 && !has_counter(product, terms) {
            return Relation::Apart;
        }
    }
    if crossed.is_empty() {
        Relation::Own(terms.sum_varies(ids))
    } else {
        Relation::Crossed(crossed)
    }
}

/// For indices that depend on the ids in different ways, or of which one does not at all. `distance` is
/// `None` if they are known to be into the same part of the buffer.
fn reshaped(
    (a, left): (&GuardedAccess<'_>, &Sum),
    (b, right): (&GuardedAccess<'_>, &Sum),
    distance: Option<&Sum>,
    terms: &Terms,
) -> Relation {
    let common: Sum = left.parts().filter(|it| right.parts().any(|other| other == *it)).collect();
    let difference = left.minus(right);
    // `a[16 * lid + bin]` stays in the work-item's own row, wherever `bin` comes from.
    let by_ids = terms.atoms_vary(difference.atoms().filter(|&it| is_id(it, terms)));
    let crossed = by_ids | (terms.sum_varies(&difference) - terms.sum_varies(&common));
    // Within `if (lid > k)`, `a[k]` is not what any of them writes.
    let shares_range = a
        .tests
        .iter()
        .any(|it| b.tests.contains(it) && !terms.sum_varies(it.sum()).contains(Varies::DATA));
    if !crossed.in_group() || shares_range {
        return Relation::Apart;
    }
    let Some(distance) = distance else { return Relation::Crossed(crossed) };
    let fixed = distance.partition(|it| has_counter(it, terms)).1;
    let is_reversed = left.parts().chain(right.parts()).any(|it| it.1 < 0);
    let is_near = fixed.as_constant().is_some_and(|it| it.unsigned_abs() < FAR as u64);
    // Seen from the one that varies: `a[0]` and `a[n - 1]` are some work-item's, but `a[n]` may be a spare.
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
    let meets = match (left.is_zero(), right.is_zero()) {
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
    if meets { Relation::Crossed(crossed) } else { Relation::Apart }
}
