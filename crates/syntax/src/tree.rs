//! The syntax tree: `Copy` nodes in arenas. Index a [`Tree`] with any id or list of this module.
//!
//! Broken code still gives a tree, with `Error` nodes and absent names where something is missing. Expressions are at
//! most [`CHAIN`](crate::limits::CHAIN) nodes high and `else if` chains as long, so recurse with small frames, or use
//! [`Tree::walk`], which does not recurse.

mod declaration;
mod operator;
mod walk;

pub use base::{Access, AddressSpace, Scalar};
pub use declaration::*;
pub use operator::{BinaryOp, UnaryOp};
pub use walk::Node;

use crate::{Layered, List, TokenId, TokenRange};

base::define_id!(ExprId);
base::define_id!(StmtId);
base::define_id!(DeclId);
base::define_id!(TagId);

#[derive(Clone, Debug, Default)]
pub struct Tree {
    /// The declarations at file scope, in order.
    pub items: Layered<DeclId>,
    /// Children come before their parents.
    pub exprs: Layered<Expr>,
    pub stmts: Layered<Stmt>,
    pub declarations: Layered<Declaration>,
    /// Statements and declarations that were parsed with error recovery. Type errors in them are unreliable.
    pub damaged: Layered<TokenRange>,
    pub(crate) tags: Layered<Tag>,
    pub(crate) declarators: Layered<Declarator>,
    pub(crate) derivations: Layered<Derivation>,
    pub(crate) enumerators: Layered<Enumerator>,
    pub(crate) attributes: Layered<Attribute>,
    pub(crate) designators: Layered<Designator>,
    pub(crate) associations: Layered<Association>,
    pub(crate) expr_lists: Layered<ExprId>,
    pub(crate) stmt_lists: Layered<StmtId>,
    pub(crate) declaration_lists: Layered<DeclId>,
    pub(crate) token_lists: Layered<TokenId>,
}

macro_rules! arenas {
    (ids { $($id:ident $node:ident $arena:ident,)* } lists { $($item:ident $pool:ident,)* }) => {
        /// The length of each arena of a [`Tree`] at some moment.
        #[derive(Clone, Copy, Debug)]
        pub struct TreeLengths {
            items: usize,
            damaged: usize,
            $($arena: usize,)*
            $($pool: usize,)*
        }

        impl Tree {
            /// As [`Layered::freeze`], for each arena.
            pub fn freeze(&mut self) {
                self.items.freeze();
                self.damaged.freeze();
                $(self.$arena.freeze();)*
                $(self.$pool.freeze();)*
            }

            /// As [`Layered::share`], for each arena.
            pub fn share(&mut self) {
                self.items.share();
                self.damaged.share();
                $(self.$arena.share();)*
                $(self.$pool.share();)*
            }

            pub(crate) fn lengths(&self) -> TreeLengths {
                TreeLengths {
                    items: self.items.len(),
                    damaged: self.damaged.len(),
                    $($arena: self.$arena.len(),)*
                    $($pool: self.$pool.len(),)*
                }
            }

            /// This shared tree as it was when it had these lengths.
            pub fn truncated(&self, lengths: &TreeLengths) -> Tree {
                Tree {
                    items: self.items.truncated(lengths.items),
                    damaged: self.damaged.truncated(lengths.damaged),
                    $($arena: self.$arena.truncated(lengths.$arena),)*
                    $($pool: self.$pool.truncated(lengths.$pool),)*
                }
            }
        }

        $(impl std::ops::Index<$id> for Tree {
            type Output = $node;

            #[inline]
            fn index(&self, id: $id) -> &$node {
                &self.$arena[id.index()]
            }
        })*

        $(impl std::ops::Index<List<$item>> for Tree {
            type Output = [$item];

            #[inline]
            fn index(&self, list: List<$item>) -> &[$item] {
                &self.$pool[list]
            }
        })*
    };
}

arenas! {
    ids { ExprId Expr exprs, StmtId Stmt stmts, DeclId Declaration declarations, TagId Tag tags, }
    lists {
        Declarator declarators, Derivation derivations, Enumerator enumerators, Attribute attributes,
        Designator designators, Association associations,
        ExprId expr_lists, StmtId stmt_lists, DeclId declaration_lists, TokenId token_lists,
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub range: TokenRange,
    pub(crate) height: u32,
}

/// A literal's or a name's text is that of the node's first token. An infix operator follows its left operand's last.
#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    Error,
    Name,
    Number,
    Character,
    /// One or more adjacent literals.
    String,
    Bool(bool),
    Paren(ExprId),
    Unary {
        op: UnaryOp,
        operand: ExprId,
    },
    Binary {
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
    },
    /// `=`, or with `op` a compound assignment.
    Assign {
        op: Option<BinaryOp>,
        target: ExprId,
        value: ExprId,
    },
    /// `then` is absent in GNU's `a ?: b`.
    Conditional {
        condition: ExprId,
        then: Option<ExprId>,
        otherwise: ExprId,
    },
    /// The comma operator, with all its operands.
    Comma(List<ExprId>),
    Call {
        callee: ExprId,
        arguments: List<ExprId>,
    },
    Index {
        base: ExprId,
        index: ExprId,
    },
    /// A field or a swizzle.
    Member {
        base: ExprId,
        is_arrow: bool,
        name: Option<TokenId>,
    },
    Cast {
        ty: DeclId,
        operand: ExprId,
    },
    /// `(float4)(a, b, c, d)`, and with one element a cast to a vector type.
    VectorLiteral {
        ty: DeclId,
        elements: List<ExprId>,
    },
    /// `(type){ ... }`
    CompoundLiteral {
        ty: DeclId,
        list: ExprId,
    },
    /// `{ a, b }`
    InitializerList(List<ExprId>),
    /// `.x[2] = value`, in an initializer list.
    Designated {
        designators: List<Designator>,
        value: ExprId,
    },
    /// Its operand is not evaluated, and may be a `Type`.
    Query {
        op: Query,
        operand: ExprId,
    },
    /// A type as the operand of `sizeof`, of `typeof`, of an attribute or of a `__builtin_` function.
    Type(DeclId),
    /// `__builtin_offsetof(type, field.path[1])`
    OffsetOf {
        ty: DeclId,
        path: List<Designator>,
    },
    /// `_Generic(operand, type: value, ...)`
    Selection {
        operand: ExprId,
        associations: List<Association>,
    },
    /// GNU's `({ ... })`.
    Statements(StmtId),
    /// `^(parameters) { ... }`
    Block {
        parameters: List<DeclId>,
        body: StmtId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    SizeOf,
    AlignOf,
    VecStep,
}

#[derive(Clone, Copy, Debug)]
pub enum Designator {
    /// `dot` is the token before the name.
    Field { dot: TokenId, name: Option<TokenId> },
    /// `[first]`, or GNU's `[first ... last]`.
    Index { first: ExprId, last: Option<ExprId> },
}

#[derive(Clone, Copy, Debug)]
pub struct Association {
    /// `None` for `default`.
    pub ty: Option<DeclId>,
    pub value: ExprId,
}

#[derive(Clone, Copy, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub range: TokenRange,
}

/// Labels are statements of their own, before the one that they mark. Where one statement is expected, the two are put
/// in a `Block` without braces.
#[derive(Clone, Copy, Debug)]
pub enum StmtKind {
    Empty,
    Expr(ExprId),
    Declaration(DeclId),
    Block(List<StmtId>),
    If {
        condition: ExprId,
        then: StmtId,
        otherwise: Option<StmtId>,
    },
    While {
        condition: ExprId,
        body: StmtId,
    },
    DoWhile {
        body: StmtId,
        condition: ExprId,
    },
    For {
        start: Option<StmtId>,
        condition: Option<ExprId>,
        step: Option<ExprId>,
        body: StmtId,
    },
    Switch {
        value: ExprId,
        body: StmtId,
    },
    /// `case first:`, or GNU's `case first ... last:`.
    Case {
        first: ExprId,
        last: Option<ExprId>,
    },
    Default,
    Label(TokenId),
    Goto(Option<TokenId>),
    Break,
    Continue,
    Return(Option<ExprId>),
    /// Inline assembly. It writes the outputs and reads the inputs.
    Asm {
        outputs: List<ExprId>,
        inputs: List<ExprId>,
    },
}

impl Tree {
    pub fn without_parens(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Paren(inner) = self[expr].kind {
            expr = inner;
        }
        expr
    }

    /// The parameters, if the declarator declares a function.
    pub fn parameters(&self, declarator: &Declarator) -> Option<&[DeclId]> {
        match self[declarator.derivations].last()? {
            Derivation::Function { parameters, .. } => Some(&self[*parameters]),
            _ => None,
        }
    }
}
