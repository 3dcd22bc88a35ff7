//! One small syntax tree for all host languages, with only what the flow of values depends on.
//!
//! A file is a list of [`Item`]s: functions, top-level declarations, macros and, in Python, top-level statements. A
//! [`Span`] is relative to its item, so an edit elsewhere in the file leaves the item, and all that was concluded from
//! it, as it is.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, OnceLock},
};

use rustc_hash::FxHashSet;

pub(crate) type Name = Arc<str>;

/// A hash of an item's file and text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ItemId(pub(crate) u64);

/// Bytes from the start of an item.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Span {
    pub(crate) item: ItemId,
    pub(crate) start: u32,
    pub(crate) end: u32,
}

pub(crate) struct Item {
    pub(crate) id: ItemId,
    pub(crate) definitions: Vec<(Name, Definition)>,
    /// For a top-level statement of Python.
    pub(crate) statement: Option<Stmt>,
    /// Its identifiers, those in comments and strings too.
    pub(crate) words: FxHashSet<Name>,
    /// The last parts of the names that it calls.
    pub(crate) calls: FxHashSet<Name>,
    /// Whether it has `-D` or `#define` in a string.
    pub(crate) has_options: bool,
    /// In bytes.
    pub(crate) length: usize,
}

pub(crate) enum Definition {
    Function(Arc<Function>),
    Variable(Variable),
    Type(Arc<TypeRef>),
    /// An enumerator: the last value that was written out, and how many enumerators come between.
    Enumerator(Option<Arc<Expr>>, i64),
    Macro(Macro),
}

pub(crate) struct Function {
    pub(crate) class: Option<Name>,
    pub(crate) parameters: Vec<Parameter>,
    /// Whether the last parameter takes all remaining arguments.
    pub(crate) is_variadic: bool,
    pub(crate) result: Option<Arc<TypeRef>>,
    pub(crate) body: Vec<Stmt>,
}

pub(crate) struct Parameter {
    pub(crate) name: Name,
    pub(crate) ty: Option<Arc<TypeRef>>,
    pub(crate) default: Option<Expr>,
}

pub(crate) struct Variable {
    pub(crate) ty: Option<Arc<TypeRef>>,
    pub(crate) initializer: Option<Expr>,
}

pub(crate) struct Macro {
    pub(crate) parameters: Option<Vec<Name>>,
    pub(crate) text: Box<str>,
    /// Where `text` is.
    pub(crate) span: Span,
    /// Most macros are never used, so each is parsed on first use. Empty if it is no statement or expression.
    pub(crate) body: OnceLock<Vec<Stmt>>,
}

/// A type as it is written.
#[derive(Clone, Default)]
pub(crate) struct TypeRef {
    /// Such as `unsigned int` or `cl::Buffer`, without template arguments. Empty for a template's parameter or `auto`.
    pub(crate) name: Name,
    pub(crate) arguments: Vec<(Arc<TypeRef>, Span)>,
    /// The struct or class, if it is defined in place.
    pub(crate) record: Option<Arc<Record>>,
    pub(crate) pointers: u8,
    /// The lengths of an array, the outermost first.
    pub(crate) lengths: Vec<Option<Arc<Expr>>>,
    pub(crate) is_reference: bool,
    pub(crate) is_const: bool,
    pub(crate) is_static: bool,
    pub(crate) is_auto: bool,
    /// The template's parameter that it is.
    pub(crate) generic: Option<Name>,
}

pub(crate) struct Record {
    pub(crate) name: Name,
    pub(crate) bases: Vec<Name>,
    pub(crate) fields: Vec<(Name, Variable)>,
    /// False if more than the fields decides its layout: attributes, bit-fields, bases, directives or a union.
    pub(crate) is_plain: bool,
}

pub(crate) enum Stmt {
    Expr(Expr),
    Declare(Name, Variable),
    /// A type that is defined inside a function.
    Type(Name, Arc<TypeRef>),
    /// A constructor's initializer of a member or a base class, which is the callee.
    Initialize(Call, Span),
    Block(Vec<Stmt>),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    /// One of the branches runs, as in a `switch`.
    Either(Vec<Vec<Stmt>>),
    /// Code that is compiled only if one of these macros is defined.
    Guarded(Vec<Name>, Vec<Stmt>),
    /// Code in which a failure is expected, or which did not parse cleanly. Nothing in it is blamed.
    Doubtful(Vec<Stmt>),
    While(Expr, Vec<Stmt>),
    ForEach(Expr, Expr, Vec<Stmt>),
    Return(Option<Expr>),
    Throw,
}

#[derive(Default)]
pub(crate) struct Expr {
    pub(crate) kind: ExprKind,
    pub(crate) span: Span,
}

#[derive(Default)]
pub(crate) enum ExprKind {
    /// Anything else. Its parts are evaluated for their effects.
    Other(Vec<Expr>),
    Name(Name),
    /// With the name of its type in C.
    Integer(i64, &'static str),
    Real(&'static str),
    #[default]
    Null,
    /// A string's text. The span is that of its content, without the quotes.
    String(Arc<str>),
    /// `#include "a.cl"` among strings.
    Included(Arc<str>),
    /// Adjacent literals, or the parts of an f-string.
    Concat(Vec<Expr>),
    /// A Python import, by its dotted path.
    Module(Name),
    /// With the span of the field's name.
    Field(Box<Expr>, Name, Span),
    Index(Box<Expr>, Box<Expr>),
    Call(Box<Call>),
    AddressOf(Box<Expr>),
    Dereference(Box<Expr>),
    Unary(&'static str, Box<Expr>),
    Binary(&'static str, Box<Expr>, Box<Expr>),
    /// With the operator of `+=` and its like.
    Assign(Option<&'static str>, Box<Expr>, Box<Expr>),
    /// `i++` and `i--`. The prefix forms are assignments.
    Postfix(Box<Expr>, i64),
    Conditional(Box<[Expr; 3]>),
    Cast(Arc<TypeRef>, Box<Expr>),
    SizeOf(Box<Expr>),
    SizeOfType(Arc<TypeRef>),
    List(Vec<Expr>),
    /// A dictionary, or a struct's designated initializers.
    Map(Vec<(Expr, Expr)>),
    /// The element, the target and what it ranges over.
    Comprehension(Box<[Expr; 3]>),
    /// `*args`, `**options` and `args...`.
    Spread(Box<Expr>),
    Lambda(Arc<Function>),
}

#[derive(Default)]
pub(crate) struct Call {
    /// Whether it is a construction with braces, as in `std::vector<size_t>{64}`.
    pub(crate) is_braced: bool,
    pub(crate) callee: Expr,
    pub(crate) type_arguments: Vec<(Arc<TypeRef>, Span)>,
    /// Each with its keyword, if it has one.
    pub(crate) arguments: Vec<(Option<Name>, Expr)>,
}

impl Expr {
    /// Calls `visit` for each expression that is directly inside this one.
    pub(crate) fn for_each_child<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        use ExprKind::*;
        match &self.kind {
            Other(parts) | Concat(parts) | List(parts) => parts.iter().for_each(visit),
            Field(inner, ..) | AddressOf(inner) | Dereference(inner) | Unary(_, inner) => {
                visit(inner)
            }
            Postfix(inner, _) | Cast(_, inner) | Spread(inner) => visit(inner),
            Index(left, right) | Binary(_, left, right) | Assign(_, left, right) => {
                visit(left);
                visit(right);
            }
            Conditional(parts) | Comprehension(parts) => parts.iter().for_each(visit),
            Call(call) => {
                visit(&call.callee);
                call.arguments.iter().for_each(|(_, argument)| visit(argument));
            }
            Map(pairs) => pairs.iter().for_each(|(_, value)| visit(value)),
            Name(_) | Integer(..) | Real(_) | Null | String(_) | Included(_) | Module(_) => {}
            SizeOf(_) | SizeOfType(_) | Lambda(_) => {}
        }
    }
}

impl Stmt {
    /// Calls `visit` for each outermost expression in the statement, however deep its blocks are.
    pub(crate) fn for_each_expr<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        let (exprs, blocks): (Vec<&Expr>, Vec<&Vec<Stmt>>) = match self {
            Stmt::Expr(expr) | Stmt::Return(Some(expr)) => (vec![expr], vec![]),
            Stmt::Declare(_, variable) => (variable.initializer.iter().collect(), vec![]),
            Stmt::Block(body) | Stmt::Guarded(_, body) | Stmt::Doubtful(body) => {
                (vec![], vec![body])
            }
            Stmt::If(condition, then, otherwise) => (vec![condition], vec![then, otherwise]),
            Stmt::Either(branches) => (vec![], branches.iter().collect()),
            Stmt::While(condition, body) | Stmt::ForEach(_, condition, body) => {
                (vec![condition], vec![body])
            }
            Stmt::Initialize(call, _) => (
                [&call.callee].into_iter().chain(call.arguments.iter().map(|it| &it.1)).collect(),
                vec![],
            ),
            Stmt::Type(..) | Stmt::Return(None) | Stmt::Throw => return,
        };
        exprs.into_iter().for_each(&mut *visit);
        blocks.into_iter().flatten().for_each(|it| it.for_each_expr(visit));
    }
}

/// Calls `visit` for every expression in some statements, those in lambdas too.
pub(crate) fn walk<'a>(statements: &'a [Stmt], visit: &mut dyn FnMut(&'a Expr)) {
    fn descend<'a>(expr: &'a Expr, visit: &mut dyn FnMut(&'a Expr)) {
        visit(expr);
        if let ExprKind::Lambda(function) = &expr.kind {
            walk(&function.body, visit);
        }
        expr.for_each_child(&mut |child| descend(child, visit));
    }
    statements.iter().for_each(|it| it.for_each_expr(&mut |expr| descend(expr, visit)));
}

impl Expr {
    /// The last part of the name that it calls, if it is a call.
    pub(crate) fn callee(&self) -> Option<&str> {
        let ExprKind::Call(call) = &self.kind else { return None };
        match &call.callee.kind {
            ExprKind::Name(name) | ExprKind::Field(_, name, _) => Some(last_segment(name)),
            _ => None,
        }
    }

    /// Whether it is a string that defines a macro, or an included kernel.
    pub(crate) fn is_option(&self) -> bool {
        match &self.kind {
            ExprKind::String(text) => {
                text.starts_with("-D") || text.contains(" -D") || text.contains("#define")
            }
            other => matches!(other, ExprKind::Included(_)),
        }
    }
}

/// `Kernel` of `cl::Kernel`, and `float32` of `numpy.float32`.
pub(crate) fn last_segment(path: &str) -> &str {
    path.rsplit([':', '.']).next().unwrap_or(path)
}

pub(crate) fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
