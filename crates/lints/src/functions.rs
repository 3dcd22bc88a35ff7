//! Computes and caches the transitive [`Effects`] of each function.
//!
//! A deferred body is not parsed for this: scanning its tokens for the names of callees is enough.

use rustc_hash::{FxHashMap, FxHashSet};
use sema::{Analysis, Body, Function, Model, SymbolId};
use syntax::tree::FunctionBody;
use syntax::{Name, TokenKind, TokenRange};

use crate::built_in;
use crate::effects::Effects;
use crate::survey::Survey;

const MAX_CALL_DEPTH: usize = 64;

/// Cached results for the functions of a kernel's leading includes.
#[derive(Default)]
pub(crate) struct HeaderCache {
    prefix: Option<u64>,
    effects: FxHashMap<SymbolId, Effects>,
    by_name: Option<FxHashMap<Name, Vec<SymbolId>>>,
}

pub(crate) struct Functions<'a> {
    pub(crate) analysis: &'a Analysis,
    headers: &'a mut HeaderCache,
    /// The effects computed in this pass.
    pub(crate) computed: FxHashMap<SymbolId, Effects>,
    /// The effects from an earlier pass, and the first symbol for which they are not valid.
    pub(crate) known: Option<(&'a FxHashMap<SymbolId, Effects>, SymbolId)>,
    /// The functions that some other function calls.
    pub(crate) called: FxHashSet<SymbolId>,
    /// The functions whose bodies a trace read, or would have read if they were smaller or had no error.
    pub(crate) inlined: FxHashSet<SymbolId>,
    depth: usize,
    /// The current function calls one that the main file may define, so its effects cannot be cached across edits.
    calls_main_file: bool,
}

/// Whether the function is in the leading includes, which stay the same from one edit to the next.
pub(crate) fn is_frozen(model: &Model, function: &Function) -> bool {
    function.declaration.index() < model.tree().declarations.frozen_len()
}

impl<'a> Functions<'a> {
    pub(crate) fn new(analysis: &'a Analysis, headers: &'a mut HeaderCache) -> Functions<'a> {
        let prefix = analysis.prefix_id();
        if prefix.is_none() || headers.prefix != prefix {
            *headers = HeaderCache { prefix, ..HeaderCache::default() };
        }
        Functions {
            analysis,
            headers,
            computed: FxHashMap::default(),
            known: None,
            called: FxHashSet::default(),
            inlined: FxHashSet::default(),
            depth: 0,
            calls_main_file: false,
        }
    }

    /// Records and returns the transitive effects of a function that has just been surveyed.
    pub(crate) fn record(&mut self, body: Body<'_>, survey: &Survey) -> Effects {
        let symbol = body.function.symbol;
        self.computed.insert(symbol, survey.effects);
        let effects =
            survey.callees.iter().fold(survey.effects, |all, &it| all | self.of_callee(it));
        self.computed.insert(symbol, effects);
        effects
    }

    fn of_callee(&mut self, symbol: SymbolId) -> Effects {
        self.called.insert(symbol);
        let effects = self.effects(symbol);
        self.calls_main_file |= !self.headers.effects.contains_key(&symbol);
        effects
    }

    pub(crate) fn effects(&mut self, symbol: SymbolId) -> Effects {
        let earlier = || self.known.filter(|(_, end)| symbol < *end)?.0.get(&symbol);
        if let Some(&known) = self
            .computed
            .get(&symbol)
            .or_else(earlier)
            .or_else(|| self.headers.effects.get(&symbol))
        {
            return known;
        }
        let model = self.analysis.model();
        let Some(function) = model.function(symbol).filter(|_| self.depth < MAX_CALL_DEPTH) else {
            return Effects::OPAQUE;
        };
        self.depth += 1;
        let caller_calls_main_file = std::mem::take(&mut self.calls_main_file);
        let effects = match function.body {
            None => Effects::OPAQUE,
            Some(FunctionBody::Parsed(root)) => {
                let body = Body { model, function, root };
                self.record(body, &Survey::of(body, |_| {}))
            }
            Some(FunctionBody::Deferred(braces)) => {
                // This placeholder terminates recursive calls.
                self.computed.insert(symbol, Effects::empty());
                self.scan(braces)
            }
        };
        self.depth -= 1;
        self.computed.insert(symbol, effects);
        if is_frozen(model, function) && function.body.is_some() && !self.calls_main_file {
            self.headers.effects.insert(symbol, effects);
        }
        self.calls_main_file = caller_calls_main_file;
        effects
    }

    fn scan(&mut self, braces: TokenRange) -> Effects {
        let source = self.analysis.source();
        let calls = source
            .tokens(braces)
            .windows(2)
            .filter(|it| it[1].kind == TokenKind::OpenParen && it[0].kind.is_word());
        let mut names: Vec<Name> = calls.map(|it| it[0].name).collect();
        names.sort_unstable();
        names.dedup();
        let mut effects = Effects::empty();
        for name in names {
            effects |=
                built_in::id(source.names().text(name)).map_or(Effects::empty(), Effects::of);
            for symbol in self.named(name) {
                effects |= self.of_callee(symbol);
            }
        }
        effects
    }

    fn named(&mut self, name: Name) -> Vec<SymbolId> {
        let model = self.analysis.model();
        let by_name = self.headers.by_name.get_or_insert_with(|| {
            let mut by_name: FxHashMap<Name, Vec<SymbolId>> = FxHashMap::default();
            for function in model.functions().take_while(|it| is_frozen(model, it)) {
                by_name.entry(model[function.symbol].name).or_default().push(function.symbol);
            }
            by_name
        });
        by_name.get(&name).cloned().unwrap_or_default()
    }
}
