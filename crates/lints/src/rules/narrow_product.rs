//! A product is computed in 32 bits, and only then widened to 64.
//!
//! The wide type shows that the number may be large, but the product has wrapped by then. The quick fix widens its first
//! factor.
//!
//! Bad:
//!
//! ```c
//! kernel void starts(global ulong *start, uint rows, uint columns) {
//!     uint slice = get_global_id(0);
//!     start[slice] = slice * rows * columns;
//! }
//! ```
//!
//! Good:
//!
//! ```c
//! kernel void starts(global ulong *start, uint rows, uint columns) {
//!     uint slice = get_global_id(0);
//!     start[slice] = (ulong)slice * rows * columns;
//! }
//! ```
//!
//! It needs two factors that are not constant, or three for a `size_t`, a sum or an argument, which are often
//! wide by habit. It cannot see a
//! product that is first kept in a variable.

use sema::{Model, Span};
use syntax::tree::{BinaryOp, ExprId, ExprKind};

use crate::{Rule, report::Report, survey::Visit};

/// How far into an expression the product is looked for.
const MAX_DEPTH: u32 = 6;

pub(crate) fn check(report: &mut Report<'_>, model: &Model, Visit { expr, parent, .. }: Visit) {
    let tree = model.tree();
    if !matches!(tree[expr].kind, ExprKind::Binary { .. } | ExprKind::Paren(_))
        || integer_size(model, model.type_of(expr)) != Some(4)
    {
        return;
    }
    let wide = match parent.map(|it| (it, tree[it].kind)) {
        Some((cast, ExprKind::Cast { .. })) => Some(model.type_of(cast)),
        Some((_, ExprKind::Index { .. })) => None,
        Some((sum, ExprKind::Binary { .. } | ExprKind::Assign { .. }))
            if model.pointee(model.type_of(sum)).is_some() =>
        {
            None
        }
        Some((_, ExprKind::Binary { op, .. })) if op != BinaryOp::Add => None,
        _ => model.converted_type(expr),
    };
    let Some(wide) = wide
        .filter(|it| integer_size(model, *it) == Some(8))
        .map(|it| model.type_text(it.unqualified()))
    else {
        return;
    };
    let is_deliberate = !wide.ends_with("_t")
        && !matches!(
            parent.map(|it| tree[it].kind),
            Some(ExprKind::Binary { .. } | ExprKind::Call { .. })
        );
    let Some((product, first)) = find(model, expr, if is_deliberate { 2 } else { 3 }, MAX_DEPTH)
    else {
        return;
    };
    let message = format!(
        "{} is computed in 32 bits, and may wrap before it becomes a `{wide}`. Widen a factor first.",
        report.quote(tree[product].range)
    );
    let start = report
        .written(tree[product].range)
        .and(report.written(tree[first].range))
        .map(|(it, _)| Span { end: it.start, ..it });
    report.add(Rule::NarrowProduct, report.span(tree[product].range), message).add_fix(
        format!("Multiply as `{wide}`"),
        start,
        format!("({wide})"),
    );
}

fn integer_size(model: &Model, ty: sema::Type) -> Option<usize> {
    model
        .shape(ty)
        .filter(|(scalar, width)| *width == 1 && !scalar.is_float())
        .map(|it| it.0.size())
}

/// A product among the terms of a sum that has so many large factors, with its first factor.
fn find(model: &Model, expr: ExprId, needed: usize, depth: u32) -> Option<(ExprId, ExprId)> {
    let expr = model.tree().without_parens(expr);
    match model.tree()[expr].kind {
        ExprKind::Binary { op: BinaryOp::Add, left, right } => {
            [left, right].into_iter().find_map(|it| find(model, it, needed, depth.checked_sub(1)?))
        }
        ExprKind::Binary { op: BinaryOp::Multiply, left, .. } => {
            let leftmost = |it: &ExprId| match model.tree()[*it].kind {
                ExprKind::Binary { left, .. } => Some(left),
                _ => None,
            };
            let first = std::iter::successors(Some(left), leftmost).last()?;
            (large_factors(model, expr, depth) >= needed).then_some((expr, first))
        }
        _ => None,
    }
}

/// Those that have 32 bits and are not constant.
fn large_factors(model: &Model, expr: ExprId, depth: u32) -> usize {
    let expr = model.tree().without_parens(expr);
    match model.tree()[expr].kind {
        _ if model.value(expr).is_some() => 0,
        ExprKind::Binary { op: BinaryOp::Multiply, left, right } if depth > 0 => {
            [left, right].into_iter().map(|it| large_factors(model, it, depth - 1)).sum()
        }
        ExprKind::Binary {
            op: BinaryOp::BitAnd | BinaryOp::Remainder | BinaryOp::ShiftRight,
            ..
        } => 0,
        _ => usize::from(integer_size(model, model.type_of(expr)) == Some(4)),
    }
}
