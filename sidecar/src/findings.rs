//! One list of problems from all who judge a kernel.

use std::sync::Arc;

use driver::Outcome;
use project::{Note, Place, Problem, Severity, SourceFile};
use sema::Code;

use crate::unit::lint;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Finding {
    pub(crate) problem: Problem,
    pub(crate) judge: Judge,
    /// The kind of mistake. Scripts rely on these names.
    pub(crate) code: Option<&'static str>,
    /// The unknown name, or the missing header.
    pub(crate) subject: Option<String>,
    pub(crate) fixes: Vec<Fix>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Judge {
    /// A mistake in the options or the project's files.
    Project,
    FrontEnd,
    Lint(lints::Rule),
    /// The driver of the device with this name.
    Device(Arc<str>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Fix {
    pub(crate) title: String,
    /// Each place with its new text.
    pub(crate) edits: Vec<(Place, String)>,
}

impl Finding {
    pub(crate) fn new(problem: Problem, judge: Judge) -> Finding {
        Finding { problem, judge, code: None, subject: None, fixes: Vec::new() }
    }

    pub(crate) fn is_lint(&self) -> bool {
        matches!(self.judge, Judge::Lint(_))
    }

    pub(crate) fn has_code(&self, codes: &[Code]) -> bool {
        codes.iter().any(|it| self.code == Some(it.as_str()))
    }

    /// Whether it lies in, or is reached from, this very revision of a file.
    pub(crate) fn is_about(&self, file: &SourceFile) -> bool {
        let Problem { place, included_at, .. } = &self.problem;
        *place.file == *file || included_at.as_ref().is_some_and(|it| *it.file == *file)
    }

    /// The copy of an error in a header that is shown on the kernel's include line.
    pub(crate) fn at_include(&self) -> Option<Finding> {
        let Problem { severity, message, place, included_at, .. } = &self.problem;
        let at = included_at.clone().filter(|_| *severity == Severity::Error)?;
        let summary = format!("In {}:{}: {message}", place.file.name(), place.start().line + 1);
        let notes = vec![Note { place: place.clone(), message: message.clone() }];
        Some(Finding { problem: Problem { notes, ..Problem::error(at, summary) }, ..self.clone() })
    }
}

impl Judge {
    /// The name, cut so that it leaves room for the message in an editor's list of problems.
    pub(crate) fn short_name(&self) -> String {
        const LONGEST: usize = 24;
        let name = self.name();
        if name.len() <= LONGEST {
            return name.to_owned();
        }
        let start = &name[..name.floor_char_boundary(LONGEST)];
        format!("{}…", start.rsplit_once([' ', '-']).map_or(start, |it| it.0))
    }

    /// What a diagnostic gives as its source.
    pub(crate) fn name(&self) -> &str {
        match self {
            Judge::Device(name) => name,
            _ => "opencl",
        }
    }
}

/// Adds a driver's problems to what was found without it. The driver has the last word: where it
/// accepts the text the front end's errors go, and a mistake that both find is told once, in the
/// front end's words and then the driver's. Lints stay, in place of the warnings that repeat them.
pub(crate) fn merge(
    ours: &[Finding],
    theirs: impl Iterator<Item = Problem>,
    device: &str,
    outcome: Outcome,
) -> Vec<Finding> {
    let judge = Judge::Device(device.into());
    let mut theirs: Vec<Finding> = theirs.map(|it| Finding::new(it, judge.clone())).collect();
    let mut merged = Vec::new();
    for finding in ours {
        if let Judge::Lint(rule) = finding.judge {
            let repeats = |it: &Finding| lint::is_repeated(rule, &finding.problem, &it.problem);
            theirs.retain(|it| it.problem.severity == Severity::Error || !repeats(it));
            // With `-Werror` the driver's is the one that counts.
            merged.extend((!theirs.iter().any(repeats)).then(|| finding.clone()));
            continue;
        }
        let is_front_ends = finding.judge == Judge::FrontEnd;
        if is_front_ends
            && outcome == Outcome::Passed
            && finding.problem.severity == Severity::Error
        {
            continue;
        }
        let candidates =
            theirs.iter().enumerate().filter(|_| is_front_ends && outcome != Outcome::Faulted);
        match candidates
            .filter_map(|(index, it)| Some((distance(finding, &it.problem)?, index)))
            .min()
        {
            Some((_, index)) => {
                let same = theirs.remove(index);
                merged.push(combine(finding, same, &mut theirs));
            }
            None => merged.push(finding.clone()),
        }
    }
    merged.extend(theirs);
    merged
}

/// How far apart two reports are, if they can be of one mistake.
fn distance(ours: &Finding, theirs: &Problem) -> Option<(u32, usize)> {
    let (here, there) = (&ours.problem.place, &theirs.place);
    let lines = here.start().line.abs_diff(there.start().line);
    // Parsers differ on whether a missing token belongs before or after a line break.
    let is_near = lines <= u32::from(ours.has_code(&[Code::Syntax]))
        || here.range.contains(&there.range.start);
    let is_alike = here.file == there.file && ours.problem.severity == theirs.severity;
    (is_alike && is_near).then(|| (lines, here.range.start.abs_diff(there.range.start)))
}

fn combine(ours: &Finding, mut same: Finding, others: &mut Vec<Finding>) -> Finding {
    let problem = &mut same.problem;
    if ours.has_code(&[Code::UnknownName, Code::UnknownType]) {
        // One missing `-D` is one problem, however often the name is used.
        let is_repeat = |it: &mut Finding| {
            it.problem.message == problem.message && it.problem.place.file == problem.place.file
        };
        let repeats: Vec<Finding> = others.extract_if(.., is_repeat).collect();
        let note =
            |it: Finding| Note { place: it.problem.place, message: "also used here".to_owned() };
        problem.notes.extend(repeats.into_iter().map(note));
    }
    if let Some(keyword) = ours.subject.as_ref().filter(|_| ours.has_code(&[Code::Syntax])) {
        // To a compiler, each use of a name that is a keyword is another syntax error.
        others.retain(|it| {
            it.problem.place.file != problem.place.file || !uses_as_name(&it.problem.place, keyword)
        });
    }
    problem.message = format!("{}\n{}", ours.problem.message, problem.message);
    if problem.place.range.is_empty() {
        problem.place = ours.problem.place.clone();
    }
    // PoCL prints no notes.
    if problem.notes.is_empty() {
        problem.notes.clone_from(&ours.problem.notes);
    }
    Finding { problem: same.problem, judge: same.judge, ..ours.clone() }
}

/// Whether the place's line has the keyword before something other than a word.
fn uses_as_name(place: &Place, keyword: &str) -> bool {
    let line = &place.file.text()[place.file.line_range(place.start().line)];
    let tokens: Vec<_> = syntax::lexer::lex(line).collect();
    tokens
        .windows(2)
        .any(|it| it[0].text(line) == keyword && it[1].kind != syntax::TokenKind::Identifier)
}
