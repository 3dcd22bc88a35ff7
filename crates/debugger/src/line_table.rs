//! The statements of a kernel by their lines: where a step ends, and where a breakpoint goes.

use std::{iter, path::Path};

use ir::{FunctionId, TokenRange};
use project::{FileRange, Position};
use rustc_hash::FxHashSet;
use simulator::{Launch, Module, Site};
use workspace::Unit;

pub(crate) struct LineTable {
    /// Those that the kernel can reach, by their sites.
    statements: Vec<Statement>,
    /// For each site, whether a step ends before it.
    is_step_end: Vec<bool>,
    /// Each function that the kernel can reach, from its name to its closing brace.
    functions: Vec<(FunctionId, FileRange)>,
}

pub(crate) struct Statement {
    pub(crate) site: Site,
    pub(crate) kind: ir::Statement,
    pub(crate) function: FunctionId,
    pub(crate) place: FileRange,
    pub(crate) start: Position,
}

impl LineTable {
    pub(crate) fn new(unit: &Unit, launch: &Launch) -> LineTable {
        let module = launch.module();
        let reachable = module.program().reachable_from(launch.function());
        let statement = |site: Site| {
            let (kind, function) = (module.statement_at(site)?, module.function_at(site));
            reachable.binary_search(&function).ok()?;
            let place = place_of(unit, module, site);
            Some(Statement { site, kind, function, start: place.start(), place })
        };
        let statements = (0..module.site_count() as Site).filter_map(statement).collect();
        let extent = |&id: &FunctionId| {
            let first = module.program()[id].name_range.first;
            (id, place_in(unit, module, id, TokenRange { first, last: closing_brace(module, id) }))
        };
        let functions = reachable.iter().map(extent).collect();
        let mut table = LineTable { statements, is_step_end: Vec::new(), functions };
        table.is_step_end = table.step_ends(unit, module);
        table
    }

    /// A step ends at a statement that can follow one on another line. It also ends once in each turn of a `for` that
    /// is written on one line.
    fn step_ends(&self, unit: &Unit, module: &Module) -> Vec<bool> {
        let mut is_end = vec![false; module.site_count()];
        for function in self.statements.chunk_by(|a, b| a.function == b.function) {
            is_end[function[0].site as usize] = true;
        }
        for statement in &self.statements {
            let is_written =
                unit.analysis.source()[module.range(statement.site).first].expansion.is_none();
            is_end[statement.site as usize] |=
                statement.kind == ir::Statement::LoopStep && is_written;
            let (mut pending, mut seen) = (vec![statement.site + 1], FxHashSet::default());
            while let Some(site) = pending.pop() {
                match self.at(site) {
                    Some(next) => is_end[site as usize] |= !next.shares_line_with(statement),
                    None => pending
                        .extend(module.successors(site).into_iter().filter(|it| seen.insert(*it))),
                }
            }
        }
        is_end
    }

    fn at(&self, site: Site) -> Option<&Statement> {
        self.statements
            .binary_search_by_key(&site, |it| it.site)
            .ok()
            .map(|it| &self.statements[it])
    }

    #[inline]
    pub(crate) fn is_step_end(&self, site: Site) -> bool {
        self.is_step_end[site as usize]
    }

    pub(crate) fn in_file<'a>(&'a self, identity: &Path) -> impl Iterator<Item = &'a Statement> {
        self.statements.iter().filter(move |it| it.place.file.identity() == identity)
    }

    /// The statements of the line that a breakpoint on `line` belongs to: that line, the start of the statement that
    /// it continues, or the next with any code. A line in a macro may be in several functions, and each has a list.
    pub(crate) fn near(&self, identity: &Path, line: u32) -> Vec<Vec<&Statement>> {
        let has_line = |place: &FileRange| (place.start().line..=place.end().line).contains(&line);
        let in_function = |id: FunctionId| {
            let all = Vec::from_iter(self.in_file(identity).filter(|it| it.function == id));
            let lines = || all.iter().map(|it| it.start.line);
            let continued =
                all.iter().filter(|it| has_line(&it.place)).map(|it| it.start.line).max();
            // A file that is included in a body has statements, though the function begins in another.
            let is_inside = self.functions.iter().any(|(function, extent)| {
                *function == id && (extent.file.identity() != identity || has_line(extent))
            });
            let chosen = continued.or(lines().filter(|it| is_inside && *it > line).min())?;
            Some(all.into_iter().filter(|it| it.start.line == chosen).collect())
        };
        let mut functions = Vec::from_iter(self.in_file(identity).map(|it| it.function));
        functions.dedup();
        functions.into_iter().filter_map(in_function).collect()
    }

    /// The first statement of each function of this name.
    pub(crate) fn entries(&self, module: &Module, name: &str) -> Vec<Vec<&Statement>> {
        let functions = self.statements.chunk_by(|a, b| a.function == b.function);
        let named = functions.filter(|it| module.program()[it[0].function].name == name);
        named.map(|it| vec![&it[0]]).collect()
    }
}

impl Statement {
    fn shares_line_with(&self, other: &Statement) -> bool {
        self.start.line == other.start.line && self.place.file.is_same_file(&other.place.file)
    }
}

/// Where the debugger shows an operation.
pub(crate) fn place_of(unit: &Unit, module: &Module, site: Site) -> FileRange {
    place_in(unit, module, module.function_at(site), module.range(site))
}

/// Code from a macro is shown at the macro's call. But if a macro supplies the whole function, its statements are shown
/// in the macro's definition, as they would else all be on one line.
fn place_in(unit: &Unit, module: &Module, function: FunctionId, range: TokenRange) -> FileRange {
    let source = unit.analysis.source();
    let in_definition = source[closing_brace(module, function)].expansion.and_then(|call| {
        let mut spans = source.tokens(range).iter().filter_map(|token| {
            let mut callers = iter::successors(Some(*token), |it| Some(source[it.expansion?].name));
            callers.find(|it| it.expansion == Some(call)).map(|it| source.token_spelling(it))
        });
        let first = spans.next()?;
        unit.place(spans.next_back().map_or(first, |last| first.cover(last)))
    });
    in_definition.unwrap_or_else(|| unit.place_of_tokens(range))
}

fn closing_brace(module: &Module, function: FunctionId) -> base::TokenId {
    module.program()[function]
        .blocks
        .last()
        .expect("a function has the block that returns")
        .range
        .last
}
