//! The walk over expressions; names, literals, casts and `sizeof`.

use reference::Feature;
use syntax::literal::{self, FloatSuffix, Number};
use syntax::tree::{Association, ExprId, ExprKind, Query};
use syntax::{Code, List, TokenId, TokenRange};

use super::pragma::ClangExtension;
use super::scope::Namespace;
use super::unknown::Wanted;
use super::{Checker, constant};
use crate::model::{Category, ExprInfo};
use crate::{AddressSpace, Length, Scalar, SymbolKind, Type, TypeKind, Value};

impl Checker<'_> {
    /// Checks an expression and records what it is. Chains such as `a + b + c` grow to the left and may be long, so
    /// first operands are reached by a loop.
    pub(super) fn expr(&mut self, id: ExprId) -> ExprInfo {
        let (base, mut current) = (self.spine.len(), id);
        while let ExprKind::Paren(first)
        | ExprKind::Unary { operand: first, .. }
        | ExprKind::Binary { left: first, .. }
        | ExprKind::Assign { target: first, .. }
        | ExprKind::Index { base: first, .. }
        | ExprKind::Member { base: first, .. }
        | ExprKind::Call { callee: first, .. } = self.tree[current].kind
        {
            self.spine.push(current);
            current = first;
        }
        let mut facts = self.innermost(current, base);
        self.record(current, facts);
        while self.spine.len() > base
            && let Some(parent) = self.spine.pop()
        {
            facts = match self.tree[parent].kind {
                ExprKind::Unary { op, operand } => self.unary(parent, op, operand, facts),
                ExprKind::Binary { op, left, right } => self.binary(op, (left, facts), right),
                ExprKind::Assign { op, target, value } => {
                    self.assignment(op, (target, facts), value)
                }
                ExprKind::Index { base, index } => self.index((base, facts), index),
                ExprKind::Member { base, is_arrow, name } => {
                    self.member((base, facts), is_arrow, name)
                }
                ExprKind::Call { callee, arguments } => {
                    self.call(parent, (callee, facts), &self.tree[arguments])
                }
                _ => facts,
            };
            self.record(parent, facts);
        }
        facts
    }

    #[inline]
    pub(super) fn record(&mut self, expr: ExprId, facts: ExprInfo) {
        if let Some(slot) = self.model.exprs.get_mut(expr.index()) {
            *slot = facts;
        }
    }

    #[inline]
    pub(super) fn record_conversion(&mut self, expr: ExprId, to: Type) {
        if let Some(slot) = self.model.exprs.get_mut(expr.index()) {
            slot.converted = to;
        }
    }

    /// Sets [`ExprInfo::placement`].
    pub(super) fn record_placement(&mut self, expr: ExprId, placement: u32) {
        if let Some(slot) = self.model.exprs.get_mut(expr.index()) {
            slot.placement = placement;
        }
    }

    /// Checks an expression whose value is used.
    #[inline]
    pub(super) fn operand(&mut self, expr: ExprId) -> ExprInfo {
        let facts = self.expr(expr);
        self.load(expr, facts)
    }

    /// Lvalue conversion: an array decays to a pointer, and qualifiers are dropped.
    #[inline]
    pub(super) fn load(&mut self, expr: ExprId, facts: ExprInfo) -> ExprInfo {
        let ty = match self.kind(facts.ty) {
            TypeKind::Array(..) | TypeKind::Function(_) | TypeKind::Scalar(Scalar::Half) => {
                self.load_unusual(expr, facts)
            }
            _ => facts.ty.unqualified(),
        };
        ExprInfo { ty, category: Category::Rvalue, ..facts }
    }

    fn load_unusual(&mut self, expr: ExprId, facts: ExprInfo) -> Type {
        match self.kind(facts.ty) {
            TypeKind::Function(_) if !self.allows(ClangExtension::FunctionPointers) => {
                self.uncalled_function(self.range(expr))
            }
            TypeKind::Scalar(_) if facts.category == Category::Lvalue => {
                self.require_half(self.range(expr))
            }
            _ => {}
        }
        let ty = self.decayed(facts.ty);
        self.record_conversion(expr, ty);
        ty
    }

    pub(super) fn decayed(&mut self, ty: Type) -> Type {
        match self.kind(ty) {
            TypeKind::Array(element, _) if self.is_unknown(element) => Type::UNKNOWN,
            TypeKind::Array(element, _) => {
                self.model.types.pointer_to(element.or_in_space(AddressSpace::Private))
            }
            TypeKind::Function(_) => Type::UNKNOWN,
            _ => ty.unqualified(),
        }
    }

    fn uncalled_function(&mut self, at: TokenRange) {
        self.error(
            Code::TypeMismatch,
            at,
            "A function can only be called. Add its arguments in parentheses.",
        );
    }

    /// An expression with no first operand. The spine from `base` on holds those around it.
    fn innermost(&mut self, id: ExprId, base: usize) -> ExprInfo {
        let range = self.range(id);
        match self.tree[id].kind {
            ExprKind::Name => self.name(range.first, base),
            ExprKind::Number => self.number(range.first),
            ExprKind::Bool(value) => ExprInfo::known(Type::scalar(Scalar::Bool), value.into()),
            ExprKind::Character => match literal::character(self.text(range.first)) {
                Some(value) => ExprInfo::known(Type::INT, value as u64),
                None => {
                    self.error(Code::Syntax, range, "A character literal cannot be empty.");
                    ExprInfo::UNKNOWN
                }
            },
            ExprKind::String => {
                let bytes = self
                    .source
                    .tokens(range)
                    .iter()
                    .map(|&part| literal::unquote(self.source.text(part)).len());
                self.string(Length::Known(bytes.sum::<usize>() as u64 + 1))
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                self.conditional(condition, then, otherwise)
            }
            ExprKind::Comma(operands) => {
                let last = self.tree[operands]
                    .iter()
                    .fold(ExprInfo::UNKNOWN, |_, &operand| self.expr(operand));
                ExprInfo { ty: self.decayed(last.ty), category: Category::Rvalue, ..last }
            }
            ExprKind::Cast { ty, operand } => {
                let ty = self.type_name(ty);
                match (
                    self.kind(ty),
                    self.tree[operand].kind,
                    self.tree[self.tree.without_parens(operand)].kind,
                ) {
                    // The parser cannot tell that `typeof` names a vector.
                    (TypeKind::Vector(..), ExprKind::Paren(_), ExprKind::Comma(elements)) => {
                        self.vector_literal(range, ty.unqualified(), &self.tree[elements])
                    }
                    _ => {
                        let facts = self.operand(operand);
                        self.cast(range, (operand, facts), ty)
                    }
                }
            }
            ExprKind::VectorLiteral { ty, elements } => {
                let ty = self.type_name(ty).unqualified();
                self.vector_literal(range, ty, &self.tree[elements])
            }
            ExprKind::CompoundLiteral { ty, list } => {
                let ty = self.type_name(ty);
                let facts = self.initialize(list, ty, range.first);
                ExprInfo {
                    ty: facts.ty.within(ty).or_in_space(AddressSpace::Private),
                    category: Category::Lvalue,
                    ..facts
                }
            }
            ExprKind::Query { op, operand } => self.query(op, operand),
            ExprKind::Type(ty) => ExprInfo::value(self.type_name(ty)),
            ExprKind::OffsetOf { ty, path } => {
                let ty = self.type_name(ty);
                let offset = self.offset_of(ty, &self.tree[path]);
                self.size(offset)
            }
            ExprKind::Selection { operand, associations } => self.selection(operand, associations),
            ExprKind::Statements(block) => self.statement_expression(block),
            ExprKind::Block { parameters, body } => {
                self.require_feature("A block", range.first, 200, Feature::DeviceEnqueue);
                ExprInfo::value(self.block_literal(parameters, body))
            }
            _ => ExprInfo::UNKNOWN,
        }
    }

    #[inline]
    fn name(&mut self, token: TokenId, spine_base: usize) -> ExprInfo {
        let name = self.source[token].name;
        let Some(id) =
            self.lookup(Namespace::Ordinary, name).or_else(|| self.built_in_function(name))
        else {
            if matches!(self.text(token), "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") {
                return self.string(Length::Unknown);
            }
            self.unknown_name(
                token,
                if self.is_called(spine_base) { Wanted::Function } else { Wanted::Value },
            );
            return ExprInfo::UNKNOWN;
        };
        self.model.resolutions.set(token, id);
        let symbol = &self.model[id];
        let category = match symbol.kind {
            SymbolKind::Variable | SymbolKind::Parameter => Category::Lvalue,
            SymbolKind::BuiltInFunction if !self.is_called(spine_base) => {
                // As often as not, it is a variable that was never declared.
                let message = format!(
                    "`{}` is a built-in function, and no variable here has that name.",
                    self.text(token)
                );
                self.report(
                    self.diagnostic(Code::UnknownName, token, message)
                        .with_subject(self.text(token)),
                );
                return ExprInfo::UNKNOWN;
            }
            _ => Category::Rvalue,
        };
        let bits = symbol.value.map(|value| match value {
            Value::Int(value) => value as u64,
            Value::Float(value) => value.to_bits(),
        });
        ExprInfo {
            bits: bits.unwrap_or(0),
            is_known: bits.is_some(),
            category,
            ..ExprInfo::computed(symbol.ty, symbol.is_runtime)
        }
    }

    fn is_called(&self, spine_base: usize) -> bool {
        let mut around = self.spine[spine_base..].iter().rev().map(|&expr| self.tree[expr].kind);
        matches!(
            around.find(|kind| !matches!(kind, ExprKind::Paren(_))),
            Some(ExprKind::Call { .. })
        )
    }

    fn number(&mut self, token: TokenId) -> ExprInfo {
        match literal::number(self.text(token)) {
            Ok(Number::Integer { value, is_decimal, is_unsigned, is_long }) => {
                let may_be_unsigned = is_unsigned || !is_decimal;
                let scalar = match value {
                    ..=0x7fff_ffff if !is_long && !is_unsigned => Scalar::Int,
                    ..=0xffff_ffff if !is_long && may_be_unsigned => Scalar::UInt,
                    ..=0x7fff_ffff_ffff_ffff if !is_unsigned => Scalar::Long,
                    _ => Scalar::ULong,
                };
                ExprInfo::known(Type::scalar(scalar), value)
            }
            Ok(Number::Float { value, suffix }) => {
                let scalar = match suffix {
                    FloatSuffix::Half => Scalar::Half,
                    FloatSuffix::None | FloatSuffix::Long if self.has_double_literals(token) => {
                        Scalar::Double
                    }
                    _ => Scalar::Float,
                };
                if scalar == Scalar::Half {
                    self.require_half(token.into());
                }
                ExprInfo::known(
                    Type::scalar(scalar),
                    constant::convert(value.to_bits(), Scalar::Double, scalar),
                )
            }
            Err(message) => {
                let fixed = self
                    .text(token)
                    .strip_suffix(['f', 'F'])
                    .filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
                let error = self.diagnostic(Code::Syntax, token, message);
                let (place, fixed) = (
                    fixed.and(self.source.editable(token)),
                    format!("{}.0f", fixed.unwrap_or_default()),
                );
                self.report(error.with_fix(format!("Change to `{fixed}`"), place, fixed));
                ExprInfo::UNKNOWN
            }
        }
    }

    fn string(&mut self, length: Length) -> ExprInfo {
        let ty = self
            .model
            .types
            .array_of(Type::scalar(Scalar::Char).in_space(AddressSpace::Constant), length);
        ExprInfo { category: Category::Lvalue, ..ExprInfo::value(ty) }
    }

    fn size(&self, value: Option<u64>) -> ExprInfo {
        let ty = self.named_built_in("size_t").unwrap_or(Type::scalar(self.model.size_type()));
        value.map_or(ExprInfo::value(ty), |value| ExprInfo::known(ty, value))
    }

    fn query(&mut self, op: Query, operand: ExprId) -> ExprInfo {
        let ty = self.expr(operand).ty;
        if !self.is_complete(ty) {
            self.error(
                Code::TypeMismatch,
                self.range(operand),
                format!("{} has no size, as it is incomplete.", self.quoted(ty)),
            );
        }
        match (op, self.model.layout(ty), self.model.shape(ty)) {
            (Query::SizeOf, layout, _) => self.size(layout.map(|layout| layout.size)),
            (Query::AlignOf, layout, _) => self.size(layout.map(|layout| layout.alignment)),
            (Query::VecStep, _, shape) => {
                self.size(shape.map(|(_, width)| width.next_power_of_two().into()))
            }
        }
    }

    /// `_Generic`
    fn selection(&mut self, operand: ExprId, associations: List<Association>) -> ExprInfo {
        let given = self.operand(operand).ty;
        let (mut matching, mut default) = (None, None);
        for association in &self.tree[associations] {
            let (ty, facts) =
                (association.ty.map(|ty| self.type_name(ty)), self.expr(association.value));
            match ty {
                None => default = Some((association.value, facts)),
                Some(ty) if self.is_unknown(ty) || self.is_unknown(given) => {
                    matching = Some((association.value, ExprInfo::UNKNOWN))
                }
                Some(ty) if self.model.is_same_type(ty, given) => {
                    matching = matching.or(Some((association.value, facts)))
                }
                Some(_) => {}
            }
        }
        let Some((selected, facts)) = matching.or(default) else { return ExprInfo::UNKNOWN };
        self.record_placement(selected, 0);
        facts
    }
}
