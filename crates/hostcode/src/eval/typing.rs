//! The static types of C and C++ expressions, as far as declarations state them. This is no type checker: there is no
//! overloading, and a template's parameter is known only where an argument has exactly that type.

use std::sync::Arc;

use base::Scalar;
use host::Language;

use super::Evaluator;
use crate::{
    ast::{self, Definition, Expr, ExprKind, Name, Record, TypeRef, last_segment},
    types::Type,
    value::Value,
};

/// The classes of the standard library that act as an array of, or a pointer to, their first template argument.
const CONTAINERS: [&str; 6] = ["vector", "array", "span", "valarray", "unique_ptr", "shared_ptr"];

/// A type whose names have not been looked up yet.
#[derive(Clone, Default)]
pub(super) enum Declared<'a> {
    #[default]
    Unknown,
    /// With how many of its array lengths and pointers have been taken off.
    Written(&'a TypeRef, usize),
    Resolved(Type),
}

impl<'a> Declared<'a> {
    pub(super) fn written(ty: &'a TypeRef) -> Declared<'a> {
        Declared::Written(ty, 0)
    }

    fn named(name: &str) -> Declared<'a> {
        Type::from_c_name(name).map_or(Declared::Unknown, Declared::Resolved)
    }

    /// The class or struct that it is, and not an array of or a pointer to.
    pub(super) fn class(&self) -> Option<&'a TypeRef> {
        match *self {
            Declared::Written(ty, taken)
                if taken >= ty.lengths.len() + usize::from(ty.pointers) =>
            {
                Some(ty)
            }
            _ => None,
        }
    }
}

impl<'a> Evaluator<'a> {
    /// What the name of a type stands for, one step further.
    pub(super) fn named_type(&mut self, name: &str) -> Option<Declared<'a>> {
        if let Some(index) = self.variable(name) {
            return self.variables[index].is_type.then(|| self.variables[index].ty.clone());
        }
        if let Some(ty) = Type::from_c_name(name) {
            return Some(Declared::Resolved(ty));
        }
        if name.is_empty() || name.starts_with("std::") || name.starts_with("cl::") {
            return None;
        }
        let found = self.definitions(last_segment(name), self.is_python(), |it| {
            matches!(it, Definition::Type(_) | Definition::Macro(_))
        });
        let mut types = found.iter().map(|it| match it.definition {
            // `typedef struct S S;` says nothing new.
            Definition::Type(ty)
                if *ty.name == *name && ty.record.is_none() && ty.pointers == 0 =>
            {
                None
            }
            Definition::Type(ty) => Some(Declared::written(ty)),
            Definition::Macro(it) => {
                let text = it.text.split('/').next().unwrap_or_default().trim();
                Type::from_c_name(text).map(Declared::Resolved)
            }
            _ => None,
        });
        let first = types.by_ref().flatten().next()?;
        let record = |it: &Declared<'a>| it.class()?.record.as_ref().map(Arc::as_ptr);
        // Several definitions are alternatives under `#if`.
        let is_alone = types
            .flatten()
            .all(|other| record(&other).is_some() && record(&other) == record(&first));
        Some(if is_alone { first } else { Declared::Unknown })
    }

    /// The same type, past all its aliases.
    pub(super) fn unalias(&mut self, ty: &Declared<'a>) -> Declared<'a> {
        const MAX_ALIASES: usize = 16;
        let mut ty = ty.clone();
        for _ in 0..MAX_ALIASES {
            let next =
                ty.class().filter(|it| it.record.is_none()).and_then(|it| match &it.generic {
                    Some(generic) => Some(
                        self.variable(generic)
                            .map(|it| self.variables[it].ty.clone())
                            .unwrap_or_default(),
                    ),
                    None => self.named_type(&it.name),
                });
            match next {
                Some(next) => ty = next,
                None => return ty,
            }
        }
        Declared::Unknown
    }

    /// The type that an expression names, as in `sizeof(cl_mem)`.
    pub(super) fn type_named_by(&mut self, expr: &'a Expr) -> Option<Declared<'a>> {
        let ExprKind::Name(name) = &expr.kind else { return None };
        match self.replacement(expr) {
            Some(it) => self
                .within(it.expansion, |this| this.type_named_by(it.expr))
                .or_else(|| self.named_type(name)),
            None => self.named_type(name),
        }
    }

    pub(super) fn type_of(&mut self, expr: &'a Expr) -> Declared<'a> {
        if self.language != Language::C {
            return Declared::Unknown;
        }
        self.nested(|this| match &expr.kind {
            ExprKind::Name(name) => match this.replacement(expr) {
                Some(it) => this.within(it.expansion, |this| this.type_of(it.expr)),
                None => this.type_of_name(name),
            },
            ExprKind::Integer(_, ty) | ExprKind::Real(ty) => Declared::named(ty),
            ExprKind::SizeOf(_) | ExprKind::SizeOfType(_) => Declared::named("size_t"),
            ExprKind::Cast(ty, _) => Declared::written(ty),
            ExprKind::Field(object, name, _) => {
                let object = this.type_of(object);
                let object = Some(this.element_of(&object))
                    .filter(|it| !matches!(it, Declared::Unknown))
                    .unwrap_or(object);
                let record = this.unalias(&object).class().and_then(|it| it.record.as_deref());
                record.and_then(|it| this.field_of(it, name)).unwrap_or_default()
            }
            ExprKind::Index(array, _) | ExprKind::Dereference(array) => {
                let array = this.type_of(array);
                this.element_of(&array)
            }
            ExprKind::Postfix(target, _) | ExprKind::Assign(_, target, _) => this.type_of(target),
            ExprKind::Unary("-", operand) => this.common_type(operand, operand),
            ExprKind::Binary("+" | "-" | "*" | "/" | "%", left, right) => {
                this.common_type(left, right)
            }
            ExprKind::Call(call) => this.type_of_call(call),
            _ => Declared::Unknown,
        })
    }

    fn type_of_name(&mut self, name: &str) -> Declared<'a> {
        if let Some(index) = self.variable(name) {
            return self.variables[index].ty.clone();
        }
        let class = self.frame().function.and_then(|it| it.class.clone());
        if let Some(field) = class.and_then(|it| self.field_of_class(&it, name)) {
            return field;
        }
        let found =
            self.definitions(last_segment(name), false, |it| matches!(it, Definition::Variable(_)));
        let mut types = found.iter().filter_map(|it| {
            if let Definition::Variable(it) = it.definition { it.ty.as_deref() } else { None }
        });
        let first = types.next();
        let is_same = |a: &TypeRef, b: &TypeRef| {
            (&a.name, a.pointers, a.lengths.len()) == (&b.name, b.pointers, b.lengths.len())
        };
        first
            .filter(|first| types.all(|it| is_same(first, it)))
            .map_or(Declared::Unknown, Declared::written)
    }

    fn type_of_call(&mut self, call: &'a ast::Call) -> Declared<'a> {
        match &call.callee.kind {
            ExprKind::Field(object, name, _) if matches!(&**name, "size" | "length") => {
                let object = self.type_of(object);
                let is_standard = self
                    .unalias(&object)
                    .class()
                    .is_some_and(|it| CONTAINERS.contains(&last_segment(&it.name)));
                if is_standard { Declared::named("size_t") } else { Declared::Unknown }
            }
            ExprKind::Name(name)
                if self.variable(name).is_none_or(|it| self.variables[it].is_type) =>
            {
                self.type_named_by(&call.callee).unwrap_or_else(|| {
                    match &self.definitions(last_segment(name), false, |it| {
                        matches!(it, Definition::Function(_) | Definition::Macro(_))
                    })[..]
                    {
                        [
                            crate::symbols::Found {
                                definition: Definition::Function(function),
                                ..
                            },
                        ] => {
                            function.result.as_deref().map_or(Declared::Unknown, Declared::written)
                        }
                        _ => Declared::Unknown,
                    }
                })
            }
            _ => Declared::Unknown,
        }
    }

    /// By C's usual arithmetic conversions.
    fn common_type(&mut self, left: &'a Expr, right: &'a Expr) -> Declared<'a> {
        let mut scalar = |expr| {
            let ty = self.type_of(expr);
            match self.resolve(&ty) {
                Type::Number(scalar, 1, name) if scalar >= Scalar::Int => Some((scalar, name)),
                _ => None,
            }
        };
        let Some(a) = scalar(left) else { return Declared::Unknown };
        let b = if std::ptr::eq(left, right) { Some(a.clone()) } else { scalar(right) };
        b.map(|b| a.max(b)).map_or(Declared::Unknown, |(scalar, name)| {
            Declared::Resolved(Type::Number(scalar, 1, name))
        })
    }

    /// What indexing or dereferencing gives.
    pub(super) fn element_of(&mut self, ty: &Declared<'a>) -> Declared<'a> {
        match self.unalias(ty) {
            whole @ Declared::Written(ty, taken) => match (whole.class(), ty.arguments.first()) {
                (None, _) => Declared::Written(ty, taken + 1),
                (Some(_), Some((element, _))) if CONTAINERS.contains(&last_segment(&ty.name)) => {
                    Declared::written(element)
                }
                _ => Declared::Unknown,
            },
            _ => Declared::Unknown,
        }
    }

    pub(super) fn is_array(&mut self, expr: &'a Expr) -> bool {
        matches!(self.type_of(expr), Declared::Written(ty, taken) if taken < ty.lengths.len())
    }

    pub(super) fn record_named(&mut self, class: &str) -> Option<&'a Record> {
        let ty = self.named_type(class)?;
        self.unalias(&ty).class()?.record.as_deref()
    }

    pub(super) fn field_of_class(&mut self, class: &str, name: &str) -> Option<Declared<'a>> {
        self.record_named(class).and_then(|it| self.field_of(it, name))
    }

    fn field_of(&mut self, record: &'a Record, name: &str) -> Option<Declared<'a>> {
        let mut own = record.fields.iter().filter(|it| *it.0 == *name).map(|it| it.1.ty.as_deref());
        match (own.next(), own.next()) {
            (Some(Some(ty)), None) => Some(Declared::written(ty)),
            (Some(_), _) => Some(Declared::Unknown),
            (None, _) if self.fuel == 0 => None,
            (None, _) => record
                .bases
                .iter()
                .filter(|it| **it != record.name)
                .find_map(|base| self.nested(|this| this.field_of_class(base, name))),
        }
    }

    pub(super) fn resolve(&mut self, ty: &Declared<'a>) -> Type {
        match self.unalias(ty) {
            Declared::Unknown => Type::Unknown,
            Declared::Resolved(ty) => ty,
            Declared::Written(written, taken) if taken < written.lengths.len() => {
                let length = written.lengths[taken]
                    .as_deref()
                    .and_then(|it| self.eval(it).integer()?.try_into().ok());
                let element =
                    self.nested(|this| this.resolve(&Declared::Written(written, taken + 1)));
                length
                    .filter(|_| element != Type::Unknown)
                    .map_or(Type::Unknown, |it| Type::Array(Arc::new(element), it))
            }
            whole @ Declared::Written(written, _) => match (whole.class(), &written.record) {
                (None, _) => Type::Pointer,
                (Some(_), Some(record)) if record.is_plain => {
                    let name = ty
                        .class()
                        .map(|it| &it.name)
                        .filter(|it| !it.is_empty())
                        .unwrap_or(&record.name);
                    self.layout(record, name.clone())
                }
                _ => Type::Unknown,
            },
        }
    }

    fn layout(&mut self, record: &'a Record, name: Name) -> Type {
        if let Some(known) = self.layouts.get(&std::ptr::from_ref(record)) {
            return known.clone();
        }
        // A struct that holds itself has no layout.
        self.layouts.insert(record, Type::Unknown);
        let field = |(name, field): &'a (Name, ast::Variable)| {
            let ty = field.ty.as_deref().map_or(Declared::Unknown, Declared::written);
            (name.clone(), self.nested(|this| this.resolve(&ty)))
        };
        let ty = Type::record(name, record.fields.iter().map(field).collect(), false)
            .unwrap_or_default();
        self.layouts.insert(record, ty.clone());
        ty
    }

    /// The type that a value has as a kernel's argument. The declaration decides, and the value adds what a buffer holds.
    pub(super) fn passed_type(&mut self, declared: &Declared<'a>, value: &Value) -> Type {
        match (self.resolve(declared), value) {
            (Type::Unknown | Type::Buffer(_), Value::Typed(ty)) => ty.clone(),
            (Type::Unknown, Value::Integer(_)) if self.is_python() => Type::PythonNumber,
            (Type::Unknown, Value::Array(array)) if array.is_on_device => Type::DeviceArray,
            (Type::Unknown, Value::Array(_)) => Type::HostArray,
            (ty, _) => ty,
        }
    }

    /// A value as a variable of some type holds it.
    pub(super) fn convert(&mut self, value: Value, ty: &Declared<'a>) -> Value {
        match &value {
            Value::Integer(integer) => match self.resolve(ty) {
                Type::Number(scalar, ..)
                    if scalar.is_float() || !scalar.range().contains(&(*integer).into()) =>
                {
                    Value::Unknown
                }
                Type::Pointer if *integer == 0 => Value::Null,
                _ => value,
            },
            Value::List(items) => {
                let unaliased = self.unalias(ty);
                let Some(record) = unaliased.class().and_then(|it| it.record.as_deref()) else {
                    let element = self.element_of(ty);
                    return Value::List(
                        items.iter().map(|it| self.convert(it.clone(), &element)).collect(),
                    );
                };
                let field = |((name, field), item): (&'a (Name, ast::Variable), &Value)| {
                    (
                        name.clone(),
                        self.convert(
                            item.clone(),
                            &field.ty.as_deref().map_or(Declared::Unknown, Declared::written),
                        ),
                    )
                };
                Value::object(
                    Some(record.name.clone()),
                    record.fields.iter().zip(items.iter()).map(field).collect(),
                )
            }
            _ => value,
        }
    }
}
