//! Declarations of variables and typedefs, and where each address space may be.

use reference::Opaque;
use syntax::tree::{BaseType, DeclId, Declaration, Declarator, ExprId, Specifiers, Storage};
use syntax::{Code, Span, TokenId, TokenRange};

use super::Checker;
use super::scope::Namespace;
use super::type_name::Declared;
use crate::{AddressSpace, Length, Scalar, Symbol, SymbolId, SymbolKind, Type, TypeKind};

impl Checker<'_> {
    pub(super) fn declaration(&mut self, id: DeclId) {
        let declaration = &self.tree[id];
        let specifiers = &declaration.specifiers;
        let base = self.specified_type(specifiers, declaration.declarators.is_empty());
        if let Some(Storage::Auto | Storage::Register) = specifiers.storage {
            self.error(
                Code::Declaration,
                specifiers.range,
                "OpenCL C has neither `auto` nor `register`. Remove it.",
            );
        }
        for declarator in &self.tree[declaration.declarators] {
            let declared = self.declared(base, declarator);
            match declarator.name {
                Some(name) if specifiers.storage == Some(Storage::Typedef) => {
                    self.typedef(declaration, name, &declared)
                }
                Some(name) if matches!(self.kind(declared.ty), TypeKind::Function(_)) => {
                    self.function_declaration(id, name, declared);
                }
                Some(name) => {
                    self.variable(declaration, declarator, name, declared.ty);
                    continue;
                }
                None => {}
            }
            if let Some(initializer) = declarator.initializer {
                self.initialize(initializer, Type::UNKNOWN, self.range(initializer).first);
                self.error(
                    Code::Declaration,
                    declarator.range,
                    "Only a variable can have an initializer.",
                );
            }
        }
    }

    fn typedef(&mut self, declaration: &Declaration, name: TokenId, declared: &Declared) {
        let earlier = self.lookup_here(Namespace::Ordinary, self.source[name].name);
        let symbol =
            match earlier.filter(|&earlier| self.model[earlier].kind == SymbolKind::Typedef) {
                Some(earlier) => {
                    if !self.model.is_same_type(self.model[earlier].ty, declared.ty) {
                        self.redefinition(name, earlier, "is already defined as another type");
                    }
                    earlier
                }
                None => {
                    let id = SymbolId::new(self.model.symbols.len());
                    let ty = self.model.types.alias(id, declared.ty, declared.attributes.alignment);
                    self.declare(self.new_symbol(
                        SymbolKind::Typedef,
                        Some(name),
                        declaration.range,
                        ty,
                    ))
                }
            };
        self.add_site(symbol, Some(name), declaration.range, true);
    }

    fn variable(
        &mut self,
        declaration: &Declaration,
        declarator: &Declarator,
        name: TokenId,
        written: Type,
    ) {
        let (specifiers, initializer) = (&declaration.specifiers, declarator.initializer);
        let storage = specifiers.storage;
        let is_global = self.function.is_none();
        let is_lasting = is_global || matches!(storage, Some(Storage::Static | Storage::Extern));
        let ty = written.or_in_space(match self.kind(written) {
            TypeKind::Opaque(Opaque::Sampler) if is_lasting => AddressSpace::Constant,
            _ if is_lasting && self.dialect.has_global_variables => AddressSpace::Global,
            _ => AddressSpace::Private,
        });
        if !self.is_unknown(ty) {
            self.check_variable_type(declaration, name, ty, initializer);
            self.check_variable_space(specifiers, name, ty, initializer.is_some());
        }

        let range = TokenRange { first: declaration.range.first, last: declarator.range.last };
        let is_fixed = ty.is_const() || ty.address_space() == Some(AddressSpace::Constant);
        let is_runtime =
            !is_fixed && !matches!(self.kind(ty), TypeKind::Array(..) | TypeKind::Unknown);
        let new = self.new_symbol(SymbolKind::Variable, Some(name), range, ty);
        let new =
            Symbol { storage, initializer, is_runtime, is_defined: initializer.is_some(), ..new };
        let may_repeat = is_global || storage == Some(Storage::Extern);
        let earlier = self.lookup_here(Namespace::Ordinary, new.name);
        let symbol = match earlier
            .filter(|&earlier| may_repeat && self.model[earlier].kind == SymbolKind::Variable)
        {
            Some(earlier) => {
                if !self.model.is_same_type(self.model[earlier].ty, ty) {
                    self.redefinition(name, earlier, "is already declared with another type");
                } else if initializer.is_some() && self.model[earlier].is_defined {
                    self.redefinition(name, earlier, "is already defined");
                }
                earlier
            }
            None => self.declare(new),
        };
        if may_repeat {
            self.add_site(
                symbol,
                Some(name),
                range,
                initializer.is_some() || storage != Some(Storage::Extern),
            );
        }

        let Some(initializer) = initializer else { return };
        let facts = self.initialize(initializer, ty, name);
        let is_inferred =
            specifiers.base == BaseType::Inferred && declarator.derivations.is_empty();
        let ty = if is_inferred { self.model.type_of(initializer).unqualified() } else { facts.ty }
            .within(ty);
        if facts.is_runtime && (is_lasting || ty.address_space() == Some(AddressSpace::Constant)) {
            let message = format!(
                "The value of `{}` must be known when the program is built.",
                self.text(name)
            );
            self.error(Code::NotConstant, self.range(initializer), message);
        }
        if self.model[symbol].name_token == Some(name) {
            let value = self.model.value_of(facts).filter(|_| is_fixed && !ty.is_volatile());
            let is_runtime =
                is_runtime || facts.is_runtime && !matches!(self.kind(ty), TypeKind::Array(..));
            let is_completed =
                is_inferred || matches!(self.kind(written), TypeKind::Array(_, Length::Unsized));
            self.update(symbol, |symbol| {
                (symbol.value, symbol.is_runtime) = (value, is_runtime);
                symbol.ty = if is_completed { ty } else { symbol.ty };
            });
        }
    }

    fn check_variable_type(
        &mut self,
        declaration: &Declaration,
        name: TokenId,
        ty: Type,
        initializer: Option<ExprId>,
    ) {
        let specifiers = &declaration.specifiers;
        let may_be_completed =
            specifiers.storage == Some(Storage::Extern) || self.function.is_none();
        let complaint = match self.kind(ty) {
            _ if specifiers.is_kernel || specifiers.is_inline => {
                "is not a function, so it cannot be `kernel` or `inline`".to_owned()
            }
            TypeKind::Array(_, Length::Unsized) if initializer.is_none() && !may_be_completed => {
                "needs a size or an initializer".to_owned()
            }
            TypeKind::Void => "cannot have the type `void`".to_owned(),
            TypeKind::Record(_)
                if !self.is_complete(ty) && (initializer.is_some() || !may_be_completed) =>
            {
                format!("has the type {}, which is not defined", self.quoted(ty))
            }
            TypeKind::Image(_) | TypeKind::Pipe(_) => {
                format!("cannot be a variable: only a parameter can be {}", self.quoted(ty))
            }
            TypeKind::Scalar(Scalar::Half) => return self.require_half(name.into()),
            TypeKind::Array(element, _) if self.kind(element) == TypeKind::Scalar(Scalar::Half) => {
                return self.require_half(name.into());
            }
            _ => return,
        };
        self.error(Code::Declaration, name, format!("`{}` {complaint}.", self.text(name)));
    }

    fn check_variable_space(
        &mut self,
        specifiers: &Specifiers,
        name: TokenId,
        ty: Type,
        has_initializer: bool,
    ) {
        let storage = specifiers.storage;
        let Some(space) = ty.address_space() else { return };
        let is_lasting =
            self.function.is_none() || matches!(storage, Some(Storage::Static | Storage::Extern));
        let is_in_kernel = self.function.as_ref().is_some_and(|function| function.is_kernel);
        let has_globals = self.dialect.has_global_variables;
        let complaint = match space {
            _ if self.function.is_some()
                && storage == Some(Storage::Static)
                && self.dialect.version == 120 =>
            {
                "cannot be `static` inside a function before OpenCL C 2.0".to_owned()
            }
            AddressSpace::Private if !is_lasting => return,
            AddressSpace::Constant if !has_initializer && storage != Some(Storage::Extern) => {
                "is `constant`, so it needs an initializer".to_owned()
            }
            AddressSpace::Constant if is_lasting => return,
            AddressSpace::Global if is_lasting && has_globals => return,
            _ if is_lasting && has_globals => {
                "outlives any function, so it must be `global` or `constant`".to_owned()
            }
            _ if is_lasting => "outlives any function, so it must be `constant`".to_owned(),
            AddressSpace::Global | AddressSpace::Generic => {
                format!(
                    "is inside a function, so it cannot be `{}`; only what a pointer points to can",
                    space.name()
                )
            }
            _ if !is_in_kernel => {
                format!("cannot be `{}` here: only a kernel can declare that", space.name())
            }
            _ if self.depth() > 2 => {
                format!("is `{}`, so it belongs in the kernel's outermost block", space.name())
            }
            AddressSpace::Local if has_initializer => {
                "is `local`, so it cannot have an initializer".to_owned()
            }
            _ => return,
        };
        let mut error = self.diagnostic(
            Code::AddressSpace,
            name,
            format!("`{}` {complaint}.", self.text(name)),
        );
        // Before a pointer's type, the word would qualify what it points to.
        let is_plain =
            !matches!(self.kind(self.model.pointee(ty).unwrap_or(ty)), TypeKind::Pointer(_))
                && !matches!(self.kind(ty), TypeKind::Pointer(_) | TypeKind::Block(_));
        if self.function.is_none()
            && specifiers.qualifiers.address_space.is_none()
            && has_initializer
            && is_plain
        {
            let start = self.source.editable(specifiers.range.first).map(Span::before);
            error = error.with_fix("Make it `constant`", start, "constant ");
        }
        self.report(error);
    }
}
