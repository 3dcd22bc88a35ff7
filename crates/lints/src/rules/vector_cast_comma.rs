//! `(1, 2, 3, 4)` where a vector literal was meant.
//!
//! Without a vector type in front, the parentheses hold C's comma operator. It yields its last operand, which then fills
//! every component. The quick fix adds the type.
//!
//! Bad:
//!
//! ```c
//! kernel void tint(global float4 *pixels) {
//!     float4 weights = (0.3f, 0.6f, 0.1f, 1.0f);
//!     pixels[get_global_id(0)] *= weights;
//! }
//! ```
//!
//! Good:
//!
//! ```c
//! kernel void tint(global float4 *pixels) {
//!     float4 weights = (float4)(0.3f, 0.6f, 0.1f, 1.0f);
//!     pixels[get_global_id(0)] *= weights;
//! }
//! ```

use sema::{Edit, Fix, Model, Span, SymbolKind, Type};
use syntax::tree::{ExprId, ExprKind, Node};

use crate::Rule;
use crate::report::Report;
use crate::survey::Visit;

pub(crate) fn check(report: &mut Report<'_>, model: &Model, Visit { expr, parent, .. }: Visit) {
    let tree = model.tree();
    let parent = parent.map(|it| (it, tree[it].kind));
    if matches!(parent, Some((_, ExprKind::Paren(_)))) {
        return;
    }
    let comma = tree.without_parens(expr);
    let ExprKind::Comma(list) = tree[comma].kind else { return };
    let cast = parent.filter(|(_, kind)| match kind {
        ExprKind::VectorLiteral { elements, .. } => elements.len() == 1,
        kind => matches!(kind, ExprKind::Cast { .. }),
    });
    let wanted = cast.map(|(it, _)| model.type_of(it)).or(model.converted_type(expr));
    let Some((wanted, (_, width))) =
        wanted.and_then(|it| Some((it.unqualified(), model.shape(it)?)))
    else {
        return;
    };
    let Some((&last, dropped)) = tree[list].split_last() else { return };
    if width == 1 || dropped.iter().any(|&it| has_effect(model, it)) {
        return;
    }
    let name = model.type_text(wanted);
    let message = format!(
        "This is the comma operator, not a `{name}` literal: every component becomes {}.",
        report.quote(tree[last].range)
    );
    let source = report.source();
    let width_of = |ty: Type| model.shape(ty).map_or(0, |shape| usize::from(shape.1));
    let fits = tree[list].iter().map(|&it| width_of(model.type_of(it))).sum::<usize>()
        == usize::from(width);
    let diagnostic = report.add(Rule::VectorCastComma, source.display(tree[expr].range), message);
    let inner = source
        .editable(tree[comma].range.first.previous())
        .zip(source.editable(tree[comma].range.last.next()));
    let is_closer = |it: Span| source.file(it.file).text[it.range()] == *")";
    let Some((open, close)) = inner.filter(|it| fits && is_closer(it.1)) else { return };
    let title = format!("Make it a `{name}` literal");
    match cast {
        Some((_, ExprKind::VectorLiteral { .. }))
            if tree[expr].range.first.next() == tree[comma].range.first =>
        {
            diagnostic.fixes.push(Fix {
                title,
                edits: [open, close].map(|span| Edit { span, text: String::new() }).into(),
            });
        }
        _ => {
            _ = diagnostic.add_fix(
                title,
                Some(Span { end: open.start, ..open }),
                format!("({name})"),
            )
        }
    }
}

/// Whether there is a reason to evaluate it and drop its value. Of a long operand only the start is looked at.
fn has_effect(model: &Model, expr: ExprId) -> bool {
    model.tree().walk(Node::Expr(expr)).take(256).any(|node| match node {
        Node::Stmt(_) => true,
        Node::Expr(part) => match model.tree()[part].kind {
            ExprKind::Assign { .. } => true,
            ExprKind::Unary { op, .. } => op.is_step(),
            ExprKind::Cast { .. } => model.kind(model.type_of(part)) == sema::TypeKind::Void,
            ExprKind::Call { arguments, .. } => {
                let takes_pointer = model.tree()[arguments]
                    .iter()
                    .any(|&it| model.pointee(model.type_of(it)).is_some());
                let is_known = model.callee(part).is_some_and(|callee| {
                    matches!(
                        model[callee.symbol].kind,
                        SymbolKind::BuiltInFunction | SymbolKind::Function
                    )
                });
                takes_pointer || !is_known || model.shape(model.type_of(part)).is_none()
            }
            _ => false,
        },
    })
}
