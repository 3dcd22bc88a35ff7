//! Lowers the expressions of C and C++.

use std::sync::Arc;

use host::Language;
use tree_sitter::Node;

use super::Lowering;
use crate::{
    ast::{Call, Expr, ExprKind, Name, TypeRef},
    parse::{
        identifiers,
        lower::{Lower, children, number, operator},
    },
};

/// A possibly qualified name without its template arguments and spaces.
pub(super) fn plain_name(written: &str) -> Name {
    let mut depth = 0;
    let is_outside = |character: &char| {
        let was_inside = depth > 0;
        depth += i32::from(*character == '<') - i32::from(*character == '>');
        !was_inside && depth == 0 && !character.is_whitespace()
    };
    match written.find("operator") {
        Some(_) => written.replace(' ', "").into(),
        None => {
            written.chars().filter(is_outside).collect::<String>().trim_start_matches(':').into()
        }
    }
}

impl Lowering<'_> {
    pub(super) fn expression(&self, node: Node<'_>) -> Result<ExprKind, Expr> {
        let text = self.source.text(node);
        Ok(match node.kind() {
            "identifier" | "qualified_identifier" | "template_function" | "this" => {
                ExprKind::Name(plain_name(text))
            }
            "type_identifier" | "primitive_type" | "template_type" => {
                ExprKind::Name(plain_name(text))
            }
            "number_literal" => number(text),
            "true" | "false" => ExprKind::Integer((node.kind() == "true").into(), "bool"),
            "null" => ExprKind::Null,
            "char_literal" => return Err(self.character(node)),
            "string_literal" if self.directives.included_kernels.contains(&node.start_byte()) => {
                ExprKind::Included(text.trim_matches('"').into())
            }
            "string_literal" | "raw_string_literal" => {
                return Err(self.source.string(node, Language::C));
            }
            "concatenated_string" => ExprKind::Concat(self.exprs(node)),
            "parenthesized_expression" if children(node).len() == 1 => {
                return Err(self.child(node, 0));
            }
            "condition_clause" if children(node).len() == 1 => return Err(self.child(node, 0)),
            "field_expression" => match self.member(node, "argument", "field") {
                ExprKind::Field(object, name, span) => {
                    ExprKind::Field(object, plain_name(name.trim_start_matches("template ")), span)
                }
                other => other,
            },
            "subscript_expression" => {
                let index = node.child_by_field_name("indices").unwrap_or(node);
                ExprKind::Index(self.field(node, "argument"), Box::new(self.child(index, 0)))
            }
            "call_expression" => self.call_expression(node),
            "assignment_expression" => self.assignment(node),
            "binary_expression" => match self.binary(node) {
                // `std::cin >> count` assigns.
                ExprKind::Binary(">>", stream, target)
                    if text.contains("cin") || text.contains("stream") =>
                {
                    ExprKind::Assign(
                        None,
                        target,
                        Box::new(self.made(node, ExprKind::Other(vec![*stream]))),
                    )
                }
                other => other,
            },
            "comma_expression" => {
                ExprKind::Binary(",", self.field(node, "left"), self.field(node, "right"))
            }
            "update_expression" => self.update(node),
            "conditional_expression" => self.conditional(node),
            "unary_expression" => {
                let operator = operator(self.source.field_text(node, "operator"));
                ExprKind::Unary(operator, self.field(node, "argument"))
            }
            "pointer_expression" if text.starts_with('&') => {
                ExprKind::AddressOf(self.field(node, "argument"))
            }
            "pointer_expression" => ExprKind::Dereference(self.field(node, "argument")),
            "cast_expression" => {
                ExprKind::Cast(self.type_of(node, None), self.field(node, "value"))
            }
            "sizeof_expression" => self.size_of(node),
            "initializer_list" => self.initializer_list(node),
            "compound_literal_expression" if text.starts_with('(') => {
                ExprKind::Cast(self.type_of(node, None), self.field(node, "value"))
            }
            "compound_literal_expression" => {
                self.construction(node, self.type_of(node, None), "value")
            }
            "new_expression" if node.child_by_field_name("arguments").is_some() => {
                self.construction(node, self.type_of(node, None), "arguments")
            }
            "lambda_expression" => ExprKind::Lambda(Arc::new(self.function(node, None))),
            "parameter_pack_expansion" => ExprKind::Spread(self.field(node, "pattern")),
            "fold_expression" => {
                let side =
                    if self.source.field_text(node, "left") == "..." { "right" } else { "left" };
                ExprKind::List(vec![self.made(node, ExprKind::Spread(self.field(node, side)))])
            }
            "ERROR" => return Err(self.unparsed(node)),
            _ => ExprKind::Other(self.exprs(node)),
        })
    }

    /// Code that did not parse may do anything with the names in it, as a call of an unknown function may.
    pub(super) fn unparsed(&self, node: Node<'_>) -> Expr {
        let name = |word: &str| (None, self.made(node, ExprKind::Name(word.into())));
        let arguments = identifiers(self.source.text(node)).map(name).collect();
        let call = Call { callee: self.unknown(node), arguments, ..Call::default() };
        self.made(node, ExprKind::Call(Box::new(call)))
    }

    /// As a string, which is what it is among the operands of `<<` and `+`.
    fn character(&self, node: Node<'_>) -> Expr {
        let quoted = format!("\"{}\"", self.source.text(node).trim_matches('\''));
        let text = host::literal(&quoted, Language::C).map(|it| it.1).unwrap_or_default();
        self.made(node, ExprKind::String(text.trim_matches('\0').into()))
    }

    fn call_expression(&self, node: Node<'_>) -> ExprKind {
        let function = node.child_by_field_name("function").unwrap_or(node);
        let mut call =
            self.call(*self.field(node, "function"), node.child_by_field_name("arguments"));
        call.type_arguments = self.template_arguments(function);
        let is_cast = matches!(&call.callee.kind, ExprKind::Name(name) if name.ends_with("_cast"));
        match (call.type_arguments.first(), call.arguments.pop_if(|_| is_cast)) {
            (Some((ty, _)), Some((_, operand))) => ExprKind::Cast(ty.clone(), Box::new(operand)),
            (_, last) => {
                call.arguments.extend(last);
                ExprKind::Call(Box::new(call))
            }
        }
    }

    /// `Type{a, b}` or `Type(a, b)`, whose arguments are the node's field of this name.
    pub(super) fn construction(
        &self,
        node: Node<'_>,
        ty: Arc<TypeRef>,
        arguments: &str,
    ) -> ExprKind {
        let callee = self.made(node, ExprKind::Name(ty.name.clone()));
        let call = self.call(callee, node.child_by_field_name(arguments));
        let is_braced = self.source.field_text(node, arguments).starts_with('{');
        ExprKind::Call(Box::new(Call { type_arguments: ty.arguments.clone(), is_braced, ..call }))
    }

    fn size_of(&self, node: Node<'_>) -> ExprKind {
        let Some(operand) = node.child_by_field_name("value") else {
            return ExprKind::SizeOfType(self.type_of(node, None));
        };
        // Without knowing the types, the grammar may read `sizeof(T) * n` as the size of a cast of `*n`.
        match self.expr(operand) {
            Expr { kind: ExprKind::Cast(ty, factor), .. }
                if operand.kind() == "cast_expression" =>
            {
                let size = Box::new(self.made(node, ExprKind::SizeOfType(ty)));
                match factor.kind {
                    ExprKind::Dereference(factor) => ExprKind::Binary("*", size, factor),
                    _ => ExprKind::Other(Vec::new()),
                }
            }
            operand => ExprKind::SizeOf(Box::new(operand)),
        }
    }

    fn initializer_list(&self, node: Node<'_>) -> ExprKind {
        let items = children(node);
        if items.iter().all(|it| it.kind() != "initializer_pair") {
            return ExprKind::List(self.exprs(node));
        }
        let pair = |item: Node<'_>| {
            let name = self.source.field_text(item, "designator").strip_prefix('.')?;
            Some((self.made(item, ExprKind::String(name.into())), *self.field(item, "value")))
        };
        ExprKind::Map(items.into_iter().filter_map(pair).collect())
    }
}
