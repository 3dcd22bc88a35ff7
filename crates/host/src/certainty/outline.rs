//! The statements and the top-level items of a text, found from its brackets alone, where the parser may
//! have failed.

use std::{ops::Range, sync::Arc};

use syntax::{
    TokenKind,
    lexer::{self, RawToken},
};

use crate::{Extent, names};

pub(super) struct Outline {
    text: Arc<str>,
    /// The tokens, without comments.
    pub(super) tokens: Vec<RawToken>,
    /// Where each statement ends. The next one starts there.
    statements: Vec<usize>,
    /// The top-level items. They cover the text, and the last ends at `usize::MAX`.
    items: Vec<Item>,
    /// The indices of each directive's tokens.
    directives: Vec<Range<usize>>,
    is_balanced: bool,
    /// Whether a statement stands outside any function.
    has_loose_statement: bool,
}

#[derive(Clone)]
pub(super) struct Item {
    pub(super) range: Range<usize>,
    pub(super) is_function: bool,
}

impl Outline {
    pub(super) fn new(text: Arc<str>) -> Outline {
        let mut tokens = Vec::new();
        let mut directives: Vec<Range<usize>> = Vec::new();
        let mut is_directive = false;
        for token in lexer::lex(&text).filter(|it| it.kind != TokenKind::Comment) {
            if token.starts_line() {
                is_directive = token.kind == TokenKind::Hash;
                directives.extend(is_directive.then_some(tokens.len()..tokens.len()));
            }
            tokens.push(token);
            if let Some(directive) = directives.last_mut().filter(|_| is_directive) {
                directive.end = tokens.len();
            }
        }
        let (statements, items) = (Vec::new(), Vec::new());
        let mut outline = Outline {
            text,
            tokens,
            statements,
            items,
            directives,
            is_balanced: true,
            has_loose_statement: false,
        };
        outline.divide();
        outline
    }

    fn divide(&mut self) {
        let (mut blocks, mut initializers, mut item_start) = (0usize, 0usize, 0);
        let (mut previous, mut is_function) = (TokenKind::End, false);
        let mut directives = self.directives.iter().peekable();
        for (index, token) in self.tokens.iter().enumerate() {
            let end = token.range().end;
            if let Some(directive) = directives.peek().filter(|it| it.contains(&index)) {
                // A directive between statements counts as a statement; inside one, it is part of that statement.
                if index + 1 == directive.end {
                    directives.next();
                    let is_between = matches!(
                        previous,
                        TokenKind::End
                            | TokenKind::Semicolon
                            | TokenKind::OpenBrace
                            | TokenKind::CloseBrace
                    );
                    self.statements.extend(is_between.then_some(end));
                }
                continue;
            }
            self.has_loose_statement |= blocks == 0
                && matches!(
                    &self.text[token.range()],
                    "if" | "for" | "while" | "do" | "switch" | "return"
                );
            let ends_statement = match token.kind {
                TokenKind::OpenBrace if initializers > 0 || previous == TokenKind::Equal => {
                    initializers += 1;
                    false
                }
                TokenKind::CloseBrace if initializers > 0 => {
                    initializers -= 1;
                    false
                }
                TokenKind::OpenBrace => {
                    is_function |= blocks == 0 && previous == TokenKind::CloseParen;
                    blocks += 1;
                    true
                }
                TokenKind::CloseBrace => {
                    self.is_balanced &= blocks > 0;
                    blocks = blocks.saturating_sub(1);
                    true
                }
                TokenKind::Semicolon => {
                    initializers = 0;
                    true
                }
                _ => false,
            };
            previous = token.kind;
            self.statements.extend(ends_statement.then_some(end));
            if ends_statement && blocks == 0 && (is_function || token.kind == TokenKind::Semicolon)
            {
                self.items.push(Item { range: item_start..end, is_function });
                (item_start, is_function) = (end, false);
            }
        }
        self.is_balanced &= blocks == 0;
        self.items.push(Item { range: item_start..usize::MAX, is_function });
    }

    /// The parts that only make sense with other text: what is not a function in a piece that may go
    /// inside one, and everything where braces are left to other pieces.
    pub(super) fn partial(&self, extent: Extent, is_fragment: bool) -> Vec<Range<usize>> {
        let ends_block = self.tokens.last().is_some_and(|it| it.kind == TokenKind::CloseBrace);
        let may_go_on =
            extent == Extent::Fragment || extent == Extent::Unknown && (is_fragment || !ends_block);
        if !self.is_balanced && may_go_on || self.has_loose_statement && extent == Extent::Fragment
        {
            return Vec::from_iter(Some(0..usize::MAX));
        }
        let has_functions = self.items.iter().any(|it| it.is_function);
        let is_partial =
            |it: &&Item| !it.is_function && (!has_functions || it.range.end == usize::MAX);
        let items = self.items.iter().filter(|_| extent == Extent::Fragment);
        items.filter(is_partial).map(|it| it.range.clone()).collect()
    }

    pub(super) fn statement(&self, offset: usize) -> Range<usize> {
        let index = self.statements.partition_point(|end| *end <= offset);
        let start = index.checked_sub(1).map_or(0, |it| self.statements[it]);
        start..self.statements.get(index).copied().unwrap_or(usize::MAX)
    }

    pub(super) fn item(&self, offset: usize) -> Item {
        self.items[self.items.partition_point(|it| it.range.end <= offset)].clone()
    }

    /// The name and the rest of each `#define`.
    pub(super) fn definitions(&self) -> impl Iterator<Item = &[RawToken]> {
        let directives = self.directives.iter().map(|it| &self.tokens[it.clone()]);
        directives.filter(|it| it.len() > 2 && self.word(it[1]) == "define").map(|it| &it[2..])
    }

    pub(super) fn word(&self, token: RawToken) -> &str {
        &self.text[token.range()]
    }

    /// Whether the text there has the name that stands for a placeholder.
    pub(super) fn is_placeholder(&self, range: &Range<usize>) -> bool {
        self.text[range.clone()].contains('$')
    }

    pub(super) fn tokens_in(&self, range: Range<usize>) -> &[RawToken] {
        &self.tokens[self.index_at(range.start)..self.index_at(range.end)]
    }

    /// Where the first token from `offset` on starts.
    pub(super) fn next_start(&self, offset: usize) -> usize {
        self.tokens.get(self.index_at(offset)).map_or(usize::MAX, |it| it.range().start)
    }

    /// For a name, or a call of it, that operators show to be a value: where it ends.
    pub(super) fn operand_end(&self, index: usize) -> Option<usize> {
        let word = |index: usize| self.tokens.get(index).map_or("", |it| self.word(*it));
        let before = word(index.checked_sub(1)?);
        let is_operator = |word: &str| {
            word.starts_with(['+', '-', '/', '%', '<', '>', '=', '!', '&', '|', '^', '?'])
        };
        let mut last = index;
        if word(index + 1) == "(" {
            let mut depth = 0;
            last += 1 + self.tokens[index + 1..].iter().take(1000).position(|token| {
                depth += i32::from(token.kind == TokenKind::OpenParen)
                    - i32::from(token.kind == TokenKind::CloseParen);
                depth == 0
            })?;
        }
        let after = word(last + 1);
        let is_value = match before {
            _ if is_operator(before) || matches!(before, "[" | "return") => {
                is_operator(after) || matches!(after, "*" | ";" | "," | ")" | "]" | ":")
            }
            // It may be the type of a cast or a parameter, or the name of a pointer.
            "(" | "," => is_operator(after),
            "*" => {
                is_operator(after)
                    || matches!(after, "*" | ";" | "]")
                        && !names::is_built_in(word(index.saturating_sub(2)))
            }
            _ => false,
        };
        is_value.then(|| self.tokens[last].range().end)
    }

    fn index_at(&self, offset: usize) -> usize {
        self.tokens.partition_point(|it| it.range().start < offset)
    }
}
