//! Reporting syntax errors, and recovering from them.

use super::Parser;
use crate::tree::BinaryOp;
use crate::{Code, Diagnostic, Span, Token, TokenId, TokenKind, limits};

impl Parser<'_> {
    /// Reports unless an earlier error of this statement is the likely cause.
    #[cold]
    pub(super) fn report(&mut self, diagnostic: Diagnostic) {
        self.error_count += 1;
        self.guard_progress();
        let is_silent =
            std::mem::replace(&mut self.is_recovering, true) || self.is_halted || self.is_unwinding;
        if !is_silent && self.diagnostics.len() < limits::DIAGNOSTICS_IN_PASS {
            self.diagnostics.push(diagnostic);
        }
    }

    /// A rule that takes no token and is tried again would fill the memory. Every open bracket may complain of one.
    fn guard_progress(&mut self) {
        let (index, error_count) = self.last_progress;
        if index != self.index || self.at(TokenKind::End) {
            self.last_progress = (self.index, self.error_count);
        } else if self.error_count - error_count > 16 * limits::NESTING {
            debug_assert!(false, "the parser is stuck at `{}`", self.text(0));
            self.bump();
        }
    }

    pub(super) fn syntax_error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::at_token(Code::Syntax, span, self.position(), message)
    }

    /// The current token, or the last one at the end.
    pub(super) fn here(&self) -> Span {
        self.source.display(if self.at(TokenKind::End) { self.previous() } else { self.position() })
    }

    #[cold]
    pub(super) fn error_here(&mut self, message: impl Into<String>) {
        self.report(self.syntax_error(self.here(), message));
    }

    /// Reports that `what` should be where the current token is.
    #[cold]
    pub(super) fn expected(&mut self, what: &str) {
        if !self.report_invalid_token() {
            self.report(self.expectation(what));
        }
    }

    fn expectation(&self, what: &str) -> Diagnostic {
        let message = match self.kind {
            TokenKind::End => format!("Expected {what} before the end of the file."),
            _ if self.kind.is_specifier() && what.contains("name") => {
                format!("Expected {what}, but `{}` is a keyword.", self.text(0))
            }
            _ => format!("Expected {what} before `{}`.", self.text(0)),
        };
        self.syntax_error(self.here(), message)
    }

    fn report_invalid_token(&mut self) -> bool {
        if !self.at(TokenKind::Invalid) {
            return false;
        }
        let text = self.text(0);
        let message = match text.chars().find(|c| matches!(c, '"' | '\'')) {
            Some(quote) => format!("This literal is not closed on its line. Add `{quote}`."),
            None => {
                let code = text.chars().next().map_or(0, u32::from);
                format!(
                    "The character `{}` (U+{code:04X}) has no meaning in OpenCL C.",
                    text.escape_debug()
                )
            }
        };
        // The preprocessor has already explained the tokens that it made.
        self.is_recovering |= self.tokens[self.index].is_synthetic();
        self.error_here(message);
        true
    }

    /// Consumes a punctuator, or reports it missing after the previous token.
    #[inline]
    pub(super) fn expect(&mut self, kind: TokenKind) -> bool {
        let is_there = self.eat(kind);
        if !is_there {
            self.missing(kind);
        }
        is_there
    }

    #[cold]
    fn missing(&mut self, kind: TokenKind) {
        if !self.report_invalid_token() {
            let (mark, previous) =
                (kind.punctuation().unwrap_or_default(), self.source.display(self.previous()));
            let message = format!(
                "Expected `{mark}` after `{}`.",
                self.source.text(self.source[self.previous()])
            );
            self.report(self.with_insertion(self.syntax_error(previous, message), mark));
        }
    }

    fn with_insertion(&self, diagnostic: Diagnostic, mark: &str) -> Diagnostic {
        let previous = self.source[self.previous()];
        let is_inside_macro = self.tokens.get(self.index).is_some_and(|&next| {
            next.expansion.is_some()
                && self.source.outermost_expansion(next)
                    == self.source.outermost_expansion(previous)
        });
        let place = Some(self.source.display(self.previous()).after())
            .filter(|span| !is_inside_macro && span.file.is_real());
        diagnostic.with_fix(format!("Insert `{mark}`"), place, mark)
    }

    /// Takes the bracket that closes `open`, skipping to it if it is in this statement.
    #[inline]
    pub(super) fn close(&mut self, closer: TokenKind, open: TokenId) {
        if !self.eat(closer) {
            self.recover_close(closer, open);
        }
    }

    #[cold]
    fn recover_close(&mut self, closer: TokenKind, open: TokenId) {
        let mark = closer.punctuation().unwrap_or_default();
        let mut depth = 0usize;
        // Nested brackets all look ahead, so the distance is bounded.
        let rest = self.tokens[self.index..].iter().take(1000).map(|token| token.kind);
        let found = (rest.take_while(|kind| {
            !matches!(kind, TokenKind::Semicolon | TokenKind::OpenBrace | TokenKind::CloseBrace)
        }))
        .position(|kind| {
            let is_closer = matches!(kind, TokenKind::CloseParen | TokenKind::CloseBracket);
            let is_match = is_closer && depth == 0;
            depth += usize::from(matches!(kind, TokenKind::OpenParen | TokenKind::OpenBracket));
            depth = depth.saturating_sub(usize::from(is_closer));
            is_match
        });
        if !self.report_invalid_token() {
            let error = self
                .expectation(&format!("`{mark}`"))
                .with_note(self.source.display(open), "It would close this.");
            self.report(if found.is_none() { self.with_insertion(error, mark) } else { error });
        }
        if let Some(distance) = found.filter(|&distance| self.peek(distance) == closer) {
            self.seek(self.index + distance + 1);
        }
    }

    /// Whether a `,` ends its line before what can only be another statement, so that it was meant to be `;`.
    pub(super) fn at_mistyped_semicolon(&self, in_declaration: bool) -> bool {
        use TokenKind::*;
        self.at(Comma)
            && self.starts_line(1)
            && match self.peek(1) {
                If | For | While | Do | Switch | Return | Break | Continue | Goto | Case
                | Default | Else | CloseBrace => true,
                Identifier if self.is_type_name(1) => {
                    self.peek(2).is_word() || self.peek(2) == Star
                }
                Identifier => {
                    let changes = BinaryOp::from_assignment(self.peek(2)).is_some();
                    in_declaration
                        && (changes || matches!(self.peek(2), Dot | Arrow | PlusPlus | MinusMinus))
                }
                next => next.is_specifier() && next != Attribute,
            }
    }

    /// Takes the `;` that ends what began at `first`, or skips to the next statement.
    #[inline]
    pub(super) fn end_statement(&mut self, first: TokenId) {
        if self.is_recovering || !self.eat(TokenKind::Semicolon) {
            self.recover_statement(first);
        }
    }

    #[cold]
    fn recover_statement(&mut self, first: TokenId) {
        if !self.is_recovering && self.at(TokenKind::Comma) && self.starts_line(1) {
            let error = self.syntax_error(self.here(), "Expected `;` in place of this `,`.");
            self.report(error.with_fix(
                "Change to `;`",
                self.source.editable(self.position()),
                ";",
            ));
            self.is_recovering = false;
            self.bump();
            return;
        }
        let lacks_only_semicolon =
            !self.is_recovering && (self.starts_line(0) || self.at(TokenKind::CloseBrace));
        if !self.is_recovering
            && matches!(self.kind, TokenKind::CloseParen | TokenKind::CloseBracket)
        {
            let error =
                self.syntax_error(self.here(), format!("This `{}` closes nothing.", self.text(0)));
            self.report(error.with_fix(
                format!("Remove `{}`", self.text(0)),
                self.source.editable(self.position()),
                "",
            ));
        } else if !self.at(TokenKind::Semicolon) {
            self.missing(TokenKind::Semicolon);
        }
        while !self.eat(TokenKind::Semicolon)
            && !matches!(self.kind, TokenKind::CloseBrace | TokenKind::End)
        {
            let can_start =
                self.kind.is_word() || lacks_only_semicolon && !self.at(TokenKind::CloseParen);
            if self.at(TokenKind::OpenBrace)
                || self.starts_line(0) && can_start && self.position() > first
            {
                break;
            }
            self.bump();
        }
        self.is_recovering &= !lacks_only_semicolon;
        self.end_recovery(first);
    }

    /// Marks the tokens from `first` as damaged if there was an error among them, and lets errors be reported again.
    #[inline]
    pub(super) fn end_recovery(&mut self, first: TokenId) {
        if std::mem::take(&mut self.is_recovering) {
            self.tree.damaged.push(self.range_from(first));
        }
    }

    /// The distance to just after the bracket that matches the one `ahead`. The search stays in the enclosing block.
    pub(super) fn after_brackets(
        &self,
        ahead: usize,
        open: TokenKind,
        close: TokenKind,
    ) -> Option<usize> {
        let (mut depth, mut braces) = (0isize, 0isize);
        let length = self.tokens.get(self.index + ahead..)?.iter().position(|token| {
            depth += isize::from(token.kind == open) - isize::from(token.kind == close);
            braces += isize::from(token.kind == TokenKind::OpenBrace)
                - isize::from(token.kind == TokenKind::CloseBrace);
            depth <= 0
                || braces < 0
                || token.kind == TokenKind::Semicolon && open != TokenKind::OpenBrace
        })?;
        (depth == 0 && length > 0).then_some(ahead + length + 1)
    }

    /// After an error at file scope, skips to a declaration that is indented no further than recent ones. A stray `}`
    /// then costs one error, and not one for each statement after it.
    pub(super) fn skip_to_item(&mut self) {
        let recent = self
            .tree
            .items
            .iter()
            .rev()
            .take(20)
            .map(|&item| self.source[self.tree[item].range.first]);
        let margin = recent
            .filter(|first| first.starts_line())
            .map(|first| self.indentation(first))
            .min()
            .unwrap_or(usize::MAX);
        let mut depth = 0usize;
        while !self.at(TokenKind::End) {
            if self.starts_line(0) && self.starts_declaration() {
                let indentation = self.indentation(self.tokens[self.index]);
                if indentation == 0 || depth == 0 && indentation <= margin {
                    break;
                }
            }
            depth += usize::from(self.at(TokenKind::OpenBrace));
            depth = depth.saturating_sub(usize::from(self.at(TokenKind::CloseBrace)));
            self.bump();
        }
    }

    /// The blanks at the start of the token's line.
    fn indentation(&self, token: Token) -> usize {
        let token = self.source.outermost(token);
        let before = &self.source.file(token.file).text.as_bytes()[..token.offset as usize];
        let line =
            &before[memchr::memrchr2(b'\n', b'\r', before).map_or(0, |newline| newline + 1)..];
        line.iter().take_while(|&&byte| byte == b' ' || byte == b'\t').count()
    }

    /// Reports a missing `}` at the current token. A note points to the first `{` of this function whose `}` is
    /// indented less than the statement that opened it, or else to the innermost that is still open.
    #[cold]
    pub(super) fn missing_brace(&mut self, message: &str) {
        let (mut open, mut suspect, mut statement, mut parens) =
            (Vec::new(), None, self.item_start, 0usize);
        for (index, &token) in self.tokens.iter().enumerate().take(self.index).skip(self.item_start)
        {
            if token.starts_line() && parens == 0 {
                statement = index;
            }
            match token.kind {
                TokenKind::OpenParen => parens += 1,
                TokenKind::CloseParen => parens = parens.saturating_sub(1),
                TokenKind::OpenBrace => open.push((index, statement)),
                TokenKind::CloseBrace => {
                    let is_outdented = |&(_, start): &(usize, usize)| {
                        token.starts_line()
                            && self.indentation(token) < self.indentation(self.tokens[start])
                    };
                    suspect = open.pop().filter(is_outdented);
                }
                _ => {}
            }
            if suspect.is_some() {
                break;
            }
        }
        let brace = suspect
            .or(open.pop())
            .map(|(index, _)| self.source.display(TokenId::new(self.base + index)));
        let error = self.syntax_error(self.here(), message);
        self.report(
            brace.into_iter().fold(error, |error, brace| {
                error.with_note(brace, "This `{` seems to lack its `}`.")
            }),
        );
    }

    /// Gives up on the rest of the tokens.
    #[cold]
    pub(super) fn halt(&mut self, what: String) {
        if !self.is_halted {
            let message = format!(
                "{what}, which is beyond the limit. The code from here on is not analysed."
            );
            self.diagnostics.push(Diagnostic::at_token(
                Code::Limit,
                self.here(),
                self.position(),
                message,
            ));
            self.error_count += 1;
            self.is_halted = true;
            self.seek(self.tokens.len());
        }
    }
}
