//! Merges a compiler's diagnostics with those of the front end and the lints.

use base::{Code, DiagnosticSource, Rule};
use project::{Diagnostic, FileRange, Note};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BuildOutcome {
    Passed,
    Failed,
    /// The compiler crashed or was stopped, and so neither accepted nor rejected the text.
    Faulted,
}

/// Adds a compiler's diagnostics to ours. The compiler is authoritative: where it accepts the text the front end's
/// errors are dropped, and an error that both find is reported once, in the front end's words and then the compiler's.
/// Lints stay, in place of the warnings that repeat them.
pub(crate) fn merge(
    ours: &[Diagnostic],
    theirs: impl Iterator<Item = Diagnostic>,
    compiler: &str,
    outcome: BuildOutcome,
) -> Vec<Diagnostic> {
    let source = DiagnosticSource::Compiler(compiler.into());
    let mut theirs: Vec<Diagnostic> =
        theirs.map(|it| Diagnostic { source: source.clone(), ..it }).collect();
    let mut merged = Vec::new();
    for diagnostic in ours {
        if let Some(rule) = diagnostic.rule() {
            let repeats = |other: &Diagnostic| repeats_lint(rule, diagnostic, other);
            theirs.retain(|it| it.is_error() || !repeats(it));
            // With `-Werror` the compiler's is the one that counts.
            merged.extend((!theirs.iter().any(repeats)).then(|| diagnostic.clone()));
            continue;
        }
        let is_front_ends = diagnostic.source == DiagnosticSource::FrontEnd;
        if is_front_ends && outcome == BuildOutcome::Passed && diagnostic.is_error() {
            continue;
        }
        let candidates =
            theirs.iter().enumerate().filter(|_| is_front_ends && outcome != BuildOutcome::Faulted);
        match candidates.filter_map(|(index, it)| Some((distance(diagnostic, it)?, index))).min() {
            Some((_, index)) => {
                let same = theirs.remove(index);
                merged.push(combine(diagnostic, same, &mut theirs));
            }
            None => merged.push(diagnostic.clone()),
        }
    }
    merged.extend(theirs);
    merged
}

/// For an error in a header, the copy that is shown on the kernel's include line.
pub fn at_include(diagnostic: &Diagnostic) -> Option<Diagnostic> {
    let Diagnostic { message, span, included_at, .. } = diagnostic;
    Some(Diagnostic {
        span: included_at.clone().filter(|_| diagnostic.is_error())?,
        included_at: None,
        message: format!("In {}:{}: {message}", span.file.name(), span.start().line + 1),
        notes: vec![Note { span: span.clone(), message: message.clone() }],
        ..diagnostic.clone()
    })
}

/// Whether a compiler's diagnostic says what the lint does. The phrases are clang's and NVIDIA's.
fn repeats_lint(rule: Rule, lint: &Diagnostic, theirs: &Diagnostic) -> bool {
    let phrases: &[&str] = match rule {
        Rule::DoublePromotion => &["double precision", "floating-point precision"],
        Rule::VectorCastComma => &["comma operator", "result unused", "has no effect"],
        Rule::ConstantIndex => &["array index", "subscript out of range"],
        Rule::PrintfFormat => &["format", "conversion", "modifier", "data argument"],
        Rule::Uninitialized => &["uninitialized", "before its value is set"],
        Rule::Unused => &[
            "unused variable",
            "unused parameter",
            "unused function",
            "set but",
            "never referenced",
        ],
        _ => &[],
    };
    phrases.iter().any(|it| theirs.message.contains(it))
        && lint.span.file == theirs.span.file
        && (lint.span.start().line..=lint.span.end().line).contains(&theirs.span.start().line)
}

/// The lines and the bytes between two diagnostics, if they can be about the same error.
fn distance(ours: &Diagnostic, theirs: &Diagnostic) -> Option<(u32, usize)> {
    let (here, there) = (&ours.span, &theirs.span);
    let lines = here.start().line.abs_diff(there.start().line);
    // Parsers differ on whether a missing token belongs before or after a line break.
    let is_near =
        lines <= u32::from(ours.code == Code::Syntax) || here.range.contains(&there.range.start);
    let is_alike = here.file == there.file && ours.severity == theirs.severity;
    (is_alike && is_near).then(|| (lines, here.range.start.abs_diff(there.range.start)))
}

/// One diagnostic from ours and the compiler's. The compiler's follow-up errors are taken out of `others`.
fn combine(ours: &Diagnostic, mut same: Diagnostic, others: &mut Vec<Diagnostic>) -> Diagnostic {
    if matches!(ours.code, Code::UnknownName | Code::UnknownType) {
        // One missing `-D` is one diagnostic, however often the name is used.
        let is_repeat = |other: &mut Diagnostic| {
            other.message == same.message && other.span.file == same.span.file
        };
        let repeats: Vec<Diagnostic> = others.extract_if(.., is_repeat).collect();
        same.notes.extend(
            repeats
                .into_iter()
                .map(|it| Note { span: it.span, message: "also used here".to_owned() }),
        );
    }
    if let Some(keyword) = ours.subject.as_ref().filter(|_| ours.code == Code::Syntax) {
        // To a compiler, each use of a name that is a keyword is another syntax error.
        others.retain(|it| it.span.file != same.span.file || !uses_as_name(&it.span, keyword));
    }
    Diagnostic {
        message: format!("{}\n{}", ours.message, same.message),
        span: if same.span.range.is_empty() { ours.span.clone() } else { same.span },
        // PoCL prints no notes.
        notes: if same.notes.is_empty() { ours.notes.clone() } else { same.notes },
        included_at: same.included_at,
        source: same.source,
        ..ours.clone()
    }
}

/// Whether the line of `at` has the keyword before something other than a word.
fn uses_as_name(at: &FileRange, keyword: &str) -> bool {
    let line = &at.file.text()[at.file.line_range(at.start().line)];
    let tokens: Vec<_> = syntax::lexer::lex(line).collect();
    tokens
        .windows(2)
        .any(|pair| pair[0].text(line) == keyword && pair[1].kind != syntax::TokenKind::Identifier)
}

/// The start of a range, as reports have it.
pub fn location(place: &project::FileRange) -> protocol::runs::Location {
    let (file, start) = (place.file.path().display().to_string(), place.start());
    protocol::runs::Location { file, line: start.line + 1, column: start.column + 1 }
}
