//! The typed tree: the syntax tree, and tables beside it that say what its nodes mean.

use std::ops::{Index, Range};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use syntax::tree::{ExprId, ExprKind, Tree};
use syntax::{Layered, List, Name, Preprocessed, TokenId};

use crate::types::Types;
use crate::{
    Dialect, Function, FunctionType, Record, Site, Symbol, SymbolId, SymbolKind, Type, TypeKind,
};

/// Index it with a [`SymbolId`], or with the parameters of a [`FunctionType`].
#[derive(Clone)]
pub struct Model {
    pub(crate) source: Arc<Preprocessed>,
    pub(crate) tree: Arc<Tree>,
    pub(crate) dialect: Dialect,
    pub(crate) types: Types,
    pub(crate) symbols: Layered<Symbol>,
    pub(crate) sites: Layered<Site>,
    pub(crate) functions: Layered<Function>,
    pub(crate) records: Layered<Record>,
    /// For a function, its definition or else its first prototype in `functions`; for a struct, its place in `records`.
    pub(crate) details: FxHashMap<SymbolId, u32>,
    pub(crate) exprs: Layered<Facts>,
    pub(crate) resolutions: Resolutions,
    /// Each `.` and `->`, and the type whose members may follow it.
    pub(crate) member_bases: Layered<(TokenId, Type)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Int(i128),
    Float(f64),
}

/// What a call calls.
#[derive(Clone, Copy, Debug)]
pub struct Callee {
    /// A function, a built-in one, or a variable that holds a block.
    pub symbol: SymbolId,
    /// The overload that was chosen. `None` if none fits.
    pub signature: Option<FunctionType>,
}

/// All that is known of an expression.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Facts {
    pub(crate) ty: Type,
    /// The type that its parent converts it to, or the unknown one.
    pub(crate) converted: Type,
    /// The value if `is_known`: an integer extended to 64 bits, or the bits of a double.
    pub(crate) bits: u64,
    pub(crate) is_known: bool,
    /// It is surely no constant expression. Much is neither this nor known, and that gives no errors.
    pub(crate) is_runtime: bool,
    pub(crate) category: Category,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Category {
    Value,
    Object,
    /// Components of a vector object, which have no address.
    Components,
    /// Components that are named twice, as in `v.xx`, and so cannot be written.
    RepeatedComponents,
}

impl Facts {
    pub(crate) const UNKNOWN: Facts =
        Facts { category: Category::Object, ..Facts::value(Type::UNKNOWN) };

    pub(crate) const fn value(ty: Type) -> Facts {
        Facts {
            ty,
            converted: Type::UNKNOWN,
            bits: 0,
            is_known: false,
            is_runtime: false,
            category: Category::Value,
        }
    }

    pub(crate) const fn known(ty: Type, bits: u64) -> Facts {
        Facts { bits, is_known: true, ..Facts::value(ty) }
    }

    pub(crate) const fn computed(ty: Type, is_runtime: bool) -> Facts {
        Facts { is_runtime, ..Facts::value(ty) }
    }
}

/// The symbol of each token that names one.
#[derive(Clone, Default)]
pub(crate) struct Resolutions {
    outer: Option<Arc<Resolutions>>,
    first: usize,
    own: Vec<Option<SymbolId>>,
}

impl Resolutions {
    /// Makes room for tokens, which follow any that are covered since the last freeze.
    pub(crate) fn cover(&mut self, tokens: Range<usize>) {
        if self.own.is_empty() {
            self.first = tokens.start;
        }
        self.own.resize(tokens.end - self.first, None);
    }

    #[inline]
    pub(crate) fn set(&mut self, token: TokenId, symbol: SymbolId) {
        if let Some(slot) = self.own.get_mut(token.index().wrapping_sub(self.first)) {
            *slot = Some(symbol);
        }
    }

    fn get(&self, token: TokenId) -> Option<SymbolId> {
        match self.own.get(token.index().wrapping_sub(self.first)) {
            Some(&symbol) => symbol,
            None => self.outer.as_ref()?.get(token),
        }
    }
}

impl Model {
    pub(crate) fn new(source: Arc<Preprocessed>, dialect: Dialect) -> Model {
        Model {
            source,
            tree: Arc::default(),
            dialect,
            types: Types::default(),
            symbols: Layered::default(),
            sites: Layered::default(),
            functions: Layered::default(),
            records: Layered::default(),
            details: FxHashMap::default(),
            exprs: Layered::default(),
            resolutions: Resolutions::default(),
            member_bases: Layered::default(),
        }
    }

    pub(crate) fn freeze(&mut self) {
        self.types.freeze();
        self.symbols.freeze();
        self.sites.freeze();
        self.functions.freeze();
        self.records.freeze();
        self.exprs.freeze();
        self.member_bases.freeze();
        self.resolutions.outer = Some(Arc::new(std::mem::take(&mut self.resolutions)));
    }

    /// For the model of a header's function this ends with the leading includes.
    pub fn source(&self) -> &Preprocessed {
        &self.source
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    pub fn dialect(&self) -> &Dialect {
        &self.dialect
    }

    /// Every symbol, locals and built-in types included, in the order of declaration.
    pub fn symbols(&self) -> impl DoubleEndedIterator<Item = (SymbolId, &Symbol)> {
        self.symbols.iter_from(0).map(|(index, symbol)| (SymbolId::new(index), symbol))
    }

    pub fn name(&self, symbol: SymbolId) -> &str {
        self.source.names().text(self[symbol].name)
    }

    /// The symbol that a token declares or uses. A swizzle has none.
    pub fn resolve(&self, token: TokenId) -> Option<SymbolId> {
        self.resolutions.get(token)
    }

    /// Every declaration of all but parameters, labels and local variables, in every file. A struct follows its fields.
    pub fn sites(&self) -> impl DoubleEndedIterator<Item = &Site> {
        self.sites.iter()
    }

    /// Every prototype and definition, in every file, in order.
    pub fn functions(&self) -> impl DoubleEndedIterator<Item = &Function> {
        self.functions.iter()
    }

    /// The definition of a function, or else its first prototype.
    pub fn function(&self, symbol: SymbolId) -> Option<&Function> {
        let index =
            self.details.get(&symbol).filter(|_| self[symbol].kind == SymbolKind::Function)?;
        Some(&self.functions[*index as usize])
    }

    /// The definition of a struct or union.
    pub fn record(&self, symbol: SymbolId) -> Option<&Record> {
        let index =
            self.details.get(&symbol).filter(|_| self[symbol].kind != SymbolKind::Function)?;
        Some(&self.records[*index as usize])
    }

    /// The fields that may follow a `.` after this type, in order, with those of nameless members.
    pub fn members(&self, ty: Type) -> Vec<SymbolId> {
        let TypeKind::Record(symbol) = self.kind(ty) else { return Vec::new() };
        let fields = self.record(symbol).into_iter().flat_map(|record| record.by_name.values());
        let mut members: Vec<SymbolId> = fields.map(|&(field, _)| field).collect();
        members.sort_unstable_by_key(|&field| self[field].name_token);
        members
    }

    /// The expression's own type. An object's has its qualifiers and address space, and an array is still an array.
    pub fn type_of(&self, expr: ExprId) -> Type {
        self.exprs[expr.index()].ty
    }

    /// The type to which the value is implicitly converted where it is used, if that is another. An operand of `0.5 * x`
    /// has `double` here, and a scalar beside a vector has the vector's type.
    pub fn converted_type(&self, expr: ExprId) -> Option<Type> {
        let facts = self.exprs[expr.index()];
        Some(facts.converted).filter(|&converted| !self.is_same_type(converted, facts.ty))
    }

    /// The value of a scalar constant expression, before any conversion.
    pub fn value(&self, expr: ExprId) -> Option<Value> {
        self.value_of(self.exprs[expr.index()])
    }

    pub(crate) fn value_of(&self, facts: Facts) -> Option<Value> {
        let (scalar, _) =
            self.shape(facts.ty).filter(|&(_, width)| facts.is_known && width == 1)?;
        Some(match scalar {
            _ if scalar.is_float() => Value::Float(f64::from_bits(facts.bits)),
            _ if scalar.is_unsigned() => Value::Int(facts.bits.into()),
            _ => Value::Int((facts.bits as i64).into()),
        })
    }

    /// The symbol of a name, or the field of a member access, through any parentheses.
    pub fn referent(&self, expr: ExprId) -> Option<SymbolId> {
        let expr = &self.tree[self.tree.without_parens(expr)];
        match expr.kind {
            ExprKind::Name => self.resolve(expr.range.first),
            ExprKind::Member { name, .. } => self.resolve(name?),
            _ => None,
        }
    }

    /// `None` if `call` is no call, or calls something unknown.
    pub fn callee(&self, call: ExprId) -> Option<Callee> {
        let ExprKind::Call { callee, .. } = self.tree[call].kind else { return None };
        let signature = self.signature(self.type_of(self.tree.without_parens(callee)));
        Some(Callee { symbol: self.referent(callee)?, signature })
    }

    /// Of a function or a block.
    pub fn signature(&self, ty: Type) -> Option<FunctionType> {
        let function = if let TypeKind::Block(function) = self.kind(ty) { function } else { ty };
        if let TypeKind::Function(signature) = self.kind(function) { Some(signature) } else { None }
    }

    /// The tokens that name `symbol` in this model, apart from those in the frozen headers unless `with_frozen`.
    pub(crate) fn uses(
        &self,
        is_wanted: impl Fn(SymbolId) -> bool,
        with_frozen: bool,
    ) -> Vec<TokenId> {
        let layers = self
            .resolutions
            .outer
            .as_deref()
            .filter(|_| with_frozen)
            .into_iter()
            .chain([&self.resolutions]);
        let slots = layers.flat_map(|layer| (layer.first..).zip(&layer.own));
        slots
            .filter(|(_, symbol)| symbol.is_some_and(&is_wanted))
            .map(|(index, _)| TokenId::new(index))
            .collect()
    }

    pub(crate) fn add_symbol(&mut self, symbol: Symbol) -> SymbolId {
        let id = SymbolId::new(self.symbols.push(symbol));
        if let Some(token) = symbol.name_token {
            self.resolutions.set(token, id);
        }
        id
    }

    pub(crate) fn field(&self, record: SymbolId, name: Name) -> Option<(SymbolId, u64)> {
        self.record(record)?.by_name.get(&name).copied()
    }
}

impl Index<SymbolId> for Model {
    type Output = Symbol;

    #[inline]
    fn index(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.index()]
    }
}

impl Index<List<Type>> for Model {
    type Output = [Type];

    fn index(&self, list: List<Type>) -> &[Type] {
        &self.types.lists[list]
    }
}
