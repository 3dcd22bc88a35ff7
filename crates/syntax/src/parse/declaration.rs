//! Declarations and function definitions.

use super::{Bodies, NameClass, Parser};
use crate::tree::{
    BaseType, DeclId, Declaration, Declarator, FunctionBody, Specifiers, StmtId, Storage,
};
use crate::{FileId, List, TokenId, TokenKind, TokenRange};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    File,
    Block,
    /// The first clause of `for`, whose `;` is left to the loop.
    For,
    Field,
    Parameter,
    TypeName,
}

impl Parser<'_> {
    /// One declaration at file scope. It takes at least one token. Gives the declaration unless it had to skip what
    /// followed.
    pub(super) fn item(&mut self) -> Option<DeclId> {
        let (start, first) = (self.index, self.position());
        (self.is_unwinding, self.tallest, self.item_start) = (false, 0, start);
        let mut declaration = None;
        if self.eat(TokenKind::Semicolon) || self.eat(TokenKind::Extension) {
            return None;
        }
        if self.at(TokenKind::Asm) {
            self.asm();
        } else if self.starts_item() {
            declaration = self.declaration(Place::File);
            declaration.map(|declaration| self.tree.items.push(declaration));
        } else if self.at(TokenKind::CloseBrace) {
            self.error_here("This `}` closes nothing.");
        } else if self.kind.is_word() {
            self.error_here("This statement is outside any function. Look for a stray `}` or a missing `{` above.");
        } else {
            self.expected("a declaration");
        }
        if self.is_recovering || self.index == start {
            self.seek(self.index.max(start + 1));
            self.skip_to_item();
            self.end_recovery(first);
            return None;
        }
        declaration
    }

    fn starts_item(&self) -> bool {
        let is_call_or_pointer =
            matches!(self.peek(1), TokenKind::OpenParen | TokenKind::Star | TokenKind::Identifier);
        self.starts_declaration()
            || self.class(0) == Some(NameClass::Undeclared)
                && (is_call_or_pointer || self.peek(1).is_specifier())
            || self.at(TokenKind::OpenBracket) && self.peek(1) == TokenKind::OpenBracket
    }

    #[inline]
    pub(super) fn starts_type(&self, ahead: usize) -> bool {
        self.peek(ahead).is_specifier() && !self.is_keyword_used_as_name(ahead)
            || self.is_type_name(ahead)
            || self.is_typeof(ahead)
    }

    #[inline]
    pub(super) fn is_typeof(&self, ahead: usize) -> bool {
        self.peek(ahead + 1) == TokenKind::OpenParen && self.is_soft_keyword(ahead, "typeof")
    }

    /// An undeclared name counts as a type where nothing else would parse.
    pub(super) fn starts_declaration(&self) -> bool {
        use TokenKind::*;
        if self.starts_type(0) || self.at(StaticAssert) {
            return true;
        }
        self.class(0) == Some(NameClass::Undeclared)
            && !self.starts_line(1)
            && match (self.peek(1), self.peek(2)) {
                (Volatile, _) => self.text(0) != "asm",
                (Star, Identifier) => matches!(self.peek(3), Equal | Semicolon | Comma),
                (Star, after) => after == Star || after.is_specifier(),
                (next, _) => next == Identifier || next.is_specifier(),
            }
    }

    /// `declaration = specifiers (declarator ("=" initializer)? ","?)* ";" | specifiers declarator block`
    ///
    /// Gives `None`, and takes nothing, for a function's definition inside another.
    pub(super) fn declaration(&mut self, place: Place) -> Option<DeclId> {
        let (start, first, reported) = (self.index, self.position(), self.diagnostics.len());
        let specifiers = self.specifiers(place);
        let first_declarator = self.open_declarators.len();
        let mut body = None;
        let is_bare =
            self.at(TokenKind::Semicolon) || matches!(specifiers.base, BaseType::StaticAssert(_));
        // A definition that lacks its `;` is not the type of the next declaration.
        let is_cut = matches!(specifiers.base, BaseType::Tag(_))
            && self.starts_line(0)
            && self.starts_next_declaration();
        let mut has_more = !is_bare && !is_cut;
        while has_more {
            let mut declarator = self.declarator(place);
            if let Some(name) = declarator.name.filter(|_| place != Place::Field) {
                self.declare(name, self.class_of(&specifiers, &declarator));
            }
            let is_first = self.open_declarators.len() == first_declarator;
            if is_first
                && self.at(TokenKind::OpenBrace)
                && self.parameter_list(&declarator).is_some()
            {
                if place == Place::Block && self.starts_line_at(start) {
                    self.diagnostics.truncate(reported);
                    self.unwind_to(start);
                    return None;
                } else if place == Place::File {
                    self.end_recovery(first);
                    body = Some(self.deferred_or_parsed_body(&declarator));
                }
            } else if place == Place::Field {
                declarator.bit_width = self.eat(TokenKind::Colon).then(|| self.conditional());
                declarator.attributes = self.more_attributes(declarator.attributes);
            } else if self.eat(TokenKind::Equal) {
                declarator.initializer = Some(self.initializer());
                declarator.range.last = self.previous();
            }
            self.open_declarators.push(declarator);
            has_more =
                body.is_none() && !self.at_mistyped_semicolon(true) && self.eat(TokenKind::Comma);
        }
        let declarators =
            self.tree.declarators.push_list(self.open_declarators.drain(first_declarator..));
        match place {
            _ if body.is_some() => {}
            Place::For => {}
            Place::Field if self.at(TokenKind::CloseBrace) => self.end_recovery(first),
            Place::File => self.end_item(declarators),
            _ => self.end_statement(first),
        }
        Some(self.push_declaration(first, specifiers, declarators, body))
    }

    fn starts_line_at(&self, index: usize) -> bool {
        self.tokens[index].starts_line()
    }

    fn starts_next_declaration(&self) -> bool {
        let next = self.peek(1);
        self.kind.is_specifier()
            || self.is_type_name(0) && (next.is_word() || next == TokenKind::Star)
    }

    fn end_item(&mut self, declarators: List<Declarator>) {
        if self.eat(TokenKind::Semicolon) {
            return;
        }
        let is_function =
            matches!(&self.tree[declarators], [only] if self.parameter_list(only).is_some());
        let was_recovering = self.is_recovering;
        if is_function
            && !self.at(TokenKind::End)
            && !(self.starts_line(0) && self.starts_declaration())
        {
            self.expected("the function's body or `;`");
        } else if !self.expect(TokenKind::Semicolon)
            && !is_function
            && self.starts_line(0)
            && self.starts_declaration()
        {
            self.is_recovering = was_recovering;
        }
    }

    /// At the `{` of a function inside another. Like compilers, it marks that, or the word `kernel`.
    fn unwind_to(&mut self, start: usize) {
        self.is_recovering = false;
        if self.tokens[start].kind == TokenKind::Kernel {
            self.seek(start);
        }
        self.missing_brace("A function cannot be defined inside another. A `}` is missing above.");
        self.is_recovering = false;
        self.is_unwinding = true;
        self.seek(start);
    }

    fn class_of(&self, specifiers: &Specifiers, declarator: &Declarator) -> NameClass {
        match specifiers.storage {
            Some(Storage::Typedef) if self.is_vector(specifiers, declarator) => {
                NameClass::VectorType
            }
            Some(Storage::Typedef) => NameClass::Type,
            _ => NameClass::Value,
        }
    }

    /// An unknown type may be a vector, and is taken for one.
    pub(super) fn is_vector(&self, specifiers: &Specifiers, declarator: &Declarator) -> bool {
        let mut attributes =
            self.tree[specifiers.attributes].iter().chain(&self.tree[declarator.attributes]);
        let is_vector_name = match specifiers.base {
            BaseType::Named(name) => {
                self.names.classes[self.source[name].name.index()] != NameClass::Type
            }
            _ => false,
        };
        declarator.derivations.is_empty()
            && (is_vector_name
                || attributes.any(|attribute| {
                    self.source.text(self.source[attribute.name]).contains("vector_")
                }))
    }

    fn deferred_or_parsed_body(&mut self, declarator: &Declarator) -> FunctionBody {
        let first = self.position();
        if self.bodies != Bodies::All {
            match self.after_brackets(0, TokenKind::OpenBrace, TokenKind::CloseBrace) {
                Some(length) => {
                    let braces =
                        TokenRange { first, last: TokenId::new(first.index() + length - 1) };
                    if self.source.display(braces).file != FileId::MAIN {
                        self.seek(self.index + length);
                        return FunctionBody::Deferred(braces);
                    }
                }
                // Each search for a brace that is not there would read all the rest.
                None => self.bodies = Bodies::All,
            }
        }
        FunctionBody::Parsed(self.function_body(declarator))
    }

    pub(super) fn function_body(&mut self, declarator: &Declarator) -> StmtId {
        self.block_with(self.parameter_list(declarator).unwrap_or(List::EMPTY))
    }

    /// `type = specifiers declarator`, where the declarator has no name.
    pub(super) fn type_name(&mut self) -> DeclId {
        self.single_declaration(Place::TypeName)
    }

    pub(super) fn single_declaration(&mut self, place: Place) -> DeclId {
        let first = self.position();
        let (specifiers, declarator) =
            self.nested(|this| (this.specifiers(place), this.declarator(place)));
        if let Some(name) = declarator.name {
            self.declare(name, NameClass::Value);
        }
        let declarators = self.tree.declarators.push_list([declarator]);
        self.push_declaration(first, specifiers, declarators, None)
    }

    pub(super) fn push_declaration(
        &mut self,
        first: TokenId,
        specifiers: Specifiers,
        declarators: List<Declarator>,
        body: Option<FunctionBody>,
    ) -> DeclId {
        DeclId::new(self.tree.declarations.push(Declaration {
            specifiers,
            declarators,
            body,
            range: self.range_from(first),
        }))
    }
}
