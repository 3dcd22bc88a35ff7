//! Checks a host file against its kernels.
//!
//! One call may be evaluated many times, from different callers, and its kernel may be one of several. It is reported
//! only if it is wrong for every kernel that it is known to get.

mod argument;
mod launch;
mod layout;
mod numbering;
mod runs;

use std::sync::Arc;

use base::{Code, DiagnosticSource, Mismatch, Severity};
use project::{Diagnostic, FileRange, Note, SourceFile};
use rustc_hash::FxHashMap;
use workspace::signature::Interface;

use crate::{Linker, ast::Span, link::UnknownName, symbols::FileIndex};

/// A mismatch, before it has a place in a file.
pub(crate) struct Finding {
    mismatch: Mismatch,
    severity: Severity,
    span: Span,
    message: String,
    /// The kernel's side of it.
    note: Option<Note>,
}

impl Finding {
    /// The driver refuses the call.
    fn error(mismatch: Mismatch, span: Span, message: String) -> Finding {
        Finding { mismatch, severity: Severity::Error, span, message, note: None }
    }

    /// The driver takes the call, but the kernel does not get what was meant.
    fn warning(mismatch: Mismatch, span: Span, message: String) -> Finding {
        Finding { severity: Severity::Warning, ..Finding::error(mismatch, span, message) }
    }

    /// Points to a parameter, or with `None` to the kernel.
    fn at(self, kernel: &Interface, parameter: Option<usize>) -> Finding {
        let signature = &kernel.signature;
        let note = match parameter.and_then(|it| Some((it, kernel.parameters.get(it)?))) {
            Some((index, it)) => Note {
                span: it.place.clone(),
                message: format!("Parameter {index} of `{}`.", signature.name),
            },
            None => Note {
                span: signature.place.clone(),
                message: format!("`{}` is defined here.", signature.name),
            },
        };
        Finding { note: Some(note), ..self }
    }
}

impl Linker<'_> {
    pub fn diagnostics(&mut self, file: &SourceFile) -> Vec<Diagnostic> {
        let Some(file) = self.index.position_of(file) else { return Vec::new() };
        let mut diagnostics = self.unknown_names(file);
        let uses = numbering::Uses::new(self.index);
        let runs = self.runs(file);
        let mut findings = self.wrong_arguments(file, &runs, &uses);
        let wrong = findings
            .iter()
            .filter(|it| it.0.mismatch == Mismatch::Index)
            .filter_map(|it| it.1)
            .collect();
        findings.extend(self.numbering(file, &runs, &uses, &wrong));
        findings.extend(self.wrong_launches(file).into_iter().map(|it| (it, None)));
        for (finding, kernel) in findings {
            let fixes = kernel.map(|it| self.renumbering(it, &uses)).unwrap_or_default();
            diagnostics.extend(self.diagnostic(finding).map(|it| Diagnostic { fixes, ..it }));
        }
        diagnostics.retain(|it| !is_silenced(it));
        diagnostics.sort_by_key(|it| (it.span.range.start, it.code.name()));
        diagnostics.dedup_by(|a, b| (&a.span, a.code) == (&b.span, b.code));
        diagnostics
    }

    fn diagnostic(&self, finding: Finding) -> Option<Diagnostic> {
        Some(Diagnostic {
            code: Code::Host(finding.mismatch),
            source: DiagnosticSource::Project,
            notes: Vec::from_iter(finding.note),
            ..Diagnostic::new(finding.severity, self.index.place(finding.span)?, finding.message)
        })
    }

    fn unknown_names(&mut self, file: FileIndex) -> Vec<Diagnostic> {
        let index = self.index;
        // One name may be tried in several programs.
        let mut by_span: FxHashMap<Span, Option<Diagnostic>> = FxHashMap::default();
        for function in &index.functions {
            for (kernel, is_doubtful) in &function.facts.kernels {
                let spans: Vec<Span> = kernel
                    .name
                    .variants()
                    .iter()
                    .filter_map(|it| it.first_span())
                    .filter(|it| index.file_of(*it) == Some(file))
                    .collect();
                for span in spans.into_iter().filter(|_| !is_doubtful) {
                    let resolution = self.resolve(kernel, function.file);
                    match resolution.unknown_names.iter().find(|it| it.span == span) {
                        Some(unknown) => {
                            let diagnostic = self.unknown_name(unknown, &resolution.choices);
                            by_span.entry(span).or_insert(diagnostic);
                        }
                        None if resolution
                            .targets
                            .iter()
                            .any(|it| it.signature.name == index.text(span)) =>
                        {
                            _ = by_span.insert(span, None)
                        }
                        None => {}
                    }
                }
            }
        }
        by_span.into_values().flatten().collect()
    }

    fn unknown_name(
        &self,
        unknown: &UnknownName,
        choices: &[Arc<Interface>],
    ) -> Option<Diagnostic> {
        const MAX_LISTED: usize = 5;
        let UnknownName { name, span, nearest, source } = unknown;
        let mut message = match source
            .as_ref()
            .filter(|it| it.string.is_none())
            .and_then(|it| it.path.file_name())
        {
            Some(file) => format!("{} has no kernel `{name}`.", file.display()),
            None if choices.is_empty() => format!("No kernel of this workspace is named `{name}`."),
            None => format!("The program has no kernel `{name}`."),
        };
        let names: Vec<String> =
            choices.iter().map(|it| format!("`{}`", it.signature.name)).collect();
        match nearest {
            Some(nearest) => message += &format!(" Did you mean `{nearest}`?"),
            None if (1..=MAX_LISTED).contains(&names.len()) => {
                message += &format!(" It has {}.", names.join(", "))
            }
            None => {}
        }
        let finding = Finding::error(Mismatch::Name, *span, message);
        let meant = choices.iter().find(|it| Some(&it.signature.name) == nearest.as_ref());
        let mut diagnostic = self.diagnostic(match meant {
            Some(meant) => finding.at(meant, None),
            None => finding,
        })?;
        let editable =
            Some(diagnostic.span.clone()).filter(|it| it.text() == name && it.file.is_exact());
        nearest.iter().for_each(|it| {
            _ = diagnostic.add_fix(format!("Change to `{it}`"), editable.clone(), it)
        });
        Some(diagnostic)
    }

    /// Each with the id of its kernel, if it has just one.
    fn wrong_arguments(
        &self,
        file: FileIndex,
        runs: &[runs::Run<'_>],
        uses: &numbering::Uses<'_>,
    ) -> Vec<(Finding, Option<u64>)> {
        // `None` once the site has been right for some kernel.
        let mut by_site: FxHashMap<Span, Option<(Finding, Option<u64>)>> = FxHashMap::default();
        for run in runs {
            let findings = run.findings(uses.converts(&run.arguments[0].kernel));
            for (argument, finding) in run.arguments.iter().zip(findings) {
                match finding.map(|it| (it, numbering::id_of(&argument.kernel))) {
                    Some(found) => _ = by_site.entry(argument.site).or_insert(Some(found)),
                    None => _ = by_site.insert(argument.site, None),
                }
            }
        }
        let arguments = self.index.functions.iter().flat_map(|it| &it.facts.arguments);
        for argument in arguments.filter(|it| self.index.file_of(it.site) == Some(file)) {
            let written = argument.data_span.map_or("", |it| self.index.text(it));
            if let Some(finding) = argument::by_itself(argument, written) {
                by_site.entry(argument.site).or_default().get_or_insert((finding, None));
            }
        }
        by_site.into_values().flatten().collect()
    }
}

/// By `opencl-ignore` and its code, in a comment on its line or on the line above.
fn is_silenced(diagnostic: &Diagnostic) -> bool {
    let FileRange { file, .. } = &diagnostic.span;
    let line = diagnostic.span.start().line;
    let has_comment = |line: u32, must_be_alone: bool| {
        let text = file.text()[file.line_range(line)].trim_start();
        let names = text
            .split_once("opencl-ignore")
            .map(|it| it.1)
            .filter(|_| !must_be_alone || text.starts_with(['/', '#']));
        names
            .zip(diagnostic.code.name())
            .is_some_and(|(names, code)| names.split([' ', ',', ':']).any(|it| it == code))
    };
    has_comment(line, false) || line > 0 && has_comment(line - 1, true)
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
