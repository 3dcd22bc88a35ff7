//! Lowers Java, as far as kernel names and build options need it.

use std::sync::Arc;

use host::Language;
use tree_sitter::Node;

use super::{
    Items,
    lower::{Lower, Source, children, fields, number},
};
use crate::ast::{Definition, Expr, ExprKind, Function, Name, Parameter, Stmt, TypeRef, Variable};

struct Lowering<'a>(Source<'a>);

pub(super) fn items(root: Node<'_>, text: &str, items: &mut Items<'_>) {
    let mut pending = vec![(root, None)];
    while let Some((parent, class)) = pending.pop() {
        for node in children(parent) {
            let name: Name =
                node.child_by_field_name("name").map_or("", |it| &text[it.byte_range()]).into();
            match (node.kind(), node.child_by_field_name("body")) {
                ("class_declaration" | "interface_declaration", Some(body)) => {
                    pending.push((body, Some(name)))
                }
                ("method_declaration" | "constructor_declaration" | "field_declaration", _) => {
                    items.add(node.byte_range(), &class, |id| {
                        (
                            Lowering(Source::of_node(text, id, node))
                                .definitions(node, name, &class),
                            None,
                        )
                    });
                }
                _ => {}
            }
        }
    }
}

impl Lowering<'_> {
    fn definitions(
        &self,
        node: Node<'_>,
        name: Name,
        class: &Option<Name>,
    ) -> Vec<(Name, Definition)> {
        if node.kind() == "field_declaration" {
            return self
                .variables(node)
                .map(|(name, it)| (name, Definition::Variable(it)))
                .collect();
        }
        let parameters = node.child_by_field_name("parameters").into_iter().flat_map(children);
        let parameters = parameters.map(|it| Parameter {
            name: self.0.field_text(it, "name").into(),
            ty: None,
            default: None,
        });
        let function = Function {
            class: class.clone(),
            parameters: parameters.collect(),
            is_variadic: false,
            result: None,
            body: self.body(node, "body"),
        };
        vec![(name, Definition::Function(Arc::new(function)))]
    }

    fn variables(&self, node: Node<'_>) -> impl Iterator<Item = (Name, Variable)> {
        let is_const = children(node).first().is_some_and(|it| self.0.text(*it).contains("final"));
        let ty = Arc::new(TypeRef { is_const, ..TypeRef::default() });
        let variable = |declarator: Node<'_>| {
            let initializer = declarator.child_by_field_name("value").map(|it| self.expr(it));
            (
                self.0.field_text(declarator, "name").into(),
                Variable { ty: Some(ty.clone()), initializer },
            )
        };
        Vec::from_iter(fields(node, "declarator").into_iter().map(variable)).into_iter()
    }
}

impl Lower for Lowering<'_> {
    fn source(&self) -> &Source<'_> {
        &self.0
    }

    fn kind(&self, node: Node<'_>) -> Result<ExprKind, Expr> {
        let call = |callee| {
            ExprKind::Call(Box::new(self.call(callee, node.child_by_field_name("arguments"))))
        };
        Ok(match node.kind() {
            "identifier" | "type_identifier" | "this" => ExprKind::Name(self.name(node)),
            "decimal_integer_literal" | "hex_integer_literal" => number(self.0.text(node)),
            "null_literal" => ExprKind::Null,
            "string_literal" => return Err(self.0.string(node, Language::Java)),
            "parenthesized_expression" => return Err(self.child(node, 0)),
            "cast_expression" | "array_creation_expression" => {
                return Err(*self.field(node, "value"));
            }
            "field_access" => self.member(node, "object", "field"),
            "array_access" => ExprKind::Index(self.field(node, "array"), self.field(node, "index")),
            "method_invocation" if node.child_by_field_name("object").is_some() => {
                call(self.made(node, self.member(node, "object", "name")))
            }
            "method_invocation" => call(*self.field(node, "name")),
            "object_creation_expression" => call(*self.field(node, "type")),
            "assignment_expression" => self.assignment(node),
            "binary_expression" => self.binary(node),
            "update_expression" => self.update(node),
            "ternary_expression" => self.conditional(node),
            "array_initializer" => ExprKind::List(self.exprs(node)),
            _ => ExprKind::Other(self.exprs(node)),
        })
    }

    fn add_statement(&self, node: Node<'_>, block: &mut Vec<Stmt>) {
        let statement = match node.kind() {
            "block" | "constructor_body" | "expression_statement" => {
                Stmt::Block(self.statements(children(node)))
            }
            "local_variable_declaration" => {
                return block
                    .extend(self.variables(node).map(|(name, it)| Stmt::Declare(name, it)));
            }
            "if_statement" => self.if_statement(node),
            "for_statement" | "while_statement" | "do_statement" => {
                self.loop_statement(node, "init")
            }
            "enhanced_for_statement" => Stmt::ForEach(
                *self.field(node, "name"),
                *self.field(node, "value"),
                self.body(node, "body"),
            ),
            "try_statement" | "try_with_resources_statement" | "synchronized_statement" => {
                Stmt::Block(self.body(node, "body"))
            }
            "return_statement" => Stmt::Return(children(node).first().map(|it| self.expr(*it))),
            "throw_statement" => Stmt::Throw,
            _ => Stmt::Expr(self.expr(node)),
        };
        block.push(statement);
    }
}
