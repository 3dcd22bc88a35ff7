//! Many work-items read, change and write back one address in global or local memory.
//!
//! `*total += x` is a read and a write. Work-items that read at the same time overwrite each other's results. Use an
//! atomic function, or give each work-item its own element and add those up.
//!
//! Bad:
//!
//! ```c
//! kernel void count_small(global const float *data, global int *count) {
//!     if (data[get_global_id(0)] < 10.0f) *count += 1;
//! }
//! ```
//!
//! Good:
//!
//! ```c
//! kernel void count_small(global const float *data, global int *count) {
//!     if (data[get_global_id(0)] < 10.0f) atomic_add(count, 1);
//! }
//! ```
//!
//! `if (get_local_id(0) == 0)` is not enough for global memory, since every group has such a work-item. A kernel that
//! never asks for an id is taken to run as a single work-item.

use sema::AddressSpace;

use crate::Rule;
use crate::flow::guard::{Guard, Holds, Test};
use crate::flow::term::{Dependence, Kind, Op, Term, Terms};
use crate::flow::{Access, AccessKind, Trace, overlap};
use crate::report::Report;

/// How many subterms of a stored value are searched for a load from the same address.
const MAX_SEARCHED: usize = 64;

pub(crate) fn check(report: &mut Report<'_>, trace: &mut Trace) {
    for access in std::mem::take(&mut trace.accesses) {
        let AccessKind::Write(value) = access.kind else { continue };
        let Some(who) = racing_items(&access, value, trace) else { continue };
        // `if (x > *best) *best = x` reads in its condition.
        let conditions = access.guards.iter().filter(|guard| {
            guard.exits.is_empty()
                && trace.terms[guard.condition].dependence.contains(Dependence::DATA)
        });
        let inputs: Vec<Term> = conditions.map(|it| it.condition).chain([value]).collect();
        let is_constant = trace.terms.as_constant(value).is_some();
        if !is_constant && depends_on_load(inputs, access.pointer, &mut trace.terms) {
            let message = format!(
                "{who} read and write {} at the same time, so updates get lost. Use an atomic function or a reduction.",
                report.quote(access.site.range)
            );
            report.add_at_site(Rule::RacyUpdate, trace, access.site, message);
        }
    }
}

/// The subject of the message, if more than one work-item certainly makes this access at the same address.
fn racing_items(access: &Access, value: Term, trace: &mut Trace) -> Option<&'static str> {
    let terms = &mut trace.terms;
    let address = terms.dependence(access.pointer);
    if access.may_be_locked || address.intersects(Dependence::UNKNOWN | Dependence::DATA) {
        return None;
    }
    let is_global = access.space == AddressSpace::Global;
    let mut queried = trace.local_ids | trace.global_ids;
    if address.is_divergent() {
        // A group may be one wide in a dimension that the address ignores, unless the values differ along it.
        queried &=
            terms.dependence(value) & if is_global { Dependence::ITEM } else { trace.local_ids };
    }
    let may_be_across_groups = is_global
        && queried.contains(Dependence::GROUP)
        && !address.intersects(Dependence::ITEM | Dependence::GROUP);
    if !(queried - address).is_divergent() && !may_be_across_groups {
        return None;
    }
    let restricted =
        access.guards.iter().fold(Dependence::empty(), |all, it| all | restricted_ids(it, terms));
    if restricted.intersects(Dependence::UNKNOWN | Dependence::ATOMIC) {
        None
    } else if (queried - address - restricted).is_divergent()
        && (!restricted.is_divergent() || address.is_divergent())
    {
        Some(if address.is_divergent() || !access.guards.is_empty() {
            "Several work-items"
        } else {
            "All work-items"
        })
    } else {
        (may_be_across_groups && !restricted.contains(Dependence::GROUP))
            .then_some("Work-items of different groups")
    }
}

/// Which work-item ids an enclosing condition may pin to one value, as `if (get_local_id(0) == 0)` does. Work-items
/// cannot race along a pinned id. The answer errs towards pinned, which keeps the lint silent.
fn restricted_ids(guard: &Guard, terms: &mut Terms) -> Dependence {
    let dependence = terms.dependence(guard.condition);
    if dependence.intersects(Dependence::UNKNOWN | Dependence::ATOMIC) {
        return dependence;
    } else if guard.holds == Holds::InEarlierIteration || dependence.contains(Dependence::DATA) {
        return Dependence::empty();
    }
    let test = guard.test(terms);
    let (ids, rest) = terms.split(test.sum());
    let lets_many_pass = match test {
        _ if !dependence.is_divergent() || !overlap::is_affine_in_ids(&ids, terms) => false,
        Test::NotZero(_) => true,
        Test::NotNegative(_) if ids.parts().all(|it| it.1 < 0) => {
            overlap::fixed_ids(&test, terms).is_empty()
        }
        // `id >= n - 1` chooses the last.
        Test::NotNegative(_) => {
            rest.parts().all(|it| it.1 > 0 || it.0.atoms().next().is_none() && it.1 > -16)
        }
        Test::Zero(_) | Test::Opaque(_) => false,
    };
    if lets_many_pass { Dependence::empty() } else { dependence }
}

/// Whether one of `inputs` is computed from what `pointer` points to.
fn depends_on_load(mut inputs: Vec<Term>, pointer: Term, terms: &mut Terms) -> bool {
    let mut next = 0;
    while let Some(&term) = inputs.get(next).filter(|_| next < MAX_SEARCHED) {
        next += 1;
        let kind = terms[term].kind;
        match kind {
            Kind::Apply(Op::Load, from, _) if terms.sum(from) == terms.sum(pointer) => return true,
            Kind::Apply(Op::Load, ..) | Kind::Constant(_) | Kind::Leaf(_) => {}
            Kind::Apply(_, left, right) => inputs.extend([left, right]),
        }
    }
    false
}
