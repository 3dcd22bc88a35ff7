//! Expressions other than calls.

use super::{Evaluator, Frame, typing::Declared};
use crate::{
    ast::{Expr, ExprKind, Name, Span, last_segment},
    text::{Part, Text},
    types::Type,
    value::{ANY_INDEX, Object, Place, Step, Value},
};

impl<'a> Evaluator<'a> {
    pub(super) fn eval(&mut self, expr: &'a Expr) -> Value {
        self.locate(expr).1
    }

    /// The value of an expression, and its place if it has one.
    pub(super) fn locate(&mut self, expr: &'a Expr) -> (Option<Place>, Value) {
        self.nested(|this| match &expr.kind {
            ExprKind::Name(name) => this.name(expr, name),
            ExprKind::Field(object, name, span) => {
                let object = this.locate_object(object);
                this.field(object, name, *span)
            }
            ExprKind::Index(array, index) => {
                let array = this.locate_object(array);
                let step = match this.eval(index) {
                    Value::Text(key) => {
                        key.known().map_or(Step::Index(None), |it| Step::Field(it.into()))
                    }
                    other => Step::Index(other.integer()),
                };
                this.part(array, step)
            }
            ExprKind::Dereference(pointer) => this.locate_object(pointer),
            ExprKind::Cast(ty, operand) => this.cast(Declared::written(ty), operand),
            ExprKind::Call(call) => this.call(call, expr.span),
            ExprKind::Binary("<<", left, right) => this.shift_left(left, right, expr.span),
            ExprKind::Binary(",", left, right) => {
                this.eval(left);
                this.locate(right)
            }
            _ => (None, this.compute(expr)),
        })
    }

    /// Like [`Self::locate`], but goes through a pointer. One whose target is not known stands for that target itself.
    pub(super) fn locate_object(&mut self, expr: &'a Expr) -> (Option<Place>, Value) {
        match self.locate(expr) {
            (_, Value::Pointer(place, _)) => {
                let value = self.read(&place);
                (Some(place), value)
            }
            other => other,
        }
    }

    fn name(&mut self, expr: &'a Expr, name: &Name) -> (Option<Place>, Value) {
        if let Some(expanded) = self.expand_name(expr, name) {
            return expanded;
        }
        match last_segment(name) {
            "NULL" | "nullptr" | "NullRange" => return (None, Value::Null),
            "endl" => return (None, Value::Text(Text::literal("\n", expr.span))),
            _ => {}
        }
        let place = self.place_of_name(name);
        let value = match self.read(&place) {
            Value::Module(path) => self.imported_value(&path).unwrap_or(Value::Module(path)),
            value => value,
        };
        (Some(place), value)
    }

    pub(super) fn field(
        &mut self,
        object: (Option<Place>, Value),
        name: &Name,
        span: Span,
    ) -> (Option<Place>, Value) {
        match self.is_python().then(|| self.python_attribute(&object.1, name, span)).flatten() {
            Some(value) => (None, value),
            None if matches!(&**name, "first" | "second") && matches!(object.1, Value::List(_)) => {
                self.part(object, Step::Index(Some((&**name == "second").into())))
            }
            None => self.part(object, Step::Field(name.clone())),
        }
    }

    fn part(
        &mut self,
        (place, whole): (Option<Place>, Value),
        step: Step,
    ) -> (Option<Place>, Value) {
        let known = whole.at(&step);
        let is_sparse = matches!(&whole, Value::Object(object) if !object.is_fresh);
        let place = place.unwrap_or_else(|| self.temporary(whole)).then(step);
        let value = match (self.read(&place), known) {
            (Value::Unknown, Some(known)) if !is_sparse => known,
            (value, _) => value,
        };
        (Some(place), value)
    }

    fn cast(&mut self, ty: Declared<'a>, operand: &'a Expr) -> (Option<Place>, Value) {
        let (place, value) = self.locate(operand);
        // The grammar reads `(a) - b` and `(a) * b` as casts.
        let may_be_binary = matches!(operand.kind, ExprKind::Unary(..) | ExprKind::Dereference(_));
        match may_be_binary && self.resolve(&ty) == Type::Unknown {
            true => (None, Value::Unknown),
            false => (place, self.convert(value, &ty)),
        }
    }

    fn compute(&mut self, expr: &'a Expr) -> Value {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Integer(value, _) => Value::Integer(*value),
            ExprKind::Real(_) => self.unknown_number(),
            ExprKind::Null => Value::Null,
            ExprKind::String(text) => Value::Text(Text::literal(text.clone(), span)),
            ExprKind::Included(path) => {
                Value::Text(Text::new([Part::File(Text::literal(path.clone(), span))]))
            }
            ExprKind::Module(path) => Value::Module(path.clone()),
            ExprKind::Concat(parts) => {
                let texts: Vec<Text> =
                    parts.iter().map(|it| self.eval(it).to_text(it.span)).collect();
                Value::Text(Text::concat(&texts))
            }
            ExprKind::AddressOf(operand) => {
                let ty = self.type_of(operand);
                let (place, value) = self.locate(operand);
                let pointee = self.passed_type(&ty, &value);
                Value::Pointer(place.unwrap_or_else(|| self.temporary(value)), pointee)
            }
            ExprKind::Unary(operator, operand) => match (*operator, self.eval(operand)) {
                ("-", Value::Integer(value)) => Value::Integer(value.wrapping_neg()),
                ("!", Value::Integer(value)) => Value::Integer((value == 0).into()),
                ("-", number @ Value::Typed(_)) => number,
                _ => Value::Unknown,
            },
            ExprKind::Binary(operator @ ("&&" | "||"), left, right) => {
                self.logical(operator, left, right)
            }
            ExprKind::Binary(operator, left, right) => {
                let operands = [left, right].map(|it| (self.eval(it), it.span));
                self.binary(operator, operands)
            }
            ExprKind::Assign(operator, target, value) => self.assignment(*operator, target, value),
            ExprKind::Postfix(target, step) => {
                let (place, old) = self.locate(target);
                let new = old
                    .integer()
                    .and_then(|it| it.checked_add(*step))
                    .map_or(Value::Unknown, Value::Integer);
                place.inspect(|it| self.write(it, new));
                old
            }
            ExprKind::Conditional(parts) => match self.truth(&parts[0]) {
                Some(is_true) => self.eval(&parts[if is_true { 1 } else { 2 }]),
                None => {
                    let mut values = Vec::new();
                    let changes = parts[1..]
                        .iter()
                        .map(|part| self.branch(|this| values.push(this.eval(part))))
                        .collect();
                    self.join(changes);
                    values[0].join(&values[1])
                }
            },
            ExprKind::SizeOf(operand) => {
                let ty = self.type_named_by(operand).unwrap_or_else(|| self.type_of(operand));
                self.size_of(&ty)
            }
            ExprKind::SizeOfType(ty) => self.size_of(&Declared::written(ty)),
            ExprKind::List(items) => {
                let operands = self.operands(items.iter().map(|it| (None, it)), span);
                operands.map_or(Value::Unknown, |all| {
                    Value::List(all.into_iter().map(|it| it.value).collect())
                })
            }
            ExprKind::Map(pairs) => {
                let field = |(key, value): &'a (Expr, Expr)| {
                    (
                        self.eval(key).to_text(span).known().map_or(ANY_INDEX.into(), Name::from),
                        self.eval(value),
                    )
                };
                Value::object(None, pairs.iter().map(field).collect())
            }
            ExprKind::Comprehension(parts) => self.comprehension(parts),
            ExprKind::Lambda(function) => {
                let frame =
                    Frame { function: Some(function), result: None, ..self.frame().clone() };
                self.lambdas.push(frame.clone());
                // It may be called from code that we do not follow.
                self.run_once(&function.body, |this| {
                    let scope = this.scope.len();
                    this.frames.push(Frame { own_scope: scope, ..frame });
                    this.run_with_unknown_parameters(function);
                    this.frames.pop();
                    this.scope.truncate(scope);
                    this.is_reachable = true;
                });
                Value::Lambda(
                    self.lambdas
                        .iter()
                        .rposition(|it| it.function.is_some_and(|it| std::ptr::eq(it, &**function)))
                        .unwrap_or_default(),
                )
            }
            _ => {
                expr.for_each_child(&mut |child| {
                    let value = self.eval(child);
                    self.observe(&value);
                    self.escape(&value);
                });
                Value::Unknown
            }
        }
    }

    fn size_of(&mut self, ty: &Declared<'a>) -> Value {
        let ty = self.resolve(ty);
        Value::Size(ty.size().and_then(|it| it.try_into().ok()), ty)
    }

    fn logical(&mut self, operator: &str, left: &'a Expr, right: &'a Expr) -> Value {
        let deciding = operator == "||";
        let left = self.truth(left);
        if left == Some(deciding) {
            return if self.is_python() { Value::Unknown } else { Value::Integer(deciding.into()) };
        }
        // Error checks chain calls this way, so the right side counts as run.
        match (left, self.truth(right)) {
            _ if self.is_python() => Value::Unknown,
            (_, Some(right)) if right == deciding || left.is_some() => Value::Integer(right.into()),
            _ => Value::Unknown,
        }
    }

    pub(super) fn binary(
        &mut self,
        operator: &str,
        [(left, left_span), (right, right_span)]: [(Value, Span); 2],
    ) -> Value {
        if let (Some(a), Some(b)) = (left.integer(), right.integer()) {
            let result =
                arithmetic(if operator == "/" && self.is_python() { "" } else { operator }, a, b);
            return match (operator, left, right) {
                ("*", Value::Size(_, ty), _) | ("*", _, Value::Size(_, ty)) => {
                    Value::Size(result, ty)
                }
                _ => result.map_or_else(|| self.unknown_number(), Value::Integer),
            };
        }
        let is_number =
            |it: &Value| matches!(it, Value::Integer(_) | Value::Typed(Type::PythonNumber));
        match (operator, &left, &right) {
            ("*", Value::Size(_, ty), _) | ("*", _, Value::Size(_, ty)) => {
                Value::Size(None, ty.clone())
            }
            ("+", Value::List(a), Value::List(b)) => {
                Value::List(a.iter().chain(b.iter()).cloned().collect())
            }
            ("+", Value::List(list), _) | ("+", _, Value::List(list))
                if list.iter().any(|it| it.text().is_some()) =>
            {
                Value::List(
                    list.iter()
                        .cloned()
                        .chain([Value::Text(Value::Unknown.to_text(right_span))])
                        .collect(),
                )
            }
            ("+", Value::Text(_), Value::Integer(_)) if self.language == host::Language::C => {
                Value::Unknown
            }
            ("+", Value::Text(_), _) | ("+", _, Value::Text(_)) => {
                Value::Text(Text::concat([&left.to_text(left_span), &right.to_text(right_span)]))
            }
            // `folder / "k.cl"`
            ("/", _, Value::Text(name)) => Value::Text(Text::concat([
                &left.to_text(left_span),
                &Text::literal("/", left_span),
                name,
            ])),
            ("%", Value::Text(template), _) => {
                Value::Text(super::format::percent(template, &right, right_span))
            }
            ("==" | "!=", Value::Text(a), Value::Text(b)) if self.is_python() => {
                let are_equal = a.known().zip(b.known()).map(|(a, b)| a == b);
                are_equal
                    .map_or(Value::Unknown, |it| Value::Integer((it == (operator == "==")).into()))
            }
            ("+" | "-" | "*" | "/" | "//" | "%" | "**", a, b) if is_number(a) && is_number(b) => {
                self.unknown_number()
            }
            // A Python number leaves an array's type as it is, unless that is an integer's.
            ("+" | "-" | "*" | "/", array @ Value::Array(it), number)
            | ("+" | "-" | "*", number, array @ Value::Array(it))
                if is_number(number)
                    && matches!(it.element, Type::Number(scalar, ..) if scalar.is_float()) =>
            {
                array.clone()
            }
            _ => Value::Unknown,
        }
    }

    fn assignment(&mut self, operator: Option<&str>, target: &'a Expr, source: &'a Expr) -> Value {
        let value = self.eval(source);
        let Some(operator) = operator else {
            self.assign(target, value.clone());
            return value;
        };
        // `end += sprintf(end, ...)` only moves a pointer along its string.
        if self.is_cursor(target) {
            return Value::Unknown;
        }
        let (place, old) = self.locate(target);
        let new = self.binary(operator, [(old, target.span), (value, source.span)]);
        place.inspect(|it| self.write(it, new.clone()));
        new
    }

    pub(super) fn assign(&mut self, target: &'a Expr, value: Value) {
        let place = match &target.kind {
            ExprKind::List(targets) => {
                for (index, target) in (0..).zip(targets) {
                    self.assign(target, value.at(&Step::Index(Some(index))).unwrap_or_default());
                }
                return;
            }
            ExprKind::Name(name) if !self.is_macro(name) => Some(self.target_of_name(name)),
            _ => self.locate(target).0,
        };
        let ty = self.type_of(target);
        let value = self.convert(value, &ty);
        match place {
            Some(place) => self.write(&place, value),
            None => self.escape(&value),
        }
    }

    fn comprehension(&mut self, [element, target, source]: &'a [Expr; 3]) -> Value {
        let (mut items, was_in_loop) = (Vec::new(), self.moment.is_in_loop);
        let mut is_complete = !was_in_loop;
        self.for_each(target, source, &[], &mut |this| {
            is_complete &= !this.moment.is_in_loop;
            items.push(this.eval(element));
        });
        if is_complete || items.iter().all(|it| it.text().is_some()) {
            return Value::List(items.into());
        }
        items.iter().for_each(|it| self.escape(it));
        Value::Unknown
    }

    /// The keys of a dictionary, or its pairs of a key and a value.
    pub(super) fn entries(&self, object: &Object, span: Span, with_values: bool) -> Vec<Value> {
        let entry = |(name, value): &(Name, Value)| {
            let is_name = name.starts_with(|it: char| it.is_alphabetic() || it == '_');
            // The key is not written where the loop is, so its span must not pass for that of a literal.
            let key = Text::new([name.clone(), "".into()].map(|it| Part::Literal(it, span)));
            let key = if is_name { Value::Text(key) } else { Value::Unknown };
            if with_values { Value::List([key, value.clone()].into()) } else { key }
        };
        object.fields.iter().map(entry).collect()
    }
}

fn arithmetic(operator: &str, a: i64, b: i64) -> Option<i64> {
    let shift = || u32::try_from(b).ok().filter(|it| *it < 62);
    match operator {
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        // The languages round a negative quotient differently.
        "/" | "//" => a.checked_div(b).filter(|_| a >= 0 && b > 0),
        "%" => a.checked_rem(b).filter(|_| a >= 0 && b > 0),
        "**" => a.checked_pow(shift()?),
        "<<" => a.checked_mul(1 << shift()?),
        ">>" => Some(a >> shift()?),
        "&" => Some(a & b),
        "|" => Some(a | b),
        "^" => Some(a ^ b),
        "==" => Some((a == b).into()),
        "!=" => Some((a != b).into()),
        "<" => Some((a < b).into()),
        ">" => Some((a > b).into()),
        "<=" => Some((a <= b).into()),
        ">=" => Some((a >= b).into()),
        _ => None,
    }
}
