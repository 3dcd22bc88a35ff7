//! Lowers the declarations of C and C++: types, variables and functions.

use std::sync::Arc;

use tree_sitter::Node;

use super::{Lowering, expression::plain_name};
use crate::{
    ast::{
        Call, Definition, Expr, ExprKind, Function, Name, Parameter, Record, Span, Stmt, TypeRef,
        Variable, last_segment,
    },
    parse::{
        identifiers,
        lower::{Lower, children, fields},
    },
};

/// What a declarator says besides the type.
#[derive(Default)]
struct Declared<'tree> {
    name: Name,
    /// The list of a function's parameters.
    parameters: Option<Node<'tree>>,
}

impl Lowering<'_> {
    pub(super) fn definitions(
        &self,
        node: Node<'_>,
        class: Option<&Name>,
    ) -> Vec<(Name, Definition)> {
        if node.kind() == "function_definition" {
            let path = self
                .declarator(node.child_by_field_name("declarator"), &mut TypeRef::default())
                .name;
            let owner = path.rsplit("::").nth(1).map(Name::from).or(class.cloned());
            let function = Arc::new(self.function(node, owner));
            return vec![(last_segment(&path).into(), Definition::Function(function))];
        }
        let specifier = node.child_by_field_name("type").unwrap_or(node);
        let mut definitions = self.enumerators(specifier);
        definitions.extend(self.declarations(node, false).into_iter().filter_map(|it| match it {
            Stmt::Declare(name, variable) => {
                Some((last_segment(&name).into(), Definition::Variable(variable)))
            }
            Stmt::Type(name, ty) => Some((name, Definition::Type(ty))),
            _ => None,
        }));
        definitions
    }

    pub(super) fn local_declarations(&self, node: Node<'_>) -> Vec<Stmt> {
        self.declarations(node, true)
    }

    fn declarations(&self, node: Node<'_>, is_local: bool) -> Vec<Stmt> {
        if node.kind() == "alias_declaration" {
            return vec![Stmt::Type(
                self.source.field_text(node, "name").into(),
                self.type_of(node, None),
            )];
        }
        let base = self.type_of(node, None);
        let tag = base.record.as_ref().filter(|it| !it.name.is_empty());
        let tagged = |record: &Arc<Record>| {
            let ty = TypeRef { record: Some(record.clone()), ..TypeRef::default() };
            Stmt::Type(record.name.clone(), Arc::new(ty))
        };
        let mut statements = Vec::from_iter(tag.map(tagged));
        for declarator in fields(node, "declarator") {
            let mut ty = (*base).clone();
            let Declared { name, parameters } = self.declarator(Some(declarator), &mut ty);
            let ty = Arc::new(ty);
            if node.kind() == "type_definition" {
                statements.extend(parameters.is_none().then_some(Stmt::Type(name, ty)));
                continue;
            }
            let initializer = match parameters {
                // Inside a function, `cl::Kernel kernel(program, name);` declares a variable.
                Some(list) if is_local => Some(self.misread_arguments(node, list, &ty)),
                Some(_) => continue,
                None => self
                    .initializer(declarator, &ty)
                    .or_else(|| node.child_by_field_name("default_value").map(|it| self.expr(it))),
            };
            statements.push(Stmt::Declare(name, Variable { ty: Some(ty), initializer }));
        }
        statements
    }

    fn initializer(&self, declarator: Node<'_>, ty: &Arc<TypeRef>) -> Option<Expr> {
        let value = declarator.child_by_field_name("value")?;
        let is_list = matches!(value.kind(), "argument_list" | "initializer_list");
        let is_designated = children(value).iter().any(|it| it.kind() == "initializer_pair");
        Some(match is_list && !is_designated && ty.lengths.is_empty() {
            true => self.made(declarator, self.construction(declarator, ty.clone(), "value")),
            false => self.expr(value),
        })
    }

    /// The construction that the grammar took for a function with these parameters.
    fn misread_arguments(&self, node: Node<'_>, list: Node<'_>, ty: &TypeRef) -> Expr {
        let argument = |parameter: Node<'_>| match children(parameter)[..] {
            [name] => self.expr(name),
            [array, index] if index.kind() == "abstract_array_declarator" => self.made(
                parameter,
                ExprKind::Index(Box::new(self.expr(array)), self.field(index, "size")),
            ),
            _ => self.unparsed(parameter),
        };
        let call = Call {
            is_braced: false,
            callee: self.made(node, ExprKind::Name(ty.name.clone())),
            type_arguments: ty.arguments.clone(),
            arguments: children(list).into_iter().map(|it| (None, argument(it))).collect(),
        };
        self.made(node, ExprKind::Call(Box::new(call)))
    }

    /// The type that a node's specifiers give, with what `declarator` or the node's own abstract one adds.
    pub(super) fn type_of(&self, node: Node<'_>, declarator: Option<Node<'_>>) -> Arc<TypeRef> {
        let specifier = node.child_by_field_name("type").unwrap_or(node);
        if specifier.kind() == "type_descriptor" && specifier != node {
            return self.type_of(specifier, None);
        }
        let has = |word: &str| children(node).iter().any(|it| self.source.text(*it) == word);
        let mut ty = TypeRef {
            is_const: has("const") || has("constexpr"),
            is_static: has("static"),
            is_auto: has("auto"),
            ..TypeRef::default()
        };
        let written = self.source.text(specifier);
        match specifier.kind() {
            "struct_specifier" | "class_specifier" | "union_specifier" => {
                ty.name = plain_name(self.source.field_text(specifier, "name"));
                ty.record =
                    self.source.nested(|| self.record(specifier, node)).flatten().map(Arc::new);
            }
            "enum_specifier" if specifier.child_by_field_name("base").is_none() => {
                ty.name = "int".into()
            }
            "sized_type_specifier" => {
                ty.name = Vec::from_iter(written.split_whitespace()).join(" ").into()
            }
            "primitive_type" | "type_identifier" | "qualified_identifier" | "template_type" => {
                match plain_name(written) {
                    name if self.generics.contains(&name) => ty.generic = Some(name),
                    name => ty.name = name,
                }
                ty.arguments = self.template_arguments(specifier);
            }
            _ => {}
        }
        let own =
            node.child_by_field_name("declarator").filter(|_| node.kind() == "type_descriptor");
        self.declarator(declarator.or(own), &mut ty);
        Arc::new(ty)
    }

    /// Those of the last part of a name.
    pub(super) fn template_arguments(&self, mut name: Node<'_>) -> Vec<(Arc<TypeRef>, Span)> {
        while matches!(name.kind(), "qualified_identifier" | "field_expression") {
            let Some(last) = children(name).pop() else { break };
            name = last;
        }
        let list = name
            .child_by_field_name("arguments")
            .filter(|it| it.kind() == "template_argument_list");
        let argument = |it: Node<'_>| {
            let ty = self.source.nested(|| self.type_of(it, None)).unwrap_or_default();
            (ty, self.source.span(it.byte_range()))
        };
        list.into_iter().flat_map(children).map(argument).collect()
    }

    fn declarator<'tree>(
        &self,
        mut next: Option<Node<'tree>>,
        ty: &mut TypeRef,
    ) -> Declared<'tree> {
        let mut declared = Declared::default();
        while let Some(node) = next {
            match node.kind().trim_start_matches("abstract_") {
                "pointer_declarator" => ty.pointers = ty.pointers.saturating_add(1),
                "reference_declarator" => ty.is_reference = true,
                "array_declarator" => {
                    ty.lengths.insert(
                        0,
                        node.child_by_field_name("size").map(|it| Arc::new(self.expr(it))),
                    );
                }
                "function_declarator" => {
                    declared.parameters = node.child_by_field_name("parameters")
                }
                kind if kind.ends_with("_declarator") => {}
                _ => {
                    declared.name = plain_name(self.source.text(node));
                    break;
                }
            }
            let is_wrapper = matches!(
                node.kind(),
                "reference_declarator"
                    | "parenthesized_declarator"
                    | "variadic_declarator"
                    | "attributed_declarator"
            );
            next = if is_wrapper {
                node.named_child(0)
            } else {
                node.child_by_field_name("declarator")
            };
        }
        declared
    }

    /// `whole` is the declaration that the specifier is part of.
    fn record(&self, specifier: Node<'_>, whole: Node<'_>) -> Option<Record> {
        let body = specifier.child_by_field_name("body")?;
        let members = children(body).into_iter().filter(|it| it.kind() == "field_declaration");
        let members: Vec<_> =
            members.filter(|it| !self.source.text(*it).starts_with("static")).collect();
        let declared = members.iter().flat_map(|it| self.declarations(*it, false));
        let fields = declared.filter_map(|it| match it {
            Stmt::Declare(name, variable) => Some((name, variable)),
            _ => None,
        });
        let clause = children(specifier).into_iter().find(|it| it.kind() == "base_class_clause");
        let bases =
            clause.into_iter().flat_map(children).filter(|it| it.kind() != "access_specifier");

        let is_special = |word: &str| {
            let word = word.to_ascii_lowercase();
            ["attribute", "align", "pack", "declspec", "virtual"].iter().any(|it| word.contains(it))
        };
        let is_plain_member = |member: &Node<'_>| {
            member.child_by_field_name("declarator").is_some()
                && children(*member).iter().all(|it| it.kind() != "bitfield_clause")
        };
        let has_conditional = self
            .directives
            .conditionals
            .iter()
            .any(|it| body.byte_range().contains(&it[0].range.start));
        Some(Record {
            name: plain_name(self.source.field_text(specifier, "name")),
            bases: bases.map(|it| last_segment(&plain_name(self.source.text(it))).into()).collect(),
            fields: fields.collect(),
            is_plain: specifier.kind() != "union_specifier"
                && clause.is_none()
                && !whole.has_error()
                && !has_conditional
                && self.directives.first_packing.is_none_or(|it| it > whole.end_byte())
                && members.iter().all(is_plain_member)
                && !identifiers(self.source.text(whole)).any(is_special),
        })
    }

    fn enumerators(&self, specifier: Node<'_>) -> Vec<(Name, Definition)> {
        let list =
            specifier.child_by_field_name("body").filter(|_| specifier.kind() == "enum_specifier");
        let (mut last, mut distance) = (None, -1);
        let enumerator = |node: Node<'_>| {
            distance += 1;
            if let Some(value) = node.child_by_field_name("value") {
                (last, distance) = (Some(Arc::new(self.expr(value))), 0);
            }
            (
                self.source.field_text(node, "name").into(),
                Definition::Enumerator(last.clone(), distance),
            )
        };
        list.into_iter().flat_map(children).map(enumerator).collect()
    }

    /// A function's definition, or a lambda.
    pub(super) fn function(&self, node: Node<'_>, class: Option<Name>) -> Function {
        let mut result = (*self.type_of(node, None)).clone();
        let list = self.declarator(node.child_by_field_name("declarator"), &mut result).parameters;
        let nodes = list.map(children).unwrap_or_default();
        let parameter = |node: &Node<'_>| {
            let declarator = node.child_by_field_name("declarator");
            Parameter {
                name: self.declarator(declarator, &mut TypeRef::default()).name,
                ty: Some(self.type_of(*node, declarator)),
                default: node.child_by_field_name("default_value").map(|it| self.expr(it)),
            }
        };
        let mut parameters: Vec<Parameter> =
            nodes.iter().filter(|it| self.source.text(**it) != "void").map(parameter).collect();
        let has_ellipsis = list
            .is_some_and(|it| self.source.text(it).trim_end_matches([')', ' ']).ends_with("..."));
        parameters.extend(has_ellipsis.then(|| Parameter {
            name: Name::default(),
            ty: None,
            default: None,
        }));

        let initializers =
            children(node).into_iter().filter(|it| it.kind() == "field_initializer_list");
        let mut body: Vec<Stmt> =
            initializers.flat_map(children).map(|it| self.field_initializer(it)).collect();
        body.extend(self.body(node, "body"));
        Function {
            class,
            is_variadic: has_ellipsis || nodes.iter().any(|it| it.kind().starts_with("variadic")),
            parameters,
            result: Some(Arc::new(result)),
            body,
        }
    }

    /// `kernel_(program, "name")`, which is evaluated as a call of the member or of the base class.
    fn field_initializer(&self, node: Node<'_>) -> Stmt {
        let parts = children(node);
        let name = parts.first().map_or("", |it| self.source.text(*it));
        let callee = self.made(node, ExprKind::Name(plain_name(name)));
        Stmt::Initialize(
            self.call(callee, parts.last().copied()),
            self.source.span(node.byte_range()),
        )
    }
}
