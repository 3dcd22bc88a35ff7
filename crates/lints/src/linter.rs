//! Runs the rules on each function, and caches the results across edits.

mod body_edit;

use std::ops::Range;

use base::{DeviceInfo, Diagnostic};
use reference::BuiltIn;
use sema::{Analysis, Body, FileId, Function};
use syntax::tree::ExprKind;
use syntax::{TokenId, TokenKind};

use crate::report::Report;
use crate::rules::*;
use crate::silence::Silenced;
use crate::survey::{Survey, Visit};
use crate::{Settings, health};

/// Caches each function's diagnostics from the last analysis.
#[derive(Default)]
pub struct Linter {
    cached: Option<CachedPass>,
}

/// A finished pass over a main file.
struct CachedPass {
    analysis: u64,
    device: Option<DeviceInfo>,
    /// The diagnostics before any is silenced or dropped.
    diagnostics: Vec<Diagnostic>,
    functions: Vec<FunctionResult>,
    statics: unused::Statics,
    silenced: Silenced,
}

/// What linting one function gave.
struct FunctionResult {
    name_token: TokenId,
    /// Indices into the pass's diagnostics.
    diagnostics: Range<usize>,
    usage: unused::Usage,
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
        let mut report = Report::new(analysis, file, settings);
        let functions: Vec<FunctionResult> = definitions(analysis, file)
            .into_iter()
            .filter_map(|it| check_function(&mut report, it))
            .collect();
        device_limit::check_constants(&mut report);
        let statics = unused::Statics::find(&mut report, functions.iter().map(|it| &it.usage));
        let diagnostics = report.diagnostics.clone();
        // Code with an error may be a call that is half typed.
        if functions.iter().all(|it| it.usage.is_error_free) && analysis.diagnostics().is_empty() {
            report.diagnostics.extend_from_slice(&statics.uncalled);
        }
        let silenced = Silenced::of(&analysis.source().file(file).text);
        let shown = report.finish(&silenced);
        let (analysis, device) = (analysis.id(), settings.device.cloned());
        let cached = CachedPass { analysis, device, diagnostics, functions, statics, silenced };
        self.cached = (file == FileId::MAIN).then_some(cached);
        shown
    }
}

/// `None` for a definition that another of the same function hides.
fn check_function(report: &mut Report<'_>, function: &Function) -> Option<FunctionResult> {
    let (analysis, first_lint) = (report.analysis, report.diagnostics.len());
    let body = analysis
        .body(function.symbol)
        .filter(|it| it.function.name_token == function.name_token)?;
    let is_here = analysis.source().display(function.name_token).file == report.file;
    let survey = Survey::of(body, |visit| check_expression(report, body, visit));
    let is_error_free = !health::is_damaged(analysis, body)
        && !survey.has_unknown_names
        && !health::has_error(analysis, body);
    if is_here {
        device_limit::check_kernel(report, body, &survey);
        bool_buffer::check(report, body);
    }
    if is_here && is_error_free {
        unused::check_variables(report, body, &survey);
        uninitialized::check(report, body, &survey);
    }
    Some(FunctionResult {
        name_token: function.name_token,
        diagnostics: first_lint..report.diagnostics.len(),
        usage: unused::Usage::of(body, &survey, is_error_free),
    })
}

/// The functions of the file, and for a header also the kernels that may call them.
pub(crate) fn definitions(analysis: &Analysis, file: FileId) -> Vec<&Function> {
    let (model, source) = (analysis.model(), analysis.source());
    let is_wanted = |function: &&Function| {
        let written_in = source.outermost(source[function.name_token]).file;
        function.body.is_some()
            && (written_in == file || function.is_kernel && written_in == FileId::MAIN)
    };
    // The leading includes stay the same from one edit to the next.
    let is_past_headers = |it: &&Function| {
        file != FileId::MAIN || it.declaration.index() >= model.tree().declarations.frozen_len()
    };
    let mut functions: Vec<&Function> =
        model.functions().rev().take_while(is_past_headers).filter(is_wanted).collect();
    functions.reverse();
    functions
}

fn check_expression(report: &mut Report<'_>, Body { model, .. }: Body<'_>, visit: Visit) {
    double_promotion::check(report, model, visit);
    narrow_product::check(report, model, visit);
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
