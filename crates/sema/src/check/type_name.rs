//! From specifiers and declarators to types.

use reference::Feature;
use syntax::tree::{
    Attribute, BaseType, DeclId, Declarator, Derivation, ExprId, ExprKind, Specifiers,
};
use syntax::{Code, List, TokenId, TokenKind, TokenRange};

use super::Checker;
use super::pragma::ClangExtension;
use super::scope::Namespace;
use super::unknown::Wanted;
use crate::{Access, AddressSpace, Length, Scalar, SymbolId, SymbolKind, Type, TypeKind};

/// What the attributes of one declarator say.
#[derive(Clone, Copy, Default)]
pub(super) struct Attributes {
    pub(super) alignment: Option<u32>,
    pub(super) is_packed: bool,
    pub(super) is_overloadable: bool,
    pub(super) required_work_group_size: Option<([u64; 3], TokenId)>,
    /// An attribute that only a kernel may have.
    pub(super) kernel_only: Option<TokenId>,
    /// The width that `ext_vector_type` gives, or 0 for a change of type that is not modelled.
    vector_width: Option<u8>,
}

/// What a declarator declares.
pub(super) struct Declared {
    pub(super) ty: Type,
    pub(super) attributes: Attributes,
    /// If it is a function.
    pub(super) parameters: Vec<SymbolId>,
}

impl Checker<'_> {
    /// The type in a cast or the like.
    pub(super) fn type_name(&mut self, id: DeclId) -> Type {
        let declaration = &self.tree[id];
        let base = self.specified_type(&declaration.specifiers, false);
        self.declared(base, &self.tree[declaration.declarators][0]).ty
    }

    /// `is_alone` says that no declarator follows.
    pub(super) fn specified_type(
        &mut self,
        specifiers: &Specifiers,
        is_alone: bool,
    ) -> (Type, Attributes) {
        for &word in &self.tree[specifiers.unknown_words] {
            let is_called = word.next() <= specifiers.range.last
                && self.source[word.next()].kind == TokenKind::OpenParen;
            self.unknown_name(word, if is_called { Wanted::Macro } else { Wanted::Type });
        }
        let (qualifiers, at) = (specifiers.qualifiers, specifiers.range);
        let mut ty = match specifiers.base {
            BaseType::Void => Type::VOID,
            BaseType::Scalar(scalar) => {
                if scalar == Scalar::Double {
                    self.require_feature("`double`", at, 100, Feature::Fp64);
                }
                Type::scalar(scalar)
            }
            BaseType::Named(name) => self.named_type(name),
            BaseType::Tag(tag) => self.tag(tag, is_alone),
            BaseType::TypeOf(operand) => {
                let ty = self.expr(operand).ty;
                if ty.address_space() == Some(AddressSpace::Private) {
                    ty.without_space()
                } else {
                    ty
                }
            }
            BaseType::StaticAssert(condition) => {
                if self.integer_constant(condition, "An assertion") == Some(0) {
                    self.error(
                        Code::Declaration,
                        self.range(condition),
                        "This static assertion fails.",
                    );
                }
                Type::UNKNOWN
            }
            BaseType::Missing if !is_alone => {
                self.error(Code::Declaration, self.following(at), "This declaration has no type.");
                Type::UNKNOWN
            }
            BaseType::Missing | BaseType::Unknown | BaseType::Inferred => Type::UNKNOWN,
        };
        if specifiers.is_pipe {
            self.require_feature("`pipe`", at, 200, Feature::Pipes);
            ty = self.model.types.intern(TypeKind::Pipe(ty));
        }
        if qualifiers.address_space == Some(AddressSpace::Generic) {
            self.require_feature("`generic`", at, 200, Feature::GenericAddressSpace);
        }
        if let Some(access) = qualifiers.access {
            self.check_access(ty, access, at);
        }
        // A word that is not defined may well be an address space.
        if !specifiers.unknown_words.is_empty() {
            ty = Type::UNKNOWN;
        }
        (ty.with(qualifiers), self.attributes(specifiers.attributes, Attributes::default()))
    }

    /// The token where the type should have been.
    fn following(&self, specifiers: TokenRange) -> TokenId {
        let is_taken = self.source[specifiers.last].kind.is_specifier()
            && specifiers.last.index() + 1 < self.source.token_count();
        if is_taken { specifiers.last.next() } else { specifiers.last }
    }

    fn check_access(&mut self, ty: Type, access: Access, at: TokenRange) {
        match self.kind(ty) {
            TypeKind::Image(_) if access == Access::ReadWrite => {
                self.require_feature("A `read_write` image", at, 200, Feature::ReadWriteImages);
            }
            TypeKind::Image(_) | TypeKind::Pipe(_) | TypeKind::Unknown => {}
            _ => self.error(
                Code::Declaration,
                at,
                format!("Only an image or a pipe can be `{}`.", access.name()),
            ),
        }
    }

    fn named_type(&mut self, name: TokenId) -> Type {
        let Some(symbol) = self.lookup(Namespace::Ordinary, self.source[name].name) else {
            self.unknown_name(name, Wanted::Type);
            return Type::UNKNOWN;
        };
        self.model.resolutions.set(name, symbol);
        if self.model[symbol].kind != SymbolKind::Typedef {
            self.error(Code::Declaration, name, format!("`{}` is not a type.", self.text(name)));
            return Type::UNKNOWN;
        }
        self.model[symbol].ty
    }

    /// Applies a declarator to the result of `specified_type`.
    pub(super) fn declared(
        &mut self,
        (mut ty, attributes): (Type, Attributes),
        declarator: &Declarator,
    ) -> Declared {
        let attributes = self.attributes(declarator.attributes, attributes);
        if let Some(width) = attributes.vector_width {
            ty = self
                .model
                .shape(ty)
                .map_or(Type::UNKNOWN, |(scalar, _)| Type::vector(scalar, width))
                .within(ty);
        }
        let at = declarator.name.map_or(declarator.range, TokenRange::from);
        let mut parameters = Vec::new();
        for derivation in &self.tree[declarator.derivations] {
            ty = match *derivation {
                // Unless the address space is written, it may be part of what is unknown.
                Derivation::Pointer(qualifiers)
                    if self.is_unknown(ty) && ty.address_space().is_none() =>
                {
                    ty.unqualified().with(qualifiers)
                }
                Derivation::Pointer(qualifiers) => {
                    if matches!(self.kind(ty), TypeKind::Function(_))
                        && !self.allows(ClangExtension::FunctionPointers)
                    {
                        self.error(Code::Declaration, at, "OpenCL C has no pointers to functions.");
                    } else if matches!(self.kind(ty), TypeKind::Image(_)) {
                        self.error(Code::Declaration, at, "A pointer cannot point to an image.");
                    }
                    let pointer = self.pointer_to(ty);
                    qualifiers
                        .access
                        .into_iter()
                        .for_each(|access| self.check_access(pointer, access, at));
                    pointer.with(qualifiers)
                }
                Derivation::Block(qualifiers) => {
                    self.require_feature("A block", at, 200, Feature::DeviceEnqueue);
                    self.model.types.intern(TypeKind::Block(ty)).with(qualifiers)
                }
                Derivation::Array(size) => self.array_type(ty, size, at),
                Derivation::Function { parameters: list, is_variadic, identifier_list } => {
                    parameters = self.in_scope(declarator.range, |this| this.parameters(list));
                    for (&name, &parameter) in self.tree[identifier_list].iter().zip(&parameters) {
                        self.model.resolutions.set(name, parameter);
                    }
                    if matches!(self.kind(ty), TypeKind::Array(..) | TypeKind::Function(_)) {
                        self.error(
                            Code::Declaration,
                            at,
                            format!("A function cannot return {}.", self.quoted(ty)),
                        );
                        ty = Type::UNKNOWN;
                    }
                    let types: Vec<Type> = parameters
                        .iter()
                        .map(|&parameter| self.model[parameter].ty.unqualified())
                        .collect();
                    self.model.types.function(ty, types, is_variadic)
                }
            };
        }
        Declared { ty, attributes, parameters }
    }

    /// Without an address space, it points to the language version's default.
    pub(super) fn pointer_to(&mut self, pointee: Type) -> Type {
        let default = if self.dialect.has_generic_address_space() {
            AddressSpace::Generic
        } else {
            AddressSpace::Private
        };
        self.model.types.pointer_to(pointee.or_in_space(default))
    }

    fn array_type(&mut self, element: Type, size: Option<ExprId>, at: TokenRange) -> Type {
        let length = size.map_or(Length::Unsized, |size| {
            match self.integer_constant(size, "An array's size").map(u64::try_from) {
                Some(Ok(length)) => return Length::Known(length),
                Some(Err(_)) => self.error(
                    Code::Declaration,
                    self.range(size),
                    "An array's size cannot be negative.",
                ),
                None => {}
            }
            Length::Unknown
        });
        if !self.is_complete(element)
            || matches!(self.kind(element), TypeKind::Image(_) | TypeKind::Function(_))
        {
            self.error(
                Code::Declaration,
                at,
                format!("An array cannot hold {}.", self.quoted(element)),
            );
            return Type::UNKNOWN.within(element);
        }
        self.model.types.array_of(element, length)
    }

    pub(super) fn is_complete(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Void | TypeKind::Array(_, Length::Unsized) => false,
            TypeKind::Record(symbol) => {
                self.model.record(symbol).is_some() || self.source.incomplete_from().is_some()
            }
            _ => true,
        }
    }

    /// Adds a list to `known`. The arguments of an attribute that is not understood may be any words.
    #[inline]
    pub(super) fn attributes(&mut self, list: List<Attribute>, known: Attributes) -> Attributes {
        self.tree[list].iter().fold(known, |known, attribute| self.attribute(attribute, known))
    }

    fn attribute(&mut self, attribute: &Attribute, mut known: Attributes) -> Attributes {
        let (name, arguments) =
            (self.text(attribute.name).trim_matches('_'), &self.tree[attribute.arguments]);
        let mut constant = |argument: ExprId| match self.tree[argument].kind {
            ExprKind::Type(ty) => {
                let ty = self.type_name(ty);
                self.model.layout(ty).map(|layout| layout.alignment)
            }
            _ => self
                .integer_constant(argument, "An attribute's argument")
                .and_then(|value| u64::try_from(value).ok()),
        };
        match (name, arguments) {
            ("packed", _) => known.is_packed = true,
            ("overloadable", _) => known.is_overloadable = true,
            ("aligned", []) => known.alignment = known.alignment.max(Some(16)),
            ("aligned" | "Alignas", &[bytes]) => {
                let bytes = constant(bytes).and_then(|bytes| u32::try_from(bytes).ok());
                known.alignment =
                    known.alignment.max(bytes.filter(|bytes| bytes.is_power_of_two()));
            }
            ("ext_vector_type", &[width]) => {
                known.vector_width = Some(
                    constant(width)
                        .filter(|&width| width > 1)
                        .map_or(0, |width| width.min(255) as u8),
                )
            }
            ("vector_size" | "mode" | "address_space", _) => known.vector_width = Some(0),
            _ if name.starts_with("opencl_") && name != "opencl_unroll_hint" => {
                known.vector_width = Some(0)
            }
            ("reqd_work_group_size" | "work_group_size_hint", &[x, y, z]) => {
                known.kernel_only = Some(attribute.name);
                if let ([Some(x), Some(y), Some(z)], "reqd_work_group_size") =
                    ([x, y, z].map(constant), name)
                {
                    known.required_work_group_size = Some(([x, y, z], attribute.name));
                }
            }
            ("reqd_work_group_size" | "work_group_size_hint", _) => {
                self.error(
                    Code::ArgumentCount,
                    attribute.name,
                    format!("`{name}` takes 3 arguments, not {}.", arguments.len()),
                );
            }
            ("intel_reqd_sub_group_size", &[size]) => _ = constant(size),
            ("vec_type_hint", &[argument]) => {
                let ty = self.expr(argument).ty;
                if self.model.shape(ty).is_none() && !self.is_unknown(ty) {
                    self.error(
                        Code::TypeMismatch,
                        self.range(argument),
                        "`vec_type_hint` takes a scalar or vector type.",
                    );
                }
            }
            _ => {}
        }
        known
    }
}
