//! The nodes of declarations.

use base::{Access, AddressSpace, Scalar};

use super::{DeclId, ExprId, StmtId, TagId};
use crate::{List, TokenId, TokenRange};

/// A declaration or a function's definition. A parameter and a type name are declarations with one declarator.
#[derive(Clone, Copy, Debug)]
pub struct Declaration {
    pub specifiers: Specifiers,
    pub declarators: List<Declarator>,
    pub body: Option<FunctionBody>,
    pub range: TokenRange,
}

#[derive(Clone, Copy, Debug)]
pub enum FunctionBody {
    Parsed(StmtId),
    /// The braces of a skipped body, for a later [`parse_body`](crate::parse::parse_body).
    Deferred(TokenRange),
}

#[derive(Clone, Copy, Debug)]
pub struct Specifiers {
    pub base: BaseType,
    pub qualifiers: Qualifiers,
    pub storage: Option<Storage>,
    pub is_inline: bool,
    pub is_kernel: bool,
    pub is_pipe: bool,
    pub attributes: List<Attribute>,
    /// Undeclared words beside the type: most likely macros that are not defined.
    pub unknown_words: List<TokenId>,
    /// Where there are none, the token that stands in their place.
    pub range: TokenRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Typedef,
    Extern,
    Static,
    Auto,
    Register,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BaseType {
    Missing,
    /// An error that has been reported, or a type that is not modelled, such as `_Complex float`.
    Unknown,
    Void,
    Scalar(Scalar),
    /// A typedef's name, declared or not.
    Named(TokenId),
    Tag(TagId),
    TypeOf(ExprId),
    /// `__auto_type`
    Inferred,
    /// The declaration is `_Static_assert(condition, ...)`, and has no declarators.
    StaticAssert(ExprId),
}

/// In order of rank, with each unsigned type after its signed one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    pub address_space: Option<AddressSpace>,
    pub access: Option<Access>,
}

#[derive(Clone, Copy, Debug)]
pub struct Declarator {
    pub name: Option<TokenId>,
    /// In the order in which they apply to the base type: `*a[2]` is a pointer, then an array.
    pub derivations: List<Derivation>,
    pub attributes: List<Attribute>,
    pub bit_width: Option<ExprId>,
    pub initializer: Option<ExprId>,
    /// With the initializer.
    pub range: TokenRange,
}

#[derive(Clone, Copy, Debug)]
pub enum Derivation {
    Pointer(Qualifiers),
    /// `^`
    Block(Qualifiers),
    Array(Option<ExprId>),
    /// `(void)` has no parameters.
    Function {
        parameters: List<DeclId>,
        is_variadic: bool,
        /// In an old-style (K&R) definition, `f(a, b) int a, b; {`, the names in the parentheses, one for each
        /// parameter. Otherwise empty.
        identifier_list: List<TokenId>,
    },
}

/// One item of `__attribute__((...))`, or `_Alignas(...)`.
#[derive(Clone, Copy, Debug)]
pub struct Attribute {
    pub name: TokenId,
    pub arguments: List<ExprId>,
}

/// `struct`, `union` or `enum`, with a name, a body or both.
#[derive(Clone, Copy, Debug)]
pub struct Tag {
    pub kind: TagKind,
    pub name: Option<TokenId>,
    pub body: Option<TagBody>,
    pub attributes: List<Attribute>,
    pub range: TokenRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TagKind {
    Struct,
    Union,
    Enum,
}

#[derive(Clone, Copy, Debug)]
pub enum TagBody {
    Fields(List<DeclId>),
    Enumerators { underlying: Option<DeclId>, enumerators: List<Enumerator> },
}

#[derive(Clone, Copy, Debug)]
pub struct Enumerator {
    pub name: TokenId,
    pub value: Option<ExprId>,
}
