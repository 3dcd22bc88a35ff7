//! A literal such as `0.5` that drags `float` arithmetic into `double`.
//!
//! Without an `f`, a literal is a `double`, and so is everything that it touches. Most GPUs compute that many times more
//! slowly, and one without `double` gives other results. The quick fix adds the `f`, to one expression or to the whole
//! file.
//!
//! Bad:
//!
//! ```c
//! kernel void dim(global float *data) {
//!     data[get_global_id(0)] = 0.3 * data[get_global_id(0)];
//! }
//! ```
//!
//! Good:
//!
//! ```c
//! kernel void dim(global float *data) {
//!     data[get_global_id(0)] = 0.3f * data[get_global_id(0)];
//! }
//! ```
//!
//! An expression with a `double` variable or cast in it, or whose result is kept as a `double`, is left alone.

use reference::BuiltIn;
use sema::{Edit, Fix, Model, Scalar, SymbolKind, Type, TypeKind, Value};
use syntax::TokenId;
use syntax::tree::{ExprId, ExprKind, UnaryOp};

use crate::Rule;
use crate::report::Report;
use crate::survey::Visit;

/// In a longer expression, each literal's fix changes only that literal.
const MAX_FIXED_TOGETHER: usize = 32;

pub(crate) fn check(report: &mut Report<'_>, model: &Model, Visit { expr, parent, .. }: Visit) {
    let tree = model.tree();
    let (operands, mut has_float, mut computes) = match tree[expr].kind {
        ExprKind::Binary { op, left, right }
            if op.is_comparison() && (is_double(model, left) || is_double(model, right)) =>
        {
            (vec![left, right], false, true)
        }
        ExprKind::Assign { op: Some(_), target, value }
            if is_double(model, value) && is_float(model, model.type_of(target)) =>
        {
            (vec![value], true, true)
        }
        _ if is_double(model, expr) && model.value(expr).is_none() => {
            let cast = parent.filter(|&parent| {
                matches!(tree[parent].kind, ExprKind::Cast { .. } | ExprKind::VectorLiteral { .. })
            });
            let Some(result) = cast.map(|it| model.type_of(it)).or(model.converted_type(expr))
            else {
                return;
            };
            let is_operand = parent
                .is_some_and(|it| matches!(tree[it].kind, ExprKind::Assign { op: Some(_), .. }));
            if model.shape(result).is_none_or(|it| it.0 == Scalar::Double)
                || is_operand && is_float(model, result)
            {
                return;
            }
            (vec![expr], is_float(model, result), false)
        }
        _ => return,
    };
    let (mut pending, mut literals, mut has_variable) =
        (operands, Vec::new(), matches!(tree[expr].kind, ExprKind::Assign { .. }));
    while let Some(part) = pending.pop() {
        if !is_double(model, part) {
            let is_variable = model.value(part).is_none();
            has_variable |= is_variable;
            has_float |= is_variable && is_float(model, model.type_of(part));
            continue;
        }
        match tree[part].kind {
            ExprKind::Number if fits_float(model.value(part)) => {
                literals.push(tree[part].range.first)
            }
            ExprKind::Paren(inner)
            | ExprKind::Unary { op: UnaryOp::Plus | UnaryOp::Negate, operand: inner } => {
                pending.push(inner)
            }
            ExprKind::Binary { left, right, .. } => {
                computes |= model.value(part).is_none();
                pending.extend([right, left]);
            }
            ExprKind::Conditional { then: Some(then), otherwise, .. } => {
                pending.extend([otherwise, then])
            }
            ExprKind::Call { arguments, .. } if is_generic_math(model, part, &tree[arguments]) => {
                pending.extend(&tree[arguments])
            }
            _ => return,
        }
    }
    if has_float && has_variable && computes {
        mark(report, &literals);
    }
}

fn is_double(model: &Model, expr: ExprId) -> bool {
    model.kind(model.type_of(expr)) == TypeKind::Scalar(Scalar::Double)
}

fn is_float(model: &Model, ty: Type) -> bool {
    model.shape(ty).is_some_and(|it| matches!(it.0, Scalar::Float | Scalar::Half))
}

fn fits_float(value: Option<Value>) -> bool {
    matches!(value, Some(Value::Float(it)) if it == 0.0 || (it as f32).is_normal())
}

/// Whether the call gives a `double` only because it is given one.
fn is_generic_math(model: &Model, call: ExprId, arguments: &[ExprId]) -> bool {
    model.callee(call).is_some_and(|callee| {
        model[callee.symbol].kind == SymbolKind::BuiltInFunction
            && reference::function(model.name(callee.symbol)).map(reference::Function::id)
                != Some(BuiltIn::Conversion)
    }) && arguments.iter().any(|&it| is_double(model, it))
}

fn mark(report: &mut Report<'_>, literals: &[TokenId]) {
    let all: Option<Vec<Edit>> = literals.iter().map(|&it| edit(report, it)).collect();
    for &literal in literals {
        let written = report.quote(literal);
        let mut edits = match &all {
            Some(all) if all.len() <= MAX_FIXED_TOGETHER => all.clone(),
            _ => Vec::from_iter(edit(report, literal)),
        };
        edits.sort_by_key(|it| it.span);
        edits.dedup();
        let source = report.source();
        let is_written_out = source.editable(literal).is_some();
        let message = match is_written_out || is_built_in_constant(report, literal) {
            true => format!(
                "{written} is a `double`, so this `float` arithmetic is done in double precision."
            ),
            false => format!(
                "{written} brings in the `double` `{}`, so `float` arithmetic is done in double precision.",
                source.text(source[literal])
            ),
        };
        let diagnostic = report.add(Rule::DoublePromotion, source.display(literal), message);
        if !is_written_out {
            diagnostic.add_note(source.spelling(literal), "The literal is here.");
        }
        let title = if edits.len() == 1 {
            "Make the literal a `float`"
        } else {
            "Make the literals of this expression `float`"
        };
        diagnostic
            .fixes
            .extend((!edits.is_empty()).then(|| Fix { title: title.to_owned(), edits }));
    }
}

/// `M_PI` and similar constants, each of which has a `float` version that ends in `_F`.
fn is_built_in_constant(report: &Report<'_>, literal: TokenId) -> bool {
    let source = report.source();
    let token = source[literal];
    token.file == sema::FileId::BUILT_IN
        && token.expansion.is_some_and(|it| source.text(source[it].name).starts_with("M_"))
}

/// A literal in a macro is changed in its definition.
fn edit(report: &Report<'_>, literal: TokenId) -> Option<Edit> {
    let source = report.source();
    let (token, suffix) = match is_built_in_constant(report, literal) {
        true => (source[source[literal].expansion?].name, "_F"),
        false => (source[literal], "f"),
    };
    let span = source.token_spelling(token);
    let has_suffix = suffix == "f" && source.text(token).ends_with(['l', 'L']);
    (span.file == report.file && !token.is_synthetic() && !has_suffix)
        .then(|| Edit { span: span.after(), text: suffix.to_owned() })
}
