//! Lowers Python.

use std::sync::Arc;

use host::Language;
use tree_sitter::Node;

use super::{
    Items,
    lower::{Lower, Source, children, fields, number, operator},
};
use crate::ast::{
    Call, Definition, Expr, ExprKind, Function, Name, Parameter, Record, Stmt, TypeRef,
    last_segment,
};

struct Lowering<'a>(Source<'a>);

pub(super) fn items(parent: Node<'_>, text: &str, class: Option<&Name>, items: &mut Items<'_>) {
    for node in children(parent) {
        let node = node.child_by_field_name("definition").unwrap_or(node);
        let name: Name =
            node.child_by_field_name("name").map_or("", |it| &text[it.byte_range()]).into();
        let body = node.child_by_field_name("body").filter(|_| node.kind() == "class_definition");
        // A class's own item is its first line.
        let end = body.map_or(node.end_byte(), |it| it.start_byte());
        items.add(node.start_byte()..end, class, |id| {
            let lowering = Lowering(Source::of_node(text, id, node));
            let definition = match node.kind() {
                "function_definition" => {
                    Definition::Function(Arc::new(lowering.function(node, class)))
                }
                "class_definition" => Definition::Type(lowering.class(node, &name)),
                _ => return (Vec::new(), Some(lowering.top_level(node, class))),
            };
            (vec![(name.clone(), definition)], None)
        });
        if let Some(body) = body.filter(|_| class.is_none()) {
            self::items(body, text, Some(&name), items);
        }
    }
}

impl Lowering<'_> {
    /// An assignment in a class's body sets an attribute of the class.
    fn top_level(&self, node: Node<'_>, class: Option<&Name>) -> Stmt {
        let mut block = self.statements([node]);
        if let ([Stmt::Expr(Expr { kind: ExprKind::Assign(_, target, _), .. })], Some(class)) =
            (&mut block[..], class)
            && let ExprKind::Name(name) = &target.kind
        {
            let object = Box::new(self.made(node, ExprKind::Name(class.clone())));
            target.kind = ExprKind::Field(object, name.clone(), target.span);
        }
        Stmt::Block(block)
    }

    fn class(&self, node: Node<'_>, name: &Name) -> Arc<TypeRef> {
        let bases = node.child_by_field_name("superclasses").into_iter().flat_map(children);
        let bases = bases.map(|it| last_segment(self.0.text(it)).into()).collect();
        let record = Record { name: name.clone(), bases, fields: Vec::new(), is_plain: false };
        Arc::new(TypeRef { record: Some(Arc::new(record)), ..TypeRef::default() })
    }

    fn function(&self, node: Node<'_>, class: Option<&Name>) -> Function {
        let mut nodes = node.child_by_field_name("parameters").map(children).unwrap_or_default();
        nodes.retain(|it| !it.kind().ends_with("separator") && !self.0.text(*it).starts_with("**"));
        let starred = nodes.iter().position(|it| self.0.text(*it).starts_with('*'));
        nodes.truncate(starred.map_or(nodes.len(), |it| it + 1));
        let parameter = |node: &Node<'_>| Parameter {
            name: super::identifiers(self.0.text(*node)).next().unwrap_or_default().into(),
            ty: None,
            default: node.child_by_field_name("value").map(|it| self.expr(it)),
        };
        let mut parameters: Vec<Parameter> = nodes.iter().map(parameter).collect();
        if class.is_some()
            && parameters.first().is_some_and(|it| matches!(&*it.name, "self" | "cls"))
        {
            parameters.remove(0);
        }
        let body = match node.kind() {
            "lambda" => vec![Stmt::Return(Some(*self.field(node, "body")))],
            _ => self.body(node, "body"),
        };
        Function {
            class: class.cloned(),
            parameters,
            is_variadic: starred.is_some(),
            result: None,
            body,
        }
    }

    fn string(&self, node: Node<'_>) -> Expr {
        let parts = children(node);
        let prefix = parts.first().map_or("", |it| self.0.text(*it)).to_ascii_lowercase();
        if !prefix.contains('f') {
            return self.0.string(node, Language::Python);
        }
        let part = |part: Node<'_>| match part.kind() {
            "interpolation" => Some(*self.field(part, "expression")),
            "string_content" => {
                let quotes = if prefix.contains('r') { "r'''" } else { "'''" };
                let literal = format!("{quotes}{} '''", self.0.text(part));
                let text = host::literal(&literal, Language::Python)?
                    .1
                    .replace("{{", "{")
                    .replace("}}", "}");
                Some(self.made(part, ExprKind::String(text.strip_suffix(' ')?.into())))
            }
            _ => None,
        };
        self.made(node, ExprKind::Concat(parts.into_iter().filter_map(part).collect()))
    }

    fn call_with_keywords(&self, node: Node<'_>) -> Call {
        let argument = |node: Node<'_>| match node.kind() {
            "keyword_argument" => {
                (Some(self.0.field_text(node, "name").into()), *self.field(node, "value"))
            }
            "dictionary_splat" => (Some("**".into()), self.child(node, 0)),
            _ => (None, self.expr(node)),
        };
        let list = node.child_by_field_name("arguments");
        let nodes =
            list.map(|it| if it.kind() == "argument_list" { children(it) } else { vec![it] });
        let arguments = nodes.into_iter().flatten().map(argument).collect();
        Call { callee: *self.field(node, "function"), arguments, ..Call::default() }
    }

    fn comprehension(&self, node: Node<'_>) -> ExprKind {
        match children(node)[..] {
            [element, clause] => {
                let [target, source] = ["left", "right"].map(|it| *self.field(clause, it));
                ExprKind::Comprehension(Box::new([self.expr(element), target, source]))
            }
            _ => ExprKind::Other(Vec::new()),
        }
    }

    fn assign(&self, node: Node<'_>, name: &str, value: ExprKind) -> Stmt {
        let [target, value] =
            [ExprKind::Name(name.into()), value].map(|it| Box::new(self.made(node, it)));
        Stmt::Expr(self.made(node, ExprKind::Assign(None, target, value)))
    }

    fn import(&self, node: Node<'_>, imported: Node<'_>) -> Stmt {
        let module = self.0.field_text(node, "module_name");
        let (path, alias) = match imported.kind() {
            "aliased_import" => {
                (self.0.field_text(imported, "name"), self.0.field_text(imported, "alias"))
            }
            // `import a.b` binds `a`.
            _ => {
                let first = self.0.text(imported).split('.').next().unwrap_or_default();
                (first, first)
            }
        };
        let path = if module.is_empty() { path.to_owned() } else { format!("{module}.{path}") };
        self.assign(node, alias, ExprKind::Module(path.into()))
    }

    /// `if` and each `elif`, given the clauses that follow it.
    fn branches(&self, node: Node<'_>, rest: &[Node<'_>]) -> Vec<Stmt> {
        if node.kind() == "else_clause" {
            return self.body(node, "body");
        }
        let otherwise = rest
            .split_first()
            .and_then(|(next, rest)| self.0.nested(|| self.branches(*next, rest)));
        let condition = *self.field(node, "condition");
        vec![Stmt::If(condition, self.body(node, "consequence"), otherwise.unwrap_or_default())]
    }

    /// A `try` that catches an error and goes on may be there to provoke one, as in a test.
    fn try_statement(&self, node: Node<'_>) -> Stmt {
        let handlers: Vec<_> =
            children(node).into_iter().filter(|it| it.kind() == "except_clause").collect();
        let is_expected = |handler: &Node<'_>| {
            let text = self.0.text(*handler);
            ["pass", "Error"].iter().any(|it| text.contains(it))
                && !text.contains("raise")
                && !text.contains("exit")
        };
        let body = self.body(node, "body");
        let mut block =
            if handlers.iter().any(is_expected) { vec![Stmt::Doubtful(body)] } else { body };
        let handler = |clause: &Node<'_>| self.statements(children(*clause).pop());
        block.push(Stmt::Either(
            [Vec::new()].into_iter().chain(handlers.iter().map(handler)).collect(),
        ));
        let last = children(node)
            .into_iter()
            .filter(|it| matches!(it.kind(), "else_clause" | "finally_clause"));
        block.extend(last.flat_map(|it| handler(&it)));
        Stmt::Block(block)
    }
}

impl Lower for Lowering<'_> {
    fn source(&self) -> &Source<'_> {
        &self.0
    }

    fn kind(&self, node: Node<'_>) -> Result<ExprKind, Expr> {
        let child = |index| Box::new(self.child(node, index));
        Ok(match node.kind() {
            "identifier" if self.0.text(node) == "self" => ExprKind::Name("this".into()),
            "identifier" => ExprKind::Name(self.name(node)),
            "integer" | "float" => number(self.0.text(node)),
            "true" | "false" => ExprKind::Integer((node.kind() == "true").into(), "bool"),
            "none" => ExprKind::Null,
            "string" => return Err(self.string(node)),
            "concatenated_string" => ExprKind::Concat(self.exprs(node)),
            "parenthesized_expression" | "as_pattern_target" | "await"
                if node.named_child_count() > 0 =>
            {
                return Err(self.child(node, 0));
            }
            "as_pattern_target" => ExprKind::Name(self.name(node)),
            "attribute" => self.member(node, "object", "attribute"),
            "subscript" if fields(node, "subscript").len() == 1 => {
                ExprKind::Index(self.field(node, "value"), self.field(node, "subscript"))
            }
            "call" => ExprKind::Call(Box::new(self.call_with_keywords(node))),
            "assignment" if node.child_by_field_name("right").is_some() => self.assignment(node),
            "augmented_assignment" => self.assignment(node),
            "named_expression" => ExprKind::Assign(None, child(0), child(1)),
            "as_pattern" => ExprKind::Assign(None, child(1), child(0)),
            "binary_operator" | "boolean_operator" => self.binary(node),
            "comparison_operator" if children(node).len() == 2 => {
                ExprKind::Binary(operator(self.0.field_text(node, "operators")), child(0), child(1))
            }
            "not_operator" => ExprKind::Unary("!", child(0)),
            "unary_operator" => {
                ExprKind::Unary(operator(self.0.field_text(node, "operator")), child(0))
            }
            "conditional_expression" => {
                ExprKind::Conditional(Box::new([1, 0, 2].map(|it| *child(it))))
            }
            "list" | "tuple" | "expression_list" | "pattern_list" | "tuple_pattern"
            | "list_pattern" => ExprKind::List(self.exprs(node)),
            "dictionary" => {
                let pair = |it: Node<'_>| (*self.field(it, "key"), *self.field(it, "value"));
                ExprKind::Map(children(node).into_iter().map(pair).collect())
            }
            "list_comprehension" | "generator_expression" => self.comprehension(node),
            "list_splat" => ExprKind::Spread(child(0)),
            "lambda" if node.is_named() => ExprKind::Lambda(Arc::new(self.function(node, None))),
            _ => ExprKind::Other(self.exprs(node)),
        })
    }

    fn add_statement(&self, node: Node<'_>, block: &mut Vec<Stmt>) {
        let statement = match node.kind() {
            "block" | "expression_statement" if !node.has_error() || node.kind() == "block" => {
                return block.extend(self.statements(children(node)));
            }
            "expression_statement" | "ERROR" => Stmt::Doubtful(self.statements(children(node))),
            "import_statement" | "import_from_statement" => {
                return block
                    .extend(fields(node, "name").into_iter().map(|it| self.import(node, it)));
            }
            "decorated_definition" => return block.extend(self.body(node, "definition")),
            "function_definition" => {
                let function = ExprKind::Lambda(Arc::new(self.function(node, None)));
                self.assign(node, self.0.field_text(node, "name"), function)
            }
            "if_statement" => {
                return block.extend(self.branches(node, &fields(node, "alternative")));
            }
            "for_statement" => Stmt::ForEach(
                *self.field(node, "left"),
                *self.field(node, "right"),
                self.body(node, "body"),
            ),
            "while_statement" => self.loop_statement(node, "start"),
            "match_statement" => {
                let cases = node.child_by_field_name("body").into_iter().flat_map(children);
                Stmt::Either(
                    cases.map(|it| self.body(it, "consequence")).chain([Vec::new()]).collect(),
                )
            }
            "try_statement" => self.try_statement(node),
            "with_statement" => {
                block.push(Stmt::Expr(self.child(node, 0)));
                let header = children(node).first().map_or("", |it| self.0.text(*it));
                let expects_error = header.contains("aises") || header.contains("suppress");
                (if expects_error { Stmt::Doubtful } else { Stmt::Block })(self.body(node, "body"))
            }
            "return_statement" => Stmt::Return(children(node).first().map(|it| self.expr(*it))),
            "raise_statement" => Stmt::Throw,
            "class_definition" => return,
            _ => Stmt::Expr(self.expr(node)),
        };
        block.push(statement);
    }
}
