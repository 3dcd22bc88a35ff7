//! `#define` and `#undef`.

use super::output::Rebinding;
use super::{Macro, MacroId, MacroMention, Preprocessor};
use crate::lexer::Mode;
use crate::{Name, Span, Token, TokenKind};

/// More than any real macro has. Looking up a parameter takes linear time.
const MAX_PARAMETERS: usize = 1024;

impl Preprocessor<'_> {
    /// `# define name body` or `# define name( parameters ) body`
    pub(super) fn define(&mut self, hash: Token, directive: Token) {
        let Some(name) = self.macro_name(directive) else { return };
        let name_span = self.out.token_spelling(name);
        let mut tokens = self.spare_buffers.pop().unwrap_or_default();
        let mut next = self.lex(Mode::Directive);
        let (mut parameters, mut is_variadic) = (None, false);
        if next.kind == TokenKind::OpenParen && !next.follows_space() {
            match self.macro_parameters(&mut tokens) {
                Ok(variadic) => is_variadic = variadic,
                Err(found) => {
                    let span = self.out.token_spelling(found);
                    return self.error(span, "Expected a macro's parameters: different names, between commas, up to `)`.");
                }
            }
            parameters = Some(tokens.len());
            next = self.lex(Mode::Directive);
        }
        let body_start = tokens.len();
        let mut end = self.frame.offset.min(next.offset as usize);
        while next.kind != TokenKind::End {
            if next.kind == TokenKind::Identifier
                && tokens[..body_start].iter().any(|other| other.name == next.name)
            {
                next.kind = TokenKind::MacroParameter;
            }
            tokens.push(next);
            end = self.frame.offset;
            next = self.lex(Mode::Directive);
        }
        if self.check_operators(&tokens[body_start..], parameters.is_some()) {
            let parameters = parameters
                .map(|count| self.out.side_tokens.push_list(tokens[..count].iter().copied()));
            let body = self.out.side_tokens.push_list(tokens[body_start..].iter().copied());
            let span = Span::new(hash.file, hash.offset as usize..end);
            let position = self.position();
            self.add_macro(Macro {
                name: name.name,
                name_span,
                span,
                parameters,
                is_variadic,
                body,
                position,
                special: None,
            });
        }
        self.recycle(tokens);
    }

    /// Reads through the `)`. Returns whether the macro is variadic, or the token that does not belong.
    fn macro_parameters(&mut self, parameters: &mut Vec<Token>) -> Result<bool, Token> {
        loop {
            let name = self.lex(Mode::Directive);
            let is_new = parameters.len() < MAX_PARAMETERS
                && parameters.iter().all(|other| other.name != name.name);
            let mut after = match name.kind {
                TokenKind::CloseParen if parameters.is_empty() => return Ok(false),
                TokenKind::Ellipsis => {
                    parameters.push(self.synthesize(name, TokenKind::Identifier, "__VA_ARGS__"));
                    name
                }
                TokenKind::Identifier if is_new => {
                    parameters.push(name);
                    self.lex(Mode::Directive)
                }
                _ => return Err(name),
            };
            let is_variadic = after.kind == TokenKind::Ellipsis;
            if is_variadic {
                after = self.lex(Mode::Directive);
            }
            match after.kind {
                TokenKind::CloseParen => return Ok(is_variadic),
                TokenKind::Comma if !is_variadic => {}
                _ => return Err(after),
            }
        }
    }

    fn check_operators(&mut self, body: &[Token], has_parameters: bool) -> bool {
        if let Some(&paste) =
            [body.first(), body.last()].iter().flatten().find(|end| end.kind == TokenKind::HashHash)
        {
            self.error(self.out.token_spelling(*paste), "`##` needs a token on each side.");
            return false;
        }
        let is_operand = |next: &Token| {
            next.kind == TokenKind::MacroParameter || self.out.text(*next) == "__VA_OPT__"
        };
        let is_stray = |index: usize| {
            body[index].kind == TokenKind::Hash && !body.get(index + 1).is_some_and(is_operand)
        };
        if let Some(index) = (0..body.len()).find(|&index| has_parameters && is_stray(index)) {
            self.error(
                self.out.token_spelling(body[index]),
                "`#` must be followed by a parameter of the macro.",
            );
            return false;
        }
        true
    }

    pub(super) fn add_macro(&mut self, definition: Macro) {
        let name = definition.name;
        let id = MacroId::new(self.out.macros.push(definition));
        self.bind_macro(name, Some(id));
    }

    pub(super) fn bind_macro(&mut self, name: Name, definition: Option<MacroId>) {
        if self.out.definitions.len() <= name.index() {
            self.out.definitions.resize(self.out.names.count(), None);
        }
        let previous = std::mem::replace(&mut self.out.definitions[name.index()], definition);
        self.out.undo_log.push(Rebinding { name, previous, position: self.position() });
    }

    pub(super) fn undefine(&mut self, directive: Token) {
        if let Some(name) = self.macro_name(directive) {
            self.mention(name, true);
            self.bind_macro(name.name, None);
        }
    }

    pub(super) fn macro_name(&mut self, directive: Token) -> Option<Token> {
        let name = self.lex(Mode::Directive);
        if name.kind == TokenKind::Identifier {
            return Some(name);
        }
        let span =
            self.out.token_spelling(if name.kind == TokenKind::End { directive } else { name });
        self.error(span, format!("Expected a macro's name after `#{}`.", self.out.text(directive)));
        None
    }

    /// Records that a directive names a macro, and returns whether that is defined.
    pub(super) fn mention(&mut self, name: Token, is_undef: bool) -> bool {
        let definition = self.out.current_macro(name.name);
        if !name.is_synthetic() {
            let (span, position) = (self.out.token_spelling(name), self.position());
            self.out.mentions.push(MacroMention {
                name: name.name,
                span,
                definition,
                is_undef,
                position,
            });
        }
        definition.is_some()
    }
}
