//! The names of parameters, shown before a call's arguments.

use std::ops::Range;

use sema::{Model, SymbolKind};
use syntax::tree::{ExprId, ExprKind, Node};
use syntax::{Span, TokenId};

use crate::{Document, overloads, text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint {
    pub argument: Span,
    pub parameter: String,
}

pub fn hints(document: &Document, range: Range<usize>) -> Vec<Hint> {
    let source = document.source();
    let mut hints = Vec::new();
    for function in document.model().functions().filter(|it| it.body.is_some()) {
        let span = source.display(document.model().tree()[function.declaration].range);
        let is_in_view = span.range().start <= range.end && range.start <= span.range().end;
        let body = (span.file == document.file && is_in_view)
            .then(|| document.analysis.body(function.symbol));
        let Some(body) = body.flatten() else { continue };
        for node in body.model.tree().walk(Node::Stmt(body.root)) {
            if let Node::Expr(call) = node {
                hints.extend(hints_of_call(document, body.model, call).unwrap_or_default());
            }
        }
    }
    hints.retain(|it| (range.start..=range.end).contains(&it.argument.range().start));
    hints.sort_by_key(|it| it.argument);
    hints.dedup_by_key(|it| it.argument.start);
    hints
}

fn hints_of_call(document: &Document, model: &Model, call: ExprId) -> Option<Vec<Hint>> {
    let (source, tree) = (document.source(), model.tree());
    let ExprKind::Call { callee, arguments } = tree[call].kind else { return None };
    let is_written =
        |token: TokenId| source.editable(token).is_some_and(|it| it.file == document.file);
    let arguments = &tree[arguments];
    if arguments.is_empty() || !is_written(tree[callee].range.last.next()) {
        return None;
    }
    let names = parameter_names(model, model.referent(callee)?, arguments)?;
    let hint = |(argument, parameter): (&ExprId, String)| {
        let range = tree[*argument].range;
        let span = source.display(range);
        // One macro may supply several arguments, and then the comma between them is not written in this file.
        let is_own = is_written(range.first.previous()) && is_written(range.last.next());
        let is_informative = !parameter.is_empty() && !repeats(document.text_of(span), &parameter);
        let is_typed = !matches!(tree[*argument].kind, ExprKind::Error);
        (is_own && is_informative && is_typed).then_some(Hint { argument: span, parameter })
    };
    Some(arguments.iter().zip(names).filter_map(hint).collect())
}

/// A name is empty where a hint would say nothing.
fn parameter_names(
    model: &Model,
    callee: sema::SymbolId,
    arguments: &[ExprId],
) -> Option<Vec<String>> {
    if model[callee].kind != SymbolKind::BuiltInFunction {
        let parameters = &model.function(callee)?.parameters;
        return Some(parameters.iter().map(|it| model.name(*it).to_owned()).collect());
    }
    let function = reference::function(model.name(callee))?;
    let signature = overloads::best_signature(function, model, arguments, arguments.len())?;
    let parameters = function.signatures().swap_remove(signature).parameters;
    let name = |parameter: &String| {
        let name = &parameter[text::word_start(parameter, parameter.len())..];
        let is_informative = parameters.len() > 1 && name.len() > 1 && name != "format";
        if is_informative { name.to_owned() } else { String::new() }
    };
    Some(parameters.iter().map(name).collect())
}

/// Whether the argument ends in the parameter's name, as `&body.mass` or `in_width` do.
fn repeats(argument: &str, parameter: &str) -> bool {
    let last = argument[text::word_start(argument, argument.len())..].to_lowercase();
    let rest = last.strip_suffix(parameter.trim_matches('_').to_lowercase().as_str());
    rest.is_some_and(|it| it.is_empty() || it.ends_with('_'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::Fixture;

    #[track_caller]
    fn check(fixture: &str) {
        let fixture = Fixture::new(fixture);
        let document = fixture.document();
        let found = hints(&document, 0..usize::MAX).into_iter();
        fixture.assert_spans(&document, found.map(|it| (it.argument, it.parameter)));
    }

    #[test]
    fn names_the_arguments_that_do_not_name_themselves() {
        check(
            r#"
void blur(int radius, int width);
void f(int width, float v) {
    blur(1 + 2, width);
      // ^^^^^ radius
    clamp(v, 0.0f,    1.0f); sin(v); get_global_id(0);
          // ^^^^ low ^^^^ high
}
"#,
        );
    }

    #[test]
    fn an_argument_that_is_not_typed_yet_has_no_hint() {
        check("void blur(int radius, int width);\nvoid f(int radius) { blur(radius, ); }");
    }

    #[test]
    fn hints_only_where_the_call_is_written() {
        check(
            r#"
void blur(int radius, int width);
#define BOTH 1, 2
#define SMALL blur(1, 2)
#define TWICE(x) x; x
#define TWO 2
void f() {
    blur(BOTH); SMALL;
    TWICE(blur(1,       TWO));
            // ^ radius ^^^ width
}
"#,
        );
    }
}
