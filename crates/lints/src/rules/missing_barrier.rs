//! Local memory that one work-item writes and another reads with no barrier between, or a barrier whose fence names the
//! wrong memory.
//!
//! Work-items do not run in step. Without a barrier, a read may come before the write that it waits for, or a write may
//! destroy what another work-item has yet to read. A barrier orders only the memory that its flags name.
//!
//! Bad:
//!
//! ```c
//! kernel void sum(global const float *data, global float *sums) {
//!     local float part[64];
//!     int id = get_local_id(0);
//!     part[id] = data[get_global_id(0)];
//!     barrier(CLK_LOCAL_MEM_FENCE);
//!     for (int stride = 32; stride > 0; stride /= 2) {
//!         if (id < stride) part[id] += part[id + stride];
//!     }
//!     if (id == 0) sums[get_group_id(0)] = part[0];
//! }
//! ```
//!
//! Good:
//!
//! ```c
//! kernel void sum(global const float *data, global float *sums) {
//!     local float part[64];
//!     int id = get_local_id(0);
//!     part[id] = data[get_global_id(0)];
//!     barrier(CLK_LOCAL_MEM_FENCE);
//!     for (int stride = 32; stride > 0; stride /= 2) {
//!         if (id < stride) part[id] += part[id + stride];
//!         barrier(CLK_LOCAL_MEM_FENCE);
//!     }
//!     if (id == 0) sums[get_group_id(0)] = part[0];
//! }
//! ```
//!
//! Where it cannot compare two indices the rule says nothing. Accesses through `volatile` are taken to be
//! warp-synchronous on purpose.

use rustc_hash::FxHashMap;
use sema::AddressSpace;

use crate::flow::overlap::{self, GuardedAccess};
use crate::flow::term::Terms;
use crate::flow::{Access, AccessKind, Site, Trace};
use crate::report::Report;
use crate::{Rule, built_in};

/// How many accesses after a pair are searched for the other half of an exchange.
const LOOK_AHEAD: usize = 16;

pub(crate) fn check(report: &mut Report<'_>, trace: &mut Trace) {
    // A kernel that never asks for an id runs as a single work-item.
    if !(trace.local_ids | trace.global_ids).is_divergent() {
        return;
    }
    let accesses: Vec<Option<GuardedAccess<'_>>> =
        trace.accesses.iter().map(|it| GuardedAccess::new(it, &mut trace.terms)).collect();
    let mut is_own_read = vec![false; accesses.len()];
    // A barrier at a reported access would order all earlier ones, so those are not reported again.
    let mut first_unreported = 0;
    // For each object, its first write, while all others are of the same address or by the same statement.
    let mut first_writes = FxHashMap::default();
    for (index, later) in
        accesses.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_ref()?)))
    {
        let candidates = || {
            later.access.unordered.iter().filter_map(|it| Some((it, accesses[it.access].as_ref()?)))
        };
        is_own_read[index] = later.access.kind == AccessKind::Read
            && candidates().any(|(_, earlier)| {
                is_write(earlier.access)
                    && earlier.address == later.address
                    && earlier.includes(later, &trace.terms)
            });
        if later.access.kind != AccessKind::Read {
            let first_write = first_writes.entry(later.address.object).or_insert(Some(later));
            *first_write = first_write
                .filter(|it| it.address == later.address || it.access.site == later.access.site);
        }
        let has_only_one_write = trace.sees_all_local_writes
            && later.access.kind == AccessKind::Read
            && later.access.space == AddressSpace::Local
            && first_writes.get(&later.address.object).is_some_and(Option::is_some);
        let found = candidates().rev().find(|(unordered, earlier)| {
            unordered.access >= first_unreported
                && !is_own_read[index]
                && !is_own_read[unordered.access]
                && (later.access.space == AddressSpace::Local
                    || unordered.wrong_fence.is_some() && !is_write(later.access))
                && kinds_conflict(earlier.access, later.access)
                && overlap::may_conflict(earlier, later, has_only_one_write, &trace.terms)
                && !is_exchange(&accesses, [unordered.access, index], &trace.terms)
        });
        match found.map(|(unordered, earlier)| (unordered.wrong_fence, earlier.access)) {
            Some((Some(flags), earlier)) => {
                report_wrong_fence(report, trace, flags, earlier, later.access)
            }
            Some((None, earlier)) => report_missing_barrier(report, trace, earlier, later.access),
            None => continue,
        }
        first_unreported = index + 1;
    }
}

fn is_write(access: &Access) -> bool {
    matches!(access.kind, AccessKind::Write(_))
}

fn kinds_conflict(a: &Access, b: &Access) -> bool {
    let is_atomic = a.kind == AccessKind::Atomic || b.kind == AccessKind::Atomic;
    let is_deliberate =
        a.is_volatile && b.is_volatile && !is_atomic || a.may_be_locked && b.may_be_locked;
    std::mem::discriminant(&a.kind) != std::mem::discriminant(&b.kind) && !is_deliberate
}

/// Whether a work-item reads and writes both addresses, as in a sorting network, where each pair has one owner.
fn is_exchange(accesses: &[Option<GuardedAccess<'_>>], pair: [usize; 2], terms: &Terms) -> bool {
    let near =
        &accesses[pair[0].saturating_sub(LOOK_AHEAD)..accesses.len().min(pair[1] + LOOK_AHEAD)];
    let has_counterpart = |guarded: &GuardedAccess<'_>| {
        near.iter().flatten().any(|other| {
            let is_unordered_with = |a: &GuardedAccess<'_>, b: &GuardedAccess<'_>| {
                a.access.unordered.iter().any(|unordered| {
                    accesses[unordered.access]
                        .as_ref()
                        .is_some_and(|earlier| std::ptr::eq(earlier, b))
                })
            };
            other.address == guarded.address
                && is_write(other.access) != is_write(guarded.access)
                && other.includes(guarded, terms)
                && (is_unordered_with(other, guarded) || is_unordered_with(guarded, other))
        })
    };
    let [Some(a), Some(b)] = pair.map(|it| accesses[it].as_ref()) else { return false };
    a.address != b.address
        && a.includes(b, terms)
        && b.includes(a, terms)
        && has_counterpart(a)
        && has_counterpart(b)
}

fn verbs(access: &Access) -> (&'static str, &'static str) {
    match access.kind {
        AccessKind::Read => ("reads", "read"),
        AccessKind::Write(_) => ("writes", "written"),
        AccessKind::Atomic => ("updates", "updated"),
    }
}

fn report_missing_barrier(
    report: &mut Report<'_>,
    trace: &Trace,
    earlier: &Access,
    later: &Access,
) {
    let is_loop_carried = earlier.site.call == later.site.call
        && earlier.site.range.first > later.site.range.last
        && !is_write(later);
    let message = format!(
        "{} is {} while another work-item may still be about to {} it as {}. Put `barrier(CLK_LOCAL_MEM_FENCE)` between them.",
        report.quote(later.site.range),
        verbs(later).1,
        verbs(earlier).0.trim_end_matches('s'),
        report.quote(earlier.site.range),
    );
    let note = format!(
        "Another work-item {} it here{}.",
        verbs(earlier).0,
        if is_loop_carried { ", in the round before" } else { "" }
    );
    let span = report.span(earlier.site.range);
    report.add_at_site(Rule::MissingBarrier, trace, later.site, message).add_note(span, note);
}

fn report_wrong_fence(
    report: &mut Report<'_>,
    trace: &Trace,
    flags: Site,
    earlier: &Access,
    later: &Access,
) {
    let (source, (flag, _)) = (report.source(), built_in::fence(later.space));
    let message = format!(
        "This barrier does not cover {} memory, but work-items share {} across it. Add `{flag}`.",
        later.space.name(),
        report.quote(earlier.site.range),
    );
    let span = source.display(flags.range);
    let written = &source.file(span.file).text[span.range()];
    let is_plain =
        source.editable(flags.range.first.previous()).is_some() && !written.contains('?');
    let text = if written == "0" { flag.to_owned() } else { format!("{written} | {flag}") };
    report
        .add_at_site(Rule::MissingBarrier, trace, flags, message)
        .add_note(
            source.display(earlier.site.range),
            format!("One work-item {} it here.", verbs(earlier).0),
        )
        .add_note(source.display(later.site.range), format!("Another {} it here.", verbs(later).0))
        .add_fix(format!("Add `{flag}`"), is_plain.then_some(span), text);
}
