//! Declarators, parameters and attributes.

use super::declaration::Place;
use super::{NameClass, Parser};
use crate::tree::{Attribute, BaseType, DeclId, Declarator, Derivation, Qualifiers};
use crate::{List, TokenId, TokenKind, limits};

impl Parser<'_> {
    /// `declarator = (("*" | "^") qualifier*)* (name | "(" declarator ")")? ("[" size? "]" | parameters)* attribute*`
    pub(super) fn declarator(&mut self, place: Place) -> Declarator {
        let (first, start) = (self.position(), self.open_derivations.len());
        let mut attributes = Vec::new();
        let name = self.derivations(place, &mut attributes);
        loop {
            self.attributes(&mut attributes);
            // GNU's `asm("symbol")`.
            let label = self
                .at(TokenKind::Asm)
                .then(|| self.after_brackets(1, TokenKind::OpenParen, TokenKind::CloseParen));
            let Some(length) = label.flatten() else { break };
            self.seek(self.index + length);
        }
        let derivations = self.tree.derivations.push_list(self.open_derivations.drain(start..));
        let attributes = self.tree.attributes.push_list(attributes);
        Declarator {
            name,
            derivations,
            attributes,
            bit_width: None,
            initializer: None,
            range: self.range_from(first),
        }
    }

    /// Pushes the derivations in the order in which they apply, and returns the name.
    fn derivations(&mut self, place: Place, attributes: &mut Vec<Attribute>) -> Option<TokenId> {
        let start = self.open_derivations.len();
        self.attributes(attributes);
        while matches!(self.kind, TokenKind::Star | TokenKind::Caret) {
            let derive =
                if self.at(TokenKind::Star) { Derivation::Pointer } else { Derivation::Block };
            self.bump();
            let mut qualifiers = Qualifiers::default();
            while !self.at_keyword_as_name(place) && self.qualifier(&mut qualifiers)
                || self.attributes(attributes)
            {}
            self.push_derivation(start, derive(qualifiers));
        }

        let inner_start = self.open_derivations.len();
        let needs_name = !matches!(place, Place::Parameter | Place::TypeName);
        let name = match self.kind {
            TokenKind::Identifier if place != Place::TypeName => Some(self.bump()),
            TokenKind::OpenParen if needs_name || self.starts_inner_declarator(place) => {
                let open = self.bump();
                let name = self.nested(|this| this.derivations(place, attributes));
                self.close(TokenKind::CloseParen, open);
                name
            }
            TokenKind::Colon if place == Place::Field => None,
            _ if self.at_keyword_as_name(place) => {
                let keyword = self.text(0);
                let message = format!(
                    "`{keyword}` is a keyword of OpenCL C, and cannot be a name. Choose another."
                );
                self.report(self.syntax_error(self.here(), message).with_subject(keyword));
                Some(self.bump())
            }
            _ => {
                if needs_name {
                    self.expected("a name");
                }
                None
            }
        };

        let inner_end = self.open_derivations.len();
        loop {
            let suffix = match self.kind {
                TokenKind::OpenBracket if self.peek(1) != TokenKind::OpenBracket => {
                    self.array_suffix()
                }
                TokenKind::OpenParen if place == Place::File && self.at_identifier_list() => {
                    self.old_style_parameters()
                }
                TokenKind::OpenParen => {
                    let (parameters, is_variadic) = self.parameters();
                    Derivation::Function { parameters, is_variadic, identifier_list: List::EMPTY }
                }
                _ => break,
            };
            self.push_derivation(start, suffix);
        }
        // Suffixes apply from the last to the first, and before what was in parentheses.
        self.open_derivations[inner_start..inner_end].reverse();
        self.open_derivations[inner_start..].reverse();
        name
    }

    /// Whether, after a type, one of the keywords that C lacks stands where only a name can: `float local = 1;`.
    pub(super) fn at_keyword_as_name(&self, place: Place) -> bool {
        use TokenKind::*;
        let is_never_on_parameter =
            matches!(self.kind, Global | Local | Constant | Generic | Kernel | Half | Pipe);
        match place {
            Place::TypeName => false,
            Place::Parameter => is_never_on_parameter && matches!(self.peek(1), Comma | CloseParen),
            _ => {
                (is_never_on_parameter
                    || matches!(self.kind, Private | ReadOnly | WriteOnly | ReadWrite))
                    && matches!(self.peek(1), Equal | Semicolon | Comma | OpenBracket)
            }
        }
    }

    /// Whether a keyword ahead is a use of such a name, which was reported at its declaration.
    pub(super) fn is_keyword_used_as_name(&self, ahead: usize) -> bool {
        self.peek(ahead).is_specifier()
            && self.names.classes[self.tokens[self.index + ahead].name.index()] == NameClass::Value
            && !self.peek(ahead + 1).is_word()
    }

    fn push_derivation(&mut self, start: usize, derivation: Derivation) {
        self.open_derivations.push(derivation);
        if self.open_derivations.len() - start > limits::NESTING {
            self.halt(format!("This type is nested over {} deep", limits::NESTING));
        }
    }

    /// At a `(` where a name is optional, so that it could also start parameters.
    fn starts_inner_declarator(&self, place: Place) -> bool {
        matches!(
            self.peek(1),
            TokenKind::Star | TokenKind::Caret | TokenKind::OpenParen | TokenKind::OpenBracket
        ) || place == Place::Parameter
            && matches!(self.class(1), Some(NameClass::Undeclared | NameClass::Value))
    }

    fn array_suffix(&mut self) -> Derivation {
        let open = self.bump();
        while self.eat(TokenKind::Static) || self.qualifier(&mut Qualifiers::default()) {}
        let size = (!self.at(TokenKind::CloseBracket)).then(|| self.nested(Self::assignment));
        self.close(TokenKind::CloseBracket, open);
        Derivation::Array(size)
    }

    /// `parameters = "(" (specifiers declarator ","?)* "..."? ")"`. Also gives whether there is a `...`.
    pub(super) fn parameters(&mut self) -> (List<DeclId>, bool) {
        let open = self.bump();
        let (mut parameters, mut is_variadic) = (Vec::new(), false);
        let mut has_more = !self.at(TokenKind::CloseParen);
        self.in_scope(|this| {
            while has_more {
                is_variadic = this.eat(TokenKind::Ellipsis);
                if is_variadic {
                    break;
                } else if !this.starts_type(0)
                    && !matches!(this.kind, TokenKind::Identifier | TokenKind::OpenBracket)
                {
                    this.expected("a parameter");
                    break;
                }
                let start = this.index;
                parameters.push(this.single_declaration(Place::Parameter));
                has_more = this.eat(TokenKind::Comma);
                if !has_more
                    && this.index > start
                    && this.starts_type(0)
                    && !this.at(TokenKind::Kernel)
                {
                    // Going on keeps the later parameters known in the body.
                    this.expected("`,` or `)`");
                    has_more = true;
                }
            }
        });
        self.close(TokenKind::CloseParen, open);
        if let [only] = parameters[..] {
            let (declaration, declarator) =
                (&self.tree[only], &self.tree[self.tree[only].declarators][0]);
            if declaration.specifiers.base == BaseType::Void
                && declarator.derivations.is_empty()
                && declarator.name.is_none()
            {
                parameters.clear();
            }
        }
        (self.tree.declaration_lists.push_list(parameters), is_variadic)
    }

    pub(super) fn parameter_list(&self, declarator: &Declarator) -> Option<List<DeclId>> {
        match self.tree[declarator.derivations].last()? {
            Derivation::Function { parameters, .. } => Some(*parameters),
            _ => None,
        }
    }

    /// Takes any number of attributes, and returns whether there was one. C23's `[[...]]` are skipped.
    #[inline]
    pub(super) fn attributes(&mut self, attributes: &mut Vec<Attribute>) -> bool {
        let start = self.index;
        loop {
            match self.kind {
                TokenKind::Attribute => self.gnu_attributes(attributes),
                TokenKind::OpenBracket if self.peek(1) == TokenKind::OpenBracket => {
                    let Some(length) =
                        self.after_brackets(0, TokenKind::OpenBracket, TokenKind::CloseBracket)
                    else {
                        break;
                    };
                    self.seek(self.index + length);
                }
                _ => break,
            }
        }
        self.index > start
    }

    /// `"__attribute__" "((" (word arguments? ","?)* "))"`
    fn gnu_attributes(&mut self, attributes: &mut Vec<Attribute>) {
        let keyword = self.bump();
        if !self.expect(TokenKind::OpenParen) {
            return;
        }
        let has_two = self.expect(TokenKind::OpenParen);
        loop {
            if self.kind.is_word() {
                let name = self.bump();
                let arguments =
                    if self.at(TokenKind::OpenParen) { self.arguments(true) } else { List::EMPTY };
                attributes.push(Attribute { name, arguments });
            }
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        for _ in 0..1 + usize::from(has_two) {
            self.close(TokenKind::CloseParen, keyword.next());
        }
    }

    pub(super) fn more_attributes(&mut self, earlier: List<Attribute>) -> List<Attribute> {
        let mut attributes = self.tree[earlier].to_vec();
        if self.attributes(&mut attributes) {
            self.tree.attributes.push_list(attributes)
        } else {
            earlier
        }
    }
}
