//! Decides which diagnostics of an embedded kernel are certain.
//!
//! The host program fills in placeholders, pastes other text in front and passes build options, none of which
//! the front end sees. So a placeholder, or a name that is declared nowhere, casts doubt on its statement.
//! Where parsing fails in such a statement, the doubt spreads to the rest of its function.

mod outline;
mod typo;
mod unknown;

use std::ops::Range;

use rustc_hash::FxHashSet;
use syntax::{Code, Diagnostic, FileId, Preprocessed, TokenKind, lexer::RawToken};

use self::{outline::Outline, unknown::Names};
use crate::{Extent, Host, Kernel, text::Origin};

/// The front end's results for a kernel's text.
pub struct FrontEndFacts<'a> {
    pub source: &'a Preprocessed,
    pub diagnostics: &'a [Diagnostic],
    /// The name of every symbol, whatever its scope.
    pub declared: FxHashSet<&'a str>,
    /// The names of the variables and parameters.
    pub variables: FxHashSet<&'a str>,
    /// Whether the project says what is pasted in front of the kernel, so that nothing else is.
    pub has_prelude: bool,
    /// Whether the version of the language is known.
    pub has_standard: bool,
}

/// How much of the code around it a diagnostic depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Statement,
    Function,
}

pub struct Certainty {
    outline: Outline,
    doubts: Vec<Doubt>,
    /// The ranges in which no diagnostic is certain.
    uncertain_ranges: Vec<Range<usize>>,
    /// Whether each diagnostic is certain, by its index.
    certain: Vec<bool>,
}

/// A placeholder, or a use of a name that is declared outside the kernel's text.
struct Doubt {
    range: Range<usize>,
    /// If it can only be an operand, the end of that operand. The syntax around it is not in doubt.
    operand_end: Option<usize>,
}

impl Certainty {
    pub fn of_kernel(host: &Host, kernel: &Kernel, facts: &FrontEndFacts<'_>) -> Certainty {
        let placeholders = kernel.text.placeholders().map(|it| (it.range.clone(), it.origin));
        Certainty::new(placeholders.collect(), kernel.extent, &host.names, facts)
    }

    /// For a file that [`unwrap`](crate::unwrap) has opened, which is made to be pasted among others.
    /// `external_names` are those that the others declare.
    pub fn of_wrapped_file(
        facts: &FrontEndFacts<'_>,
        external_names: &FxHashSet<String>,
    ) -> Certainty {
        Certainty::new(Vec::new(), Extent::Unknown, external_names, facts)
    }

    /// Whether the diagnostic with this index is certain.
    pub fn is_certain(&self, index: usize) -> bool {
        self.certain[index]
    }

    /// Whether the code around this offset is free of doubts, so that a lint's diagnostic there is certain.
    pub fn is_clear(&self, offset: usize, reach: Reach) -> bool {
        let around = match reach {
            Reach::Statement => self.outline.statement(offset),
            Reach::Function => self.outline.item(offset).range,
        };
        let is_value = |doubt: &Doubt| {
            reach == Reach::Function
                && doubt.operand_end == Some(doubt.range.end)
                && !self.outline.is_placeholder(&doubt.range)
        };
        !self.is_in_uncertain_range(offset) && self.doubts_in(around).iter().all(is_value)
    }

    fn new(
        placeholders: Vec<(Range<usize>, Origin)>,
        extent: Extent,
        external_names: &FxHashSet<String>,
        facts: &FrontEndFacts<'_>,
    ) -> Certainty {
        let outline = Outline::new(facts.source.file(FileId::MAIN).text.clone());
        let names = Names::new(&outline, extent, external_names, facts);
        let foreign = names.foreign(&outline);
        let is_foreign = |token: RawToken| {
            token.kind == TokenKind::Identifier && foreign.contains(outline.word(token))
                || names.is_macro_call(token.range())
        };
        let mut doubts: Vec<Doubt> = (outline.tokens.iter().enumerate())
            .filter(|(_, it)| is_foreign(**it))
            .map(|(index, it)| Doubt { range: it.range(), operand_end: outline.operand_end(index) })
            .collect();
        let blanks = placeholders.iter().filter(|(range, _)| !outline.is_placeholder(range));
        doubts.extend(blanks.map(|(range, _)| Doubt { range: range.clone(), operand_end: None }));
        doubts.sort_by_key(|it| it.range.start);

        let controls = placeholders.iter().filter(|(_, origin)| *origin == Origin::Control);
        let mut uncertain_ranges: Vec<_> =
            controls.map(|(range, _)| outline.item(range.start).range).collect();
        uncertain_ranges.extend(outline.partial(extent, names.is_fragment));
        uncertain_ranges.dedup();
        let mut certainty = Certainty { outline, doubts, uncertain_ranges, certain: Vec::new() };
        for diagnostic in facts.diagnostics {
            let is_certain = certainty.classify(diagnostic, &names);
            certainty.certain.push(is_certain);
            let is_parse_failure =
                matches!(diagnostic.code, Code::Syntax | Code::NeedsVersion | Code::NeedsExtension);
            if !is_certain && is_parse_failure && diagnostic.span.file == FileId::MAIN {
                certainty
                    .uncertain_ranges
                    .push(certainty.outline.item(diagnostic.span.range().start).range);
            }
        }
        certainty
    }

    fn classify(&self, diagnostic: &Diagnostic, names: &Names<'_>) -> bool {
        let FrontEndFacts { has_prelude, has_standard, .. } = *names.facts;
        // A header's diagnostics may all come from what the host defines.
        if diagnostic.span.file != FileId::MAIN {
            return has_prelude;
        }
        let range = diagnostic.span.range();
        let doubts = self.doubts_in(self.outline.statement(range.start));
        match diagnostic.code {
            Code::Limit | Code::TooManyErrors => true,
            _ if self.is_in_uncertain_range(range.start) => false,
            Code::UnknownName | Code::UnknownType => names.is_undeclared(diagnostic),
            Code::Syntax => {
                let next = self.outline.next_start(range.end);
                let is_cause = |doubt: &Doubt| match doubt.operand_end {
                    Some(end) => {
                        doubt.range.start <= range.start
                            && range.start + 1 < end
                            && end != doubt.range.end
                    }
                    None => doubt.range.start <= next,
                };
                !doubts.iter().any(is_cause)
            }
            _ if !doubts.is_empty() => false,
            Code::NeedsVersion => has_prelude || has_standard,
            Code::MissingInclude | Code::UserMessage | Code::NeedsExtension => has_prelude,
            Code::Preprocessor => has_prelude || !names.is_fragment,
            // A placeholder may add members to a struct, and labels to a function.
            Code::UnknownMember => {
                self.doubts.iter().all(|it| self.outline.item(it.range.start).is_function)
            }
            Code::ControlFlow => self.is_clear(range.start, Reach::Function),
            _ => true,
        }
    }

    fn is_in_uncertain_range(&self, offset: usize) -> bool {
        self.uncertain_ranges.iter().any(|it| it.contains(&offset))
    }

    fn doubts_in(&self, range: Range<usize>) -> &[Doubt] {
        let before = |offset| self.doubts.partition_point(|it| it.range.start < offset);
        &self.doubts[before(range.start)..before(range.end)]
    }
}
