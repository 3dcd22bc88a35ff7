//! Macro calls: collecting arguments, substituting them, and scanning the result again.

use std::ops::Range;

use super::output::ExpansionResult;
use super::{Expansion, MacroId, Preprocessor};
use crate::lexer::{self, Mode};
use crate::token::flags;
use crate::{Code, Diagnostic, ExpansionId, List, Name, Token, TokenId, TokenKind, limits, trivia};

/// The arguments of one call. `tokens` holds them as written, and then each as expanded once that is needed.
#[derive(Default)]
struct Arguments {
    tokens: Vec<Token>,
    written: Vec<Range<usize>>,
    expanded: Vec<Option<Range<usize>>>,
}

impl Preprocessor<'_> {
    /// Appends all that a token of the code becomes.
    pub(super) fn expand_outermost(&mut self, token: Token, tokens: &mut Vec<Token>) {
        let (start, before) = (tokens.len(), self.out.position);
        let call = ExpansionId::new(self.out.expansions.len());
        self.outermost_call = Some((token, before));
        self.expand_token(token, 0, tokens);
        self.outermost_call = None;
        self.carried_spacing = 0;
        if self.is_halted {
            return tokens.truncate(start);
        }
        for token in &mut tokens[start..] {
            *token = self.with_keyword_kind(*token);
        }
        if let Some(expansion) =
            self.out.expansions.get_mut(call.index()).filter(|call| call.name == token)
        {
            expansion.result =
                ExpansionResult::InCode(List::new(before..before + tokens.len() - start));
        }
    }

    /// Appends the full expansion of `input`, which cannot take arguments from what follows it.
    pub(super) fn expand_in_isolation(&mut self, input: &[Token], output: &mut Vec<Token>) {
        let Some(&first) = input.first() else { return };
        if self.argument_depth >= limits::NESTING {
            return self.halt_expansion(
                first,
                format!("Macro calls are nested over {} deep", limits::NESTING),
            );
        }
        self.argument_depth += 1;
        self.pending.push(Token { kind: TokenKind::End, name: Name::EMPTY, ..first });
        let floor = self.pending.len();
        self.pending.extend(input.iter().rev());
        while !self.is_halted && self.has_pending_above(floor) {
            let token = self.next_raw();
            let (start, call) = (output.len(), self.out.expansions.len());
            self.expand_token(token, self.pending.len(), output);
            if token.expansion.is_none()
                && let Some(expansion) =
                    self.out.expansions.get_mut(call).filter(|call| call.name == token)
            {
                let result = self.out.side_tokens.push_list(output[start..].iter().copied());
                expansion.result = ExpansionResult::Aside(result);
            }
        }
        self.pending.truncate(floor - 1);
        self.carried_spacing = 0;
        self.argument_depth -= 1;
    }

    /// Expands `token`, and then whatever that leaves on the pending stack above `floor`.
    fn expand_token(&mut self, mut token: Token, mut floor: usize, output: &mut Vec<Token>) {
        loop {
            token.flags |= std::mem::take(&mut self.carried_spacing);
            if token.kind != TokenKind::Identifier
                || !self.try_expand(&mut token, &mut floor, output)
            {
                output.push(token);
            }
            if output.len() > limits::TOKENS {
                self.halt_expansion(
                    token,
                    format!("This macro expands to over {} tokens", limits::TOKENS),
                );
            }
            if self.is_halted || !self.has_pending_above(floor) {
                return;
            }
            token = self.next_raw();
        }
    }

    fn has_pending_above(&mut self, floor: usize) -> bool {
        while self.pending.len() > floor {
            match self.pending.pop_if(|token| token.kind == TokenKind::MacroEnd) {
                Some(marker) => self.disabled[marker.name.index()] = false,
                None => return true,
            }
        }
        false
    }

    /// The next token, unexpanded. It stays at the end of a file or of an isolated expansion.
    pub(super) fn next_raw(&mut self) -> Token {
        if !self.has_pending_above(0) {
            return self.lex(Mode::Code);
        }
        let mut token = self.pending[self.pending.len() - 1];
        if token.kind != TokenKind::End {
            self.pending.pop();
        }
        if self.disabled.get(token.name.index()) == Some(&true) {
            token.flags |= flags::PAINTED;
        }
        token
    }

    pub(super) fn next_is_open_paren(&self) -> bool {
        let pending = self
            .pending
            .iter()
            .rev()
            .map(|token| token.kind)
            .find(|&kind| kind != TokenKind::MacroEnd);
        let next = pending.unwrap_or_else(|| {
            lexer::next_token(&self.frame.text, self.frame.offset, 0, Mode::Code).kind
        });
        next == TokenKind::OpenParen
    }

    /// Returns false if the identifier stands for itself. Taking arguments may lower `floor`.
    fn try_expand(&mut self, name: &mut Token, floor: &mut usize, output: &mut Vec<Token>) -> bool {
        let Some(id) =
            self.out.current_macro(name.name).filter(|_| name.flags & flags::PAINTED == 0)
        else {
            let is_defined = self.is_in_condition
                && self.argument_depth == 1
                && self.out.text(*name) == "defined";
            if is_defined {
                *name = self.defined_operator(*name);
            }
            return false;
        };
        let definition = &self.out[id];
        if let Some(special) = definition.special {
            output.extend(self.expand_special(special, *name));
            return true;
        }
        let mut arguments = Arguments::default();
        let mut end = 0;
        if definition.parameters.is_some() {
            if !self.next_is_open_paren() {
                return false;
            }
            arguments.tokens = self.spare_buffers.pop().unwrap_or_default();
            let close = self.collect_arguments(*name, id, &mut arguments);
            *floor = (*floor).min(self.pending.len());
            let Some(close) = close else {
                // The parser gets one token that it knows to have been reported.
                *name = Token {
                    kind: TokenKind::Invalid,
                    flags: name.flags | flags::SYNTHETIC,
                    ..*name
                };
                return false;
            };
            if close.file == name.file && close.expansion == name.expansion {
                end = close.offset + 1;
            }
        }
        let call = Expansion {
            definition: id,
            name: *name,
            end,
            position: self.position(),
            result: ExpansionResult::NotKept,
        };
        let call = ExpansionId::new(self.out.expansions.push(call));
        if call.index() > limits::EXPANSIONS {
            self.halt_expansion(
                *name,
                format!("Macros are called over {} times", limits::EXPANSIONS),
            );
        }

        let mut result = self.spare_buffers.pop().unwrap_or_default();
        self.substitute(id, call, &mut arguments, &mut result);
        match result.first_mut() {
            Some(first) => *first = first.with_spacing_of(*name),
            None => self.carried_spacing = name.flags & flags::SPACING,
        }
        if self.disabled.len() <= name.name.index() {
            self.disabled.resize(self.out.names.count(), false);
        }
        self.disabled[name.name.index()] = true;
        self.pending.push(Token { kind: TokenKind::MacroEnd, ..*name });
        self.pending.extend(result.iter().rev());
        self.recycle(result);
        self.recycle(arguments.tokens);
        true
    }

    pub(super) fn recycle(&mut self, mut buffer: Vec<Token>) {
        if buffer.capacity() > 0 {
            buffer.clear();
            self.spare_buffers.push(buffer);
        }
    }

    /// Reads from the `(` on. Returns the `)`, or `None` after reporting what is wrong.
    fn collect_arguments(
        &mut self,
        name: Token,
        id: MacroId,
        arguments: &mut Arguments,
    ) -> Option<Token> {
        let (wanted, is_variadic) =
            (self.out[id].parameters.map_or(0, List::len), self.out[id].is_variadic);
        let (mut depth, mut start) = (0, 0);
        self.next_raw();
        let after_open = (self.pending.is_empty(), self.frame.offset, self.out.position);
        let mut has_directives = false;
        let close = loop {
            let is_from_file = !self.has_pending_above(0);
            let token = self.next_raw();
            match token.kind {
                TokenKind::End => {
                    let message = format!(
                        "The call of the macro `{}` is never closed. Add `)`.",
                        self.out.text(name)
                    );
                    self.error(self.out.token_span(name), message);
                    if after_open.0 && !has_directives && self.charge(name, arguments.tokens.len())
                    {
                        // After an unclosed call, the rest of the file is read as code and not as an argument.
                        self.frame.offset = trivia::line_end(&self.frame.text, after_open.1);
                    }
                    self.out.incomplete_from.get_or_insert(TokenId::new(after_open.2));
                    return None;
                }
                TokenKind::Hash if is_from_file && token.starts_line() => {
                    has_directives = true;
                    self.directive(token);
                    if self.is_halted {
                        return None;
                    }
                    continue;
                }
                TokenKind::OpenParen => depth += 1,
                TokenKind::CloseParen if depth == 0 => break token,
                TokenKind::CloseParen => depth -= 1,
                TokenKind::Comma
                    if depth == 0 && !(is_variadic && arguments.written.len() + 1 == wanted) =>
                {
                    arguments.written.push(start..arguments.tokens.len());
                    start = arguments.tokens.len();
                    continue;
                }
                _ => {}
            }
            arguments.tokens.push(token);
        };
        let end = arguments.tokens.len();
        if wanted > 0 || end > 0 || !arguments.written.is_empty() {
            arguments.written.push(start..end);
        }
        let given = arguments.written.len();
        if is_variadic && given + 1 == wanted {
            arguments.written.push(end..end);
        } else if given != wanted {
            let count =
                if is_variadic { format!("at least {}", wanted - 1) } else { wanted.to_string() };
            let plural = if wanted - usize::from(is_variadic) == 1 { "" } else { "s" };
            let message = format!(
                "The macro `{}` takes {count} argument{plural}, not {given}.",
                self.out.text(name)
            );
            let span = self.out.token_span(name).cover(self.out.token_span(close));
            let error = Diagnostic::at_token(Code::ArgumentCount, span, self.position(), message);
            self.report(error.with_note(self.out[id].name_span, "The macro is defined here."));
            return None;
        }
        arguments.expanded.resize(wanted, None);
        self.charge(name, end).then_some(close)
    }

    fn substitute(
        &mut self,
        id: MacroId,
        call: ExpansionId,
        arguments: &mut Arguments,
        result: &mut Vec<Token>,
    ) {
        let (body, parameters) = (self.out[id].body, self.out[id].parameters);
        let rest = arguments.written.len().checked_sub(1).filter(|_| self.out[id].is_variadic);
        let parameter_index = |this: &Self, token: Token| {
            let names =
                &this.out[parameters.filter(|_| token.kind == TokenKind::MacroParameter)?];
            names.iter().position(|parameter| parameter.name == token.name)
        };
        // Whether `##` came before this piece, and whether all that it would be pasted to was empty.
        let (mut is_pasted, mut is_left_empty) = (false, false);
        // The `)` of the `__VA_OPT__` that is being copied.
        let mut optional_end = None;
        // The space before an empty argument passes to the next token.
        let mut carried_space = 0;
        let mut index = 0;
        while let Some(&token) = self.out[body].get(index) {
            index += 1;
            let token =
                Token { expansion: Some(call), flags: token.flags | carried_space, ..token };
            let next = self.out[body].get(index).copied();
            let start = result.len();
            if optional_end == Some(index - 1) {
                continue;
            } else if token.kind == TokenKind::HashHash {
                is_pasted = true;
                continue;
            } else if token.kind == TokenKind::Hash
                && let Some(parameter) = next.and_then(|next| parameter_index(self, next))
            {
                index += 1;
                result.push(
                    self.stringify(token, &arguments.tokens[arguments.written[parameter].clone()]),
                );
            } else if let Some(parameter) = parameter_index(self, token) {
                let is_raw = is_pasted || next.is_some_and(|next| next.kind == TokenKind::HashHash);
                let range = if is_raw {
                    arguments.written[parameter].clone()
                } else {
                    self.expanded_argument(arguments, parameter)
                };
                let follows_comma = result.last().is_some_and(|last| last.kind == TokenKind::Comma);
                if is_pasted && !is_left_empty && follows_comma && Some(parameter) == rest {
                    // GNU: `, ## __VA_ARGS__` pastes nothing, and drops the comma before no arguments.
                    is_pasted = false;
                    result.truncate(start - usize::from(range.is_empty()));
                }
                result.extend_from_slice(&arguments.tokens[range]);
                if let Some(first) = result.get_mut(start) {
                    *first = first.with_spacing_of(token);
                }
            } else if let Some(rest) = rest
                && self.out.text(token) == "__VA_OPT__"
                && let Some(length) = parenthesized_length(&self.out[body][index..])
            {
                if !self.expanded_argument(arguments, rest).is_empty() {
                    optional_end = Some(index + length - 1);
                    index += 1;
                    continue;
                }
                index += length;
            } else {
                result.push(token);
            }
            let is_empty = result.len() <= start;
            if !self.charge(token, 1 + result.len().saturating_sub(start)) {
                return;
            }
            if is_pasted && !is_left_empty && !is_empty {
                self.paste(result, start, call);
            }
            carried_space = if is_empty && !is_pasted { token.flags & flags::SPACE } else { 0 };
            is_left_empty = is_empty && (is_left_empty || !is_pasted);
            is_pasted = false;
        }
    }

    fn expanded_argument(&mut self, arguments: &mut Arguments, parameter: usize) -> Range<usize> {
        if let Some(range) = &arguments.expanded[parameter] {
            return range.clone();
        }
        let mut range = arguments.written[parameter].clone();
        let written = &arguments.tokens[range.clone()];
        if written.iter().any(|token| {
            token.kind == TokenKind::Identifier && self.out.current_macro(token.name).is_some()
        }) {
            let mut expanded = self.spare_buffers.pop().unwrap_or_default();
            self.expand_in_isolation(written, &mut expanded);
            range = arguments.tokens.len()..arguments.tokens.len() + expanded.len();
            arguments.tokens.extend_from_slice(&expanded);
            self.recycle(expanded);
        }
        arguments.expanded[parameter] = Some(range.clone());
        range
    }

    /// Joins the token at `right` to the one before it.
    fn paste(&mut self, tokens: &mut Vec<Token>, right: usize, call: ExpansionId) {
        let Some(left) = right.checked_sub(1).map(|left| tokens[left]) else { return };
        let text = [self.out.text(left), self.out.text(tokens[right])].concat();
        if !self.charge(left, text.len()) {
            return;
        }
        let (kind, end, _) = lexer::scan(&text, 0);
        if end == text.len() && kind != TokenKind::Comment {
            tokens[right - 1] =
                Token { expansion: Some(call), ..self.synthesize(left, kind, &text) };
            tokens.remove(right);
        } else {
            let span = self.out.token_span(Token { expansion: Some(call), ..left });
            self.error(
                span,
                format!("`##` makes `{text}`, which is not one token. Remove the `##`."),
            );
        }
    }

    fn stringify(&mut self, hash: Token, argument: &[Token]) -> Token {
        let mut text = String::from('"');
        for (index, &token) in argument.iter().enumerate() {
            if index > 0 && token.follows_space() {
                text.push(' ');
            }
            let is_literal = matches!(token.kind, TokenKind::String | TokenKind::Character);
            for c in self.out.text(token).chars() {
                if is_literal && matches!(c, '"' | '\\') {
                    text.push('\\');
                }
                text.push(c);
            }
            if text.len() > limits::EXPANSION_WORK {
                break;
            }
        }
        text.push('"');
        self.charge(hash, text.len());
        self.synthesize(hash, TokenKind::String, &text)
    }

    /// A token that no file spells, placed at `origin`.
    pub(super) fn synthesize(&mut self, origin: Token, kind: TokenKind, text: &str) -> Token {
        let name = if kind.has_text() { self.out.names.intern(text) } else { Name::EMPTY };
        Token { kind, name, flags: origin.flags & flags::SPACING | flags::SYNTHETIC, ..origin }
    }

    /// Returns false once the work is beyond the limit.
    #[inline]
    fn charge(&mut self, at: Token, work: usize) -> bool {
        self.out.expansion_work += work;
        if self.out.expansion_work > limits::EXPANSION_WORK {
            self.halt_expansion(
                at,
                format!("Expanding macros takes over {} steps", limits::EXPANSION_WORK),
            );
        }
        !self.is_halted
    }

    #[cold]
    fn halt_expansion(&mut self, at: Token, what: String) {
        let call = self.outermost_call.map_or(at, |(name, _)| name);
        self.halt(self.out.token_span(call), what);
    }
}

/// The number of tokens from the `(` that starts `tokens` to its `)`.
fn parenthesized_length(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += i32::from(token.kind == TokenKind::OpenParen)
            - i32::from(token.kind == TokenKind::CloseParen);
        depth <= 0
    });
    close.filter(|&close| close > 0).map(|close| close + 1)
}
