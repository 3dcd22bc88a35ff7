//! The names that a workspace declares.
//!
//! They come from each file's text alone, in all its branches: analysing a thousand kernels would take
//! too long. So a name that a macro makes is not among them.

use std::cmp::Reverse;
use std::ops::Range;

use syntax::declarations::{self, Locals};

use crate::{Kind, fuzzy};

/// Small, as a server keeps the symbols of every file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name: Box<str>,
    pub kind: Kind,
    pub container: Option<Box<str>>,
    pub range: Range<u32>,
    pub is_definition: bool,
}

pub fn symbols(text: &str) -> Vec<Symbol> {
    let declared = declarations::declarations(text, Locals::Skip);
    let name = |it: &declarations::Declared| Box::from(&text[it.name.clone()]);
    let symbol = |declaration: &declarations::Declared| Symbol {
        name: name(declaration),
        kind: declaration.kind,
        container: declaration.parent.map(|it| name(&declared[it])),
        range: declaration.name.start as u32..declaration.name.end as u32,
        is_definition: declaration.is_definition,
    };
    declared.iter().filter(|it| it.scope.is_none()).map(symbol).collect()
}

/// The `limit` best matches, each with the caller's handle for its file.
pub fn search<'a, File>(
    symbols: impl Iterator<Item = (File, &'a Symbol)>,
    query: &str,
    limit: usize,
) -> Vec<(File, &'a Symbol)> {
    let query = query.trim();
    let rank = |(file, symbol): (File, &'a Symbol)| {
        let fit = fuzzy::fit(query, &symbol.name)?;
        let weight = (symbol.name.len() == query.len(), Reverse(fit), symbol.kind == Kind::Kernel);
        let lesser = (symbol.kind == Kind::Field, !symbol.is_definition, symbol.name.len());
        Some(((Reverse(weight), lesser), (file, symbol)))
    };
    let mut found: Vec<_> = symbols.filter_map(rank).collect();
    found.sort_by_key(|it| it.0);
    found.into_iter().take(limit).map(|it| it.1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_matches_come_first() {
        let all = symbols(
            "void gauss_blur(int blur_local); struct S { int blurred; }; void blur();
            #ifdef OFF
            kernel void blur_rows() { int blur_step; }
            #endif
            int sharpen;",
        );
        let found = |limit| -> Vec<&str> {
            search(all.iter().map(|it| ((), it)), "blur", limit)
                .iter()
                .map(|it| &*it.1.name)
                .collect()
        };
        assert_eq!(found(9), ["blur", "blur_rows", "blurred", "gauss_blur"]);
        assert_eq!(found(1), ["blur"]);
    }
}
