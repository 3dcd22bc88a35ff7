//! The bridge to the reference's tables: built-in types, enumerators and functions as symbols.

use reference::{AddressSized, Base, Definition, Feature, Needs};
use syntax::parse::{NameClass, NameTable};
use syntax::tree::Qualifiers;
use syntax::{Code, KEYWORDS, Name, Names, TokenRange};

use super::Checker;
use super::scope::{Namespace, Scopes};
use crate::{Dialect, Model, Scalar, Symbol, SymbolId, SymbolKind, Type, TypeKind, Value};

/// The names that exist before any text is read.
pub(crate) struct BuiltIns {
    types: Vec<(Name, Base)>,
    enumerators: Vec<(Name, u32)>,
}

impl BuiltIns {
    pub(crate) fn intern(names: &mut Names, dialect: &Dialect) -> BuiltIns {
        // A struct may hold vectors of three in any version, so only other types depend on it.
        let exists = |ty: &&reference::TypeName| match ty.base {
            Base::Vector(..) => dialect.has(Needs { since: 100, ..ty.needs }),
            _ => dialect.has(ty.needs),
        };
        let types = reference::type_names()
            .iter()
            .filter(exists)
            .map(|ty| (names.intern(&ty.name), ty.base));
        let types = types.filter(|(name, _)| name.index() >= KEYWORDS.len()).collect();
        let constants = reference::CONSTANTS.iter().filter(|constant| dialect.has(constant.needs));
        let enumerators = constants.filter_map(|constant| match constant.definition {
            Definition::Enumerator(value) => Some((names.intern(constant.name), value)),
            _ => None,
        });
        BuiltIns { types, enumerators: enumerators.collect() }
    }

    pub(crate) fn declare(self, model: &mut Model) -> (Scopes, NameTable) {
        let (mut scopes, mut classes) = (Scopes::default(), NameTable::default());
        scopes.make_room(model.source.names().count());
        for (name, base) in self.types {
            let mut ty = model.built_in_type(base);
            if let TypeKind::Image(image) = model.kind(ty) {
                ty = Type::image(image);
            } else if model.type_text(ty) != model.source.names().text(name) {
                ty = model.types.alias(SymbolId::new(model.symbols.len()), ty, None);
            }
            scopes.set(
                Namespace::Ordinary,
                name,
                Some(model.add_symbol(Symbol::new(name, SymbolKind::Typedef, ty))),
            );
            classes.set(
                name,
                if matches!(base, Base::Vector(..)) {
                    NameClass::VectorType
                } else {
                    NameClass::Type
                },
            );
        }
        for (name, value) in self.enumerators {
            let symbol = Symbol {
                value: Some(Value::Int(value.into())),
                ..Symbol::new(name, SymbolKind::Enumerator, Type::INT)
            };
            scopes.set(Namespace::Ordinary, name, Some(model.add_symbol(symbol)));
            classes.set(name, NameClass::Value);
        }
        (scopes, classes)
    }
}

impl Model {
    /// A pipe or a block of any type is unknown.
    #[inline]
    pub(super) fn built_in_type(&self, base: Base) -> Type {
        match base {
            Base::Void => Type::VOID,
            Base::Scalar(scalar) => Type::scalar(scalar),
            Base::Vector(scalar, width) => Type::vector(scalar, width),
            Base::Atomic(scalar) => Type::atomic(scalar),
            Base::AddressSized(integer) => Type::scalar(self.address_sized(integer)),
            Base::AtomicAddressSized(integer) => Type::atomic(self.address_sized(integer)),
            Base::Image(image, access) => Type::image(image)
                .with(Qualifiers { access: Some(access), ..Qualifiers::default() }),
            Base::Opaque(opaque) => opaque.integer().map_or(Type::opaque(opaque), Type::scalar),
            Base::Pipe | Base::Block => Type::UNKNOWN,
        }
    }

    fn address_sized(&self, integer: AddressSized) -> Scalar {
        match integer {
            AddressSized::Size | AddressSized::UIntPtr => self.size_type(),
            AddressSized::PtrDiff | AddressSized::IntPtr => {
                super::constant::signed(self.size_type())
            }
        }
    }

    /// For a pointer, what it points to.
    #[inline]
    pub(super) fn built_in_target(&self, ty: reference::Type) -> Type {
        let base = self.built_in_type(ty.base);
        ty.pointer.map_or(base, |pointer| {
            let address_space = Some(pointer.space);
            let (is_const, is_volatile) = (pointer.is_const, pointer.is_volatile);
            base.with(Qualifiers { is_const, is_volatile, address_space, ..Qualifiers::default() })
        })
    }
}

impl Checker<'_> {
    /// The symbol of a built-in function whose name means nothing else here.
    pub(super) fn built_in_function(&mut self, name: Name) -> Option<SymbolId> {
        reference::function(self.source.names().text(name))?;
        let symbol =
            self.model.add_symbol(Symbol::new(name, SymbolKind::BuiltInFunction, Type::UNKNOWN));
        self.scopes.bind_at_file_scope(Namespace::Ordinary, name, symbol);
        Some(symbol)
    }

    /// A type of a signature, under the name that the reference gives it, such as `size_t`.
    pub(super) fn signature_type(&mut self, ty: reference::Type) -> Type {
        let target = self.model.built_in_target(ty);
        if ty.pointer.is_some() {
            return self.model.types.pointer_to(target);
        }
        let name = match ty.base {
            Base::AddressSized(integer) => integer.name(),
            Base::Opaque(opaque) => opaque.name(),
            _ => return target,
        };
        self.named_built_in(name).unwrap_or(target)
    }

    pub(super) fn named_built_in(&self, name: &str) -> Option<Type> {
        let symbol =
            &self.model[self.lookup(Namespace::Ordinary, self.source.names().find(name)?)?];
        symbol.is_built_in().then_some(symbol.ty)
    }

    pub(super) fn require_feature(
        &mut self,
        what: &str,
        at: impl Into<TokenRange>,
        since: u16,
        feature: Feature,
    ) {
        let needs = Needs { since, features: reference::Features::NONE.with(feature) };
        if !self.dialect.has(needs) {
            self.unmet_needs(what, at.into(), needs);
        }
    }

    /// Says which `-cl-std` or extension `what` lacks.
    #[cold]
    pub(super) fn unmet_needs(&mut self, what: &str, at: TokenRange, needs: Needs) {
        let dotted = |version: u16| format!("{}.{}", version / 100, version / 10 % 10);
        let missing = needs.features.without(self.dialect.features).iter().next();
        // A vendor's pragma may give what its `cl_khr_` twin does, as `cl_intel_subgroups` gives sub-groups.
        let is_enabled = |feature: Feature| {
            super::pragma::extensions(self.source).any(|it| feature.macros()[1..].contains(&it))
        };
        if missing.is_some_and(is_enabled) && !self.dialect.rejects_other_vendors {
            return;
        }
        let since = if missing.is_some_and(|feature| feature.name().starts_with("__")) {
            needs.since.max(200)
        } else {
            needs.since
        };
        let error = match missing {
            Some(feature) if since <= self.dialect.version => {
                let message = format!("{what} needs `{}`, which the device lacks.", feature.name());
                self.diagnostic(Code::NeedsExtension, at, message).with_subject(feature.name())
            }
            _ => {
                let (needed, current) = (dotted(since), dotted(self.dialect.version));
                let message = format!(
                    "{what} needs OpenCL C {needed}, and this file is built as {current}. \
                     Add `-cl-std=CL{needed}` to the build options."
                );
                self.diagnostic(Code::NeedsVersion, at, message).with_subject(format!("CL{needed}"))
            }
        };
        self.report(error);
    }
}
