//! Dispatching directives; conditionals, messages and pragmas.

use super::output::Conditional;
use super::{Pragma, PragmaKind, Preprocessor};
use crate::lexer::Mode;
use crate::literal::Number;
use crate::{Code, Diagnostic, Severity, Span, Token, TokenKind, literal, trivia};

impl Preprocessor<'_> {
    /// Obeys the directive after `hash`. It ends before the newline, or at the start of an included file.
    pub(super) fn directive(&mut self, hash: Token) {
        let word = self.lex(Mode::Directive);
        let span = self.out.token_spelling(hash).cover(self.out.token_spelling(word));
        match self.out.text(word) {
            "" => {}
            "define" => self.define(hash, word),
            "undef" => self.undefine(word),
            "include" | "import" => return self.include(span, false),
            "include_next" => return self.include(span, true),
            "if" | "ifdef" | "ifndef" => {
                let was_taken = self.branch_condition(hash, word);
                self.out.conditionals.push(Conditional {
                    opening: span,
                    was_taken,
                    has_else: false,
                });
                if !was_taken {
                    self.skip_branches();
                }
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                if self.out.conditionals.len() == self.frame.outer_conditionals {
                    self.error(span, format!("This `#{}` has no `#if`.", self.out.text(word)));
                } else if !self.next_branch(hash, word) {
                    self.skip_branches();
                }
            }
            "error" => self.user_message(span, Severity::Error),
            "warning" => self.user_message(span, Severity::Warning),
            "pragma" => {
                let tokens = self.rest_of_line();
                self.pragma(span, &tokens);
            }
            "line" => self.line_directive(None),
            _ if word.kind == TokenKind::Number => self.line_directive(Some(word)),
            "ident" | "sccs" | "assert" | "unassert" => {}
            unknown => self.error(span, format!("`#{unknown}` is not a directive.")),
        }
        self.finish_line();
    }

    fn finish_line(&mut self) {
        self.frame.offset = trivia::line_end(&self.frame.text, self.frame.offset);
    }

    pub(super) fn rest_of_line(&mut self) -> Vec<Token> {
        std::iter::repeat_with(|| self.lex(Mode::Directive))
            .take_while(|token| token.kind != TokenKind::End)
            .collect()
    }

    pub(super) fn expanded(&mut self, tokens: &[Token]) -> Vec<Token> {
        let mut expanded = Vec::new();
        self.expand_in_isolation(tokens, &mut expanded);
        expanded
    }

    fn branch_condition(&mut self, hash: Token, word: Token) -> bool {
        let value = match self.out.text(word) {
            "else" => true,
            "if" | "elif" => self.condition(word),
            test => {
                let wanted = !test.ends_with("ndef");
                self.macro_name(word).is_some_and(|name| self.mention(name, false) == wanted)
            }
        };
        let forced = self.frame.forced.iter().find(|(offset, _)| *offset == hash.offset as usize);
        forced.map_or(value, |&(_, value)| value)
    }

    /// Handles `#elif`, `#else` or `#endif` of the innermost conditional. Returns whether the text after it is active.
    fn next_branch(&mut self, hash: Token, word: Token) -> bool {
        let Some(mut conditional) = self.out.conditionals.pop() else { return true };
        let name = self.out.text(word);
        if name == "endif" {
            return true;
        }
        if std::mem::replace(&mut conditional.has_else, name == "else") {
            self.error(self.out.token_spelling(word), format!("`#{name}` cannot follow `#else`."));
        }
        let is_taken = !conditional.was_taken && self.branch_condition(hash, word);
        conditional.was_taken |= is_taken;
        self.out.conditionals.push(conditional);
        is_taken
    }

    /// Skips to the next active branch of the innermost conditional, or to its `#endif`.
    fn skip_branches(&mut self) {
        let text = self.frame.text.clone();
        loop {
            self.finish_line();
            let newline = if text[self.frame.offset..].starts_with("\r\n") { 2 } else { 1 };
            let start = text.len().min(self.frame.offset + newline);
            let mut depth = 0usize;
            let first = trivia::next_directive(&text, self.frame.offset);
            let end =
                std::iter::successors(first, |last| trivia::next_directive(&text, last.name_end))
                    .find(|directive| {
                        match directive.name {
                            "if" | "ifdef" | "ifndef" => depth += 1,
                            "endif" if depth > 0 => depth -= 1,
                            "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                                return depth == 0;
                            }
                            _ => {}
                        }
                        false
                    });
            let end_offset = end.as_ref().map_or(text.len(), |directive| directive.line_start);
            self.out.skipped.push((Span::new(self.frame.file, start..end_offset), self.position()));
            self.frame.offset = end_offset;
            if end.is_none() {
                return;
            }
            let (hash, word) = (self.lex(Mode::Directive), self.lex(Mode::Directive));
            if self.next_branch(hash, word) {
                return;
            }
        }
    }

    /// Reports the conditionals that the ending file leaves open.
    pub(super) fn close_conditionals(&mut self) {
        for conditional in self.out.conditionals.split_off(self.frame.outer_conditionals) {
            self.error(conditional.opening, "This conditional is never closed. Add `#endif`.");
        }
    }

    fn user_message(&mut self, directive: Span, severity: Severity) {
        let end = trivia::line_end(&self.frame.text, self.frame.offset);
        let span = Span { end: end as u32, ..directive };
        let words: Vec<&str> =
            self.frame.text[span.range()].split_whitespace().filter(|&word| word != "\\").collect();
        let diagnostic =
            Diagnostic::at_token(Code::UserMessage, span, self.position(), words.join(" "));
        self.report(Diagnostic { severity, ..diagnostic });
    }

    /// Unknown pragmas are the driver's business.
    pub(super) fn pragma(&mut self, span: Span, tokens: &[Token]) {
        let words: Vec<&str> = tokens.iter().map(|&token| self.out.text(token)).collect();
        let kind = match words[..] {
            ["OPENCL", "EXTENSION", _, ":", state, ..] => {
                PragmaKind::Extension { name: tokens[2].name, is_enabled: state != "disable" }
            }
            ["pack", ..] => self.pack(&tokens[1..]).unwrap_or(PragmaKind::Other),
            ["once", ..] => return self.out.files[self.frame.file.index()].is_once = true,
            [action @ ("push_macro" | "pop_macro"), "(", name, ")"] => {
                let (is_push, name) = (action == "push_macro", literal::unquote(name));
                let name = self.out.names.intern(&String::from_utf8_lossy(&name));
                if is_push {
                    let definition = self.out.current_macro(name);
                    self.out.pushed_macros.push((name, definition));
                    // A later `pop_macro` depends on this, so it is logged like a definition.
                    self.bind_macro(name, definition);
                } else if let Some(index) =
                    self.out.pushed_macros.iter().rposition(|&(other, _)| other == name)
                {
                    let (_, definition) = self.out.pushed_macros.remove(index);
                    self.bind_macro(name, definition);
                } else {
                    self.out.last_context_use = Some(self.position());
                }
                return;
            }
            _ => PragmaKind::Other,
        };
        // The count of `unroll` may be a macro.
        let text =
            match tokens.split_first().filter(|(first, _)| self.out.text(**first) == "unroll") {
                Some((&unroll, count)) => {
                    let count = self.expanded(count);
                    self.out.render(&[&[unroll], &count[..]].concat())
                }
                None => self.out.render(tokens),
            };
        self.out.pragmas.push(Pragma { kind, text: text.into(), span, position: self.position() });
    }

    /// `pack = "(" (("push" | "pop") ("," label)? ("," bytes)? | bytes)? ")"`, after macro expansion.
    ///
    /// Gives `None` for any other form, which compilers ignore.
    fn pack(&mut self, tokens: &[Token]) -> Option<PragmaKind> {
        let tokens = self.expanded(tokens);
        let [open, inside @ .., close] = &tokens[..] else { return None };
        if (open.kind, close.kind) != (TokenKind::OpenParen, TokenKind::CloseParen) {
            return None;
        }
        let mut operands: Vec<Token> =
            inside.iter().copied().filter(|it| it.kind != TokenKind::Comma).collect();
        let bytes = match operands.pop_if(|it| it.kind == TokenKind::Number) {
            Some(number) => match literal::number(self.out.text(number)) {
                Ok(Number::Integer { value: value @ (0 | 1 | 2 | 4 | 8 | 16), .. }) => {
                    Some(value as u32)
                }
                _ => return None,
            },
            None => None,
        };
        let label = operands.get(1).map(|it| it.name);
        match operands.first().map(|&action| self.out.text(action)) {
            None => Some(PragmaKind::Pack(bytes.unwrap_or(0))),
            Some("push") => Some(PragmaKind::PackPush { label, bytes }),
            Some("pop") => Some(PragmaKind::PackPop { label, bytes }),
            Some(_) => None,
        }
    }
}

/// The values that conditions must have for `offset` to be active, each by the offset of its directive's `#`.
pub fn branches_to(text: &str, offset: usize) -> Vec<(usize, bool)> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    for directive in trivia::directives(text).take_while(|directive| directive.hash < offset) {
        match (directive.name, open.last_mut()) {
            ("if" | "ifdef" | "ifndef", _) => open.push(vec![directive.hash]),
            ("elif" | "elifdef" | "elifndef" | "else", Some(branches)) => {
                branches.push(directive.hash)
            }
            ("endif", _) => drop(open.pop()),
            _ => {}
        }
    }
    open.iter()
        .flat_map(|branches| branches.iter().map(|hash| (*hash, Some(hash) == branches.last())))
        .collect()
}
