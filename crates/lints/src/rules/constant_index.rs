//! A constant index outside its array or vector, or a work-item dimension above 2.
//!
//! Nothing checks an index on a device: the access silently hits another variable. Dimensions count from 0, and
//! `get_global_id(3)` is always 0.
//!
//! Bad:
//!
//! ```c
//! kernel void last(global float *out) {
//!     float weights[3] = {0.25f, 0.5f, 0.25f};
//!     out[get_global_id(0)] = weights[3];
//! }
//! ```
//!
//! Good:
//!
//! ```c
//! kernel void last(global float *out) {
//!     float weights[3] = {0.25f, 0.5f, 0.25f};
//!     out[get_global_id(0)] = weights[2];
//! }
//! ```

use sema::{Length, Model, TypeKind, Value};
use syntax::tree::{ExprId, ExprKind};

use crate::Rule;
use crate::report::Report;
use crate::survey::{Usage, Visit};

pub(crate) fn check_index(
    report: &mut Report<'_>,
    model: &Model,
    visit: Visit,
    base: ExprId,
    index: ExprId,
) {
    let tree = model.tree();
    let length = match model.kind(model.type_of(base)) {
        // A last field such as `data[1]` is the C89 idiom for a flexible array member.
        TypeKind::Array(_, Length::Known(0 | 1)) if is_last_field(model, base) => return,
        TypeKind::Array(_, Length::Known(length)) => i128::from(length),
        TypeKind::Vector(_, width) => i128::from(width),
        _ => return,
    };
    let Some(Value::Int(value)) = model.value(index) else { return };
    // The address just past the end is allowed.
    let is_address = visit.usage == Usage::Escape
        && visit
            .parent
            .is_some_and(|it| matches!(tree[it].kind, ExprKind::Unary { .. } | ExprKind::Paren(_)));
    if (0..length + i128::from(is_address)).contains(&value) {
        return;
    }
    let plural = if length == 1 { "" } else { "s" };
    let message = format!(
        "The index {value} is outside {}, which has {length} element{plural}.",
        report.quote(tree[base].range)
    );
    let declared =
        model.referent(base).and_then(|it| model[it].name_token).map(|it| report.span(it));
    let diagnostic = report.add(Rule::ConstantIndex, report.span(tree[index].range), message);
    if let Some(span) = declared {
        diagnostic.add_note(span, "It is declared here.");
    }
}

fn is_last_field(model: &Model, array: ExprId) -> bool {
    let last =
        |field: sema::SymbolId| Some(model.record(model[field].container?)?.fields.last()?.symbol);
    model.referent(array).is_some_and(|field| {
        model[field].kind == sema::SymbolKind::Field && last(field) == Some(field)
    })
}

pub(crate) fn check_dimension(report: &mut Report<'_>, model: &Model, arguments: &[ExprId]) {
    if let &[dimension] = arguments
        && let Some(Value::Int(value)) = model.value(dimension)
        && !(0..3).contains(&value)
    {
        let message = format!("There is no dimension {value}. The dimensions are 0, 1 and 2.");
        report.add(Rule::ConstantIndex, report.span(model.tree()[dimension].range), message);
    }
}
