//! The names that stay the same from one keystroke to the next, packed so that a scan touches little memory.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use sema::{Analysis, SymbolId};
use syntax::MacroId;

use crate::fuzzy::Letters;

pub(super) struct BuiltInFunction {
    pub(super) name: &'static str,
    pub(super) needs: reference::Needs,
    pub(super) function: &'static reference::Function,
}

/// Items with the letters of their names.
pub(super) struct Index<T> {
    letters: Vec<Letters>,
    items: Vec<T>,
}

/// What a file's leading includes declare.
pub(super) struct Headers {
    prefix: Option<u64>,
    /// The symbol of each declaration site.
    pub(super) symbols: Index<SymbolId>,
    pub(super) macros: Index<MacroId>,
}

pub(super) static BUILT_IN_FUNCTIONS: LazyLock<Index<BuiltInFunction>> = LazyLock::new(|| {
    let entry = |function: &'static reference::Function| BuiltInFunction {
        name: function.name(),
        needs: function.stated_needs(),
        function,
    };
    Index::new(reference::functions().iter().map(|function| (function.name(), entry(function))))
});

impl<T> Index<T> {
    fn new<'a>(items: impl Iterator<Item = (&'a str, T)>) -> Index<T> {
        let (letters, items) = items.map(|(name, item)| (Letters::of(name), item)).unzip();
        Index { letters, items }
    }

    pub(super) fn len(&self) -> usize {
        self.items.len()
    }

    /// Every item that matches the typed prefix, and a few false positives.
    pub(super) fn candidates(&self, typed: &str) -> impl Iterator<Item = &T> + use<'_, T> {
        let typed = Letters::typed(typed);
        self.letters
            .iter()
            .zip(&self.items)
            .filter(move |(letters, _)| letters.may_fit(typed))
            .map(|(_, item)| item)
    }
}

impl Headers {
    /// Only the last one is cached, as the user types in one file at a time.
    pub(super) fn of(analysis: &Analysis) -> Arc<Headers> {
        static LAST: Mutex<Option<Arc<Headers>>> = Mutex::new(None);
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|headers| headers.prefix != analysis.prefix_id());
        last.get_or_insert_with(|| Arc::new(Headers::new(analysis))).clone()
    }

    fn new(analysis: &Analysis) -> Headers {
        let (model, source) = (analysis.model(), analysis.source());
        let sites = model.sites().take(model.frozen_site_count());
        let macros = source.macros().take(source.frozen_macro_count());
        Headers {
            prefix: analysis.prefix_id(),
            symbols: Index::new(sites.map(|site| (model.name(site.symbol), site.symbol))),
            macros: Index::new(
                macros.map(|(id, definition)| (source.names().text(definition.name), id)),
            ),
        }
    }
}
