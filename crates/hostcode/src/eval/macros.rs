//! C's macros. A call evaluates the macro's body, and each use of a parameter evaluates its argument again.

use host::Language;

use super::Evaluator;
use crate::{
    ast::{Call, Definition, Expr, ExprKind, Macro, Name, Span, Stmt},
    parse::macro_body,
    text::Text,
    value::{Place, Value},
};

/// A macro call whose body is being evaluated.
pub(super) struct Expansion<'a> {
    parameters: &'a [Name],
    arguments: &'a [(Option<Name>, Expr)],
    /// The expansion that the call is written in.
    pub(super) parent: Option<usize>,
    pub(super) call: Span,
}

/// An expression that a name stands for.
#[derive(Clone, Copy)]
pub(super) struct Replacement<'a> {
    pub(super) expr: &'a Expr,
    /// The expansion that the expression is written in.
    pub(super) expansion: Option<usize>,
    /// For an argument, the macro call that it is an argument of.
    pub(super) call: Option<Span>,
}

impl<'a> Evaluator<'a> {
    fn macros(&mut self, name: &str) -> Vec<&'a Macro> {
        if self.language != Language::C || self.variable(name).is_some() {
            return Vec::new();
        }
        let found =
            self.definitions(name, false, |it| matches!(it, Definition::Macro(_))).into_iter();
        found
            .filter_map(
                |it| if let Definition::Macro(it) = it.definition { Some(it) } else { None },
            )
            .collect()
    }

    fn argument(&self, name: &str) -> Option<Replacement<'a>> {
        let expansion = &self.expansions[self.expansion?];
        let position = expansion.parameters.iter().position(|it| **it == *name)?;
        let expr = &expansion.arguments.get(position)?.1;
        Some(Replacement { expr, expansion: expansion.parent, call: Some(expansion.call) })
    }

    /// The arguments that `__VA_ARGS__` stands for.
    pub(super) fn variadic_arguments(&self, expr: &Expr) -> Option<Vec<Replacement<'a>>> {
        let ExprKind::Name(name) = &expr.kind else { return None };
        let expansion = &self.expansions
            [self.expansion.filter(|_| name.trim_start_matches('$') == "__VA_ARGS__")?];
        let rest = expansion
            .arguments
            .get(expansion.parameters.len().checked_sub(1)?..)
            .unwrap_or_default();
        Some(
            rest.iter()
                .map(|it| Replacement {
                    expr: &it.1,
                    expansion: expansion.parent,
                    call: Some(expansion.call),
                })
                .collect(),
        )
    }

    pub(super) fn is_macro(&mut self, name: &str) -> bool {
        self.argument(name).is_some()
            || name.contains('$')
            || self.macros(name).iter().any(|it| it.parameters.is_none())
    }

    /// What a macro's parameter, or a macro with one definition and no parameters, stands for.
    pub(super) fn replacement(&mut self, expr: &Expr) -> Option<Replacement<'a>> {
        let ExprKind::Name(name) = &expr.kind else { return None };
        self.argument(name).or_else(|| match self.macros(name)[..] {
            [only @ Macro { parameters: None, .. }] => match macro_body(only) {
                [Stmt::Expr(expr)] => Some(Replacement { expr, expansion: None, call: None }),
                _ => None,
            },
            _ => None,
        })
    }

    pub(super) fn within<T: Default>(
        &mut self,
        expansion: Option<usize>,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.expansion, expansion);
        let result =
            if self.fuel > 0 || expansion < outer { self.nested(run) } else { T::default() };
        self.expansion = outer;
        result
    }

    /// `None` unless the preprocessor replaces the name.
    pub(super) fn expand_name(
        &mut self,
        expr: &'a Expr,
        name: &str,
    ) -> Option<(Option<Place>, Value)> {
        if let Some(Replacement { expr, expansion, .. }) = self.argument(name) {
            return Some(self.within(expansion, |this| this.locate(expr)));
        }
        if let Some(parameter) = name.strip_prefix('$') {
            return Some((
                None,
                Value::Text(self.stringify(parameter.trim_start_matches('$'), expr.span)),
            ));
        }
        if name.contains('$') {
            let words = name.split('$').filter(|it| !it.is_empty()).map(|it| self.spelling(it));
            let place = words.collect::<Option<String>>().map(|it| self.place_of_name(&it.into()));
            let value = place.as_ref().map(|it| self.read(it));
            return Some((place, value.unwrap_or_default()));
        }
        let mut definitions = self.macros(name);
        definitions.retain(|it| it.parameters.is_none());
        let each = Vec::from_iter(
            definitions.into_iter().map(|it| self.within(None, |this| this.run_macro(it))),
        );
        each.into_iter().reduce(|a, b| (None, a.1.join(&b.1)))
    }

    /// A word of a macro's body as it is pasted.
    fn spelling(&mut self, word: &str) -> Option<String> {
        let Some(argument) = self.argument(word) else { return Some(word.to_owned()) };
        match &argument.expr.kind {
            ExprKind::Name(name) => self.within(argument.expansion, |this| this.spelling(name)),
            ExprKind::Integer(value, _) => Some(value.to_string()),
            _ => None,
        }
    }

    /// `#parameter`. An argument that came through another macro has been expanded.
    fn stringify(&mut self, parameter: &str, span: Span) -> Text {
        let Some(mut argument) = self.argument(parameter) else {
            return Value::Unknown.to_text(span);
        };
        let mut is_expanded = false;
        for _ in 0..self.expansions.len() + 8 {
            let next = self.within(argument.expansion, |this| this.replacement(argument.expr));
            let Some(next) = next.filter(|it| is_expanded || it.call.is_some()) else { break };
            (argument, is_expanded) = (next, true);
        }
        match &argument.expr.kind {
            ExprKind::Name(name) if !is_expanded || !name.starts_with(char::is_uppercase) => {
                Text::literal(name.clone(), argument.expr.span)
            }
            _ => self
                .within(argument.expansion, |this| this.eval(argument.expr))
                .to_text(argument.expr.span),
        }
    }

    /// `None` unless the name is that of a macro with parameters, and we can read its body.
    pub(super) fn call_macro(
        &mut self,
        name: &str,
        call: &'a Call,
        span: Span,
    ) -> Option<(Option<Place>, Value)> {
        let mut definitions = self.macros(name);
        definitions.retain(|it| it.parameters.is_some() && !macro_body(it).is_empty());
        // Of a checking and a plain definition, either will do. Of two that compute, neither can be trusted.
        let definition =
            definitions.iter().max_by_key(|it| it.text.len()).filter(|_| self.fuel > 0)?;
        let parameters = definition.parameters.as_deref()?;
        self.expansions.push(Expansion {
            parameters,
            arguments: &call.arguments,
            parent: self.expansion,
            call: span,
        });
        let (place, value) =
            self.within(Some(self.expansions.len() - 1), |this| this.run_macro(definition));
        Some((
            place,
            if definitions.len() > 1 { value.without_integers(&Value::Unknown) } else { value },
        ))
    }

    fn run_macro(&mut self, definition: &'a Macro) -> (Option<Place>, Value) {
        match macro_body(definition) {
            [Stmt::Expr(expr)] => self.locate(expr),
            statements => {
                statements.iter().for_each(|it| self.statement(it));
                (None, Value::Unknown)
            }
        }
    }
}
