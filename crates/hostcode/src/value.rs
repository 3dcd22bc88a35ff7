//! The abstract values of the evaluation, and the places that hold them.

use std::sync::Arc;

use crate::{
    ast::{Name, Span},
    text::{Hole, Part, Text},
    types::Type,
};

const MAX_ALTERNATIVES: usize = 64;

/// The field of an [`Object`] that holds what was stored at an unknown index.
pub(crate) const ANY_INDEX: &str = "?";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    #[default]
    Unknown,
    /// A parameter of the function that the evaluation started in. Each caller is evaluated too, with the real value.
    Parameter,
    /// A null pointer, `None`, or a variable before its first assignment.
    Null,
    Integer(i64),
    /// A multiple of `sizeof`: the bytes if they are known, and the type.
    Size(Option<i64>, Type),
    /// Only the type is known.
    Typed(Type),
    Text(Text),
    List(Arc<[Value]>),
    Object(Arc<Object>),
    /// With the type that it points to.
    Pointer(Place, Type),
    /// A Python module or one of its members, by its dotted path.
    Module(Name),
    /// A NumPy `dtype`.
    DataType(Type),
    Array(Arc<Array>),
    /// The index of a lambda in the evaluator's list.
    Lambda(usize),
    Program(Arc<Program>),
    Kernel(Arc<Kernel>),
    /// Programs or kernels, and perhaps [`Value::Unknown`].
    OneOf(Arc<[Value]>),
}

/// A struct, an instance or a dictionary. It lists only the fields that were seen to be set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Object {
    pub(crate) class: Option<Name>,
    pub(crate) fields: Vec<(Name, Value)>,
    /// Whether the evaluation saw it made. Code that we do not see may change any other at any time.
    pub(crate) is_fresh: bool,
}

/// An array of NumPy or of pyopencl.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Array {
    pub(crate) element: Type,
    /// A list, if the number of dimensions is known.
    pub(crate) shape: Value,
    pub(crate) is_on_device: bool,
}

#[derive(Debug)]
pub(crate) struct Program {
    /// A hash of the rest, and of the calls that led to it.
    pub(crate) id: u64,
    pub(crate) site: Span,
    pub(crate) source: Text,
    /// Paths that were in use when it was made, for when the source cannot be followed.
    pub(crate) paths: Vec<Text>,
}

#[derive(Debug)]
pub(crate) struct Kernel {
    /// As [`Program::id`].
    pub(crate) id: u64,
    pub(crate) name: Text,
    pub(crate) program: Value,
    /// Whether only the shape of a call suggests that the name is a kernel's.
    pub(crate) is_guessed: bool,
}

macro_rules! identified_by_id {
    ($($name:ident),*) => {$(
        impl PartialEq for $name {
            fn eq(&self, other: &$name) -> bool {
                self.id == other.id
            }
        }

        impl Eq for $name {}

        impl std::hash::Hash for $name {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.id.hash(state);
            }
        }
    )*};
}

identified_by_id!(Program, Kernel);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub(crate) root: Root,
    pub(crate) path: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Root {
    /// The index of a variable in the evaluator's list.
    Local(usize),
    Global(Name),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Field(Name),
    /// `None` for an unknown index.
    Index(Option<i64>),
}

impl Place {
    pub(crate) fn of(root: Root) -> Place {
        Place { root, path: Vec::new() }
    }

    pub(crate) fn then(mut self, step: Step) -> Place {
        self.path.push(step);
        self
    }
}

impl Step {
    /// Its name among the fields of an [`Object`].
    pub(crate) fn key(&self) -> Name {
        match self {
            Step::Field(name) => name.clone(),
            Step::Index(Some(index)) => index.to_string().into(),
            Step::Index(None) => ANY_INDEX.into(),
        }
    }
}

impl Object {
    pub(crate) fn field(&self, name: &str) -> Option<&Value> {
        self.fields.iter().find(|it| *it.0 == *name).map(|it| &it.1)
    }

    pub(crate) fn set(&mut self, name: Name, value: Value) {
        match self.fields.iter_mut().find(|it| it.0 == name) {
            Some(field) => field.1 = value,
            None => self.fields.push((name, value)),
        }
    }
}

impl Value {
    pub(crate) fn object(class: Option<Name>, fields: Vec<(Name, Value)>) -> Value {
        Value::Object(Arc::new(Object { class, fields, is_fresh: true }))
    }

    pub(crate) fn integer(&self) -> Option<i64> {
        match self {
            Value::Integer(value) => Some(*value),
            Value::Size(bytes, _) => *bytes,
            _ => None,
        }
    }

    pub(crate) fn text(&self) -> Option<&Text> {
        if let Value::Text(text) = self { Some(text) } else { None }
    }

    /// As `<<` or an f-string writes it. `span` is where the value is used.
    pub(crate) fn to_text(&self, span: Span) -> Text {
        let hole = match self {
            Value::Text(text) => return text.clone(),
            Value::Integer(value) | Value::Size(Some(value), _) => {
                return Text::literal(value.to_string(), span);
            }
            Value::Null => return Text::default(),
            Value::Size(..) | Value::Typed(Type::Number(..) | Type::PythonNumber) => Hole::Number,
            Value::Parameter => Hole::Parameter,
            _ => Hole::Text,
        };
        Text::new([Part::Hole(hole, span)])
    }

    /// A string, or the strings of a list with `separator` between them.
    pub(crate) fn to_joined_text(&self, separator: &Text, span: Span) -> Text {
        let Value::List(items) = self else { return self.to_text(span) };
        let texts: Vec<Text> = items.iter().map(|it| it.to_joined_text(separator, span)).collect();
        Text::concat(texts.iter().flat_map(|it| [separator, it]).skip(1))
    }

    pub(crate) fn alternatives(&self) -> &[Value] {
        if let Value::OneOf(values) = self { values } else { std::slice::from_ref(self) }
    }

    /// Whether it is a program or a kernel, or may be one.
    pub(crate) fn is_handle(&self) -> bool {
        matches!(self, Value::Program(_) | Value::Kernel(_) | Value::OneOf(_))
    }

    /// Calls `visit` for each kernel in it, however deep.
    pub(crate) fn for_each_kernel(&self, visit: &mut impl FnMut(&Arc<Kernel>)) {
        match self {
            Value::Kernel(kernel) => visit(kernel),
            Value::List(items) | Value::OneOf(items) => {
                items.iter().for_each(|it| it.for_each_kernel(visit))
            }
            Value::Object(object) => {
                object.fields.iter().for_each(|it| it.1.for_each_kernel(visit))
            }
            _ => {}
        }
    }

    /// One of its fields or elements. `None` if nothing is known to have been stored there.
    pub(crate) fn at(&self, step: &Step) -> Option<Value> {
        match (self, step) {
            (Value::List(items), Step::Index(Some(index))) => {
                items.get(usize::try_from(*index).ok()?).cloned()
            }
            (Value::List(items), Step::Index(None)) if items.len() > MAX_ALTERNATIVES => {
                Some(Value::Unknown)
            }
            (Value::List(items), Step::Index(None)) => {
                items.iter().cloned().reduce(|a, b| a.join(&b))
            }
            (Value::Object(object), Step::Index(None)) => {
                object.fields.iter().map(|it| it.1.clone()).reduce(|a, b| a.join(&b))
            }
            (Value::Object(object), step) => {
                let stored = [object.field(&step.key()), object.field(ANY_INDEX)];
                stored.into_iter().flatten().cloned().reduce(|a, b| a.join(&b))
            }
            _ => None,
        }
    }

    /// The same with the integers in it forgotten. `number` takes their place.
    pub(crate) fn without_integers(&self, number: &Value) -> Value {
        match self {
            Value::Integer(_) => number.clone(),
            Value::Size(_, ty) => Value::Size(None, ty.clone()),
            Value::List(items) => {
                Value::List(items.iter().map(|it| it.without_integers(number)).collect())
            }
            Value::Object(object) => {
                let fields = object
                    .fields
                    .iter()
                    .map(|(name, it)| (name.clone(), it.without_integers(number)));
                Value::Object(Arc::new(Object {
                    fields: fields.collect(),
                    class: object.class.clone(),
                    ..**object
                }))
            }
            other => other.clone(),
        }
    }

    /// What a variable holds where two paths meet.
    pub(crate) fn join(&self, other: &Value) -> Value {
        use Value::*;
        match (self, other) {
            _ if self == other => self.clone(),
            (Text(text), _) | (_, Text(text))
                if !text.is_short()
                    && ![self, other]
                        .iter()
                        .filter_map(|it| it.text())
                        .any(|it| it.is_notable()) =>
            {
                Unknown
            }
            // A variable that is still null, or a function that returned an error code, is not used as a handle.
            (Null | Integer(_), handle) | (handle, Null | Integer(_)) if handle.is_handle() => {
                handle.clone()
            }
            (Null, Text(text)) | (Text(text), Null) => Text(text.join(&Default::default())),
            (Null, kept @ (Typed(Type::Buffer(_)) | Object(_) | Parameter))
            | (kept @ (Typed(Type::Buffer(_)) | Object(_) | Parameter), Null) => kept.clone(),
            (Typed(Type::Buffer(_)), Typed(Type::Buffer(_))) => Typed(Type::Buffer(Arc::default())),
            (Text(a), Text(b)) => Text(a.join(b)),
            (Text(text), Unknown | Parameter) | (Unknown | Parameter, Text(text)) => {
                let span = text.parts().iter().find_map(|part| match part {
                    Part::Literal(_, span) | Part::Hole(_, span) => Some(*span),
                    _ => None,
                });
                Text(span.map_or_else(|| text.clone(), |span| text.join(&Unknown.to_text(span))))
            }
            (List(a), List(b)) => join_lists(a, b),
            (Object(a), Object(b)) => {
                let mut joined = (**a).clone();
                for (name, value) in &b.fields {
                    joined.set(
                        name.clone(),
                        a.field(name).map_or_else(|| value.join(&Null), |it| it.join(value)),
                    );
                }
                let only_in_a = joined.fields.iter_mut().filter(|it| b.field(&it.0).is_none());
                only_in_a.for_each(|it| it.1 = it.1.join(&Null));
                Object(Arc::new(joined))
            }
            _ if self.is_handle() || other.is_handle() => {
                let mut all = Vec::new();
                for value in self.alternatives().iter().chain(other.alternatives()) {
                    let value = if value.is_handle() && all.len() < MAX_ALTERNATIVES {
                        value
                    } else {
                        &Unknown
                    };
                    all.extend((!all.contains(value)).then(|| value.clone()));
                }
                OneOf(all.into())
            }
            _ => Unknown,
        }
    }
}

/// A list that one path has appended strings to keeps them, as optional ones.
fn join_lists(a: &[Value], b: &[Value]) -> Value {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    if !long[short.len()..].iter().all(|it| matches!(it, Value::Text(_))) {
        let mut kernels = Vec::new();
        long.iter().for_each(|it| {
            it.for_each_kernel(&mut |kernel| kernels.push(Value::Kernel(kernel.clone())))
        });
        let any = kernels.into_iter().fold(Value::Unknown, |a, b| a.join(&b));
        return if any.is_handle() {
            Value::object(None, vec![(ANY_INDEX.into(), any)])
        } else {
            any
        };
    }
    let padded = |items: &[Value], index| items.get(index).cloned().unwrap_or(Value::Null);
    Value::List((0..long.len()).map(|index| padded(a, index).join(&padded(b, index))).collect())
}
