//! The handle by which types, other symbols and the model refer to a symbol.

base::define_id! {
    /// All the declarations of one function, variable or tag share one symbol. Overloads do not.
    SymbolId
}
