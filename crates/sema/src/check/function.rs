//! Functions' signatures, and the rules for those of kernels.

use reference::Opaque;
use syntax::tree::{DeclId, FunctionBody, Storage};
use syntax::{Code, List, Span, TokenId, TokenKind, TokenRange};

use super::Checker;
use super::pragma::ClangExtension;
use super::scope::Namespace;
use super::type_name::Declared;
use crate::{
    AddressSpace, Function, FunctionType, Scalar, Symbol, SymbolId, SymbolKind, Type, TypeKind,
};

impl Checker<'_> {
    /// Declares parameters in the innermost scope.
    pub(super) fn parameters(&mut self, list: List<DeclId>) -> Vec<SymbolId> {
        self.tree[list].iter().map(|&parameter| self.parameter(parameter)).collect()
    }

    fn parameter(&mut self, id: DeclId) -> SymbolId {
        let declaration = &self.tree[id];
        let declarator = &self.tree[declaration.declarators][0];
        let base = self.specified_type(&declaration.specifiers, false);
        let written = self.declared(base, declarator).ty;
        let at = declarator.name.map_or(declaration.range, TokenRange::from);
        if declaration.specifiers.is_kernel
            || declaration.specifiers.is_inline
            || declaration.specifiers.storage.is_some()
        {
            self.error(
                Code::Declaration,
                declaration.specifiers.range,
                "A parameter cannot be `kernel` or `inline`, or have a storage class.",
            );
        }
        let mut ty = written;
        match (self.kind(written), written.address_space()) {
            (TypeKind::Array(element, _), None) if self.is_unknown(element) => ty = Type::UNKNOWN,
            // Unlike `*`, brackets mean private memory in every version.
            (TypeKind::Array(element, _), _) => {
                ty = self.pointer_to(element.or_in_space(AddressSpace::Private))
            }
            (TypeKind::Function(_), _) => ty = Type::UNKNOWN,
            (TypeKind::Void, _) => {
                self.error(Code::Declaration, at, "A parameter cannot have the type `void`.");
                ty = Type::UNKNOWN;
            }
            (TypeKind::Unknown, _) | (_, None | Some(AddressSpace::Private)) => {}
            (_, Some(space)) => {
                let message = format!(
                    "A parameter cannot be `{}`; only what a pointer points to can. Is a `*` missing?",
                    space.name()
                );
                self.error(Code::AddressSpace, at, message);
                ty = Type::UNKNOWN;
            }
        }
        let symbol = self.new_symbol(
            SymbolKind::Parameter,
            declarator.name,
            declaration.range,
            ty.in_space(AddressSpace::Private),
        );
        self.declare(Symbol { is_runtime: true, ..symbol })
    }

    pub(super) fn function_declaration(&mut self, id: DeclId, name: TokenId, declared: Declared) {
        let (declaration, Declared { ty, attributes, parameters }) = (&self.tree[id], declared);
        let (specifiers, body) = (&declaration.specifiers, declaration.body);
        let new = self.new_symbol(SymbolKind::Function, Some(name), declaration.range, ty);
        let (is_overloadable, storage) = (attributes.is_overloadable, specifiers.storage);
        let hides_built_in = reference::function(self.text(name)).is_some();
        let symbol = self.function_symbol(
            Symbol {
                is_kernel: specifiers.is_kernel,
                is_overloadable,
                storage,
                hides_built_in,
                ..new
            },
            name,
        );
        let is_kernel = specifiers.is_kernel || self.model[symbol].is_kernel;
        self.update(symbol, |symbol| symbol.is_kernel = is_kernel);
        self.add_site(symbol, Some(name), declaration.range, body.is_some());

        let scope_end = body.map(|body| match body {
            FunctionBody::Parsed(body) => self.scope_end(self.tree[body].range),
            FunctionBody::Deferred(braces) => braces.last,
        });
        for &parameter in &parameters {
            self.update(parameter, |local| {
                (local.container, local.scope_end) = (Some(symbol), scope_end.or(local.scope_end))
            });
        }
        let required_work_group_size = attributes.required_work_group_size;
        let function = Function {
            symbol,
            name_token: name,
            declaration: id,
            parameters,
            body,
            is_kernel,
            required_work_group_size,
        };
        if let Some(signature) = self.model.signature(ty) {
            self.check_signature(&function, signature);
        }
        if let Some(attribute) =
            attributes.kernel_only.filter(|_| !is_kernel && specifiers.unknown_words.is_empty())
        {
            self.error(
                Code::KernelSignature,
                name,
                format!("Only a kernel can have `{}`.", self.text(attribute)),
            );
        }

        let earlier = self.model.function(symbol).map(|earlier| earlier.body.is_some());
        if body.is_some() && earlier == Some(true) {
            self.redefinition(name, symbol, "is already defined");
        }
        let index = self.model.functions.push(function.clone());
        if earlier.is_none() || body.is_some() && earlier == Some(false) {
            self.model.set_details(symbol, index);
        }
        if let Some(FunctionBody::Parsed(body)) = body {
            self.function_body(&function, body);
        }
    }

    /// The symbol that `new` declares again, or else a new one.
    fn function_symbol(&mut self, new: Symbol, name: TokenId) -> SymbolId {
        let latest = self
            .lookup(Namespace::Ordinary, new.name)
            .filter(|&it| self.model[it].kind == SymbolKind::Function);
        let Some(latest) = latest else { return self.declare(new) };
        let overloads = self.overloads(latest);
        let may_overload =
            new.is_overloadable || overloads.iter().any(|&other| self.model[other].is_overloadable);
        // `f()` says nothing of the parameters to some compilers.
        let is_open = |ty: Type| {
            !may_overload && self.model.signature(ty).is_some_and(|it| it.parameters.is_empty())
        };
        let same = overloads
            .into_iter()
            .find(|&other| self.model.is_same_type(self.model[other].ty, new.ty));
        if let Some(same) = same.filter(|&same| {
            !may_overload
                || !self.has_unknown_part(self.model[same].ty) && !self.has_unknown_part(new.ty)
        }) {
            return same;
        }
        let was_defined =
            self.model.function(latest).is_some_and(|function| function.body.is_some());
        if !may_overload && (was_defined || !is_open(self.model[latest].ty)) {
            self.redefinition(name, latest, "is already declared with another signature");
        }
        let symbol = self
            .model
            .add_symbol(Symbol { previous_overload: may_overload.then_some(latest), ..new });
        self.bind(Namespace::Ordinary, symbol);
        symbol
    }

    fn has_unknown_part(&self, function: Type) -> bool {
        let is_unknown = |&ty: &Type| self.is_unknown(self.model.pointee(ty).unwrap_or(ty));
        self.model
            .signature(function)
            .is_some_and(|signature| self.model[signature.parameters].iter().any(is_unknown))
    }

    /// The functions of one name, from the latest back. Past a thousand, the rest are not tried.
    pub(super) fn overloads(&self, latest: SymbolId) -> Vec<SymbolId> {
        std::iter::successors(Some(latest), |&symbol| self.model[symbol].previous_overload)
            .take(1000)
            .collect()
    }

    fn check_signature(&mut self, function: &Function, signature: FunctionType) {
        let name = function.name_token;
        if signature.is_variadic
            && !self.allows(ClangExtension::VariadicFunctions)
            && !self.text(name).starts_with("__")
            && self.text(name) != "printf"
        {
            self.error(Code::Declaration, name, "In OpenCL C only `printf` can take `...`.");
        }
        if let Some(space) =
            signature.result.address_space().filter(|_| !self.is_unknown(signature.result))
        {
            self.error(
                Code::AddressSpace,
                name,
                format!("A function's result cannot be `{}`.", space.name()),
            );
        }
        if self.text(name) == "main" {
            self.error(
                Code::Declaration,
                name,
                "OpenCL C does not allow a function to be called `main`.",
            );
        }
        if self.kind(signature.result) == TypeKind::Scalar(Scalar::Half) {
            self.require_half(name.into());
        }
        for &parameter in &function.parameters {
            let Symbol { ty, name_token, range, .. } = self.model[parameter];
            let at = name_token.map(TokenRange::from).or(range).unwrap_or(name.into());
            if self.kind(ty) == TypeKind::Scalar(Scalar::Half) {
                self.require_half(at);
            } else if function.body.is_some() && !self.is_complete(ty) {
                self.error(
                    Code::Declaration,
                    at,
                    format!(
                        "This parameter has the type {}, which is not defined.",
                        self.quoted(ty)
                    ),
                );
            } else if function.is_kernel {
                self.check_kernel_parameter(parameter, at);
            }
        }
        let specifiers = &self.tree[function.declaration].specifiers;
        if function.is_kernel
            && !matches!(self.kind(signature.result), TypeKind::Void | TypeKind::Unknown)
        {
            self.error(
                Code::KernelSignature,
                name,
                "A kernel must return `void`. Write results through a `global` pointer.",
            );
        } else if function.is_kernel && specifiers.storage == Some(Storage::Static) {
            self.error(Code::KernelSignature, name, "A kernel cannot be `static`.");
        }
    }

    fn check_kernel_parameter(&mut self, parameter: SymbolId, at: TokenRange) {
        let Symbol { ty, range, .. } = self.model[parameter];
        let TypeKind::Pointer(pointee) = self.kind(ty) else {
            if let Some(part) = self.unportable_part(ty, &mut 10_000) {
                let verb = if part == ty { "be" } else { "hold" };
                let advice = if self.model.shape(part).is_some() {
                    " Use a type of fixed size, such as `uint`."
                } else {
                    ""
                };
                let message = format!(
                    "A kernel's parameter cannot {verb} `{}`.{advice}",
                    self.model.type_text(part.unqualified())
                );
                self.error(Code::KernelSignature, at, message);
            }
            return;
        };
        if let Some(AddressSpace::Private | AddressSpace::Generic) = pointee.address_space() {
            let message = "A kernel's pointer parameter must point to `global`, `local` or `constant` memory.";
            let tokens = range.map_or(&[][..], |range| self.source.tokens(range));
            let has_space = tokens
                .iter()
                .any(|token| matches!(token.kind, TokenKind::Private | TokenKind::Generic));
            let is_plain = !has_space
                && self.model.typedef_of(ty).is_none()
                && self.model.pointee(pointee).is_none();
            let start =
                range.filter(|_| is_plain).and_then(|range| self.source.editable(range.first));
            let error = self.diagnostic(Code::KernelSignature, at, message);
            self.report(error.with_fix("Add `global`", start.map(Span::before), "global "));
        } else if matches!(self.kind(pointee), TypeKind::Pointer(_)) && self.dialect.version <= 120
        {
            self.error(
                Code::KernelSignature,
                at,
                "A kernel's parameter cannot be a pointer to a pointer before OpenCL C 2.0.",
            );
        }
    }

    /// The part of a type that the host cannot pass by value. The search ends when `steps` run out.
    fn unportable_part(&self, ty: Type, steps: &mut u32) -> Option<Type> {
        *steps = steps.checked_sub(10)?;
        let mut names = std::iter::successors(Some(ty), |&ty| self.model.aliased(ty))
            .take(100)
            .filter_map(|ty| self.model.typedef_of(ty));
        match self.kind(ty) {
            TypeKind::Scalar(Scalar::Bool)
            | TypeKind::Opaque(Opaque::Event | Opaque::ReserveId) => Some(ty),
            TypeKind::Scalar(_) => {
                let is_address_sized =
                    |name: &str| matches!(name, "size_t" | "ptrdiff_t" | "intptr_t" | "uintptr_t");
                names.any(|typedef| is_address_sized(self.model.name(typedef))).then_some(ty)
            }
            TypeKind::Pointer(_) => (self.dialect.version <= 120).then_some(ty),
            TypeKind::Array(element, _) => self.unportable_part(element, steps),
            TypeKind::Record(record) => self
                .model
                .record(record)?
                .fields
                .iter()
                .find_map(|field| self.unportable_part(self.model[field.symbol].ty, steps)),
            _ => None,
        }
    }
}
