//! What the lowering of each language shares: spans, literals, operators and the commonest nodes.

use std::{cell::Cell, ops::Range};

use host::Language;
use tree_sitter::Node;

use crate::ast::{Call, Expr, ExprKind, ItemId, Name, Span, Stmt};

/// Deeper nesting is cut off, so that neither lowering nor evaluating it overflows the stack.
const MAX_DEPTH: usize = 300;

const OPERATORS: [&str; 23] = [
    "+", "-", "*", "/", "//", "%", "<<", ">>", "&", "|", "^", "&&", "||", "==", "!=", "<", ">",
    "<=", ">=", ",", "!", "~", "**",
];

/// The item that is being lowered.
pub(super) struct Source<'a> {
    pub(super) text: &'a str,
    item: ItemId,
    /// What to add to an offset in `text` to get one in the item.
    shift: isize,
    depth: Cell<usize>,
}

pub(super) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|it| !it.kind().ends_with("comment")).collect()
}

pub(super) fn fields<'tree>(node: Node<'tree>, name: &str) -> Vec<Node<'tree>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

/// One operator in C's spelling. Empty for one whose result is never known.
pub(super) fn operator(written: &str) -> &'static str {
    let written = match written {
        "and" => "&&",
        "or" => "||",
        "not" => "!",
        "is" => "==",
        "is not" => "!=",
        other => other,
    };
    OPERATORS.into_iter().find(|it| *it == written).unwrap_or_default()
}

impl<'a> Source<'a> {
    pub(super) fn new(text: &'a str, item: ItemId, shift: isize) -> Source<'a> {
        Source { text, item, shift, depth: Cell::new(0) }
    }

    pub(super) fn of_node(text: &'a str, item: ItemId, node: Node<'_>) -> Source<'a> {
        Source::new(text, item, -(node.start_byte() as isize))
    }

    pub(super) fn span(&self, range: Range<usize>) -> Span {
        let [start, end] = [range.start, range.end].map(|it| it.saturating_add_signed(self.shift));
        Span { item: self.item, start: start as u32, end: end as u32 }
    }

    pub(super) fn text(&self, node: Node<'_>) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    /// Empty if the node lacks the field.
    pub(super) fn field_text(&self, node: Node<'_>, field: &str) -> &'a str {
        node.child_by_field_name(field).map_or("", |it| self.text(it))
    }

    fn expr(&self, node: Node<'_>, kind: ExprKind) -> Expr {
        Expr { kind, span: self.span(node.byte_range()) }
    }

    /// Runs `lower` one level deeper. `None` past the limit.
    pub(super) fn nested<T>(&self, lower: impl FnOnce() -> T) -> Option<T> {
        let depth = self.depth.get();
        self.depth.set(depth + 1);
        let result = (depth < MAX_DEPTH).then(lower);
        self.depth.set(depth);
        result
    }

    /// A whole literal, with its quotes.
    pub(super) fn string(&self, node: Node<'_>, language: Language) -> Expr {
        let Some((content, text)) = host::literal(self.text(node), language) else {
            return self.expr(node, ExprKind::Other(Vec::new()));
        };
        let start = node.start_byte();
        let span = self.span(start + content.start..start + content.end);
        Expr { kind: ExprKind::String(text.into()), span }
    }
}

pub(super) fn number(written: &str) -> ExprKind {
    let text = written.to_ascii_lowercase().replace(['\'', '_'], "");
    let (sign, text) = text.strip_prefix('-').map_or((1, &*text), |rest| (-1, rest));
    let is_hexadecimal = text.starts_with("0x");
    if text.contains('.') || text.contains(if is_hexadecimal { 'p' } else { 'e' }) {
        return ExprKind::Real(if text.ends_with('f') { "float" } else { "double" });
    }
    let digits = text.trim_end_matches(['u', 'l']);
    let value = match digits.as_bytes() {
        [b'0', b'x', ..] => i64::from_str_radix(&digits[2..], 16),
        [b'0', b'b', ..] => i64::from_str_radix(&digits[2..], 2),
        [b'0', _, ..] => i64::from_str_radix(&digits[1..], 8),
        _ => digits.parse(),
    };
    let Ok(value) = value else { return ExprKind::Other(Vec::new()) };
    let ty = match text[digits.len()..].matches('l').count() {
        0 if value <= i64::from(u32::MAX) && text.ends_with('u') => "unsigned",
        0 if value <= i64::from(if is_hexadecimal { u32::MAX } else { i32::MAX as u32 }) => "int",
        1 => "long",
        _ => "long long",
    };
    ExprKind::Integer(sign * value, ty)
}

/// A language's lowering. The provided methods cover the nodes that the grammars shape alike.
pub(super) trait Lower {
    fn source(&self) -> &Source<'_>;

    /// `Err` for an expression that has a span of its own.
    fn kind(&self, node: Node<'_>) -> Result<ExprKind, Expr>;

    fn add_statement(&self, node: Node<'_>, block: &mut Vec<Stmt>);

    fn expr(&self, node: Node<'_>) -> Expr {
        match self.source().nested(|| self.kind(node)).unwrap_or(Ok(ExprKind::Other(Vec::new()))) {
            Ok(kind) => self.source().expr(node, kind),
            Err(expr) => expr,
        }
    }

    fn made(&self, node: Node<'_>, kind: ExprKind) -> Expr {
        self.source().expr(node, kind)
    }

    fn unknown(&self, node: Node<'_>) -> Expr {
        self.made(node, ExprKind::Other(Vec::new()))
    }

    fn exprs(&self, node: Node<'_>) -> Vec<Expr> {
        children(node).into_iter().map(|it| self.expr(it)).collect()
    }

    fn field(&self, node: Node<'_>, name: &str) -> Box<Expr> {
        Box::new(
            node.child_by_field_name(name).map_or_else(|| self.unknown(node), |it| self.expr(it)),
        )
    }

    fn child(&self, node: Node<'_>, index: usize) -> Expr {
        children(node).get(index).map_or_else(|| self.unknown(node), |it| self.expr(*it))
    }

    fn name(&self, node: Node<'_>) -> Name {
        self.source().text(node).into()
    }

    /// `object.member`, by the names of the node's two fields.
    fn member(&self, node: Node<'_>, object: &str, member: &str) -> ExprKind {
        let name = node.child_by_field_name(member).unwrap_or(node);
        let span = self.source().span(name.byte_range());
        ExprKind::Field(self.field(node, object), self.name(name), span)
    }

    fn binary(&self, node: Node<'_>) -> ExprKind {
        let operator = operator(self.source().field_text(node, "operator"));
        ExprKind::Binary(operator, self.field(node, "left"), self.field(node, "right"))
    }

    fn assignment(&self, node: Node<'_>) -> ExprKind {
        let written = self.source().field_text(node, "operator").trim_end_matches('=');
        let operator = (!written.is_empty()).then(|| operator(written));
        ExprKind::Assign(operator, self.field(node, "left"), self.field(node, "right"))
    }

    /// `++` and `--`.
    fn update(&self, node: Node<'_>) -> ExprKind {
        let (text, target) = (self.source().text(node), Box::new(self.child(node, 0)));
        let step = if text.starts_with("--") || text.ends_with("--") { -1 } else { 1 };
        match text.starts_with(['+', '-']) {
            true => {
                let step = self.made(node, ExprKind::Integer(step, "int"));
                ExprKind::Assign(Some("+"), target, Box::new(step))
            }
            false => ExprKind::Postfix(target, step),
        }
    }

    fn conditional(&self, node: Node<'_>) -> ExprKind {
        let parts = ["condition", "consequence", "alternative"].map(|it| *self.field(node, it));
        ExprKind::Conditional(Box::new(parts))
    }

    /// `arguments` is the node that lists them.
    fn call(&self, callee: Expr, arguments: Option<Node<'_>>) -> Call {
        let arguments = arguments.into_iter().flat_map(|it| self.exprs(it)).map(|it| (None, it));
        Call { callee, arguments: arguments.collect(), ..Call::default() }
    }

    fn statements<'tree>(&self, nodes: impl IntoIterator<Item = Node<'tree>>) -> Vec<Stmt> {
        let mut block = Vec::new();
        for node in nodes {
            self.source().nested(|| self.add_statement(node, &mut block));
        }
        block
    }

    /// The statements in all of the node's fields of this name.
    fn body(&self, node: Node<'_>, field: &str) -> Vec<Stmt> {
        self.statements(fields(node, field))
    }

    fn if_statement(&self, node: Node<'_>) -> Stmt {
        let [then, otherwise] = ["consequence", "alternative"].map(|it| self.body(node, it));
        Stmt::If(*self.field(node, "condition"), then, otherwise)
    }

    /// A `while` loop, or a `for` loop of C's kind, whose first clause is the field `start`.
    fn loop_statement(&self, node: Node<'_>, start: &str) -> Stmt {
        let (mut block, mut body) = (self.body(node, start), self.body(node, "body"));
        body.extend(self.body(node, "update"));
        block.push(Stmt::While(*self.field(node, "condition"), body));
        Stmt::Block(block)
    }
}
