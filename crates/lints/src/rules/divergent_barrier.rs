//! A barrier or work-group function that only some work-items of a group reach.
//!
//! All work-items of a group must reach the same barrier the same number of times. Otherwise the kernel hangs on one
//! device, computes nonsense on another, and works on the third. The rule follows what depends on a work-item's id
//! through variables, loads, loops, `break`, `continue`, `return` and calls, and points to the condition that differs.
//!
//! Bad:
//!
//! ```c
//! kernel void reverse(global float *data, int count) {
//!     local float tile[64];
//!     int id = get_local_id(0);
//!     if (get_global_id(0) >= count) return;
//!     tile[id] = data[get_global_id(0)];
//!     barrier(CLK_LOCAL_MEM_FENCE);
//!     data[get_global_id(0)] = tile[63 - id];
//! }
//! ```
//!
//! Good:
//!
//! ```c
//! kernel void reverse(global float *data, int count) {
//!     local float tile[64];
//!     int id = get_local_id(0);
//!     bool is_inside = get_global_id(0) < count;
//!     tile[id] = is_inside ? data[get_global_id(0)] : 0.0f;
//!     barrier(CLK_LOCAL_MEM_FENCE);
//!     if (is_inside) data[get_global_id(0)] = tile[63 - id];
//! }
//! ```
//!
//! A kernel that asks for its local id in only some dimensions is taken to have groups one wide in the others.

use reference::Scope;
use rustc_hash::FxHashMap;

use crate::Rule;
use crate::flow::guard::{Guard, Holds};
use crate::flow::term::Dependence;
use crate::flow::{Site, Trace};
use crate::report::Report;

pub(crate) fn check(report: &mut Report<'_>, trace: &mut Trace) {
    let infers_dimensions = trace.terms.group_size.is_none() && trace.local_ids.is_divergent();
    let group_dimensions = if infers_dimensions { trace.local_ids } else { Dependence::ITEM };
    let mut cache = FxHashMap::default();
    for sync_point in std::mem::take(&mut trace.sync_points) {
        let scope_ids =
            if sync_point.scope == Scope::SubGroup { Dependence::LANE } else { group_dimensions };
        let diverges = |guard: &&Guard| {
            cache
                .entry(guard.condition)
                .or_insert_with(|| guard.dependence(&mut trace.terms))
                .intersects(scope_ids)
        };
        if let Some(guard) = sync_point.guards.iter().find(diverges) {
            report_divergence(
                report,
                trace,
                sync_point.site,
                guard,
                if sync_point.scope == Scope::SubGroup { "sub-group" } else { "group" },
            );
        }
    }
}

fn report_divergence(
    report: &mut Report<'_>,
    trace: &Trace,
    sync_point: Site,
    guard: &Guard,
    group: &str,
) {
    // The diagnostic goes in the function that contains the condition.
    let site =
        trace.outward(sync_point).find(|it| it.call == guard.site.call).unwrap_or(sync_point);
    let source = report.source();
    let name = source.text(source[sync_point.range.first]);
    let what = match site == sync_point {
        true => format!("this `{name}`"),
        false => format!("the `{name}` in {}", report.quote(site.range.first)),
    };
    let when = if guard.holds == Holds::InEarlierIteration { " in every round" } else { "" };
    let message = format!(
        "Not all work-items of a {group} reach {what}{when}, because {} differs between them. The kernel may hang.",
        report.quote(guard.site.range),
    );
    let origin =
        trace.terms[guard.condition].origin.filter(|it| !guard.site.range.contains(it.first));
    let origin =
        origin.map(|it| (source.display(it), format!("It depends on {}.", report.quote(it))));
    let diagnostic = report.add_at_site(Rule::DivergentBarrier, trace, site, message);
    let context = std::mem::take(&mut diagnostic.notes);
    diagnostic
        .add_note(source.display(guard.site.range), "This condition differs between work-items.");
    if let Some((span, message)) = origin {
        diagnostic.add_note(span, message);
    }
    if let Some(exit) = guard.exit {
        diagnostic.add_note(source.display(exit), "Some of them leave here.");
    }
    if site != sync_point {
        diagnostic.add_note(source.display(sync_point.range), format!("The `{name}` is here."));
    }
    diagnostic.notes.extend(context);
}
