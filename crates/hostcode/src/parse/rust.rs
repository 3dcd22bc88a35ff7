//! Lowers Rust, as far as kernel names and build options need it.

use std::sync::Arc;

use host::Language;
use tree_sitter::Node;

use super::{
    Items,
    lower::{Lower, Source, children, number},
};
use crate::ast::{Call, Definition, Expr, ExprKind, Function, Parameter, Stmt, TypeRef, Variable};

struct Lowering<'a>(Source<'a>);

pub(super) fn items(root: Node<'_>, text: &str, items: &mut Items<'_>) {
    let mut pending = vec![root];
    while let Some(parent) = pending.pop() {
        for node in children(parent) {
            match node.kind() {
                "mod_item" | "impl_item" => pending.extend(node.child_by_field_name("body")),
                "function_item" | "const_item" | "static_item" => {
                    items.add(node.byte_range(), (), |id| {
                        let lowering = Lowering(Source::of_node(text, id, node));
                        (
                            vec![(
                                lowering.0.field_text(node, "name").into(),
                                lowering.definition(node),
                            )],
                            None,
                        )
                    })
                }
                _ => {}
            }
        }
    }
}

impl Lowering<'_> {
    fn definition(&self, node: Node<'_>) -> Definition {
        if node.kind() != "function_item" {
            return Definition::Variable(self.variable(node));
        }
        let parameters = node.child_by_field_name("parameters").into_iter().flat_map(children);
        let parameters = parameters.filter(|it| it.kind() == "parameter").map(|it| Parameter {
            name: self.0.field_text(it, "pattern").into(),
            ty: None,
            default: None,
        });
        let block = node.child_by_field_name("body").map(children).unwrap_or_default();
        let mut body = self.statements(block.iter().copied());
        let has_value = block.last().is_some_and(|it| !self.0.text(*it).ends_with(';'));
        if let Some(Stmt::Expr(value)) = body.pop_if(|it| has_value && matches!(it, Stmt::Expr(_)))
        {
            body.push(Stmt::Return(Some(value)));
        }
        let parameters = parameters.collect();
        Definition::Function(Arc::new(Function {
            class: None,
            parameters,
            is_variadic: false,
            result: None,
            body,
        }))
    }

    fn variable(&self, node: Node<'_>) -> Variable {
        let ty = TypeRef { is_const: true, ..TypeRef::default() };
        Variable {
            ty: Some(Arc::new(ty)),
            initializer: node.child_by_field_name("value").map(|it| self.expr(it)),
        }
    }

    /// A macro's arguments are bare tokens. Those that are one token are read, as in `format!("-DN={}", n)`.
    fn macro_call(&self, node: Node<'_>) -> ExprKind {
        let tokens = children(node)
            .pop()
            .map(|it| Vec::from_iter(it.children(&mut it.walk())))
            .unwrap_or_default();
        let inside = tokens.get(1..tokens.len().saturating_sub(1)).unwrap_or_default();
        let argument = |tokens: &[Node<'_>]| match tokens {
            [only] => self.expr(*only),
            _ => self.unknown(node),
        };
        let arguments =
            inside.split(|it| it.kind() == ",").filter(|it| !it.is_empty()).map(argument);
        let callee = self
            .made(node, ExprKind::Name(format!("{}!", self.0.field_text(node, "macro")).into()));
        let arguments = arguments.map(|it| (None, it)).collect();
        ExprKind::Call(Box::new(Call { callee, arguments, ..Call::default() }))
    }
}

impl Lower for Lowering<'_> {
    fn source(&self) -> &Source<'_> {
        &self.0
    }

    fn kind(&self, node: Node<'_>) -> Result<ExprKind, Expr> {
        Ok(match node.kind() {
            "self" => ExprKind::Name("this".into()),
            "identifier" | "scoped_identifier" | "shorthand_field_initializer" => {
                ExprKind::Name(self.name(node))
            }
            "integer_literal" => number(self.0.text(node)),
            "string_literal" | "raw_string_literal" => {
                return Err(self.0.string(node, Language::Rust));
            }
            "reference_expression" => return Err(*self.field(node, "value")),
            "generic_function" => return Err(*self.field(node, "function")),
            "try_expression" | "parenthesized_expression" | "unsafe_block" => {
                return Err(self.child(node, 0));
            }
            "block" if children(node).len() == 1 => return Err(self.child(node, 0)),
            "field_expression" => self.member(node, "value", "field"),
            "call_expression" => {
                let call =
                    self.call(*self.field(node, "function"), node.child_by_field_name("arguments"));
                ExprKind::Call(Box::new(call))
            }
            "macro_invocation" => self.macro_call(node),
            "assignment_expression" | "compound_assignment_expr" => self.assignment(node),
            "binary_expression" => self.binary(node),
            "array_expression" => ExprKind::List(self.exprs(node)),
            _ => ExprKind::Other(self.exprs(node)),
        })
    }

    fn add_statement(&self, node: Node<'_>, block: &mut Vec<Stmt>) {
        let statement = match node.kind() {
            "block" | "unsafe_block" | "expression_statement" | "else_clause" => {
                Stmt::Block(self.statements(children(node)))
            }
            "let_declaration" => {
                Stmt::Declare(self.0.field_text(node, "pattern").into(), self.variable(node))
            }
            "const_item" | "static_item" => {
                Stmt::Declare(self.0.field_text(node, "name").into(), self.variable(node))
            }
            "if_expression" => self.if_statement(node),
            "for_expression" => Stmt::ForEach(
                *self.field(node, "pattern"),
                *self.field(node, "value"),
                self.body(node, "body"),
            ),
            "while_expression" | "loop_expression" => self.loop_statement(node, "start"),
            "return_expression" => Stmt::Return(children(node).first().map(|it| self.expr(*it))),
            _ => Stmt::Expr(self.expr(node)),
        };
        block.push(statement);
    }
}
