//! The things that names stand for.

use rustc_hash::FxHashMap;
use syntax::declarations::Kind;
use syntax::tree::{DeclId, ExprId, FunctionBody, Storage};
use syntax::{Name, TokenId, TokenRange};

use crate::{Layout, SymbolId, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Symbol {
    /// `Name::EMPTY` if it has none.
    pub name: Name,
    pub kind: SymbolKind,
    /// A variable's type has its address space, written or not. A typedef's type prints as the typedef's name: see
    /// [`Model::aliased`](crate::Model::aliased).
    pub ty: Type,
    /// The name in the first declaration. `None` for a built-in, or when there is no name.
    pub name_token: Option<TokenId>,
    /// The whole of the first declaration. `None` for a built-in.
    pub range: Option<TokenRange>,
    /// The function of a local, the struct of a field, the enum of an enumerator.
    pub container: Option<SymbolId>,
    /// The last token that can see the symbol. `None` at file scope.
    pub scope_end: Option<TokenId>,
    pub storage: Option<Storage>,
    pub is_kernel: bool,
    pub initializer: Option<ExprId>,
    /// Of an enumerator, or of a scalar that is `const` or `constant` and has a constant initializer.
    pub value: Option<Value>,
    /// 0 for built-ins, 1 at file scope, and one more for each block.
    pub(crate) depth: u16,
    pub(crate) is_overloadable: bool,
    /// Whether a built-in function has the same name.
    pub(crate) hides_built_in: bool,
    /// Whether an enum has its body, or a variable its initializer.
    pub(crate) is_defined: bool,
    /// Whether reading it is surely no constant expression.
    pub(crate) is_runtime: bool,
    /// An earlier function of the same name.
    pub(crate) previous_overload: Option<SymbolId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SymbolKind {
    Variable,
    Parameter,
    Function,
    /// `reference::function` of its name describes it. Each model makes its own symbol on first use.
    BuiltInFunction,
    Typedef,
    /// Also a C++ class.
    Struct,
    Union,
    Enum,
    Enumerator,
    Field,
    Label,
    /// Only in C++.
    Namespace,
}

impl Symbol {
    pub(crate) fn new(name: Name, kind: SymbolKind, ty: Type) -> Symbol {
        Symbol {
            name,
            kind,
            ty,
            name_token: None,
            range: None,
            container: None,
            scope_end: None,
            storage: None,
            is_kernel: false,
            initializer: None,
            value: None,
            depth: 0,
            is_overloadable: false,
            hides_built_in: false,
            is_defined: false,
            is_runtime: false,
            previous_overload: None,
        }
    }

    pub fn is_built_in(&self) -> bool {
        self.range.is_none()
    }

    /// Whether it is a parameter or declared inside a function.
    pub fn is_local(&self) -> bool {
        self.scope_end.is_some()
    }
}

/// One declaration of a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub symbol: SymbolId,
    /// The name, or the first token where there is none.
    pub name_token: TokenId,
    /// The whole declaration, with any body.
    pub range: TokenRange,
    pub is_definition: bool,
}

/// A function's prototype or definition.
#[derive(Clone, Debug)]
pub struct Function {
    pub symbol: SymbolId,
    pub name_token: TokenId,
    pub declaration: DeclId,
    /// One for each parameter, named or not.
    pub parameters: Vec<SymbolId>,
    /// [`Analysis::body`](crate::Analysis::body) gives it whether it is deferred or not.
    pub body: Option<FunctionBody>,
    pub is_kernel: bool,
    /// `reqd_work_group_size`, with the attribute's name, when its arguments are constants.
    pub required_work_group_size: Option<([u64; 3], TokenId)>,
}

/// The definition of a struct or union.
#[derive(Clone, Debug)]
pub struct Record {
    pub is_union: bool,
    /// In order. A nameless struct or union inside is one field.
    pub fields: Vec<Field>,
    /// `None` if the size of a field is not known. The offsets then mean nothing.
    pub layout: Option<Layout>,
    /// Each field and its offset, with those of nameless members.
    pub(crate) by_name: FxHashMap<Name, (SymbolId, u64)>,
}

/// In bytes on the device.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub symbol: SymbolId,
    pub offset: u64,
    pub size: u64,
    /// Up to the next field, or to the end.
    pub padding_after: u64,
}

impl From<&Symbol> for Kind {
    fn from(symbol: &Symbol) -> Kind {
        match symbol.kind {
            SymbolKind::Function if symbol.is_kernel => Kind::Kernel,
            SymbolKind::Function | SymbolKind::BuiltInFunction => Kind::Function,
            SymbolKind::Variable => Kind::Variable,
            SymbolKind::Parameter => Kind::Parameter,
            SymbolKind::Typedef => Kind::Typedef,
            SymbolKind::Struct => Kind::Struct,
            SymbolKind::Union => Kind::Union,
            SymbolKind::Enum => Kind::Enum,
            SymbolKind::Enumerator => Kind::Enumerator,
            SymbolKind::Field => Kind::Field,
            SymbolKind::Label => Kind::Label,
            SymbolKind::Namespace => Kind::Namespace,
        }
    }
}
