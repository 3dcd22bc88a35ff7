//! A variable that is read before anything is stored in it.
//!
//! Private and local memory start with whatever was there before. That is often zero on a CPU and something else on a
//! GPU. The rule marks a read that no assignment can precede, and one that follows a lone `if` around the only
//! assignment.
//!
//! Bad:
//!
//! ```c
//! kernel void row_sums(global const float *matrix, global float *sums, int width) {
//!     float sum;
//!     for (int x = 0; x < width; x++) sum += matrix[get_global_id(0) * width + x];
//!     sums[get_global_id(0)] = sum;
//! }
//! ```
//!
//! Good:
//!
//! ```c
//! kernel void row_sums(global const float *matrix, global float *sums, int width) {
//!     float sum = 0.0f;
//!     for (int x = 0; x < width; x++) sum += matrix[get_global_id(0) * width + x];
//!     sums[get_global_id(0)] = sum;
//! }
//! ```

use sema::{AddressSpace, Body, TypeKind};
use syntax::tree::{ExprId, Storage};

use crate::Rule;
use crate::report::Report;
use crate::survey::{Mention, RegionKind, Survey, Usage, Variable};

pub(crate) fn check(report: &mut Report<'_>, Body { model, .. }: Body<'_>, survey: &Survey) {
    for variable in survey.variables.iter().filter(|_| !survey.has_labels) {
        let (Some(mentions), symbol) = (&variable.mentions, &model[variable.symbol]) else {
            continue;
        };
        let is_read = |mention: &Mention| {
            matches!(mention.usage, Usage::Read | Usage::Update)
                && !survey.regions[mention.region].is_dead
        };
        let Some(first) = mentions.iter().position(is_read) else { continue };
        let (read, (before, after)) = (mentions[first], mentions.split_at(first));
        let is_handle = matches!(model.kind(symbol.ty), TypeKind::Opaque(_));
        if is_handle || matches!(symbol.storage, Some(Storage::Static | Storage::Extern)) {
            continue;
        }
        let mut earlier = before.iter().filter(|it| is_store(it));
        let skipped = match (symbol.ty.address_space(), earlier.next(), earlier.next()) {
            // Another work-item may be anywhere in the kernel.
            (Some(AddressSpace::Local), ..) if !mentions.iter().any(is_store) => None,
            (None | Some(AddressSpace::Private), None, _)
                if !may_be_loop_carried(survey, variable, read, after) =>
            {
                None
            }
            (None | Some(AddressSpace::Private), Some(only), None) => {
                match bypass(survey, variable, *only, read) {
                    Some(condition) if model.value(condition).is_none() => Some(condition),
                    _ => continue,
                }
            }
            _ => continue,
        };
        let (name, source) = (model.name(variable.symbol), report.source());
        let message = match skipped {
            Some(condition) => format!(
                "`{name}` has no value here when {} is false.",
                report.quote(model.tree()[condition].range)
            ),
            None => format!("`{name}` is read before it has a value."),
        };
        let diagnostic = report.add(Rule::Uninitialized, source.display(read.token), message);
        if let Some(token) = symbol.name_token {
            diagnostic.add_note(source.display(token), "It is declared here, without one.");
        }
    }
}

fn is_store(mention: &Mention) -> bool {
    matches!(mention.usage, Usage::Write | Usage::Escape)
}

/// Whether the read may happen only in a later iteration of a loop, after a store further down.
fn may_be_loop_carried(
    survey: &Survey,
    variable: &Variable,
    read: Mention,
    after: &[Mention],
) -> bool {
    let is_loop = |region: &usize| survey.regions[*region].kind == RegionKind::Loop;
    let around_condition = survey.regions_within(read.region, variable.region).skip_while(is_loop);
    let Some(outermost) = around_condition.filter(is_loop).last() else { return false };
    // Mentions are in order, so if any store is in the loop, the first is.
    let store = after.iter().find(|it| is_store(it));
    store.is_some_and(|store| {
        survey.regions_within(store.region, variable.region).any(|region| region == outermost)
    })
}

/// The condition whose being false leads past the store and straight to the read.
fn bypass(survey: &Survey, variable: &Variable, store: Mention, read: Mention) -> Option<ExprId> {
    let region = survey.regions[store.region];
    let RegionKind::Then { condition, has_else } = region.kind else { return None };
    let is_next = if has_else {
        read.region == store.region + 1
    } else {
        read.region == variable.region && read.jumps == store.jumps
    };
    (is_next && region.parent == variable.region).then_some(condition)
}
