//! The flaws that cost a kernel enough to be worth mending, each with its remedy.

use std::{cmp::Reverse, collections::BTreeMap};

use base::{Code, Slowdown};
use project::{Diagnostic, Note, Severity};
use protocol::runs::{GpuModel, Pattern, text};
use simulator::{ACCESS_CYCLES, AccessCounts, AccessKey, BranchCounts, MemoryKind, Request, Site};

use super::counting::Counted;

/// A flaw is told only if it makes up this share of its kernel's cost.
const MIN_SHARE: f64 = 0.1;
/// An access is flawed from about twice the transactions that it needs.
const MIN_FACTOR: f64 = 1.9;
/// A table up to this size stays in the first cache.
const CACHED_BYTES: u64 = 4096;
/// A compiler runs both ways of a branch this short without jumping.
const PREDICATED_CYCLES: u64 = 4;
const WORD_BYTES: u64 = 4;
const MAX_NOTES: usize = 4;

/// A pattern's `problem` is still to be set.
pub(super) type Finding = (Diagnostic, Option<Pattern>);

/// The costliest first.
pub(super) fn of(steps: &[Counted<'_>], model: &GpuModel) -> Vec<Finding> {
    let mut found: Vec<(f64, Finding)> = Vec::new();
    for step in steps {
        let own = accesses(step, model).chain(branches(step, model));
        found.extend(own.map(|(cycles, finding)| (cycles * step.scale(), finding)));
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut distinct: Vec<Finding> = Vec::new();
    for (_, finding) in found {
        if !distinct.iter().any(|(it, _)| (it.code, &it.span) == (finding.0.code, &finding.0.span))
        {
            distinct.push(finding);
        }
    }
    distinct
}

/// One finding for the reads of a buffer or an array, and one for its writes. Each has the cycles that it wastes.
fn accesses<'a>(
    step: &'a Counted<'_>,
    model: &'a GpuModel,
) -> impl Iterator<Item = (f64, Finding)> + 'a {
    let mut flawed: BTreeMap<_, Vec<(&AccessKey, &AccessCounts)>> = BTreeMap::new();
    for (key, counts) in step.counts.accesses.iter().filter(|it| is_flawed(step, it.0, it.1, model))
    {
        flawed
            .entry((key.describe(&step.launch).0, key.is_write, key.kind))
            .or_default()
            .push((key, counts));
    }
    flawed.into_values().filter_map(move |mut sites| {
        sites.sort_by_key(|(key, counts)| (Reverse(counts.transactions - counts.fewest), **key));
        let waste = (ACCESS_CYCLES
            * sites.iter().map(|it| it.1.transactions - it.1.fewest).sum::<u64>())
            as f64;
        let (key, request) = (
            sites[0].0,
            sites[0].1.worst.as_ref().filter(|_| waste >= MIN_SHARE * step.cost() as f64)?,
        );
        let (slowdown, message) = match key.kind {
            MemoryKind::Global => (Slowdown::Uncoalesced, uncoalesced(step, key, request, model)),
            MemoryKind::Local => (Slowdown::BankConflict, bank_conflict(step, key, request)),
        };
        let mut diagnostic = warning(step, key.site, slowdown, message);
        for place in sites.iter().map(|it| step.place(it.0.site)) {
            let is_new =
                place != diagnostic.span && diagnostic.notes.iter().all(|it| it.span != place);
            if is_new && diagnostic.notes.len() < MAX_NOTES {
                diagnostic.notes.push(Note { span: place, message: "here too".to_owned() });
            }
        }
        let offsets = request.offsets.iter().map(|it| it.1).collect();
        let pattern = Pattern {
            problem: 0,
            is_local: key.kind == MemoryKind::Local,
            offsets,
            size: request.size,
        };
        Some((waste, (diagnostic, Some(pattern))))
    })
}

fn is_flawed(step: &Counted<'_>, key: &AccessKey, counts: &AccessCounts, model: &GpuModel) -> bool {
    let exceeds = |needed: u64| counts.transactions as f64 >= MIN_FACTOR * needed as f64;
    if key.kind == MemoryKind::Local {
        return exceeds(counts.fewest);
    }
    // Fewer transactions than a row of words takes, as for a few broadcasts, cost nothing that could be measured.
    let of_a_row = counts.requests * (model.warp_width * WORD_BYTES).div_ceil(model.sector_bytes);
    // The members of a small struct, one after the other, are served from the cache or merged into one access.
    let is_small_step =
        counts.worst.as_ref().and_then(stride).is_some_and(|it| it <= 4 * WORD_BYTES);
    let is_merged = is_small_step && counts.used_bytes * 4 >= counts.touched_bytes * 3;
    exceeds(counts.fewest.max(of_a_row))
        && !is_merged
        && key.describe(&step.launch).1 > CACHED_BYTES
}

/// The distance in bytes between most neighbouring work-items' accesses, if they have one.
fn stride(request: &Request) -> Option<u64> {
    let mut distances = Vec::from_iter(
        request.offsets.windows(2).map(|it| it[0].1.abs_diff(it[1].1)).filter(|it| *it > 0),
    );
    distances.sort_unstable();
    let commonest = distances.chunk_by(|a, b| a == b).max_by_key(|it| it.len())?;
    (commonest.len() * 2 > distances.len()).then_some(commonest[0])
}

/// Such as "Neighbouring work-items read `a` 16 KiB apart".
fn how_far_apart(step: &Counted<'_>, key: &AccessKey, request: &Request) -> String {
    let (name, verb) = (key.describe(&step.launch).0, if key.is_write { "write" } else { "read" });
    let distance = stride(request)
        .map_or("at scattered places".to_owned(), |it| format!("{} apart", text::bytes(it)));
    format!("Neighbouring work-items {verb} `{name}` {distance}")
}

fn uncoalesced(step: &Counted<'_>, key: &AccessKey, request: &Request, model: &GpuModel) -> String {
    let range = step.launch.range();
    let has_opposite = step.counts.accesses.iter().any(|(other, counts)| {
        other.kind == MemoryKind::Global
            && other.is_write != key.is_write
            && counts.fewest > 0
            && !is_flawed(step, other, counts, model)
    });
    let remedy = match stride(request) {
        None => "Order the data, or the work-items, so that neighbours use neighbouring elements.",
        Some(_) if range.local[0] < 8 && range.global[0] >= 8 && range.dimensions > 1 => {
            "A warp runs along the first dimension, so make the work-group at least 16 wide there."
        }
        Some(bytes) if bytes <= 64 => {
            "If it holds structs or interleaved values, give each member an array of its own. If each work-item takes a \
             run of elements, let it step by `get_global_size(0)` instead."
        }
        Some(_) if range.dimensions > 1 && has_opposite => {
            "Let `get_global_id(0)` run along the row. If another access needs the other order, go through a tile in local memory."
        }
        Some(_) if range.dimensions > 1 => "Let `get_global_id(0)` run along the row.",
        Some(_) => {
            "Let neighbouring work-items take neighbouring elements: transpose the data, or let each step by `get_global_size(0)`."
        }
    };
    let Request { transactions, fewest, .. } = request;
    format!(
        "{}: {transactions} transactions where {fewest} would do. {remedy}",
        how_far_apart(step, key, request)
    )
}

fn bank_conflict(step: &Counted<'_>, key: &AccessKey, request: &Request) -> String {
    let remedy = match (stride(request), key.describe(&step.launch).2) {
        (Some(bytes), Some(row)) if bytes.is_multiple_of(row) => {
            "Pad each row of the array with one more element."
        }
        (Some(_), _) => {
            "Let them take neighbouring elements, or pad the array so that they are an odd number of words apart."
        }
        (None, _) => {
            "Let them take neighbouring elements, or pad the array so that they fall into different banks."
        }
    };
    let Request { transactions, fewest, .. } = request;
    let start = how_far_apart(step, key, request);
    format!(
        "{start}, which puts several in one bank: {transactions} passes where {fewest} would do. {remedy}"
    )
}

/// A branch that only keeps a warp's last work-items out, as at an edge, is no finding.
fn branches<'a>(
    step: &'a Counted<'_>,
    model: &'a GpuModel,
) -> impl Iterator<Item = (f64, Finding)> + 'a {
    let mut all = Vec::from_iter(&step.counts.branches);
    all.sort_by_key(|it| it.0);
    all.into_iter().filter_map(move |(site, counts)| {
        let BranchCounts { visits, splits, ragged_splits, repeated_splits, idle_cycles: [first, second] } = *counts;
        let (idle, advice) = match () {
            () if repeated_splits * 2 > splits => (first + second, "They leave the loop at different times. Give neighbours similar amounts of work."),
            () if ragged_splits * 2 > splits => (first + second, "Choose the work-items so that neighbours go the same way, as `id < n` does and `id % 2` does not."),
            () => (2 * first.min(second), "The warp runs both ways in turn. Let whole warps go the same way, or compute what the ways share once."),
        };
        let waste = idle as f64 / model.warp_width as f64;
        let share = waste / step.cost() as f64;
        (share >= 1.5 * MIN_SHARE && waste > (PREDICATED_CYCLES * (splits - repeated_splits)) as f64).then(|| {
            let message = format!(
                "The work-items of a warp part here {} of the time, and wait for each other for {} of the kernel's cycles. {advice}",
                text::percent((splits as f64 / visits as f64).max(0.01)),
                text::percent(share.min(1.0))
            );
            (waste, (warning(step, *site, Slowdown::DivergentBranch, message), None))
        })
    })
}

fn warning(step: &Counted<'_>, site: Site, slowdown: Slowdown, message: String) -> Diagnostic {
    Diagnostic::new(Severity::Warning, step.place(site), message).with_code(Code::Slow(slowdown))
}
