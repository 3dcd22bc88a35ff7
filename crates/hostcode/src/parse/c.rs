//! Lowers C and C++: the items of a file, and the statements of a function. Both are read with the grammar of C++.

mod declaration;
mod directives;
mod expression;

use std::sync::OnceLock;

use host::Language;
use tree_sitter::Node;

pub(super) use self::directives::Directives;
use super::{
    Items, identifiers,
    lower::{Lower, Source, children},
};
use crate::ast::{Definition, Expr, ExprKind, Macro, Name, Stmt};

/// In a macro's body, this stands for each byte of `#` and `##`, and the spaces around them. It is part of a name.
const MARK: u8 = b'$';

struct Lowering<'a> {
    source: Source<'a>,
    directives: &'a Directives,
    /// The parameters of the templates around the item.
    generics: &'a [Name],
}

/// What an item is nested in.
#[derive(Clone, Default, Hash)]
struct Context {
    class: Option<Name>,
    generics: Vec<Name>,
    depth: usize,
}

pub(super) fn items(root: Node<'_>, directives: &Directives, items: &mut Items<'_>) {
    for (range, body) in &directives.macros {
        let text = items.file.text().clone();
        items.add(range.clone(), (), |id| {
            let head = &text[range.start..*body];
            let mut names = identifiers(head).skip(1).map(Name::from);
            let name = names.next().unwrap_or_default();
            let variadic = head.contains("...").then(|| "__VA_ARGS__".into());
            let definition = Macro {
                parameters: head.contains('(').then(|| names.chain(variadic).collect()),
                text: text[*body..range.end].into(),
                span: Source::new("", id, -(range.start as isize)).span(*body..range.end),
                body: OnceLock::new(),
            };
            (vec![(name, Definition::Macro(definition))], None)
        });
    }
    add_items(root, &Context::default(), directives, items);
}

fn add_items(node: Node<'_>, context: &Context, directives: &Directives, items: &mut Items<'_>) {
    const MAX_NESTING: usize = 64;
    let text = |node: Node<'_>| directives.code.get(node.byte_range()).unwrap_or_default();
    let mut inner = Context { depth: context.depth + 1, ..context.clone() };
    let is_member = context.class.is_some();
    match node.kind() {
        _ if context.depth > MAX_NESTING => return,
        "template_declaration" => {
            let parameters = node.child_by_field_name("parameters").into_iter().flat_map(children);
            let names = parameters.filter_map(|it| identifiers(text(it).split('=').next()?).last());
            inner.generics.extend(names.map(Name::from));
        }
        "class_specifier" | "struct_specifier" if node.child_by_field_name("body").is_some() => {
            inner.class =
                node.child_by_field_name("name").map(|it| expression::plain_name(text(it)));
        }
        "translation_unit" | "namespace_definition" | "linkage_specification" | "ERROR" => {}
        "declaration_list" | "field_declaration_list" => {}
        "declaration" | "field_declaration" | "type_definition" => {}
        "function_definition" | "alias_declaration" | "enum_specifier" => {}
        _ => return,
    }
    let is_item = match node.kind() {
        "function_definition" | "type_definition" | "alias_declaration" => true,
        "declaration" | "field_declaration" => !is_member || text(node).contains("static"),
        // One that is the type of a declaration belongs to that item.
        "class_specifier" | "struct_specifier" | "enum_specifier" => {
            node.parent().is_some_and(|it| {
                it.kind() == "field_declaration" || it.child_by_field_name("type") != Some(node)
            })
        }
        _ => false,
    };
    if is_item {
        let is_packed = directives.first_packing.is_some_and(|it| it < node.end_byte());
        items.add(node.byte_range(), (&context.class, &context.generics, is_packed), |id| {
            let source = Source::of_node(&directives.code, id, node);
            let lowering = Lowering { source, directives, generics: &context.generics };
            (lowering.definitions(node, context.class.as_ref()), None)
        });
    }
    if node.kind() != "function_definition" {
        children(node).into_iter().for_each(|it| add_items(it, &inner, directives, items));
    }
}

/// The statements of a macro. One that is an expression has a single statement.
pub(crate) fn macro_body(definition: &Macro) -> &[Stmt] {
    const BEFORE: &str = "void f() {";
    definition.body.get_or_init(|| {
        let text = format!("{BEFORE}{}\n;}}", respelled(&definition.text));
        let directives = Directives::new(&text);
        let tree = super::parse(&directives.code, Language::C, None);
        let shift = definition.span.start as isize - BEFORE.len() as isize;
        let source = Source::new(&directives.code, definition.span.item, shift);
        let lowering = Lowering { source, directives: &directives, generics: &[] };
        let function = tree.root_node().named_child(0).filter(|_| !tree.root_node().has_error());
        let body = function.and_then(|it| it.child_by_field_name("body"));
        body.map(|it| lowering.block(&children(it), 0)).unwrap_or_default()
    })
}

/// A macro's text at the same length, with no line continuations, and with `#` and `##` made parts of names.
fn respelled(text: &str) -> String {
    let mut code = text.replace("\\\r\n", "   ").replace("\\\n", "  ").into_bytes();
    let tokens: Vec<_> = syntax::lexer::lex(text).collect();
    for (index, token) in tokens.iter().enumerate() {
        let next = tokens.get(index + 1).map_or(text.len(), |it| it.range().start);
        let from = match &*token.text(text) {
            "#" => token.range().start,
            "##" if index > 0 => tokens[index - 1].range().end,
            _ => continue,
        };
        code[from..next].fill(MARK);
    }
    String::from_utf8_lossy(&code).into_owned()
}

impl Lowering<'_> {
    /// Groups the statements by the conditionals that they are in. `first` is the index of the first conditional that
    /// has not been considered.
    fn block(&self, mut nodes: &[Node<'_>], first: usize) -> Vec<Stmt> {
        let mut block = Vec::new();
        let conditionals = &self.directives.conditionals;
        while let Some((node, rest)) = nodes.split_first() {
            let floor = node.prev_sibling().map_or(0, |it| it.end_byte());
            let after_floor =
                conditionals.partition_point(|it| it[0].range.start < floor).max(first);
            let around = (after_floor..conditionals.len())
                .take_while(|it| conditionals[*it][0].range.start <= node.start_byte())
                .find(|it| {
                    conditionals[*it].iter().any(|branch| branch.range.contains(&node.start_byte()))
                });
            let Some(index) = around else {
                block.extend(self.statements([*node]));
                nodes = rest;
                continue;
            };
            let mut branches = Vec::new();
            for branch in &conditionals[index] {
                let count =
                    nodes.iter().take_while(|it| it.start_byte() < branch.range.end).count();
                let body = self.source.nested(|| self.block(&nodes[..count], index + 1));
                branches.push(vec![Stmt::Guarded(branch.needs.clone(), body.unwrap_or_default())]);
                nodes = &nodes[count..];
            }
            if conditionals[index].last().is_some_and(|it| !it.needs.is_empty()) {
                branches.push(Vec::new());
            }
            block.push(Stmt::Either(branches));
        }
        block
    }

    fn switch(&self, node: Node<'_>) -> Stmt {
        let cases = node.child_by_field_name("body").map(children).unwrap_or_default();
        let body = |case: &Node<'_>| {
            let labels = usize::from(case.child_by_field_name("value").is_some());
            children(*case).get(labels..).map(|it| self.block(it, 0)).filter(|it| !it.is_empty())
        };
        let mut branches: Vec<Vec<Stmt>> = cases.iter().filter_map(body).collect();
        if cases.iter().all(|it| it.child_by_field_name("value").is_some()) {
            branches.push(Vec::new());
        }
        Stmt::Block(vec![Stmt::Expr(*self.field(node, "condition")), Stmt::Either(branches)])
    }
}

impl Lower for Lowering<'_> {
    fn source(&self) -> &Source<'_> {
        &self.source
    }

    fn kind(&self, node: Node<'_>) -> Result<ExprKind, Expr> {
        self.expression(node)
    }

    fn add_statement(&self, node: Node<'_>, block: &mut Vec<Stmt>) {
        let statement = match node.kind() {
            "compound_statement" => Stmt::Block(self.block(&children(node), 0)),
            "expression_statement" if node.has_error() => {
                Stmt::Doubtful(self.exprs(node).into_iter().map(Stmt::Expr).collect())
            }
            "ERROR" => {
                let mut parts = self.statements(children(node));
                parts.push(Stmt::Expr(self.unparsed(node)));
                Stmt::Doubtful(parts)
            }
            "expression_statement" | "else_clause" | "labeled_statement" | "init_statement" => {
                return block.extend(self.statements(children(node)));
            }
            "declaration" | "type_definition" | "alias_declaration" | "struct_specifier" => {
                return block.extend(self.local_declarations(node));
            }
            "if_statement" => self.if_statement(node),
            "do_statement"
                if matches!(self.source.field_text(node, "condition"), "(0)" | "(false)") =>
            {
                Stmt::Block(self.body(node, "body"))
            }
            "for_statement" | "while_statement" | "do_statement" => {
                self.loop_statement(node, "initializer")
            }
            "for_range_loop" => {
                let mut names = identifiers(self.source.field_text(node, "declarator"))
                    .map(|it| self.made(node, ExprKind::Name(it.into())))
                    .collect::<Vec<_>>();
                let target = match names.len() {
                    1 => names.remove(0),
                    _ => self.made(node, ExprKind::List(names)),
                };
                Stmt::ForEach(target, *self.field(node, "right"), self.body(node, "body"))
            }
            "switch_statement" => self.switch(node),
            "try_statement" => Stmt::Block(self.body(node, "body")),
            "return_statement" => Stmt::Return(children(node).first().map(|it| self.expr(*it))),
            "throw_statement" => Stmt::Throw,
            "break_statement"
            | "continue_statement"
            | "goto_statement"
            | "statement_identifier" => return,
            _ => Stmt::Expr(self.expr(node)),
        };
        block.push(statement);
    }
}
