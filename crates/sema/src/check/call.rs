//! Calls of functions, blocks and built-ins.

use reference::{Overload, Special};
use syntax::tree::{Derivation, ExprId, ExprKind};
use syntax::{Code, TokenId, TokenRange};

use super::Checker;
use super::conversion::Purpose;
use super::overload::{CallKey, Choice, Parameter, Rank, ViableSet};
use crate::model::ExprInfo;
use crate::{FunctionType, Scalar, SymbolId, SymbolKind, Type, TypeKind};

struct Call<'a> {
    range: TokenRange,
    /// The last token of what is called.
    name: TokenId,
    exprs: &'a [ExprId],
    arguments: &'a [ExprInfo],
}

impl Checker<'_> {
    pub(super) fn call(
        &mut self,
        expr: ExprId,
        (callee, facts): (ExprId, ExprInfo),
        exprs: &[ExprId],
    ) -> ExprInfo {
        let start = self.arguments.len();
        for &argument in exprs {
            let facts = self.operand(argument);
            self.arguments.push(facts);
        }
        let mut all = std::mem::take(&mut self.arguments);
        let callee = self.tree.without_parens(callee);
        let call = Call {
            range: self.range(expr),
            name: self.range(callee).last,
            exprs,
            arguments: &all[start..],
        };
        let result = self.resolve_call(&call, callee, facts.ty);
        all.truncate(start);
        self.arguments = all;
        result
    }

    fn resolve_call(&mut self, call: &Call<'_>, callee: ExprId, ty: Type) -> ExprInfo {
        let is_name = matches!(self.tree[callee].kind, ExprKind::Name);
        let symbol = self.model.resolve(call.name).filter(|_| is_name);
        let function = match symbol.map(|symbol| (symbol, self.model[symbol].kind)) {
            Some((symbol, SymbolKind::BuiltInFunction)) => {
                return self.built_in_call(call, callee, symbol);
            }
            Some((symbol, SymbolKind::Function)) => self.user_overload(call, symbol),
            None if is_name => return self.intrinsic_call(call),
            _ => ty,
        };
        self.record(callee, ExprInfo::value(function));
        match self.model.signature(function) {
            Some(signature) => {
                if !is_name || self.has_prototype(call) {
                    self.pass_arguments(call, signature);
                }
                ExprInfo::computed(signature.result.unqualified(), true)
            }
            None => {
                let is_pointer = self
                    .model
                    .pointee(function)
                    .is_some_and(|pointee| self.model.signature(pointee).is_some());
                if !is_pointer
                    && !matches!(self.kind(function), TypeKind::Unknown | TypeKind::Block(_))
                {
                    self.error(
                        Code::TypeMismatch,
                        call.name.next(),
                        format!("Only a function can be called, not {}.", self.quoted(function)),
                    );
                }
                ExprInfo::UNKNOWN
            }
        }
    }

    /// Compilers do not check a call against an old-style (K&R) definition.
    fn has_prototype(&self, call: &Call<'_>) -> bool {
        let function = self.model.resolve(call.name).and_then(|symbol| self.model.function(symbol));
        function.is_none_or(|function| {
            let declarator = &self.tree[self.tree[function.declaration].declarators][0];
            match self.tree[declarator.derivations].last() {
                Some(Derivation::Function { identifier_list, .. }) => identifier_list.is_empty(),
                _ => true,
            }
        })
    }

    fn pass_arguments(&mut self, call: &Call<'_>, signature: FunctionType) {
        let (wanted, given) = (signature.parameters.len(), call.exprs.len());
        if given < wanted || given > wanted && !signature.is_variadic {
            return self.wrong_count(call, &[wanted]);
        }
        for (index, (&expr, &facts)) in
            call.exprs.iter().zip(call.arguments).take(wanted).enumerate()
        {
            self.convert(
                expr,
                facts,
                self.model[signature.parameters][index],
                Purpose::Pass,
                self.range(expr).first,
            );
        }
    }

    #[cold]
    fn wrong_count(&mut self, call: &Call<'_>, wanted: &[usize]) {
        let counts: Vec<String> = wanted.iter().map(usize::to_string).collect();
        let plural = if wanted == [1] { "" } else { "s" };
        let message = format!(
            "`{}` takes {} argument{plural}, not {}.",
            self.text(call.name),
            counts.join(" or "),
            call.exprs.len()
        );
        let symbol =
            self.model.resolve(call.name).filter(|&symbol| !self.model[symbol].is_built_in());
        // As compilers do, mark the first argument too many, or the parenthesis where one is missing.
        let at = match (symbol, wanted) {
            (Some(_), &[wanted]) => {
                call.exprs.get(wanted).map_or(call.range.last.into(), |&extra| self.range(extra))
            }
            _ => call.name.into(),
        };
        let mut error = self.diagnostic(Code::ArgumentCount, at, message);
        if let Some((symbol, name)) =
            symbol.and_then(|symbol| Some((symbol, self.model[symbol].name_token?)))
        {
            error = error.with_note(
                self.source.display(name),
                format!("It is declared as `{}`.", self.model.declaration_text(symbol)),
            );
        }
        self.report(error);
    }

    /// The type of the overload that a call resolves to. `latest` is the last overload that the user declared.
    fn user_overload(&mut self, call: &Call<'_>, latest: SymbolId) -> Type {
        // Drivers differ on whether the user's function hides a built-in of its name or joins it.
        let (first, shares_name) = (self.model[latest], self.model[latest].hides_built_in);
        if first.previous_overload.is_none() && !shares_name {
            return first.ty;
        }
        let (mut viable_set, mut ranks, mut has_exact) = (ViableSet::new(), Vec::new(), false);
        let overloads = self.overloads(latest);
        for &overload in &overloads {
            let Some(signature) = self.model.signature(self.model[overload].ty) else { continue };
            let parameters =
                self.model[signature.parameters].iter().map(|&ty| self.parameter_of(ty));
            if takes(signature.parameters.len(), signature.is_variadic, call)
                && self.rank_all(call.arguments, parameters, &mut ranks)
            {
                has_exact |= ranks.iter().all(|&rank| rank <= Rank::ToGeneric);
                viable_set.enter(overload, &ranks);
            }
        }
        match viable_set.finish() {
            _ if shares_name && !has_exact => {}
            Choice::One(chosen) => {
                self.model.resolutions.set(call.name, chosen);
                return self.model[chosen].ty;
            }
            Choice::Several(_) => {}
            Choice::None => {
                let nearest = overloads
                    .iter()
                    .rev()
                    .take(5)
                    .map(|&overload| self.model.declaration_text(overload))
                    .collect();
                self.no_overload(call, nearest);
            }
        }
        Type::UNKNOWN
    }

    /// A function that is neither declared nor in the reference. Those that the built-in macros use have types.
    fn intrinsic_call(&mut self, call: &Call<'_>) -> ExprInfo {
        let float = |scalar, value: f64| ExprInfo::known(Type::scalar(scalar), value.to_bits());
        match (self.text(call.name), call.arguments) {
            ("__builtin_inff" | "__builtin_huge_valf", []) => float(Scalar::Float, f64::INFINITY),
            ("__builtin_inf" | "__builtin_huge_val", []) if self.has_double_literals(call.name) => {
                float(Scalar::Double, f64::INFINITY)
            }
            ("__builtin_astype" | "__builtin_convertvector", [_, ty]) => ExprInfo::value(ty.ty),
            _ => ExprInfo::UNKNOWN,
        }
    }

    fn built_in_call(&mut self, call: &Call<'_>, callee: ExprId, symbol: SymbolId) -> ExprInfo {
        let mut key: CallKey = (symbol, [None; 4]);
        for (slot, &argument) in key.1.iter_mut().zip(call.arguments) {
            *slot = Some((argument.ty, self.is_null(argument) || self.may_be_zero(argument)));
        }
        let is_cacheable = call.arguments.len() <= key.1.len();
        let function = match self.overload_cache.get(&key).filter(|_| is_cacheable) {
            Some(&function) => function,
            None => {
                let Some(function) = reference::function(self.text(call.name)) else {
                    return ExprInfo::UNKNOWN;
                };
                match self.built_in_overload(call, function) {
                    Ok(function) => function,
                    Err(result) => {
                        return if result == Type::UNKNOWN {
                            ExprInfo::UNKNOWN
                        } else {
                            ExprInfo::value(result)
                        };
                    }
                }
            }
        };
        if is_cacheable {
            self.overload_cache.insert(key, function);
        }
        self.record(callee, ExprInfo::value(function));
        let Some(signature) = self.model.signature(function) else { return ExprInfo::UNKNOWN };
        for (index, &expr) in call.exprs.iter().take(signature.parameters.len()).enumerate() {
            self.record_conversion(expr, self.model[signature.parameters][index]);
        }
        // Compilers define `as_float` and the like as macros, which work on constants.
        let special =
            reference::function(self.text(call.name)).and_then(reference::Function::special);
        let is_runtime = special != Some(reference::Special::Reinterpret)
            || call.arguments.iter().any(|argument| argument.is_runtime);
        ExprInfo::computed(signature.result, is_runtime)
    }

    /// The type of the overload that is called, or else what can still be said of the result.
    fn built_in_overload(
        &mut self,
        call: &Call<'_>,
        function: &'static reference::Function,
    ) -> Result<Type, Type> {
        let overloads = function.overloads();
        let dialect = self.dialect;
        let is_available = |overload: &&Overload| dialect.has(overload.needs);
        if !overloads.iter().any(|overload| is_available(&overload)) {
            self.unmet_needs(
                &format!("`{}`", function.name()),
                call.name.into(),
                least_needs(overloads.iter()),
            );
            return Err(Type::UNKNOWN);
        }
        if let Some(ty) = self.special_overload(call, function)? {
            return Ok(ty);
        }
        let is_vague = |argument: &ExprInfo| {
            matches!(
                self.kind(self.model.pointee(argument.ty).unwrap_or(argument.ty)),
                TypeKind::Unknown | TypeKind::Enum(..) | TypeKind::Void
            )
        };
        let chosen = match self.choose(call, overloads.iter().filter(is_available)) {
            Choice::One(chosen) => chosen,
            Choice::Several(tied) => {
                let types = |overload: &Overload| {
                    overload
                        .parameters
                        .iter()
                        .map(|&it| self.model.built_in_type(it.base))
                        .collect::<Vec<_>>()
                };
                if tied.iter().all(|other| types(other) == types(tied[0])) {
                    tied[0]
                } else if call.arguments.iter().any(is_vague) {
                    let is_agreed = tied.iter().all(|other| other.result == tied[0].result);
                    return Err(if is_agreed {
                        self.signature_type(tied[0].result)
                    } else {
                        Type::UNKNOWN
                    });
                } else {
                    let tied =
                        tied.iter().take(4).map(|overload| label(function, overload)).collect();
                    self.ambiguous_call(call, tied);
                    return Err(Type::UNKNOWN);
                }
            }
            Choice::None => {
                self.no_built_in_overload(call, function);
                return Err(Type::UNKNOWN);
            }
        };
        let parameters: Vec<Type> =
            chosen.parameters.iter().map(|&parameter| self.signature_type(parameter)).collect();
        let result = self.signature_type(chosen.result);
        Ok(self.model.types.function(result, parameters, chosen.is_variadic))
    }

    /// The rules that overloads cannot express.
    fn special_overload(
        &mut self,
        call: &Call<'_>,
        function: &reference::Function,
    ) -> Result<Option<Type>, Type> {
        let (given, declared) =
            (call.arguments.iter().map(|argument| argument.ty), function.overloads()[0].result);
        let result = match (function.special(), call.arguments) {
            (Some(Special::Reinterpret), [only]) => {
                let result = self.signature_type(declared);
                let sizes = self
                    .model
                    .layout(only.ty)
                    .zip(self.model.layout(result))
                    .map(|(from, to)| (from.size, to.size));
                if let Some((from, to)) = sizes.filter(|(from, to)| from != to) {
                    let message = format!(
                        "`{}` needs a value of {to} bytes, and {} has {from}.",
                        function.name(),
                        self.quoted(only.ty)
                    );
                    self.error(Code::TypeMismatch, call.name, message);
                    return Err(result);
                }
                result
            }
            (Some(Special::ToAddressSpace(space)), [only]) => match self.model.pointee(only.ty) {
                Some(pointee) => self.model.types.pointer_to(pointee.in_space(space)),
                None => return Err(Type::UNKNOWN),
            },
            (Some(Special::Pipe | Special::Block), _) => {
                let fits = |overload: &Overload| {
                    takes(overload.parameters.len(), overload.is_variadic, call)
                };
                if !function.overloads().iter().any(fits) {
                    return Ok(None);
                }
                self.signature_type(declared)
            }
            _ => return Ok(None),
        };
        Ok(Some(self.model.types.function(result, given, false)))
    }

    fn built_in_parameters<'o>(
        &'o self,
        overload: &'o Overload,
    ) -> impl Iterator<Item = Parameter> + 'o {
        overload.parameters.iter().map(|&parameter| Parameter {
            ty: self.model.built_in_target(parameter),
            is_pointer: parameter.pointer.is_some(),
        })
    }

    fn choose<'o>(
        &self,
        call: &Call<'_>,
        overloads: impl Iterator<Item = &'o Overload>,
    ) -> Choice<&'o Overload> {
        let (mut viable_set, mut ranks) = (ViableSet::new(), Vec::new());
        for overload in overloads
            .filter(|overload| takes(overload.parameters.len(), overload.is_variadic, call))
        {
            if self.rank_all(call.arguments, self.built_in_parameters(overload), &mut ranks) {
                viable_set.enter(overload, &ranks);
            }
        }
        viable_set.finish()
    }

    #[cold]
    fn no_built_in_overload(&mut self, call: &Call<'_>, function: &reference::Function) {
        if self.is_full() || self.is_damaged(call.name) {
            return;
        }
        let unavailable = match self.choose(call, function.overloads().iter()) {
            Choice::One(overload) => vec![overload],
            Choice::Several(overloads) => overloads,
            Choice::None => Vec::new(),
        };
        if !unavailable.is_empty() {
            let what = format!("`{}` of ({})", function.name(), self.argument_types(call));
            return self.unmet_needs(&what, call.name.into(), least_needs(unavailable.into_iter()));
        }
        let available =
            || function.overloads().iter().filter(|overload| self.dialect.has(overload.needs));
        let mut near: Vec<&Overload> =
            available().filter(|it| takes(it.parameters.len(), it.is_variadic, call)).collect();
        if near.is_empty() {
            let mut counts: Vec<usize> =
                available().map(|overload| overload.parameters.len()).collect();
            counts.sort_unstable();
            counts.dedup();
            return self.wrong_count(call, &counts);
        }
        near.sort_by_cached_key(|overload| {
            let ranks = call
                .arguments
                .iter()
                .zip(self.built_in_parameters(overload))
                .map(|(&it, parameter)| self.rank(it, parameter));
            ranks.map(|rank| rank as u32).sum::<u32>()
        });
        let nearest = near.iter().take(3).map(|overload| label(function, overload)).collect();
        self.no_overload(call, nearest);
    }

    fn argument_types(&self, call: &Call<'_>) -> String {
        call.arguments
            .iter()
            .map(|argument| self.model.type_text(argument.ty))
            .collect::<Vec<_>>()
            .join(", ")
    }

    #[cold]
    fn no_overload(&mut self, call: &Call<'_>, nearest: Vec<String>) {
        let (name, types) = (self.text(call.name), self.argument_types(call));
        let message = format!(
            "No overload of `{name}` takes ({types}). The nearest:\n  {}",
            nearest.join("\n  ")
        );
        self.error(Code::NoOverload, call.name, message);
    }

    #[cold]
    fn ambiguous_call(&mut self, call: &Call<'_>, tied: Vec<String>) {
        let (name, types) = (self.text(call.name), self.argument_types(call));
        let message = format!(
            "`{name}` of ({types}) is ambiguous. Cast the arguments to fit one of:\n  {}",
            tied.join("\n  ")
        );
        self.error(Code::NoOverload, call.name, message);
    }
}

fn takes(parameters: usize, is_variadic: bool, call: &Call<'_>) -> bool {
    call.exprs.len() == parameters || is_variadic && call.exprs.len() > parameters
}

fn label(function: &reference::Function, overload: &Overload) -> String {
    let parameters: Vec<String> = overload.parameters.iter().map(ToString::to_string).collect();
    format!("{} {}({})", overload.result, function.name(), parameters.join(", "))
}

/// The requirements (version and features) that are easiest to meet.
fn least_needs<'o>(overloads: impl Iterator<Item = &'o Overload>) -> reference::Needs {
    let needs = overloads.map(|overload| overload.needs);
    needs
        .min_by_key(|needs| (needs.since, needs.features.iter().count()))
        .unwrap_or(reference::Needs::NOTHING)
}
