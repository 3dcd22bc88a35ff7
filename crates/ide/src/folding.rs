//! The ranges that an editor can fold. They come from the text alone, so every branch has them.

use syntax::{TokenKind, lexer};

/// Lines count from 0. The first stays visible.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fold {
    pub first_line: u32,
    pub last_line: u32,
    pub kind: FoldKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FoldKind {
    Code,
    Comment,
    Includes,
    /// `#pragma region`
    Region,
}

/// At most one fold starts on a line: the longest.
pub fn folds(text: &str) -> Vec<Fold> {
    let mut collector = FoldCollector::default();
    let (mut line, mut counted) = (0, 0);
    let mut line_at = |offset: u32| {
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..offset as usize]).count();
        counted = offset as usize;
        line as u32
    };
    let mut tokens = lexer::lex(text).peekable();
    while let Some(token) = tokens.next() {
        let first = line_at(token.start);
        match token.kind {
            TokenKind::Comment if token.starts_line() && text[token.range()].starts_with("//") => {
                collector.extend_run(FoldKind::Comment, first);
            }
            TokenKind::Comment => collector.add(first, line_at(token.end), FoldKind::Comment),
            TokenKind::Hash if token.starts_line() => {
                let rest: Vec<_> =
                    std::iter::from_fn(|| tokens.next_if(|it| !it.starts_line())).collect();
                let word = |index: usize| rest.get(index).map_or("", |it| &text[it.range()]);
                let last = line_at(rest.last().unwrap_or(&token).end);
                collector.directive([word(0), word(1)], first, last);
            }
            TokenKind::OpenBrace | TokenKind::OpenParen => {
                // A brace on a line of its own folds from the line that it belongs to.
                let is_below =
                    token.starts_line() && collector.last_head_line == first.checked_sub(1);
                collector.brackets.push((token.kind, first - u32::from(is_below && first > 0)));
            }
            TokenKind::CloseBrace => {
                while collector.brackets.pop_if(|it| it.0 == TokenKind::OpenParen).is_some() {}
                if let Some((_, open)) = collector.brackets.pop() {
                    collector.add(open, first.saturating_sub(1), FoldKind::Code);
                }
            }
            TokenKind::CloseParen => {
                if let Some((_, open)) =
                    collector.brackets.pop_if(|it| it.0 == TokenKind::OpenParen)
                {
                    collector.add(open, first.saturating_sub(1), FoldKind::Code);
                }
            }
            _ => {}
        }
        let is_head =
            matches!(token.kind, TokenKind::CloseParen | TokenKind::Identifier | TokenKind::Equal);
        collector.last_head_line = is_head.then_some(first);
    }
    let mut folds = collector.folds;
    folds.retain(|it| it.first_line < it.last_line);
    folds.sort_by_key(|it| (it.first_line, std::cmp::Reverse(it.last_line)));
    folds.dedup_by_key(|it| it.first_line);
    folds
}

#[derive(Default)]
struct FoldCollector {
    folds: Vec<Fold>,
    brackets: Vec<(TokenKind, u32)>,
    /// The line of each open branch's directive, and how many brackets were open at its `#if`.
    branches: Vec<(u32, usize)>,
    regions: Vec<u32>,
    /// The line of the previous token, if a `{` could belong to it.
    last_head_line: Option<u32>,
    /// The index of the fold that the next line comment or include may extend.
    run: Option<usize>,
}

impl FoldCollector {
    fn directive(&mut self, words: [&str; 2], first: u32, last: u32) {
        match words {
            ["if" | "ifdef" | "ifndef", _] => self.branches.push((first, self.brackets.len())),
            [name @ ("elif" | "elifdef" | "elifndef" | "else" | "endif"), _] => {
                let Some((start, brackets)) = self.branches.pop() else { return };
                self.add(start, first.saturating_sub(1), FoldKind::Code);
                if name != "endif" {
                    self.brackets.truncate(brackets);
                    self.branches.push((first, brackets));
                }
            }
            ["include", _] => self.extend_run(FoldKind::Includes, first),
            ["pragma", "region"] => self.regions.push(first),
            ["pragma", "endregion"] => {
                if let Some(start) = self.regions.pop() {
                    self.add(start, first, FoldKind::Region);
                }
            }
            _ => self.add(first, last, FoldKind::Code),
        }
    }

    fn extend_run(&mut self, kind: FoldKind, line: u32) {
        match self.run.map(|it| &mut self.folds[it]) {
            Some(run) if run.kind == kind && run.last_line + 1 == line => run.last_line = line,
            _ => {
                self.run = Some(self.folds.len());
                self.folds.push(Fold { first_line: line, last_line: line, kind });
            }
        }
    }

    fn add(&mut self, first_line: u32, last_line: u32, kind: FoldKind) {
        if first_line < last_line {
            self.folds.push(Fold { first_line, last_line, kind });
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;

    /// Shows the first and the last line of each fold.
    fn check(text: &str, expected: Expect) {
        let lines: Vec<&str> = text.lines().map(str::trim).collect();
        let row = |it: &Fold| {
            let (first, last) = (lines[it.first_line as usize], lines[it.last_line as usize]);
            format!("{:?}: {first} ... {last}\n", it.kind)
        };
        expected.assert_eq(&folds(text).iter().map(row).collect::<String>());
    }

    #[test]
    fn folds_blocks_comments_and_directives() {
        check(
            r#"/* A
              B */
            #include "a.h"
            #include "b.h"
            // one
            // two
            #define TWICE(x) \
                x x
            #pragma region all
            void f(int a)
            {
            #if A
                if (a) {
                    first();
            #else
                if (!a) {
                    second(;
            #endif
                    both();
                }
                last();
            }
            #pragma endregion"#,
            expect![[r#"
                Comment: /* A ... B */
                Includes: #include "a.h" ... #include "b.h"
                Comment: // one ... // two
                Code: #define TWICE(x) \ ... x x
                Region: #pragma region all ... #pragma endregion
                Code: void f(int a) ... last();
                Code: #if A ... first();
                Code: #else ... second(;
                Code: if (!a) { ... both();
            "#]],
        );
    }
}
