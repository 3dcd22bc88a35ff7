//! The typed tree: the syntax tree, and tables beside it that say what its nodes mean.

mod display;
mod layout;
mod type_query;

use std::ops::Index;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use syntax::tree::{Association, ExprId, ExprKind, Tree};
use syntax::{Layered, List, Name, Preprocessed, TokenId, TokenRange};

use crate::types::Types;
use crate::{
    Dialect, Function, FunctionType, Record, Site, Symbol, SymbolId, SymbolKind, Type, TypeKind,
    Value,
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
    details: FxHashMap<SymbolId, u32>,
    /// Every change to `details`, with the earlier value.
    details_undo_log: Layered<(SymbolId, Option<u32>)>,
    pub(crate) exprs: Layered<ExprInfo>,
    pub(crate) resolutions: Resolutions,
    /// Each `.` and `->`, and the type whose members may follow it.
    pub(crate) member_bases: Layered<(TokenId, Type)>,
}

/// What a call calls.
#[derive(Clone, Copy, Debug)]
pub struct Callee {
    /// A function, a built-in one, or a variable that holds a block.
    pub symbol: SymbolId,
    /// The overload that was chosen. `None` if none fits.
    pub signature: Option<FunctionType>,
}

/// The type, value category and constant value of an expression.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ExprInfo {
    pub(crate) ty: Type,
    /// The type that its parent converts it to, or the unknown one.
    pub(crate) converted: Type,
    /// The value if `is_known`: an integer extended to 64 bits, or the bits of a double.
    pub(crate) bits: u64,
    pub(crate) is_known: bool,
    /// The expression is certainly not constant. One that is neither this nor `is_known` gives no errors.
    pub(crate) is_runtime: bool,
    pub(crate) category: Category,
    /// For an element of an aggregate's initializer list, the offset of the part that it initializes. For the value
    /// that a `_Generic` selects, 0. Otherwise [`NOT_PLACED`].
    pub(crate) placement: u32,
}

pub(crate) const NOT_PLACED: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Category {
    Rvalue,
    Lvalue,
    /// Components of a vector lvalue, which have no address.
    Components,
    /// Components that are named twice, as in `v.xx`, and so cannot be written.
    RepeatedComponents,
}

impl ExprInfo {
    pub(crate) const UNKNOWN: ExprInfo =
        ExprInfo { category: Category::Lvalue, ..ExprInfo::value(Type::UNKNOWN) };

    pub(crate) const fn value(ty: Type) -> ExprInfo {
        ExprInfo {
            ty,
            converted: Type::UNKNOWN,
            bits: 0,
            is_known: false,
            is_runtime: false,
            category: Category::Rvalue,
            placement: NOT_PLACED,
        }
    }

    pub(crate) const fn known(ty: Type, bits: u64) -> ExprInfo {
        ExprInfo { bits, is_known: true, ..ExprInfo::value(ty) }
    }

    pub(crate) const fn computed(ty: Type, is_runtime: bool) -> ExprInfo {
        ExprInfo { is_runtime, ..ExprInfo::value(ty) }
    }
}

/// The symbol of each token that names one.
#[derive(Clone, Default)]
pub(crate) struct Resolutions {
    by_token: Layered<Option<SymbolId>>,
    /// In the model of a deferred body: the index of its first token, and the symbols from there on.
    deferred: (usize, Vec<Option<SymbolId>>),
}

impl Resolutions {
    /// Makes room for the tokens up to `end`.
    pub(crate) fn extend_to(&mut self, end: usize) {
        self.by_token.push_list(std::iter::repeat_n(None, end - self.by_token.len()));
    }

    /// Makes room for a deferred body, whose tokens are among the shared ones.
    pub(crate) fn cover_deferred(&mut self, braces: TokenRange) {
        self.deferred =
            (braces.first.index(), vec![None; braces.last.index() + 1 - braces.first.index()]);
    }

    #[inline]
    pub(crate) fn set(&mut self, token: TokenId, symbol: SymbolId) {
        let (first, deferred) = &mut self.deferred;
        let slot = self
            .by_token
            .get_mut(token.index())
            .or_else(|| deferred.get_mut(token.index().wrapping_sub(*first)));
        if let Some(slot) = slot {
            *slot = Some(symbol);
        }
    }

    fn get(&self, token: TokenId) -> Option<SymbolId> {
        match self.deferred.1.get(token.index().wrapping_sub(self.deferred.0)) {
            Some(&symbol) => symbol,
            None => (token.index() < self.by_token.len()).then(|| self.by_token[token.index()])?,
        }
    }
}

/// The length of each arena that the checker fills, at some moment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ModelLengths {
    pub(crate) symbols: usize,
    sites: usize,
    pub(crate) functions: usize,
    records: usize,
    details: usize,
    member_bases: usize,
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
            details_undo_log: Layered::default(),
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
        self.details_undo_log.freeze();
        self.resolutions.by_token.freeze();
    }

    /// As [`Layered::share`], for each arena.
    pub(crate) fn share(&mut self) {
        self.types.freeze();
        self.symbols.share();
        self.sites.share();
        self.functions.share();
        self.records.share();
        self.exprs.share();
        self.member_bases.share();
        self.details_undo_log.share();
        self.resolutions.by_token.share();
    }

    pub(crate) fn lengths(&self) -> ModelLengths {
        ModelLengths {
            symbols: self.symbols.len(),
            sites: self.sites.len(),
            functions: self.functions.len(),
            records: self.records.len(),
            details: self.details_undo_log.len(),
            member_bases: self.member_bases.len(),
        }
    }

    /// This shared model as it was before the token `first`, when it had these lengths and this tree. Types that were
    /// made later stay, as nothing refers to them.
    pub(crate) fn truncated(&self, lengths: &ModelLengths, tree: Tree, first: TokenId) -> Model {
        let mut details = self.details.clone();
        for (_, &(symbol, previous)) in self.details_undo_log.iter_from(lengths.details).rev() {
            match previous {
                Some(index) => details.insert(symbol, index),
                None => details.remove(&symbol),
            };
        }
        Model {
            source: self.source.clone(),
            dialect: self.dialect,
            types: self.types.clone(),
            symbols: self.symbols.truncated(lengths.symbols),
            sites: self.sites.truncated(lengths.sites),
            functions: self.functions.truncated(lengths.functions),
            records: self.records.truncated(lengths.records),
            details,
            details_undo_log: self.details_undo_log.truncated(lengths.details),
            exprs: self.exprs.truncated(tree.exprs.len()),
            resolutions: Resolutions {
                by_token: self.resolutions.by_token.truncated(first.index()),
                ..Resolutions::default()
            },
            member_bases: self.member_bases.truncated(lengths.member_bases),
            tree: Arc::new(tree),
        }
    }

    /// Ties a function or a struct to its place in `functions` or `records`.
    pub(crate) fn set_details(&mut self, symbol: SymbolId, index: usize) {
        let previous = self.details.insert(symbol, index as u32);
        self.details_undo_log.push((symbol, previous));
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

    /// The [`sites`](Self::sites) from this index on.
    pub fn sites_from(&self, first: usize) -> impl Iterator<Item = &Site> {
        self.sites.iter_from(first).map(|(_, site)| site)
    }

    /// How many sites are in the leading includes.
    pub fn frozen_site_count(&self) -> usize {
        self.sites.frozen_len()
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

    /// The type to which the value is implicitly converted where it is used, if that is another. An operand of `0.5 *
    /// x` has `double` here, and a scalar beside a vector has the vector's type.
    pub fn converted_type(&self, expr: ExprId) -> Option<Type> {
        let facts = self.exprs[expr.index()];
        Some(facts.converted).filter(|&converted| !self.is_same_type(converted, facts.ty))
    }

    /// The part of an array, struct or union that an element of its initializer list initializes: its offset in
    /// bytes, and its type. Of a designated element, give the value. `None` for one beyond the end.
    pub fn initialized_part(&self, element: ExprId) -> Option<(u64, Type)> {
        let ExprInfo { placement, ty, converted, .. } = self.exprs[element.index()];
        let ty = if converted == Type::UNKNOWN { ty } else { converted };
        (placement != NOT_PLACED).then_some((placement.into(), ty))
    }

    /// The value that a `_Generic` selects.
    pub fn selected(&self, associations: List<Association>) -> Option<ExprId> {
        let mut values = self.tree[associations].iter().map(|it| it.value);
        values.find(|it| self.exprs[it.index()].placement != NOT_PLACED)
    }

    /// The offset in bytes of a struct's or a union's member, which may lie in a nameless one.
    pub fn offset_of(&self, whole: Type, field: SymbolId) -> Option<u64> {
        let TypeKind::Record(record) = self.kind(whole) else { return None };
        self.field(record, self[field].name).map(|it| it.1)
    }

    /// The value of a scalar constant expression, before any conversion.
    pub fn value(&self, expr: ExprId) -> Option<Value> {
        self.value_of(self.exprs[expr.index()])
    }

    pub(crate) fn value_of(&self, facts: ExprInfo) -> Option<Value> {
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

    /// The signature of a function or block type.
    pub fn signature(&self, ty: Type) -> Option<FunctionType> {
        let function = if let TypeKind::Block(function) = self.kind(ty) { function } else { ty };
        if let TypeKind::Function(signature) = self.kind(function) { Some(signature) } else { None }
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
