//! Initializers and vector literals.
//!
//! A list is walked with a path from the whole object to the part that is next, so that inner braces may be left out.

use syntax::tree::{Designator, ExprId, ExprKind};
use syntax::{Code, TokenId, TokenRange};

use super::Checker;
use super::conversion::Purpose;
use crate::model::ExprInfo;
use crate::{Length, SymbolKind, Type, TypeKind};

/// An array, struct or union, and the position in it.
#[derive(Clone, Copy)]
struct Step {
    whole: Type,
    index: u64,
}

impl Checker<'_> {
    /// Gives the value, with the length filled in if `ty` is an array without one. An error begins at `first`.
    pub(super) fn initialize(&mut self, expr: ExprId, ty: Type, first: TokenId) -> ExprInfo {
        if let ExprKind::InitializerList(elements) = self.tree[expr].kind {
            let facts = self.list(self.range(expr), ty.unqualified(), &self.tree[elements]);
            self.record(expr, facts);
            return facts;
        }
        let facts = self.expr(expr);
        match (self.kind(ty), self.kind(facts.ty)) {
            (TypeKind::Array(element, Length::Unsized), TypeKind::Array(_, length))
                if self.is_whole_array(expr) =>
            {
                ExprInfo::value(self.model.types.array_of(element, length))
            }
            (TypeKind::Array(..), _) if self.is_whole_array(expr) => ExprInfo::value(ty),
            (TypeKind::Array(element, _), given) => {
                if given != TypeKind::Unknown {
                    self.error(
                        Code::TypeMismatch,
                        first,
                        "An array must be initialized with a list in braces.",
                    );
                }
                ExprInfo::value(self.model.types.array_of(element, Length::Unknown))
            }
            _ => {
                let facts = self.load(expr, facts);
                self.convert(expr, facts, ty, Purpose::Initialize, first)
            }
        }
    }

    fn is_whole_array(&self, expr: ExprId) -> bool {
        matches!(
            self.tree[self.tree.without_parens(expr)].kind,
            ExprKind::String | ExprKind::CompoundLiteral { .. }
        )
    }

    fn list(&mut self, at: TokenRange, ty: Type, elements: &[ExprId]) -> ExprInfo {
        let is_plain = |expr: &ExprId| {
            !matches!(
                self.tree[*expr].kind,
                ExprKind::InitializerList(_) | ExprKind::Designated { .. }
            )
        };
        match (self.kind(ty), elements) {
            (TypeKind::Vector(..), [_, ..]) if elements.iter().all(is_plain) => {
                self.components(at, ty, elements)
            }
            (TypeKind::Array(element, _), &[only])
                if matches!(self.tree[only].kind, ExprKind::String) && self.is_integer(element) =>
            {
                self.initialize(only, ty, at.first)
            }
            (TypeKind::Array(..) | TypeKind::Record(_), _) => self.aggregate(ty, elements),
            (_, [only]) if is_plain(only) => self.initialize(*only, ty, self.range(*only).first),
            _ => ExprInfo { ty, ..self.aggregate(Type::UNKNOWN, elements) },
        }
    }

    fn aggregate(&mut self, ty: Type, elements: &[ExprId]) -> ExprInfo {
        let mut path = vec![Step { whole: ty, index: 0 }];
        let (mut length, mut is_runtime) = (Some(0), false);
        for &element in elements {
            let mut value = element;
            if let ExprKind::Designated { designators, value: designated } = self.tree[element].kind
            {
                value = designated;
                path = self.designate(ty, &self.tree[designators]);
            }
            while path.len() > 1 && self.part(path[path.len() - 1]).is_none() {
                path.pop();
                self.advance(&mut path);
            }
            let is_lost = self.is_unknown(path[0].whole);
            length = length
                .filter(|_| !is_lost)
                .map(|length: u64| length.max(path[0].index.saturating_add(1)));
            is_runtime |= self.element(&mut path, value).is_runtime;
            self.place_element(&path, value);
            self.advance(&mut path);
        }
        let ty = match self.kind(ty) {
            TypeKind::Array(element, Length::Unsized) => {
                self.model.types.array_of(element, length.map_or(Length::Unknown, Length::Known))
            }
            _ => ty,
        };
        ExprInfo::computed(ty, is_runtime)
    }

    /// Initializes the part at the end of `path`, or the first part of that which the value fits. Compilers only warn
    /// about elements beyond the end.
    fn element(&mut self, path: &mut Vec<Step>, value: ExprId) -> ExprInfo {
        let mut part = self.part(path[path.len() - 1]).unwrap_or(Type::UNKNOWN);
        let first = self.range(value).first;
        if matches!(self.tree[value].kind, ExprKind::InitializerList(_)) {
            return self.initialize(value, part, first);
        }
        let facts = self.operand(value);
        loop {
            let fits = match self.kind(part) {
                TypeKind::Array(element, _) => {
                    self.is_whole_array(value) && self.model.shape(element).is_some()
                }
                TypeKind::Record(_) => self.model.is_same_type(part, facts.ty),
                _ => return self.convert(value, facts, part, Purpose::Initialize, first),
            };
            let step = Step { whole: part, index: 0 };
            match self.part(step).filter(|_| !fits && path.len() < syntax::limits::NESTING) {
                Some(inner) => part = inner,
                None => return facts,
            }
            path.push(step);
        }
    }

    /// Records which part an element initializes, for [`Model::initialized_part`](crate::Model::initialized_part).
    fn place_element(&mut self, path: &[Step], value: ExprId) {
        let offset_in = |&Step { whole, index }: &Step| match self.kind(whole) {
            TypeKind::Array(element, _) => self.model.layout(element)?.size.checked_mul(index),
            TypeKind::Record(record) => {
                Some(self.model.record(record)?.fields.get(index as usize)?.offset)
            }
            _ => None,
        };
        let offset = path.iter().try_fold(0u64, |sum, step| sum.checked_add(offset_in(step)?));
        let part = path.last().and_then(|step| self.part(*step));
        if let (Some(Ok(offset)), Some(part)) = (offset.map(u32::try_from), part) {
            self.record_conversion(value, part.unqualified());
            self.record_placement(value, offset);
        }
    }

    /// The type at a step, or `None` past the end.
    fn part(&self, Step { whole, index }: Step) -> Option<Type> {
        match self.kind(whole) {
            TypeKind::Array(_, Length::Known(length)) if index >= length => None,
            // Without the length, there is no telling where the next element belongs.
            TypeKind::Array(_, Length::Unknown) if index > 0 => Some(Type::UNKNOWN),
            TypeKind::Array(element, _) => Some(element),
            TypeKind::Record(record) => {
                Some(self.model[self.model.record(record)?.fields.get(index as usize)?.symbol].ty)
            }
            _ => Some(Type::UNKNOWN),
        }
    }

    fn advance(&self, path: &mut [Step]) {
        let Some(step) = path.last_mut() else { return };
        let is_union = matches!(self.kind(step.whole),
            TypeKind::Record(record) if self.model[record].kind == SymbolKind::Union);
        step.index = if is_union { u64::from(u32::MAX) } else { step.index.saturating_add(1) };
    }

    /// The path that designators name. One that cannot be followed leads into the unknown type.
    fn designate(&mut self, mut ty: Type, designators: &[Designator]) -> Vec<Step> {
        let mut path = Vec::new();
        for designator in designators {
            let known = path.len();
            match *designator {
                Designator::Field { dot, name } => {
                    self.model.member_bases.push((dot, ty));
                    if let Some((field, _)) = name.and_then(|name| self.field(ty, name)) {
                        self.push_path_to_field(ty, field, &mut path);
                    }
                }
                Designator::Index { first, last } => {
                    let first = self.integer_constant(first, "A designator");
                    let index =
                        last.map_or(first, |last| self.integer_constant(last, "A designator"));
                    let index = index.and_then(|index| u64::try_from(index).ok());
                    path.extend(index.map(|index| Step { whole: ty, index }));
                }
            }
            if path.len() == known {
                path.push(Step { whole: Type::UNKNOWN, index: 0 });
            }
            ty = self.part(path[path.len() - 1]).unwrap_or(Type::UNKNOWN);
        }
        path
    }

    /// One step, and one more for each nameless member on the way.
    fn push_path_to_field(&self, mut whole: Type, field: crate::SymbolId, path: &mut Vec<Step>) {
        let name = self.model[field].name;
        let holds = |member: crate::SymbolId| match self.kind(self.model[member].ty) {
            TypeKind::Record(inner) => {
                self.model[member].name_token.is_none() && self.model.field(inner, name).is_some()
            }
            _ => false,
        };
        while let TypeKind::Record(record) = self.kind(whole)
            && let Some(record) = self.model.record(record)
            && let Some(index) = record
                .fields
                .iter()
                .position(|member| member.symbol == field || holds(member.symbol))
        {
            path.push(Step { whole, index: index as u64 });
            if record.fields[index].symbol == field {
                return;
            }
            whole = self.model[record.fields[index].symbol].ty;
        }
    }

    /// `(float4)(...)`
    pub(super) fn vector_literal(
        &mut self,
        at: TokenRange,
        ty: Type,
        elements: &[ExprId],
    ) -> ExprInfo {
        match *elements {
            [only] => {
                let facts = self.operand(only);
                self.cast(at, (only, facts), ty)
            }
            _ => self.components(at, ty, elements),
        }
    }

    fn components(&mut self, at: TokenRange, ty: Type, elements: &[ExprId]) -> ExprInfo {
        let shape = self.model.shape(ty);
        let (mut count, mut is_runtime) = (Some(0), false);
        for &element in elements {
            let facts = self.operand(element);
            let width = self.model.shape(facts.ty).map(|(_, width)| width);
            count = count.zip(width).map(|(count, width)| count + usize::from(width));
            is_runtime |= facts.is_runtime;
            if let Some((scalar, _)) = shape {
                self.convert(
                    element,
                    facts,
                    Type::vector(scalar, width.unwrap_or(1)),
                    Purpose::Initialize,
                    self.range(element).first,
                );
            }
        }
        let Some((_, width)) = shape else { return ExprInfo::UNKNOWN };
        if let Some(count) = count.filter(|&count| count != usize::from(width)) {
            self.error(
                Code::TypeMismatch,
                at,
                format!("{} takes {width} components, not {count}.", self.quoted(ty)),
            );
        }
        ExprInfo::computed(ty, is_runtime)
    }
}
