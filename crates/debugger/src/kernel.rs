//! One step of a run: its launch, and the source that the launch was compiled from.

use std::{cell::RefCell, rc::Rc};

use base::TokenId;
use ir::{FunctionId, TokenRange};
use project::FileRange;
use rustc_hash::FxHashMap;
use sema::{Analysis, Model, SymbolId};
use simulator::{Launch, Module, Site};
use syntax::tree::ExprId;
use workspace::Unit;

use crate::line_table::LineTable;

/// The expressions that are kept compiled. Each has registers for a whole group.
const CACHE_SIZE: usize = 256;

/// The error says what is wrong with the text.
type Compiled = Result<Rc<Expression>, String>;

pub struct Kernel {
    pub(crate) unit: Unit,
    analysis: Analysis,
    pub(crate) model: Rc<Model>,
    pub(crate) launch: Launch,
    pub(crate) lines: LineTable,
    expressions: RefCell<FxHashMap<(Site, String), Compiled>>,
}

/// An expression that is compiled for one place in a kernel.
pub(crate) struct Expression {
    pub(crate) model: Rc<Model>,
    pub(crate) root: ExprId,
    pub(crate) code: simulator::Expression,
    /// The function's own names that it uses.
    pub(crate) locals: Vec<SymbolId>,
}

impl Kernel {
    /// The launch's module was [lowered for debugging](ir::lower_for_debugging) from `analysis`, which is the unit's
    /// [without deferred bodies](Analysis::without_deferred_bodies).
    pub fn new(unit: Unit, analysis: Analysis, launch: Launch) -> Kernel {
        let (model, lines) = (Rc::new(analysis.model().clone()), LineTable::new(&unit, &launch));
        Kernel { unit, analysis, model, launch, lines, expressions: RefCell::default() }
    }

    pub fn name(&self) -> &str {
        &self.function(self.launch.function()).name
    }

    pub fn launch(&self) -> &Launch {
        &self.launch
    }

    pub(crate) fn module(&self) -> &Module {
        self.launch.module()
    }

    pub(crate) fn function(&self, id: FunctionId) -> &ir::Function {
        &self.module().program()[id]
    }

    /// The token whose scope an operation is in.
    pub(crate) fn position(&self, site: Site) -> TokenId {
        self.module().range(site).first
    }

    /// Where a finding shows these tokens.
    pub(crate) fn place(&self, range: TokenRange) -> FileRange {
        self.unit.place_of_tokens(range)
    }

    pub(crate) fn compile(&self, site: Site, text: &str) -> Compiled {
        let mut cache = self.expressions.borrow_mut();
        if cache.len() > CACHE_SIZE {
            // A breakpoint holds its own.
            cache.clear();
        }
        let compile = || self.compile_anew(site, text).map(Rc::new);
        cache.entry((site, text.to_owned())).or_insert_with(compile).clone()
    }

    fn compile_anew(&self, site: Site, text: &str) -> Result<Expression, String> {
        let typed = self.analysis.expression_at(self.position(site), text)?;
        let frame = self.module().function_at(site);
        let code = ir::lower_expression(&self.analysis, &typed, self.module().program(), frame)
            .and_then(|it| simulator::Expression::new(it, &self.launch, frame))
            .map_err(|what| format!("The debugger cannot evaluate {what}."))?;
        let named = typed.symbols();
        let bindings = self.function(frame).bindings.iter().map(|it| it.0);
        let locals = bindings.filter(|it| named.contains(it)).collect();
        Ok(Expression { model: Rc::new(typed.model), root: typed.root, code, locals })
    }
}
