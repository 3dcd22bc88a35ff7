//! Old-style (K&R) function definitions, which declare their parameters after the parentheses.

use super::Parser;
use super::declaration::Place;
use crate::tree::{DeclId, Derivation};
use crate::{TokenId, TokenKind};

impl Parser<'_> {
    /// At a `(` that holds only names, and is followed by declarations and then a body.
    pub(super) fn at_identifier_list(&self) -> bool {
        let mut ahead = 1;
        let is_name =
            |ahead: usize| self.peek(ahead) == TokenKind::Identifier && !self.is_type_name(ahead);
        while is_name(ahead) && self.peek(ahead + 1) == TokenKind::Comma {
            ahead += 2;
        }
        let body =
            || (ahead..ahead + 1000).find(|&distance| self.peek(distance) == TokenKind::OpenBrace);
        is_name(ahead)
            && self.peek(ahead + 1) == TokenKind::CloseParen
            && self.starts_type(ahead + 2)
            && body().is_some_and(|brace| self.peek(brace - 1) == TokenKind::Semicolon)
    }

    /// `old_style_parameters = "(" name ("," name)* ")" declaration+`
    pub(super) fn old_style_parameters(&mut self) -> Derivation {
        let mut names = Vec::new();
        while !self.eat(TokenKind::CloseParen) && !self.at(TokenKind::End) {
            self.bump();
            names.push(self.bump());
        }
        let mut declared = self.in_scope(Self::parameter_declarations);
        let (mut parameters, mut identifier_list) = (Vec::new(), Vec::new());
        for name in names {
            match declared
                .iter()
                .position(|&(it, _)| self.source[it].name == self.source[name].name)
            {
                Some(index) => {
                    parameters.push(declared.remove(index).1);
                    identifier_list.push(name);
                }
                None => {
                    self.misplaced_parameter(name, "has no declaration before the function's body")
                }
            }
        }
        if let Some(&(name, _)) = declared.first() {
            self.misplaced_parameter(name, "is not among the names in the parentheses");
        }
        Derivation::Function {
            parameters: self.tree.declaration_lists.push_list(parameters),
            is_variadic: false,
            identifier_list: self.tree.token_lists.push_list(identifier_list),
        }
    }

    /// Gives each declarator a declaration of its own, as the parameters of a prototype have.
    fn parameter_declarations(&mut self) -> Vec<(TokenId, DeclId)> {
        let mut declared = Vec::new();
        while self.starts_declaration() {
            let first = self.position();
            let specifiers = self.nested(|this| this.specifiers(Place::Block));
            loop {
                let declarator = self.nested(|this| this.declarator(Place::Block));
                let declarators = self.tree.declarators.push_list([declarator]);
                let declaration = self.push_declaration(first, specifiers, declarators, None);
                declared.extend(declarator.name.map(|name| (name, declaration)));
                if !self.eat(TokenKind::Comma) {
                    break;
                }
            }
            if !self.expect(TokenKind::Semicolon) {
                break;
            }
        }
        declared
    }

    fn misplaced_parameter(&mut self, name: TokenId, complaint: &str) {
        let message =
            format!("The parameter `{}` {complaint}.", self.source.text(self.source[name]));
        self.report(self.syntax_error(self.source.display(name), message));
    }
}
