//! Takes each function through the rules, and keeps from one edit to the next what cannot have changed.

use base::{DeviceInfo, Diagnostic, Severity};
use rustc_hash::FxHashMap;
use sema::{Analysis, Body, FileId, Function, Settled, SymbolId};
use syntax::TokenKind;
use syntax::tree::ExprKind;

use crate::effects::{self, Effects, Functions, HeaderFacts};
use crate::report::Report;
use crate::rules::*;
use crate::survey::{Survey, Visit};
use crate::{Rule, Settings, flow, health};

/// Remembers what the functions of a kernel's headers do, and the lints of those above the one being edited.
#[derive(Default)]
pub struct Linter {
    headers: HeaderFacts,
    saved: Option<Saved>,
}

/// A [`Pass`] as it was at the end of the settled code.
struct Saved {
    key: Key,
    lints: Vec<Diagnostic>,
    effects: FxHashMap<SymbolId, Effects>,
    spare_fuel: usize,
    usage: unused::Usage,
}

type Key = (Settled, Vec<(Rule, Option<Severity>)>, Option<DeviceInfo>);

struct Pass<'a> {
    report: Report<'a>,
    functions: Functions<'a>,
    spare_fuel: usize,
    unused: unused::Finder,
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
        let mut pass = Pass {
            report: Report::new(analysis, file, settings),
            functions: Functions::new(analysis, &mut self.headers),
            spare_fuel: flow::SPARE_FUEL,
            unused: unused::Finder::default(),
        };
        let definitions = definitions(analysis, file);
        let mut rest = &definitions[..];
        if let Some(settled) = analysis.settled().filter(|_| file == FileId::MAIN) {
            let key = (settled, settings.severities.to_vec(), settings.device.cloned());
            let above;
            (above, rest) = rest.split_at(rest.partition_point(|it| it.name_token < settled.end));
            // A mistake at the very next token casts doubt on the last function, and a second definition hides one.
            let is_disturbed = analysis.diagnostics().iter().any(|it| it.position == settled.end)
                || above.iter().any(|it| body_of(analysis, it).is_none());
            match self.saved.as_ref().filter(|it| it.key == key && !is_disturbed) {
                Some(saved) => pass.restore(saved),
                None => {
                    above.iter().for_each(|it| pass.check(it));
                    let is_closed = !is_disturbed && pass.functions.are_all_before(settled.end);
                    self.saved = is_closed.then(|| pass.save(key));
                }
            }
        }
        rest.iter().for_each(|it| pass.check(it));
        device_limit::check_constants(&mut pass.report);
        pass.unused.check_file(&mut pass.report);
        pass.report.finish()
    }
}

impl Pass<'_> {
    fn check(&mut self, function: &Function) {
        let Pass { report, functions, spare_fuel, unused } = self;
        let (analysis, file) = (report.analysis, report.file);
        let Some(body) = body_of(analysis, function) else { return };
        let is_here = analysis.source().display(function.name_token).file == file;
        let survey = Survey::of(body, |visit| check_expression(report, body, visit));
        let effects = functions.learn(body, &survey);
        let is_damaged = health::is_damaged(analysis, body);
        let is_sound =
            !is_damaged && !survey.has_unknown_names && !health::has_error(analysis, body);
        if is_here {
            device_limit::check_kernel(report, body, &survey);
            unused.check_function(report, body, &survey, is_sound);
        }
        if is_here && is_sound {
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
    }

    fn save(&self, key: Key) -> Saved {
        Saved {
            key,
            lints: self.report.lints.clone(),
            effects: self.functions.others.clone(),
            spare_fuel: self.spare_fuel,
            usage: self.unused.usage.clone(),
        }
    }

    fn restore(&mut self, saved: &Saved) {
        self.report.lints = saved.lints.clone();
        self.functions.others = saved.effects.clone();
        self.spare_fuel = saved.spare_fuel;
        self.unused.usage = saved.usage.clone();
    }
}

/// `None` for a definition that another of the same function hides.
fn body_of<'a>(analysis: &'a Analysis, function: &Function) -> Option<Body<'a>> {
    analysis.body(function.symbol).filter(|it| it.function.name_token == function.name_token)
}

/// The functions of the file, and for a header also the kernels that may call them.
fn definitions(analysis: &Analysis, file: FileId) -> Vec<&Function> {
    let (model, source) = (analysis.model(), analysis.source());
    let is_wanted = |it: &&Function| {
        let written_in = source.outermost(source[it.name_token]).file;
        it.body.is_some() && (written_in == file || it.is_kernel && written_in == FileId::MAIN)
    };
    let is_past_headers = |it: &&Function| file != FileId::MAIN || !effects::is_frozen(model, it);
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
            Some(reference::BuiltIn::WorkItem(_)) => {
                constant_index::check_dimension(report, model, &model.tree()[arguments])
            }
            // While the call is being typed, its arguments are still to come.
            Some(reference::BuiltIn::Printf)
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
