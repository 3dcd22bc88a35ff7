//! What comes before the declarators: storage, qualifiers, and the type, with `struct`, `union` and `enum`.

use super::declaration::Place;
use super::{NameClass, Parser};
use crate::tree::{
    Access, AddressSpace, Attribute, BaseType, Enumerator, Qualifiers, Scalar, Specifiers, Storage,
};
use crate::tree::{Tag, TagBody, TagId, TagKind};
use crate::{Code, Diagnostic, List, TokenId, TokenKind};

/// The words of a type so far. They may come in any order, as in `long unsigned int`.
#[derive(Default)]
struct TypeWords {
    base: Option<BaseType>,
    /// An undeclared name, which is the type unless another turns up.
    guess: Option<TokenId>,
    is_unsigned: Option<bool>,
    is_short: bool,
    longs: u8,
    is_unmodelled: bool,
}

impl TypeWords {
    fn is_empty(&self) -> bool {
        self.base.is_none() && !self.has_modifiers()
    }

    fn has_modifiers(&self) -> bool {
        self.is_unsigned.is_some() || self.is_short || self.longs > 0
    }

    /// `None` if the words do not go together.
    fn resolve(&self) -> Option<BaseType> {
        let signed = match (self.base, self.is_short, self.longs) {
            _ if self.is_unmodelled => return Some(BaseType::Unknown),
            (base, ..) if !self.has_modifiers() => {
                return base.or(self.guess.map(BaseType::Named)).or(Some(BaseType::Missing));
            }
            (Some(BaseType::Scalar(Scalar::Char)), false, 0) => Scalar::Char,
            (None | Some(BaseType::Scalar(Scalar::Int)), is_short, longs) => {
                match (is_short, longs) {
                    (true, 0) => Scalar::Short,
                    (false, 0) => Scalar::Int,
                    (false, 1) => Scalar::Long,
                    // `long long` is reserved, and drivers disagree on its size.
                    (false, 2) => return Some(BaseType::Unknown),
                    _ => return None,
                }
            }
            (Some(BaseType::Scalar(Scalar::Double)), false, 1) => return Some(BaseType::Unknown),
            _ => return None,
        };
        Some(BaseType::Scalar(
            Scalar::ALL[signed as usize + usize::from(self.is_unsigned == Some(true))],
        ))
    }
}

impl Parser<'_> {
    pub(super) fn specifiers(&mut self, place: Place) -> Specifiers {
        let first = self.position();
        let mut specifiers = Specifiers {
            base: BaseType::Missing,
            qualifiers: Qualifiers::default(),
            storage: None,
            is_inline: false,
            is_kernel: false,
            is_pipe: false,
            attributes: List::EMPTY,
            unknown_words: List::EMPTY,
            range: first.into(),
        };
        let (mut words, mut attributes, mut unknown_words) =
            (TypeWords::default(), Vec::new(), Vec::new());
        if self.at(TokenKind::StaticAssert) {
            words.base = Some(self.static_assert());
        }
        loop {
            let ends_definition =
                matches!(words.base, Some(BaseType::Tag(tag)) if self.tree[tag].body.is_some());
            let is_qualifier = (TokenKind::Attribute..=TokenKind::Generic).contains(&self.kind);
            if ends_definition && self.starts_line(0) && self.kind.is_specifier() && !is_qualifier {
                break;
            }
            if (!words.is_empty() || words.guess.is_some()) && self.at_keyword_as_name(place) {
                break;
            }
            let took = if self.at(TokenKind::Identifier) {
                self.named_specifier(place, first, &mut words, &mut unknown_words)
            } else {
                self.qualifier(&mut specifiers.qualifiers)
                    || self.type_keyword(&mut words)
                    || self.other_specifier(&mut specifiers, &mut attributes)
            };
            if !took {
                break;
            }
        }
        specifiers.range = if self.position() == first && !self.at(TokenKind::End) {
            first.into()
        } else {
            self.range_from(first)
        };
        specifiers.base = words.resolve().unwrap_or_else(|| {
            self.report(self.syntax_error(
                self.source.display(specifiers.range),
                "These words do not make a type.",
            ));
            BaseType::Unknown
        });
        unknown_words.extend(words.guess.filter(|_| !words.is_empty()));
        if specifiers.base == BaseType::Missing && !unknown_words.is_empty() {
            specifiers.base = BaseType::Unknown;
        }
        specifiers.attributes = self.tree.attributes.push_list(attributes);
        specifiers.unknown_words = self.tree.token_lists.push_list(unknown_words);
        specifiers
    }

    /// At an identifier. Returns false if it is the declarator's name.
    fn named_specifier(
        &mut self,
        place: Place,
        first: TokenId,
        words: &mut TypeWords,
        unknown: &mut Vec<TokenId>,
    ) -> bool {
        if !words.is_empty() {
            return false;
        }
        let next = self.peek(1);
        let precedes_more = next == TokenKind::Star
            || next == TokenKind::Identifier
            || next.is_specifier() && (next != TokenKind::Attribute || words.guess.is_none());
        if self.is_type_name(0) && (words.guess.is_none() || precedes_more) {
            words.base = Some(BaseType::Named(self.bump()));
        } else if self.is_typeof(0) {
            self.bump();
            words.base = Some(BaseType::TypeOf(self.nested(Self::parenthesized_operand)));
        } else if precedes_more {
            unknown.extend(words.guess.replace(self.bump()));
        } else if words.guess.is_none()
            && (place == Place::TypeName || place == Place::Parameter && self.position() == first)
        {
            words.guess = Some(self.bump());
        } else if let Some(length) = self.undefined_macro_call(place, words) {
            unknown.push(self.position());
            self.seek(self.index + length);
            // What follows made sense to the macro, so it is not worth a second error.
            self.is_recovering |= !self.starts_type(0);
        } else {
            return false;
        }
        true
    }

    /// The length of `NAME(...)` before any type at file scope, unless it is a function that lacks its return type.
    fn undefined_macro_call(&self, place: Place, words: &TypeWords) -> Option<usize> {
        let length = self.after_brackets(1, TokenKind::OpenParen, TokenKind::CloseParen)?;
        let is_function =
            self.peek(length) == TokenKind::OpenBrace && (self.starts_type(2) || length == 3);
        let is_undeclared = self.class(0) == Some(NameClass::Undeclared);
        (place == Place::File && words.guess.is_none() && is_undeclared && !is_function)
            .then_some(length)
    }

    fn type_keyword(&mut self, words: &mut TypeWords) -> bool {
        let keyword = self.position();
        let base = match self.kind {
            TokenKind::Void => Some(BaseType::Void),
            TokenKind::Bool => Some(BaseType::Scalar(Scalar::Bool)),
            TokenKind::Char => Some(BaseType::Scalar(Scalar::Char)),
            TokenKind::Int => Some(BaseType::Scalar(Scalar::Int)),
            TokenKind::Half => Some(BaseType::Scalar(Scalar::Half)),
            TokenKind::Float => Some(BaseType::Scalar(Scalar::Float)),
            TokenKind::Double => Some(BaseType::Scalar(Scalar::Double)),
            TokenKind::AutoType => Some(BaseType::Inferred),
            TokenKind::Struct => Some(BaseType::Tag(self.nested(|this| this.tag(TagKind::Struct)))),
            TokenKind::Union => Some(BaseType::Tag(self.nested(|this| this.tag(TagKind::Union)))),
            TokenKind::Enum => Some(BaseType::Tag(self.nested(|this| this.tag(TagKind::Enum)))),
            TokenKind::TypeOf | TokenKind::Atomic if self.peek(1) == TokenKind::OpenParen => {
                words.is_unmodelled |= self.at(TokenKind::Atomic);
                self.bump();
                Some(BaseType::TypeOf(self.nested(Self::parenthesized_operand)))
            }
            modifier => {
                match modifier {
                    TokenKind::Signed | TokenKind::Unsigned => {
                        words.is_unsigned = Some(modifier == TokenKind::Unsigned)
                    }
                    TokenKind::Short => words.is_short = true,
                    TokenKind::Long => words.longs = words.longs.saturating_add(1),
                    TokenKind::Int128 => (words.is_unmodelled, words.longs) = (true, 2),
                    TokenKind::Complex | TokenKind::Atomic => words.is_unmodelled = true,
                    _ => return false,
                }
                None
            }
        };
        if self.position() == keyword {
            self.bump();
        }
        if base.is_some() && std::mem::replace(&mut words.base, base).is_some() {
            let message = format!(
                "`{}` is a second type in one declaration.",
                self.source.text(self.source[keyword])
            );
            self.report(self.syntax_error(self.source.display(keyword), message));
        }
        true
    }

    #[inline]
    pub(super) fn qualifier(&mut self, qualifiers: &mut Qualifiers) -> bool {
        let before = *qualifiers;
        match self.kind {
            TokenKind::Const => qualifiers.is_const = true,
            TokenKind::Volatile => qualifiers.is_volatile = true,
            TokenKind::Restrict => qualifiers.is_restrict = true,
            TokenKind::Global => qualifiers.address_space = Some(AddressSpace::Global),
            TokenKind::Local => qualifiers.address_space = Some(AddressSpace::Local),
            TokenKind::Constant => qualifiers.address_space = Some(AddressSpace::Constant),
            TokenKind::Private => qualifiers.address_space = Some(AddressSpace::Private),
            TokenKind::Generic => qualifiers.address_space = Some(AddressSpace::Generic),
            TokenKind::ReadOnly => qualifiers.access = Some(Access::ReadOnly),
            TokenKind::WriteOnly => qualifiers.access = Some(Access::WriteOnly),
            TokenKind::ReadWrite => qualifiers.access = Some(Access::ReadWrite),
            _ => return false,
        }
        let space = before
            .address_space
            .filter(|&space| Some(space) != qualifiers.address_space)
            .map(AddressSpace::name);
        if let Some(earlier) = space
            .or(before.access.filter(|&access| Some(access) != qualifiers.access).map(Access::name))
        {
            let message = format!("A type cannot be both `{earlier}` and `{}`.", self.text(0));
            self.report(Diagnostic::at_token(
                Code::AddressSpace,
                self.here(),
                self.position(),
                message,
            ));
        }
        self.bump();
        true
    }

    fn other_specifier(
        &mut self,
        specifiers: &mut Specifiers,
        attributes: &mut Vec<Attribute>,
    ) -> bool {
        let before = specifiers.storage;
        match self.kind {
            TokenKind::Typedef => specifiers.storage = Some(Storage::Typedef),
            TokenKind::Extern => specifiers.storage = Some(Storage::Extern),
            TokenKind::Static => specifiers.storage = Some(Storage::Static),
            TokenKind::Auto => specifiers.storage = Some(Storage::Auto),
            TokenKind::Register => specifiers.storage = Some(Storage::Register),
            TokenKind::Inline => specifiers.is_inline = true,
            TokenKind::Kernel => specifiers.is_kernel = true,
            TokenKind::Pipe => specifiers.is_pipe = true,
            TokenKind::NoReturn | TokenKind::Extension => {}
            TokenKind::AlignAs if self.peek(1) == TokenKind::OpenParen => {
                attributes.push(Attribute { name: self.bump(), arguments: self.arguments(true) });
                return true;
            }
            _ => return self.attributes(attributes),
        }
        if before.is_some() && before != specifiers.storage {
            self.error_here(format!(
                "`{}` is a second storage class in one declaration.",
                self.text(0)
            ));
        }
        self.bump();
        true
    }

    /// `"_Static_assert" "(" conditional ("," string)? ")"`
    fn static_assert(&mut self) -> BaseType {
        let keyword = self.bump();
        self.expect(TokenKind::OpenParen);
        let condition = self.conditional();
        if self.eat(TokenKind::Comma) {
            while self.eat(TokenKind::String) {}
        }
        self.close(TokenKind::CloseParen, keyword);
        BaseType::StaticAssert(condition)
    }

    /// `("struct" | "union" | "enum") attribute* name? ("{" members "}" attribute*)?`
    fn tag(&mut self, kind: TagKind) -> TagId {
        let first = self.bump();
        let mut attributes = Vec::new();
        self.attributes(&mut attributes);
        let name = self.take(TokenKind::Identifier);
        let has_underlying =
            kind == TagKind::Enum && self.at(TokenKind::Colon) && self.starts_type(1);
        let underlying = (has_underlying && self.eat(TokenKind::Colon)).then(|| self.type_name());
        let body = self.take(TokenKind::OpenBrace).map(|open| {
            let body = match kind {
                TagKind::Enum => {
                    TagBody::Enumerators { underlying, enumerators: self.enumerators() }
                }
                _ => self.fields(),
            };
            self.close(TokenKind::CloseBrace, open);
            self.attributes(&mut attributes);
            body
        });
        if name.is_none() && body.is_none() {
            self.expected("a name or `{`");
        }
        let attributes = self.tree.attributes.push_list(attributes);
        TagId::new(self.tree.tags.push(Tag {
            kind,
            name,
            body,
            attributes,
            range: self.range_from(first),
        }))
    }

    /// `fields = (specifiers (declarator (":" conditional)? ","?)* ";")*`
    fn fields(&mut self) -> TagBody {
        let mut fields = Vec::new();
        let was_recovering = std::mem::take(&mut self.is_recovering);
        // The last three cannot start a field, so the `}` must be missing.
        while !matches!(
            self.kind,
            TokenKind::CloseBrace
                | TokenKind::End
                | TokenKind::Kernel
                | TokenKind::Typedef
                | TokenKind::Static
        ) {
            let start = self.index;
            if !self.eat(TokenKind::Semicolon) {
                fields.extend(self.declaration(Place::Field));
                self.seek(self.index.max(start + 1));
            }
        }
        self.is_recovering = was_recovering;
        TagBody::Fields(self.tree.declaration_lists.push_list(fields))
    }

    /// `enumerators = (name attribute* ("=" conditional)? ","?)*`
    fn enumerators(&mut self) -> List<Enumerator> {
        let mut enumerators = Vec::new();
        while let Some(name) = self.take(TokenKind::Identifier) {
            self.attributes(&mut Vec::new());
            enumerators.push(Enumerator {
                name,
                value: self.eat(TokenKind::Equal).then(|| self.conditional()),
            });
            self.declare(name, NameClass::Value);
            if !self.at(TokenKind::CloseBrace) && !self.expect(TokenKind::Comma) {
                self.eat(TokenKind::Semicolon);
            }
        }
        self.tree.enumerators.push_list(enumerators)
    }
}
