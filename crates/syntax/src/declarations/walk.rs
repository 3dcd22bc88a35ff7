//! Steps over the tokens, with a pair of brackets as one.

use std::ops::Range;

use super::{DECORATIONS, Scanner};
use crate::TokenKind::{self, *};

impl Scanner<'_> {
    /// The parts between commas. None is empty.
    pub(super) fn split(&self, tokens: Range<usize>) -> Vec<Range<usize>> {
        let commas = self.level(tokens.clone()).filter(|it| self.kind(*it) == Comma);
        let mut start = tokens.start;
        let parts =
            commas.chain([tokens.end]).map(|end| std::mem::replace(&mut start, end + 1)..end);
        parts.filter(|it| !it.is_empty()).collect()
    }

    /// The tokens outside brackets, attributes and template arguments. An opening bracket stands for its pair.
    pub(super) fn level(&self, tokens: Range<usize>) -> impl Iterator<Item = usize> {
        let mut at = tokens.start;
        std::iter::from_fn(move || {
            while self.kind(at + 1) == OpenParen && DECORATIONS.contains(&self.word(at)) {
                at = self.after(at + 1);
            }
            let current = Some(at).filter(|it| *it < tokens.end)?;
            at = self.after(current);
            if self.kind(current) == Identifier && self.kind(at) == Less {
                at = self.after_angles(at..tokens.end).unwrap_or(at);
            }
            Some(current)
        })
    }

    /// What follows the `>` that matches the first token, unless that is a comparison.
    pub(super) fn after_angles(&self, tokens: Range<usize>) -> Option<usize> {
        let mut depth = 0;
        let has_defaults = self.word(tokens.start - 1) == "template";
        for at in tokens.take(100) {
            depth += match self.kind(at) {
                Less => 1,
                Greater => -1,
                ShiftRight => -2,
                Semicolon | OpenBrace | AmpAmp | BarBar | Question => return None,
                Equal if !has_defaults => return None,
                _ => 0,
            };
            if depth <= 0 {
                return Some(at + 1);
            }
        }
        None
    }

    pub(super) fn is_lone_colon(&self, at: usize) -> bool {
        [at.wrapping_sub(1), at, at + 1].map(|it| self.kind(it) == Colon) == [false, true, false]
    }

    pub(super) fn inside(&self, open: usize) -> Range<usize> {
        let last = self.after(open) - 1;
        let is_closed = matches!(self.kind(last), CloseBrace | CloseParen);
        open + 1..(last + usize::from(!is_closed)).max(open + 1)
    }

    pub(super) fn after(&self, at: usize) -> usize {
        self.code.ends.get(at).map_or(at, |end| *end as usize) + 1
    }

    pub(super) fn kind(&self, at: usize) -> TokenKind {
        self.code.tokens.get(at).map_or(End, |it| it.kind)
    }

    pub(super) fn word(&self, at: usize) -> &str {
        self.code.tokens.get(at).map_or("", |it| &self.text[it.range()])
    }

    /// From tokens to bytes.
    pub(super) fn span(&self, tokens: Range<usize>) -> Range<usize> {
        let token = |at: usize| self.code.tokens[at.min(self.code.tokens.len() - 1)].range();
        token(tokens.start).start..token(tokens.end.max(tokens.start + 1) - 1).end
    }
}
