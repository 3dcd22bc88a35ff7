//! Decides which problems of an embedded kernel are certain.
//!
//! The host program fills in holes, pastes other text in front and passes build options, none of which
//! the front end sees. So a hole, or a name that is declared nowhere, casts doubt on its statement.
//! Where the parser is lost in such a statement, the doubt spreads to the rest of its function.

mod outline;
mod typo;
mod unknown;

use std::ops::Range;

use rustc_hash::FxHashSet;
use syntax::{Code, Diagnostic, FileId, Preprocessed, TokenKind, lexer::RawToken};

use self::{outline::Outline, unknown::Names};
use crate::{Extent, Host, Kernel, text::Origin};

/// What the front end has made of a text.
pub struct Knowledge<'a> {
    pub source: &'a Preprocessed,
    pub diagnostics: &'a [Diagnostic],
    /// The name of every symbol, whatever its scope.
    pub declared: FxHashSet<&'a str>,
    /// Those of the variables and parameters.
    pub variables: FxHashSet<&'a str>,
    /// Whether the project says what is pasted in front of the kernel, so that nothing else is.
    pub has_prelude: bool,
    /// Whether the version of the language is known.
    pub has_standard: bool,
}

/// How much of the code around it a finding depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Statement,
    Function,
}

pub struct Certainty {
    outline: Outline,
    doubts: Vec<Doubt>,
    /// Where nothing is certain.
    lost: Vec<Range<usize>>,
    /// For each of the diagnostics.
    verdicts: Vec<bool>,
}

/// A hole, or a use of a name from elsewhere.
struct Doubt {
    range: Range<usize>,
    /// For one that can only be an operand, where that ends. The syntax around it is not in doubt.
    operand_end: Option<usize>,
}

impl Certainty {
    pub fn of_kernel(host: &Host, kernel: &Kernel, knowledge: &Knowledge<'_>) -> Certainty {
        let holes = kernel.text.holes().map(|it| (it.range.clone(), it.origin));
        Certainty::new(holes.collect(), kernel.extent, &host.names, knowledge)
    }

    /// For a file that [`unwrap`](crate::unwrap) has opened, which is made to be pasted among others.
    pub fn of_wrapped_file(knowledge: &Knowledge<'_>) -> Certainty {
        Certainty::new(Vec::new(), Extent::Unknown, &FxHashSet::default(), knowledge)
    }

    /// Whether the diagnostic with this index is certain.
    pub fn is_certain(&self, index: usize) -> bool {
        self.verdicts[index]
    }

    /// Whether the text is all there is to know for a lint's finding at this offset.
    pub fn is_clear(&self, offset: usize, reach: Reach) -> bool {
        let around = match reach {
            Reach::Statement => self.outline.statement(offset),
            Reach::Function => self.outline.item(offset).range,
        };
        let is_value = |it: &Doubt| {
            reach == Reach::Function
                && it.operand_end == Some(it.range.end)
                && !self.outline.is_hole(&it.range)
        };
        !self.is_lost(offset) && self.doubts_in(around).iter().all(is_value)
    }

    fn new(
        holes: Vec<(Range<usize>, Origin)>,
        extent: Extent,
        elsewhere: &FxHashSet<String>,
        knowledge: &Knowledge<'_>,
    ) -> Certainty {
        let outline = Outline::new(knowledge.source.file(FileId::MAIN).text.clone());
        let names = Names::new(&outline, extent, elsewhere, knowledge);
        let foreign = names.foreign(&outline);
        let is_foreign = |token: RawToken| {
            token.kind == TokenKind::Identifier && foreign.contains(outline.word(token))
                || names.is_macro_call(token.range())
        };
        let mut doubts: Vec<Doubt> = (outline.tokens.iter().enumerate())
            .filter(|(_, it)| is_foreign(**it))
            .map(|(index, it)| Doubt { range: it.range(), operand_end: outline.operand_end(index) })
            .collect();
        let blanks = holes.iter().filter(|(range, _)| !outline.is_hole(range));
        doubts.extend(blanks.map(|(range, _)| Doubt { range: range.clone(), operand_end: None }));
        doubts.sort_by_key(|it| it.range.start);

        let controls = holes.iter().filter(|(_, origin)| *origin == Origin::Control);
        let mut lost: Vec<_> = controls.map(|(range, _)| outline.item(range.start).range).collect();
        lost.extend(outline.partial(extent, names.is_fragment));
        lost.dedup();
        let mut certainty = Certainty { outline, doubts, lost, verdicts: Vec::new() };
        for diagnostic in knowledge.diagnostics {
            let verdict = certainty.judge(diagnostic, &names);
            certainty.verdicts.push(verdict);
            let loses_track =
                matches!(diagnostic.code, Code::Syntax | Code::NeedsVersion | Code::NeedsExtension);
            if !verdict && loses_track && diagnostic.span.file == FileId::MAIN {
                certainty.lost.push(certainty.outline.item(diagnostic.span.range().start).range);
            }
        }
        certainty
    }

    fn judge(&self, diagnostic: &Diagnostic, names: &Names<'_>) -> bool {
        let Knowledge { has_prelude, has_standard, .. } = *names.knowledge;
        // A header's problems may all come from what the host defines.
        if diagnostic.span.file != FileId::MAIN {
            return has_prelude;
        }
        let range = diagnostic.span.range();
        let doubts = self.doubts_in(self.outline.statement(range.start));
        match diagnostic.code {
            Code::Limit | Code::TooManyErrors => true,
            _ if self.is_lost(range.start) => false,
            Code::UnknownName | Code::UnknownType => names.is_mistake(diagnostic),
            Code::Syntax => {
                let next = self.outline.next_start(range.end);
                let is_cause = |it: &Doubt| match it.operand_end {
                    Some(end) => {
                        it.range.start <= range.start
                            && range.start + 1 < end
                            && end != it.range.end
                    }
                    None => it.range.start <= next,
                };
                !doubts.iter().any(is_cause)
            }
            _ if !doubts.is_empty() => false,
            Code::NeedsVersion => has_prelude || has_standard,
            Code::MissingInclude | Code::UserMessage | Code::NeedsExtension => has_prelude,
            Code::Preprocessor => has_prelude || !names.is_fragment,
            // A hole may add members to a struct, and labels to a function.
            Code::UnknownMember => {
                self.doubts.iter().all(|it| self.outline.item(it.range.start).is_function)
            }
            Code::ControlFlow => self.is_clear(range.start, Reach::Function),
            _ => true,
        }
    }

    fn is_lost(&self, offset: usize) -> bool {
        self.lost.iter().any(|it| it.contains(&offset))
    }

    fn doubts_in(&self, range: Range<usize>) -> &[Doubt] {
        let before = |offset| self.doubts.partition_point(|it| it.range.start < offset);
        &self.doubts[before(range.start)..before(range.end)]
    }
}
