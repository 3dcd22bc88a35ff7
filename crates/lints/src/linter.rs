//! Runs the rules on each function, and caches the results across edits.

mod body_edit;

use std::ops::Range;

use base::{DeviceInfo, Diagnostic};
use reference::BuiltIn;
use rustc_hash::{FxHashMap, FxHashSet};
use sema::{Analysis, Body, FileId, Function, SymbolId};
use syntax::tree::ExprKind;
use syntax::{TokenId, TokenKind};

use crate::effects::Effects;
use crate::functions::{Functions, HeaderCache, is_frozen};
use crate::report::Report;
use crate::rules::*;
use crate::silence::Silenced;
use crate::survey::{Survey, Visit};
use crate::{Settings, flow, health};

/// Caches the effects of the headers' functions, and each function's diagnostics from the last analysis.
#[derive(Default)]
pub struct Linter {
    headers: HeaderCache,
    cached: Option<CachedPass>,
}

/// A finished [`Pass`] over a main file.
struct CachedPass {
    analysis: u64,
    device: Option<DeviceInfo>,
    /// The diagnostics before any is silenced or dropped.
    diagnostics: Vec<Diagnostic>,
    functions: Vec<FunctionResult>,
    /// As in [`Functions`].
    effects: FxHashMap<SymbolId, Effects>,
    called: FxHashSet<SymbolId>,
    inlined: FxHashSet<SymbolId>,
    statics: unused::Statics,
    silenced: Silenced,
}

/// What linting one function gave.
struct FunctionResult {
    name_token: TokenId,
    /// Indices into the pass's diagnostics.
    diagnostics: Range<usize>,
    effects: Effects,
    /// The spare fuel before and after the function.
    spare_fuel: Range<usize>,
    usage: unused::Usage,
}

struct Pass<'a> {
    report: Report<'a>,
    functions: Functions<'a>,
    spare_fuel: usize,
}

impl Linter {
    /// The lints of one file of the analysis, in the order of its text.
    pub fn lint(
        &mut self,
        analysis: &Analysis,
        file: FileId,
        settings: &Settings<'_>,
    ) -> Vec<Diagnostic> {
        if analysis.model().dialect().is_cpp {
            return Vec::new();
        }
        let mut pass = Pass::new(analysis, file, settings, &mut self.headers);
        let functions: Vec<FunctionResult> =
            definitions(analysis, file).into_iter().filter_map(|it| pass.check(it)).collect();
        device_limit::check_constants(&mut pass.report);
        let statics = unused::Statics::find(&mut pass.report, functions.iter().map(|it| &it.usage));
        let diagnostics = pass.report.diagnostics.clone();
        // Code with an error may be a call that is half typed.
        if functions.iter().all(|it| it.usage.is_error_free) && analysis.diagnostics().is_empty() {
            pass.report.diagnostics.extend_from_slice(&statics.uncalled);
        }
        let silenced = Silenced::of(&analysis.source().file(file).text);
        let shown = pass.report.finish(&silenced);
        let (Functions { computed: effects, called, inlined, .. }, device) =
            (pass.functions, settings.device.cloned());
        let cached = CachedPass {
            analysis: analysis.id(),
            device,
            diagnostics,
            functions,
            effects,
            called,
            inlined,
            statics,
            silenced,
        };
        self.cached = (file == FileId::MAIN).then_some(cached);
        shown
    }
}

impl<'a> Pass<'a> {
    fn new(
        analysis: &'a Analysis,
        file: FileId,
        settings: &'a Settings<'a>,
        headers: &'a mut HeaderCache,
    ) -> Pass<'a> {
        Pass {
            report: Report::new(analysis, file, settings),
            functions: Functions::new(analysis, headers),
            spare_fuel: flow::SPARE_FUEL,
        }
    }

    /// `None` for a definition that another of the same function hides.
    fn check(&mut self, function: &Function) -> Option<FunctionResult> {
        let Pass { report, functions, spare_fuel } = self;
        let (analysis, file) = (report.analysis, report.file);
        let (first_lint, fuel_before) = (report.diagnostics.len(), *spare_fuel);
        let body = analysis
            .body(function.symbol)
            .filter(|it| it.function.name_token == function.name_token)?;
        let is_here = analysis.source().display(function.name_token).file == file;
        let survey = Survey::of(body, |visit| check_expression(report, body, visit));
        let effects = functions.record(body, &survey);
        let is_damaged = health::is_damaged(analysis, body);
        let is_error_free =
            !is_damaged && !survey.has_unknown_names && !health::has_error(analysis, body);
        if is_here {
            device_limit::check_kernel(report, body, &survey);
        }
        if is_here && is_error_free {
            unused::check_variables(report, body, &survey);
            uninitialized::check(report, body, &survey);
        }
        let may_race =
            function.is_kernel && effects.contains(Effects::UPDATES | Effects::WORK_ITEM_DEPENDENT);
        if !is_damaged
            && (may_race || effects.intersects(Effects::SYNCHRONIZES | Effects::USES_LOCAL))
        {
            let mut trace = flow::trace(body, effects, functions, spare_fuel);
            divergent_barrier::check(report, &mut trace);
            if !health::is_ill_formed(analysis, body) {
                missing_barrier::check(report, &mut trace);
            }
            if may_race {
                racy_update::check(report, &mut trace);
            }
        }
        Some(FunctionResult {
            name_token: function.name_token,
            diagnostics: first_lint..report.diagnostics.len(),
            effects,
            spare_fuel: fuel_before..*spare_fuel,
            usage: unused::Usage::of(body, &survey, is_error_free),
        })
    }
}

/// The functions of the file, and for a header also the kernels that may call them.
fn definitions(analysis: &Analysis, file: FileId) -> Vec<&Function> {
    let (model, source) = (analysis.model(), analysis.source());
    let is_wanted = |function: &&Function| {
        let written_in = source.outermost(source[function.name_token]).file;
        function.body.is_some()
            && (written_in == file || function.is_kernel && written_in == FileId::MAIN)
    };
    let is_past_headers = |it: &&Function| file != FileId::MAIN || !is_frozen(model, it);
    let mut functions: Vec<&Function> =
        model.functions().rev().take_while(is_past_headers).filter(is_wanted).collect();
    functions.reverse();
    functions
}

fn check_expression(report: &mut Report<'_>, Body { model, .. }: Body<'_>, visit: Visit) {
    double_promotion::check(report, model, visit);
    match model.tree()[visit.expr].kind {
        ExprKind::Paren(_) => vector_cast_comma::check(report, model, visit),
        ExprKind::Index { base, index } => {
            constant_index::check_index(report, model, visit, base, index)
        }
        ExprKind::Call { arguments, .. } => match visit.built_in {
            Some(BuiltIn::WorkItem(_)) => {
                constant_index::check_dimension(report, model, &model.tree()[arguments])
            }
            // While the call is being typed, its arguments are still to come.
            Some(BuiltIn::Printf)
                if model.source()[model.tree()[visit.expr].range.last].kind
                    == TokenKind::CloseParen =>
            {
                printf_format::check(report, model, &model.tree()[arguments])
            }
            _ => {}
        },
        _ => {}
    }
}
