//! Preprocessing one function body again, after an edit between its braces.
//!
//! The state at the opening brace is not stored. It is recovered from the finished run: each arena is ordered by token
//! position and can be cut there, and a log undoes the later `#define` and `#undef` directives.

use std::sync::Arc;

use super::output::{ExpansionResult, Stop};
use super::{Config, PragmaKind, Preprocessed, Preprocessor};
use crate::{FileId, Layered, TokenId, TokenKind, TokenRange, trivia};

/// Reads the body between `braces` from `text`, where it now ends at byte `end`, and stops there. `first` is the first
/// token of the function. `whole` must be [shared](Preprocessed::share).
///
/// `None` if the old or the new body can change what the code after it means.
pub fn redo_body(
    whole: &Preprocessed,
    first: TokenId,
    braces: TokenRange,
    text: Arc<str>,
    end: usize,
    config: &Config<'_>,
) -> Option<Preprocessed> {
    let starts_inside_call = whole.call_around(first).is_some_and(|start| start < first.index());
    if first.index() < whole.tokens.frozen_len()
        || starts_inside_call
        || !whole.is_self_contained(braces)
    {
        return None;
    }
    let mut preprocessor =
        Preprocessor::new(whole.rewound(first, braces.first).with_main_text(text), config);
    preprocessor.run_to(end, None);
    let source = preprocessor.out;
    let last = TokenId::new(source.token_count() - 1);
    let is_closed = source[last].offset as usize + 1 == end;
    (is_closed && source.is_self_contained(TokenRange { first: braces.first, last }))
        .then_some(source)
}

impl Preprocessed {
    /// Whether the tokens are braces that the main file spells, and the text between them leaves the preprocessor as it
    /// found it. `#if` and `#pragma unroll` do, while `#define` and `__LINE__` do not.
    fn is_self_contained(&self, braces: TokenRange) -> bool {
        let is_written = |token: TokenId, kind| {
            self[token].kind == kind
                && self[token].file == FileId::MAIN
                && self.call_around(token).is_none()
        };
        let is_inside = |position: TokenId| braces.first < position && position <= braces.last;
        let mut pragmas =
            self.pragmas.iter_from(count_up_to(&self.pragmas, braces.first, |it| it.position));
        let binding = self
            .undo_log
            .iter_from(count_up_to(&self.undo_log, braces.first, |it| it.position))
            .next();
        let main = self.file(FileId::MAIN);
        is_written(braces.first, TokenKind::OpenBrace)
            && is_written(braces.last, TokenKind::CloseBrace)
            && main.times_entered == 1
            && self.last_context_use.is_none_or(|position| position <= braces.first)
            && !self.incomplete_from.is_some_and(is_inside)
            && !binding.is_some_and(|(_, binding)| is_inside(binding.position))
            && !self.includes().any(|include| is_inside(include.position))
            && !pragmas
                .any(|(_, pragma)| is_inside(pragma.position) && pragma.kind != PragmaKind::Other)
            && has_balanced_conditionals(&main.text[self.display(braces).range()])
    }

    /// If a macro call produced the token, from its body or its arguments, the index of the call's first token.
    fn call_around(&self, token: TokenId) -> Option<usize> {
        let calls = (0..count_up_to(&self.expansions, token, |it| it.position))
            .rev()
            .map(|index| &self.expansions[index]);
        let mut results = calls.filter_map(|call| match call.result {
            ExpansionResult::InCode(tokens) => Some(tokens.indices()),
            _ => None,
        });
        results.next().filter(|tokens| tokens.contains(&token.index())).map(|tokens| tokens.start)
    }

    /// This run as it was just after the token `brace`. The tokens from `first` on are copied, so that the parser
    /// finds them in one slice with those to come.
    fn rewound(&self, first: TokenId, brace: TokenId) -> Preprocessed {
        fn cut<T>(arena: &Layered<T>, brace: TokenId, position: fn(&T) -> TokenId) -> Layered<T> {
            arena.truncated(count_up_to(arena, brace, position))
        }
        let mut source = self.clone();
        source.tokens = self.tokens.truncated(first.index());
        source.tokens.push_list(self.tokens(TokenRange { first, last: brace }).iter().copied());
        source.macros = cut(&self.macros, brace, |it| it.position);
        source.expansions = cut(&self.expansions, brace, |it| it.position);
        source.mentions = cut(&self.mentions, brace, |it| it.position);
        source.includes = cut(&self.includes, brace, |it| it.position);
        source.skipped = cut(&self.skipped, brace, |it| it.1);
        source.pragmas = cut(&self.pragmas, brace, |it| it.position);
        source.undo_log = cut(&self.undo_log, brace, |it| it.position);
        for (_, binding) in self.undo_log.iter_from(source.undo_log.len()).rev() {
            source.definitions[binding.name.index()] = binding.previous;
        }
        source.diagnostics.retain(|diagnostic| diagnostic.position <= brace);
        source.incomplete_from = self.incomplete_from.filter(|position| *position <= brace);
        source.redone_body = Some(brace);
        source.position = brace.index() + 1;
        source.stop =
            Some(Stop { offset: self.spelling(brace).end as usize, lines: Default::default() });
        source
    }
}

/// How many items of an arena were made before the token after `token` was read.
pub(super) fn count_up_to<T>(
    arena: &Layered<T>,
    token: TokenId,
    position: fn(&T) -> TokenId,
) -> usize {
    arena.partition_point(|item| position(item) <= token)
}

/// Whether each `#else` and `#endif` belongs to an `#if` in the text, and each `#if` is closed.
fn has_balanced_conditionals(text: &str) -> bool {
    let depth =
        trivia::directives(text).try_fold(0usize, |depth, directive| match directive.name {
            "if" | "ifdef" | "ifndef" => Some(depth + 1),
            "elif" | "elifdef" | "elifndef" | "else" => (depth > 0).then_some(depth),
            "endif" => depth.checked_sub(1),
            _ => Some(depth),
        });
    depth == Some(0)
}
