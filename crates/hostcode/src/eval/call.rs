//! Calls: finding the callee, following a helper, and what an unknown function may do.

use host::Language;

use super::{Evaluator, Frame, Variable, macros::Replacement, typing::Declared};
use crate::{
    ast::{Call, Definition, Expr, ExprKind, Function, Name, Parameter, Span, last_segment},
    symbols::Found,
    text::{Part, Text},
    types::Type,
    value::{Place, Root, Value},
};

const MAX_FRAMES: usize = 12;
/// A function up to this many bytes is followed even if it has nothing to do with OpenCL: it may round a size up.
const SHORT_FUNCTION: usize = 400;
/// The same for one that gets something that we follow. One that returns a string may have a quarter of it.
const SIMPLE_FUNCTION: usize = 4000;

/// An evaluated argument of a call.
#[derive(Clone)]
pub(super) struct Operand<'a> {
    pub(super) keyword: Option<Name>,
    pub(super) value: Value,
    pub(super) place: Option<Place>,
    pub(super) ty: Declared<'a>,
    pub(super) origin: Origin,
    pub(super) expr: &'a Expr,
}

/// Where an argument is written. One that a helper or a macro only passes on is written in their caller.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub(super) span: Span,
    /// The call that it is an argument of.
    pub(super) call: Span,
    pub(super) is_literal: bool,
    /// Whether a parameter with a type of its own took it on the way, so that the caller did not choose its type.
    pub(super) is_converted: bool,
}

/// A call with its arguments evaluated.
pub(super) struct Invocation<'a> {
    pub(super) call: &'a Call,
    pub(super) span: Span,
    pub(super) operands: Vec<Operand<'a>>,
    /// False if a spread of unknown length was left out.
    pub(super) is_complete: bool,
}

impl<'a> Invocation<'a> {
    /// The operand at a position, or else the one with this keyword.
    pub(super) fn get(&self, position: usize, keyword: &str) -> Option<&Operand<'a>> {
        let by_keyword = || self.operands.iter().find(|it| it.keyword.as_deref() == Some(keyword));
        self.positional().get(position).or_else(by_keyword)
    }

    pub(super) fn positional(&self) -> &[Operand<'a>] {
        &self.operands[..self.operands.partition_point(|it| it.keyword.is_none())]
    }

    pub(super) fn value(&self, position: usize) -> &Value {
        self.positional().get(position).map_or(&Value::Unknown, |it| &it.value)
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn call(&mut self, call: &'a Call, span: Span) -> (Option<Place>, Value) {
        let is_message = matches!(&call.callee.kind, ExprKind::Name(name) if matches!(last_segment(name), "printf" | "fprintf" | "puts" | "print"));
        let was_relevant = self.frame().is_relevant;
        // What is only printed is not worth computing.
        self.frames.last_mut().into_iter().for_each(|it| it.is_relevant &= !is_message);
        let result = self.dispatch(call, span);
        self.frames.last_mut().into_iter().for_each(|it| it.is_relevant = was_relevant);
        result
    }

    fn dispatch(&mut self, call: &'a Call, span: Span) -> (Option<Place>, Value) {
        let mut callee = &call.callee;
        if let Some(Replacement { expr: name @ Expr { kind: ExprKind::Name(_), .. }, .. }) =
            self.replacement(callee)
        {
            callee = name;
        }
        match &callee.kind {
            ExprKind::Field(receiver, name, name_span) => {
                let ty = self.type_of(receiver);
                let receiver = self.locate_object(receiver);
                let invocation = self.invocation(call, span);
                let place = receiver.0.clone();
                let value = self.method(receiver, &ty, (name, *name_span), &invocation);
                // `a.append(b).append(c)` changes `a` twice.
                (place.filter(|_| &**name == "append"), value)
            }
            ExprKind::Name(name)
                if self.variable(name).is_none_or(|it| self.variables[it].is_type) =>
            {
                let is_api = name.starts_with("cl") && name[2..].starts_with(char::is_uppercase);
                // A project may define `snprintf` as a macro for one system.
                let is_known = is_api
                    || name.ends_with("printf")
                    || name.starts_with("str") && name.len() <= "strncpy".len();
                let expanded = (!is_known).then(|| self.call_macro(name, call, span)).flatten();
                expanded.unwrap_or_else(|| {
                    let (place, invocation) =
                        (self.place_of_name(name), self.invocation(call, span));
                    match self.read(&place) {
                        Value::Unknown | Value::Null => (None, self.function(name, &invocation)),
                        value => (None, self.call_value((Some(place), value), &invocation)),
                    }
                })
            }
            _ => {
                let (callee, invocation) = (self.locate(callee), self.invocation(call, span));
                (None, self.call_value(callee, &invocation))
            }
        }
    }

    pub(super) fn invocation(&mut self, call: &'a Call, span: Span) -> Invocation<'a> {
        let operands = self.operands(call.arguments.iter().map(|it| (it.0.clone(), &it.1)), span);
        let is_complete = operands.is_ok();
        let mut operands = operands.unwrap_or_else(|known| known);
        operands.sort_by_key(|it| it.keyword.is_some());
        for operand in &operands {
            self.observe(&operand.value);
            self.paths.extend(
                operand
                    .value
                    .text()
                    .filter(|it| it.is_source_path() && !self.paths.contains(it))
                    .cloned(),
            );
        }
        Invocation { call, span, operands, is_complete }
    }

    /// `Err` has the operands before a spread of unknown length, and those with keywords.
    pub(super) fn operands(
        &mut self,
        arguments: impl Iterator<Item = (Option<Name>, &'a Expr)>,
        call: Span,
    ) -> Result<Vec<Operand<'a>>, Vec<Operand<'a>>> {
        let (mut operands, mut is_complete) = (Vec::new(), true);
        for (keyword, expr) in arguments {
            let mut more = match (&expr.kind, self.variadic_arguments(expr)) {
                (ExprKind::Spread(inner), _) => self.spread(inner, call).unwrap_or_else(|| {
                    is_complete = false;
                    Vec::new()
                }),
                (_, Some(arguments)) => {
                    let each = |it: &Replacement<'a>| {
                        self.within(it.expansion, |this| Some(this.operand(it.expr, it.call?)))
                    };
                    arguments.iter().filter_map(each).collect()
                }
                _ => vec![Operand { keyword, ..self.operand(expr, call) }],
            };
            more.extract_if(.., |it| !is_complete && it.keyword.is_none())
                .for_each(|it| self.escape(&it.value));
            operands.extend(more);
        }
        if is_complete { Ok(operands) } else { Err(operands) }
    }

    fn operand(&mut self, expr: &'a Expr, call: Span) -> Operand<'a> {
        let (ty, origin) = (self.type_of(expr), self.origin(expr, call));
        let (place, value) = self.locate(expr);
        Operand { keyword: None, value, place, ty, origin, expr }
    }

    /// Python's `*list`, or a C++ pattern that is repeated for each argument of a pack.
    fn spread(&mut self, pattern: &'a Expr, call: Span) -> Option<Vec<Operand<'a>>> {
        fn find_pack(this: &Evaluator<'_>, expr: &Expr, found: &mut Option<Name>) {
            if let ExprKind::Name(name) = &expr.kind
                && this.variable(name).is_some_and(|it| this.variables[it].pack.is_some())
            {
                *found = Some(name.clone());
            }
            expr.for_each_child(&mut |child| find_pack(this, child, found));
        }
        let mut name = None;
        find_pack(self, pattern, &mut name);
        let Some(name) =
            name.filter(|_| !self.is_python() || matches!(pattern.kind, ExprKind::Name(_)))
        else {
            let mut whole = None;
            self.run_once(&[], |this| whole = Some(this.operand(pattern, call)));
            let whole = whole?;
            let Value::List(items) = &whole.value else { return None };
            return Some(
                items
                    .iter()
                    .map(|it| Operand { value: it.clone(), place: None, ..whole.clone() })
                    .collect(),
            );
        };
        let pack = self.variables[self.variable(&name)?].pack.clone()?;
        let each = |argument: Operand<'a>| {
            let variable =
                Variable { ty: argument.ty, origin: Some(argument.origin), ..Variable::default() };
            self.declare(name.clone(), variable, argument.value);
            let operand = self.operand(pattern, call);
            self.scope.pop();
            operand
        };
        Some(pack.into_iter().map(each).collect())
    }

    fn origin(&mut self, expr: &'a Expr, call: Span) -> Origin {
        let mut inner = expr;
        while let ExprKind::Cast(_, operand)
        | ExprKind::AddressOf(operand)
        | ExprKind::SizeOf(operand) = &inner.kind
        {
            inner = operand;
        }
        let passed_on = match (&inner.kind, self.replacement(inner)) {
            (_, Some(Replacement { expr, expansion, call: Some(call) })) => {
                self.within(expansion, |this| Some(this.origin(expr, call)))
            }
            (ExprKind::Name(name), _) => {
                self.variable(name).and_then(|it| self.variables[it].origin)
            }
            _ => None,
        };
        let is_literal = matches!(inner.kind, ExprKind::Integer(..));
        passed_on.unwrap_or(Origin { span: expr.span, call, is_literal, is_converted: false })
    }

    /// A call of a name that is no variable.
    fn function(&mut self, name: &str, invocation: &Invocation<'a>) -> Value {
        let short = last_segment(name);
        if let Some(value) =
            self.c_api(short, invocation).or_else(|| self.string_function(short, invocation))
        {
            return value;
        }
        if let Some(value) = self.construct(name, invocation) {
            return value;
        }
        let class = name.rsplit("::").nth(1).map(Name::from);
        let own_class =
            self.frame().function.and_then(|it| it.class.clone()).filter(|_| !self.is_python());
        let this = self.variable("this").map(|_| self.place_of_name(&"this".into()));
        let method =
            class.or(own_class).and_then(|class| self.find_method(Some(&class), short, invocation));
        let found =
            method.or_else(|| self.find_function(short, invocation, |it| it.class.is_none()));
        self.follow(found, short, this.filter(|_| method.is_some()), invocation)
    }

    pub(super) fn call_value(
        &mut self,
        (place, callee): (Option<Place>, Value),
        invocation: &Invocation<'a>,
    ) -> Value {
        match &callee {
            Value::Lambda(index) if self.can_enter(self.lambdas[*index].function, invocation) => {
                self.enter(self.lambdas[*index].clone(), None, invocation)
            }
            Value::Module(path) => self
                .python_function(path, invocation)
                .unwrap_or_else(|| self.function(last_segment(path), invocation)),
            Value::DataType(ty) => Value::Typed(ty.clone()),
            // `buffer()` gives the C handle.
            _ if invocation.operands.is_empty() && matches!(callee, Value::Typed(_)) => callee,
            _ if callee.is_handle() => self.call_kernel(&callee, invocation),
            _ => {
                let name = if self.is_python() { "__call__" } else { "operator()" };
                self.method(
                    (place, callee),
                    &Declared::Unknown,
                    (&name.into(), invocation.span),
                    invocation,
                )
            }
        }
    }

    pub(super) fn method(
        &mut self,
        receiver: (Option<Place>, Value),
        ty: &Declared<'a>,
        (name, name_span): (&Name, Span),
        invocation: &Invocation<'a>,
    ) -> Value {
        let known = self.api_method(&receiver.1, name, invocation);
        if let Some(value) = known.or_else(|| self.value_method(&receiver, name, invocation)) {
            return value;
        }
        let class = match &receiver.1 {
            Value::Object(object) if object.class.is_some() => object.class.clone(),
            _ => self.class_of(ty),
        };
        let found = self.find_method(class.as_ref(), name, invocation);
        if found.is_none() {
            match self.field(receiver.clone(), name, name_span) {
                callee @ (
                    _,
                    Value::Module(_) | Value::Lambda(_) | Value::Kernel(_) | Value::OneOf(_),
                ) => {
                    return self.call_value(callee, invocation);
                }
                _ if let Some(value) =
                    self.guess_python_launch(&receiver.1, (name, name_span), invocation) =>
                {
                    return value;
                }
                _ => {}
            }
        }
        let (place, value) = receiver;
        let this = place.unwrap_or_else(|| self.temporary(value.clone()));
        if found.is_none_or(|it| !self.is_worth_following(it, name, Some(&this), invocation)) {
            self.escape(&value);
            self.forget_integers(&this);
            // `file.read(buffer, size)` and `file.rdbuf()` pass the source on.
            let source = value.text().filter(|it| it.is_source() || it.is_source_path());
            return self.unknown_call(name, source.cloned(), Some(&this), invocation);
        }
        self.follow(found, name, Some(this), invocation)
    }

    fn class_of(&mut self, ty: &Declared<'a>) -> Option<Name> {
        let target = Some(self.element_of(ty)).filter(|it| it.class().is_some());
        let class = self.unalias(target.as_ref().unwrap_or(ty)).class()?;
        Some(class.record.as_ref().map_or(&class.name, |it| &it.name).clone())
            .filter(|it| !it.is_empty())
    }

    /// With no class, the only method of that name.
    pub(super) fn find_method(
        &mut self,
        class: Option<&Name>,
        name: &str,
        invocation: &Invocation<'a>,
    ) -> Option<Found<'a>> {
        let Some(class) = class else {
            let methods = self.definitions(
                name,
                true,
                |it| matches!(it, Definition::Function(it) if it.class.is_some()),
            );
            let is_alone =
                methods.iter().all(|it| function_of(it).class == function_of(&methods[0]).class);
            let found = self.find_function(name, invocation, |it| it.class.is_some() && is_alone);
            return found.filter(|it| {
                self.symbols.is_relevant(it.item, name) || self.is_python() && it.file == self.file
            });
        };
        self.find_function(name, invocation, |it| it.class.as_ref() == Some(class)).or_else(|| {
            let bases = &self.record_named(class).filter(|_| self.fuel > 0)?.bases;
            bases
                .iter()
                .filter(|it| *it != class)
                .find_map(|it| self.nested(|this| this.find_method(Some(it), name, invocation)))
        })
    }

    /// Of overloads that take this many arguments, the most general.
    fn find_function(
        &mut self,
        name: &str,
        invocation: &Invocation<'a>,
        is_wanted: impl Fn(&Function) -> bool,
    ) -> Option<Found<'a>> {
        let count = invocation.operands.len();
        let fits = |function: &Function| {
            let optional = function.parameters.iter().filter(|it| it.default.is_some()).count()
                + usize::from(function.is_variadic);
            count + optional >= function.parameters.len()
                && (count <= function.parameters.len() || function.is_variadic)
        };
        let is_python = self.is_python();
        let found = self.definitions(
            name,
            true,
            |it| matches!(it, Definition::Function(it) if is_wanted(it) && (is_python || fits(it))),
        );
        let generic_count = |found: &&Found<'a>| {
            function_of(found).parameters.iter().filter(|it| is_generic(it)).count()
        };
        let is_one_file = found.iter().all(|it| it.file == found[0].file);
        let best = found.iter().rev().max_by_key(generic_count).filter(|_| is_one_file)?;
        let is_tie =
            found.iter().filter(|it| generic_count(it) == generic_count(&best)).count() > 1;
        // Overloads that differ only in their types may give different numbers.
        Some(*best).filter(|it| !is_tie || self.symbols.is_relevant(it.item, name))
    }

    fn is_worth_following(
        &mut self,
        found: Found<'a>,
        name: &str,
        this: Option<&Place>,
        invocation: &Invocation<'a>,
    ) -> bool {
        let function = function_of(&found);
        let is_relevant = self.symbols.is_relevant(found.item, name);
        let is_followed = |value: &Value| match value {
            Value::Text(text) => text.is_notable(),
            Value::Object(object) => object.is_fresh,
            other => other.is_handle(),
        };
        let returns_text = function
            .result
            .as_ref()
            .is_none_or(|it| it.name.ends_with("string") || &*it.name == "char");
        let limit =
            match (invocation.operands.iter().any(|it| is_followed(&it.value)), returns_text) {
                (true, _) => SIMPLE_FUNCTION,
                (false, true) => SIMPLE_FUNCTION / 4,
                (false, false)
                    if function
                        .result
                        .as_ref()
                        .is_some_and(|it| &*it.name == "void" && it.pointers == 0) =>
                {
                    0
                }
                (false, false) => SHORT_FUNCTION,
            };
        // Half of the fuel is kept for the helpers that matter most.
        let is_affordable =
            found.item.length <= limit && self.frame().is_relevant && self.fuel > super::FUEL / 2;
        (is_relevant && self.needs_caller(found, this, invocation) || is_affordable)
            && self.can_enter(Some(function), invocation)
    }

    /// Whether following a function from here could tell more than its own evaluation does.
    fn needs_caller(
        &mut self,
        found: Found<'a>,
        this: Option<&Place>,
        invocation: &Invocation<'a>,
    ) -> bool {
        let result = function_of(&found).result.as_deref();
        let returns_nothing = result.is_some_and(|it| {
            it.pointers == 0
                && (&*it.name == "void"
                    || matches!(Type::from_c_name(&it.name), Some(Type::Number(..))))
        });
        let calls_api = found.item.calls.iter().any(|it| crate::symbols::is_api(it));
        let tells_more = |value: &Value| match value {
            Value::Unknown | Value::Null | Value::Parameter => false,
            Value::Integer(_) => calls_api,
            Value::Object(object) => {
                object.is_fresh || object.fields.iter().any(|it| it.1.is_handle())
            }
            _ => true,
        };
        let is_filled = |operand: &Operand<'a>| {
            operand.value == Value::Null && operand.place.is_some() && found.item.has_options
        };
        !returns_nothing
            || invocation.operands.iter().any(|it| tells_more(&it.value) || is_filled(it))
            || this.is_some_and(|it| {
                !it.path.is_empty()
                    || matches!(it.root, Root::Global(_))
                    || tells_more(&self.read(it))
            })
    }

    fn can_enter(&self, function: Option<&Function>, invocation: &Invocation<'a>) -> bool {
        // A variadic template calls itself with fewer arguments.
        let is_running = |frame: &Frame<'a>| {
            frame.function.map(std::ptr::from_ref) == function.map(std::ptr::from_ref)
                && frame.argument_count <= invocation.operands.len()
        };
        self.fuel > 0
            && self.frames.len() < MAX_FRAMES + invocation.operands.len()
            && !self.frames.iter().any(is_running)
    }

    pub(super) fn follow(
        &mut self,
        found: Option<Found<'a>>,
        name: &str,
        this: Option<Place>,
        invocation: &Invocation<'a>,
    ) -> Value {
        let Some(found) =
            found.filter(|it| self.is_worth_following(*it, name, this.as_ref(), invocation))
        else {
            return self.unknown_call(name, None, None, invocation);
        };
        self.note_define(name, invocation);
        let frame = Frame {
            function: Some(function_of(&found)),
            file: found.file,
            visible_scope: self.scope.len(),
            is_relevant: self.symbols.is_relevant(found.item, name),
            ..Frame::default()
        };
        match self.enter(frame, this, invocation) {
            // A function that reads a file is rarely understood, but its result is the file.
            Value::Unknown | Value::Null | Value::Integer(_)
                if let Some(source) = source_among(invocation) =>
            {
                self.fill_buffers(&source, invocation);
                Value::Text(source)
            }
            result => result,
        }
    }

    fn enter(
        &mut self,
        frame: Frame<'a>,
        this: Option<Place>,
        invocation: &Invocation<'a>,
    ) -> Value {
        let Some(function) = frame.function else { return Value::Unknown };
        let (scope, expansion) = (self.scope.len(), self.expansion.take());
        let texts = invocation.operands.iter().filter_map(|it| it.value.text().cloned()).collect();
        let argument_count = invocation.operands.len();
        self.frames.push(Frame {
            own_scope: scope,
            call: Some(invocation.span),
            texts,
            argument_count,
            ..frame
        });
        if let Some(this) = this {
            self.declare(
                "this".into(),
                Variable { alias: Some(this), is_reference: true, ..Variable::default() },
                Value::Unknown,
            );
        }
        for (position, parameter) in function.parameters.iter().enumerate() {
            if function.is_variadic && position + 1 == function.parameters.len() {
                let rest = invocation.positional().get(position..).unwrap_or_default().to_vec();
                let list = Value::List(rest.iter().map(|it| it.value.clone()).collect());
                let pack = invocation.is_complete.then_some(rest);
                let value = if pack.is_some() { list } else { Value::Unknown };
                self.declare(
                    parameter.name.clone(),
                    Variable { pack, ..Variable::default() },
                    value,
                );
            } else {
                self.pass(
                    parameter,
                    invocation.get(position, &parameter.name),
                    invocation.is_complete,
                );
            }
        }
        self.block(&function.body);
        let result = self.frames.pop().and_then(|it| it.result);
        self.scope.truncate(scope);
        // A function that only ever exits takes its caller's path with it.
        self.is_reachable |= result.is_some();
        self.expansion = expansion;
        let ty = function.result.as_deref().map_or(Declared::Unknown, Declared::written);
        self.convert(result.unwrap_or_default(), &ty)
    }

    fn pass(&mut self, parameter: &'a Parameter, operand: Option<&Operand<'a>>, is_complete: bool) {
        let written = parameter.ty.as_deref();
        let declared = written.map_or(Declared::Unknown, Declared::written);
        let Some(operand) = operand else {
            let value = parameter.default.as_ref().filter(|_| is_complete).map(|it| self.eval(it));
            self.declare(
                parameter.name.clone(),
                Variable { ty: declared, ..Variable::default() },
                value.unwrap_or_default(),
            );
            return;
        };
        let is_generic = is_generic(parameter) && written.is_none_or(|it| it.pointers == 0);
        if let Some(name) = written.and_then(|it| it.generic.clone()).filter(|_| is_generic) {
            self.declare(
                name,
                Variable { ty: operand.ty.clone(), is_type: true, ..Variable::default() },
                Value::Unknown,
            );
        }
        let is_pointer = written.is_some_and(|it| it.pointers > 0 || !it.lengths.is_empty());
        let is_reference = written.is_some_and(|it| it.is_reference && !it.is_const);
        let is_shared = match &operand.value {
            Value::Pointer(..) => false,
            Value::Object(_) | Value::List(_) | Value::Parameter | Value::Unknown
                if self.language != Language::C =>
            {
                true
            }
            _ => is_pointer && written.is_some_and(|it| !it.is_const),
        };
        let variable = Variable {
            alias: operand.place.clone().filter(|_| is_reference || is_shared),
            is_reference,
            origin: Some(Origin {
                is_converted: operand.origin.is_converted || !is_generic && !is_pointer,
                ..operand.origin
            }),
            ty: if is_generic { operand.ty.clone() } else { declared.clone() },
            ..Variable::default()
        };
        let value = self.convert(operand.value.clone(), &declared);
        self.declare(parameter.name.clone(), variable, value);
    }

    pub(super) fn run_with_unknown_parameters(&mut self, function: &'a Function) {
        if let Some(class) = &function.class {
            let object = crate::value::Object { class: Some(class.clone()), ..Default::default() };
            let ty = self.named_type(class).unwrap_or_default();
            self.declare(
                "this".into(),
                Variable { ty, ..Variable::default() },
                Value::Object(object.into()),
            );
        }
        for parameter in &function.parameters {
            let ty = parameter.ty.as_deref().map_or(Declared::Unknown, Declared::written);
            self.declare(
                parameter.name.clone(),
                Variable { ty, ..Variable::default() },
                Value::Parameter,
            );
        }
        self.block(&function.body);
    }

    /// `source` is a kernel's source that the receiver holds.
    fn unknown_call(
        &mut self,
        name: &str,
        source: Option<Text>,
        receiver: Option<&Place>,
        invocation: &Invocation<'a>,
    ) -> Value {
        let lower = name.to_ascii_lowercase();
        if matches!(name, "exit" | "abort" | "_exit" | "terminate" | "panic!") {
            self.is_reachable = false;
        }
        let only_reads =
            ["print", "release", "log", "err", "check", "free", "assert", "len", "size"];
        if only_reads.iter().any(|it| lower.contains(it))
            && !lower.contains("get")
            && !lower.contains("arg")
        {
            let pointers = invocation.operands.iter().filter_map(|it| {
                if let Value::Pointer(place, _) = &it.value { Some(place) } else { None }
            });
            pointers.for_each(|it| self.forget_integers(it));
            return Value::Unknown;
        }
        self.note_define(name, invocation);
        let is_api = name.starts_with("cl") && name[2..].starts_with(char::is_uppercase);
        let is_cpp = self.language == Language::C
            && !project::has_extension(self.symbols.files[self.frame().file].file.path(), "c");
        self.moment.unknown_calls += u32::from(!is_api);
        for operand in &invocation.operands {
            match (&operand.value, &operand.place) {
                (Value::Pointer(place, _), _) => {
                    let old = self.read(place);
                    self.escape(&old);
                    let kept = matches!(old, Value::Object(_) | Value::Text(_));
                    self.write(
                        place,
                        if kept { old.without_integers(&Value::Unknown) } else { Value::Unknown },
                    );
                }
                // C++ may take it by reference.
                (Value::Integer(_), Some(place)) if is_cpp && !is_api && !is_const(&operand.ty) => {
                    self.forget_integers(place)
                }
                (Value::List(_) | Value::Object(_), Some(place))
                    if !is_api && !is_const(&operand.ty) =>
                {
                    self.forget_integers(place)
                }
                _ => {}
            }
            if !name.starts_with("clGet") && !name.starts_with("clRetain") {
                self.escape(&operand.value);
            }
        }
        let Some(source) = source.map(as_source).or_else(|| source_among(invocation)) else {
            return Value::Unknown;
        };
        self.fill_buffers(&source, invocation);
        if let Some(receiver) = receiver.filter(|_| name == "open") {
            self.write(receiver, Value::Text(source.clone()));
        }
        Value::Text(source)
    }

    /// After a call that got a file, the buffers that it got hold the file.
    fn fill_buffers(&mut self, source: &Text, invocation: &Invocation<'a>) {
        for operand in &invocation.operands {
            let is_characters = matches!(operand.ty, Declared::Written(ty, _) if &*ty.name == "char" || ty.name.ends_with("string"));
            let place = match (&operand.value, &operand.place) {
                (Value::Pointer(place, Type::Pointer | Type::Unknown), _) => place,
                (_, Some(place)) if is_characters => place,
                _ => continue,
            };
            if matches!(self.read(place), Value::Unknown | Value::Null) {
                self.write(place, Value::Text(source.clone()));
            }
        }
    }

    /// `Define("NAME", value)`, `add_macro(...)` or `cmplr_def(...)`, whatever the helper does with it.
    pub(super) fn note_define(&mut self, callee: &str, invocation: &Invocation<'a>) {
        let callee = callee.to_ascii_lowercase();
        let Some(position) = invocation
            .operands
            .iter()
            .position(|it| it.value.text().is_some_and(|it| !it.is_source()))
        else {
            return;
        };
        if callee.contains("defin") || callee.contains("macro") || callee.ends_with("_def") {
            let name = invocation.operands[position].value.to_text(invocation.span);
            let value = invocation
                .operands
                .get(position + 1)
                .map_or(Value::Integer(1), |it| it.value.clone());
            self.facts.defines.push((name, value.to_text(invocation.span)));
        }
    }
}

fn function_of<'a>(found: &Found<'a>) -> &'a Function {
    match found.definition {
        Definition::Function(function) => function,
        _ => unreachable!("only functions were asked for"),
    }
}

/// Whether it takes its type from its argument.
fn is_generic(parameter: &Parameter) -> bool {
    parameter.ty.as_ref().is_none_or(|it| it.name.is_empty() && it.record.is_none())
}

fn is_const(ty: &Declared<'_>) -> bool {
    matches!(ty, Declared::Written(ty, _) if ty.is_const)
}

fn source_among(invocation: &Invocation<'_>) -> Option<Text> {
    let texts = invocation.operands.iter().filter_map(|it| it.value.text());
    texts.filter(|it| it.is_source() || it.is_source_path()).cloned().map(as_source).next()
}

fn as_source(text: Text) -> Text {
    if text.is_source() { text } else { Text::new([Part::File(text)]) }
}
