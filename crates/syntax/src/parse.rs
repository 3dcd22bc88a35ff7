//! Recursive descent over preprocessed tokens.
//!
//! C cannot be parsed without knowing which names are types, nor OpenCL's vector literals without knowing which of
//! those are vectors, so the parser keeps that much in [`NameTable`]. After an error it stays silent until the
//! statement ends.

mod declaration;
mod declarator;
mod expression;
mod old_style;
mod recovery;
mod specifier;
mod statement;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::tree::{
    DeclId, Declarator, Derivation, ExprId, FunctionBody, StmtId, Tree, TreeLengths,
};
use crate::{
    Diagnostic, Layered, Name, Preprocessed, Token, TokenId, TokenKind, TokenRange, limits,
};

/// What the parser needs to know of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameClass {
    Undeclared,
    Value,
    Type,
    VectorType,
}

/// The class of each name at file scope.
#[derive(Clone, Debug, Default)]
pub struct NameTable {
    classes: Vec<NameClass>,
    /// Each declaration at file scope, with the class that its name had before.
    undo_log: Layered<(Name, NameClass)>,
}

impl NameTable {
    pub fn set(&mut self, name: Name, class: NameClass) {
        if self.classes.len() <= name.index() {
            self.classes.resize(name.index() + 1, NameClass::Undeclared);
        }
        self.classes[name.index()] = class;
    }

    /// Makes the log cheap to clone.
    pub fn share(&mut self) {
        self.undo_log.share();
    }

    /// This shared table as it was before a function's definition.
    pub fn before(&self, definition: &Definition) -> NameTable {
        let mut classes = self.classes.clone();
        for (_, &(name, class)) in self.undo_log.iter_from(definition.names_declared).rev() {
            classes[name.index()] = class;
        }
        NameTable { classes, undo_log: self.undo_log.truncated(definition.names_declared) }
    }
}

/// Which function bodies are parsed. The others are [deferred](crate::tree::FunctionBody::Deferred).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bodies {
    All,
    OfMainFile,
}

/// A function's definition that the parser can read again by itself: it ended at its closing brace, and no error
/// before it made the parser guess where it starts.
#[derive(Clone, Debug)]
pub struct Definition {
    pub declaration: DeclId,
    pub braces: TokenRange,
    /// The lengths of the tree's arenas before the definition.
    pub tree_lengths: TreeLengths,
    names_declared: usize,
    /// The definition's diagnostics, as indices into [`Parsed::diagnostics`].
    pub diagnostics: Range<usize>,
}

pub struct Parsed {
    pub tree: Tree,
    pub names: NameTable,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether the last declaration was whole, so that parsing could go on from here with more tokens.
    pub ends_cleanly: bool,
    pub definitions: Vec<Definition>,
}

/// Adds to `tree` the declarations from token `first` on.
pub fn parse(
    source: &Preprocessed,
    first: TokenId,
    tree: Tree,
    names: NameTable,
    bodies: Bodies,
) -> Parsed {
    let mut parser = Parser::new(
        source,
        source.token_slice(first.index()..source.token_count()),
        first,
        tree,
        names,
    );
    parser.bodies = bodies;
    let (mut ends_cleanly, mut is_between_items, mut definitions) = (true, true, Vec::new());
    while !parser.at(TokenKind::End) {
        let (error_count, reported) = (parser.error_count, parser.diagnostics.len());
        let (tree_lengths, names_declared) = (parser.tree.lengths(), parser.names.undo_log.len());
        let closed = parser
            .item()
            .and_then(|declaration| Some((declaration, parser.closed_body(declaration)?)));
        parser.names.undo_log.push_list(parser.hidden.drain(..));
        if let Some((declaration, braces)) = closed.filter(|_| is_between_items) {
            let diagnostics = reported..parser.diagnostics.len();
            definitions.push(Definition {
                declaration,
                braces,
                tree_lengths,
                names_declared,
                diagnostics,
            });
        }
        ends_cleanly = parser.error_count == error_count;
        is_between_items = ends_cleanly || closed.is_some();
    }
    Parsed { definitions, ..parser.finish(ends_cleanly) }
}

/// Adds to `tree` the [deferred](crate::tree::FunctionBody::Deferred) body of `function`, which has these braces.
pub fn parse_body(
    source: &Preprocessed,
    function: DeclId,
    braces: TokenRange,
    tree: Tree,
    names: NameTable,
) -> (Parsed, StmtId) {
    let mut parser = Parser::new(source, source.tokens(braces), braces.first, tree, names);
    let declarator = parser.tree[parser.tree[function].declarators][0];
    let body = parser.function_body(&declarator);
    (parser.finish(true), body)
}

/// Adds to `tree` the one expression that the tokens from `first` on must be.
pub fn parse_expression(
    source: &Preprocessed,
    first: TokenId,
    tree: Tree,
    names: NameTable,
) -> (Parsed, ExprId) {
    let tokens = source.token_slice(first.index()..source.token_count());
    let mut parser = Parser::new(source, tokens, first, tree, names);
    let root = parser.expression();
    parser.eat(TokenKind::Semicolon);
    if !parser.at(TokenKind::End) {
        parser.expected("an operator");
    }
    (parser.finish(true), root)
}

struct Parser<'a> {
    source: &'a Preprocessed,
    tokens: &'a [Token],
    /// The id of `tokens[0]`.
    base: usize,
    index: usize,
    /// The kind of `tokens[index]`.
    kind: TokenKind,
    tree: Tree,
    names: NameTable,
    /// The class that each name in an open scope shadows.
    hidden: Vec<(Name, NameClass)>,
    bodies: Bodies,
    depth: usize,
    /// The highest expression of the current file-scope declaration.
    tallest: u32,
    /// The index of that declaration's first token.
    item_start: usize,

    diagnostics: Vec<Diagnostic>,
    /// Errors so far, silent ones included.
    error_count: usize,
    /// The token of the last error, and `error_count` at the first error on that token.
    last_progress: (usize, usize),
    is_recovering: bool,
    /// A function's definition was met inside another, so the open blocks end here.
    is_unwinding: bool,
    is_halted: bool,

    // Lists that are being built, the innermost last.
    open_exprs: Vec<ExprId>,
    open_stmts: Vec<StmtId>,
    open_derivations: Vec<Derivation>,
    open_declarators: Vec<Declarator>,
}

impl<'a> Parser<'a> {
    fn new(
        source: &'a Preprocessed,
        tokens: &'a [Token],
        first: TokenId,
        mut tree: Tree,
        mut names: NameTable,
    ) -> Self {
        names.classes.resize(source.names().count(), NameClass::Undeclared);
        tree.exprs.reserve(tokens.len().min(1 << 16) * 5 / 8);
        Parser {
            source,
            tokens,
            base: first.index(),
            index: 0,
            kind: tokens.first().map_or(TokenKind::End, |token| token.kind),
            tree,
            names,
            hidden: Vec::new(),
            bodies: Bodies::All,
            depth: 0,
            tallest: 0,
            item_start: 0,
            diagnostics: Vec::new(),
            error_count: 0,
            last_progress: (0, 0),
            is_recovering: false,
            is_unwinding: false,
            is_halted: false,

            open_exprs: Vec::new(),
            open_stmts: Vec::new(),
            open_derivations: Vec::new(),
            open_declarators: Vec::new(),
        }
    }

    fn finish(self, ends_cleanly: bool) -> Parsed {
        Parsed {
            tree: self.tree,
            names: self.names,
            diagnostics: self.diagnostics,
            ends_cleanly,
            definitions: Vec::new(),
        }
    }

    /// The braces of the function that was just parsed, if the parser stopped right after the closing one.
    fn closed_body(&self, declaration: DeclId) -> Option<TokenRange> {
        let Some(FunctionBody::Parsed(body)) = self.tree[declaration].body else { return None };
        Some(self.tree[body].range).filter(|braces| {
            braces.last == self.previous() && !self.is_unwinding && !self.is_halted
        })
    }

    #[inline]
    fn at(&self, kind: TokenKind) -> bool {
        self.kind == kind
    }

    #[inline]
    fn peek(&self, ahead: usize) -> TokenKind {
        self.tokens.get(self.index + ahead).map_or(TokenKind::End, |token| token.kind)
    }

    fn text(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.index + ahead).map_or("", |&token| self.source.text(token))
    }

    fn starts_line(&self, ahead: usize) -> bool {
        self.tokens.get(self.index + ahead).is_none_or(|token| token.starts_line())
    }

    #[inline]
    fn position(&self) -> TokenId {
        TokenId::new(self.base + self.index)
    }

    #[inline]
    fn previous(&self) -> TokenId {
        TokenId::new(self.base + self.index.saturating_sub(1))
    }

    /// From `first` to the last token that was taken.
    #[inline]
    fn range_from(&self, first: TokenId) -> TokenRange {
        let last = self.previous();
        TokenRange { first: first.min(last), last }
    }

    #[inline]
    fn seek(&mut self, index: usize) {
        self.index = if self.is_halted { self.tokens.len() } else { index.min(self.tokens.len()) };
        self.kind = self.peek(0);
    }

    /// Returns the token that it takes, or at the end the last one.
    #[inline]
    fn bump(&mut self) -> TokenId {
        self.index = self.tokens.len().min(self.index + 1);
        self.kind = self.peek(0);
        self.previous()
    }

    #[inline]
    fn eat(&mut self, kind: TokenKind) -> bool {
        self.take(kind).is_some()
    }

    #[inline]
    fn take(&mut self, kind: TokenKind) -> Option<TokenId> {
        self.at(kind).then(|| self.bump())
    }

    /// The class of an identifier ahead, and `None` for any other token.
    #[inline]
    fn class(&self, ahead: usize) -> Option<NameClass> {
        let token = self
            .tokens
            .get(self.index + ahead)
            .filter(|token| token.kind == TokenKind::Identifier)?;
        Some(self.names.classes[token.name.index()])
    }

    #[inline]
    fn is_type_name(&self, ahead: usize) -> bool {
        matches!(self.class(ahead), Some(NameClass::Type | NameClass::VectorType))
    }

    /// Whether one of GNU's keywords without underscores is ahead, and the user has not taken it as a name.
    fn is_soft_keyword(&self, ahead: usize, keyword: &str) -> bool {
        self.class(ahead) == Some(NameClass::Undeclared) && self.text(ahead) == keyword
    }

    fn declare(&mut self, name: TokenId, class: NameClass) {
        let name = self.source[name].name;
        let hidden = std::mem::replace(&mut self.names.classes[name.index()], class);
        self.hidden.push((name, hidden));
    }

    fn in_scope<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.hidden.len();
        let result = rule(self);
        for (name, class) in self.hidden.drain(outer..).rev() {
            self.names.classes[name.index()] = class;
        }
        result
    }

    /// Every cycle in the grammar passes through here. At the limit all input is gone, so `rule` goes no deeper.
    #[inline]
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        if self.depth > limits::NESTING {
            self.halt(format!("The code is nested over {} deep", limits::NESTING));
        }
        let result = rule(self);
        self.depth -= 1;
        result
    }
}
