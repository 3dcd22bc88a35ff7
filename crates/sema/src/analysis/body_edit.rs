//! After an edit inside one function body, analyses that body alone.
//!
//! Every pass appends to arenas and logs what it binds. So the state before any function can be had from a finished
//! analysis, by cutting the arenas and undoing the later bindings. The new body is analysed in that state. If neither
//! the old nor the new body can affect the code after it, the diagnostics of that code are only moved.

use std::ops::Range;
use std::sync::Arc;

use syntax::limits::DIAGNOSTICS;
use syntax::parse::Bodies;
use syntax::{Code, Diagnostic, FileId, MemoryLoader, Span, TokenId, TokenRange, preprocess};

use super::stage::{Definition, Extent, Stage};
use super::{Analysis, Finished, Request, config, next_id, sort_and_filter};
use crate::Function;

/// Callers count on an edit taking a few milliseconds at most, so a longer body is left to the whole analysis.
const MAX_BODY_BYTES: usize = 256 << 10;

/// A text that differs from an earlier one only between the braces of one function.
#[derive(Clone)]
pub struct BodyEdit {
    /// The analysis of the earlier text.
    pub whole: Analysis,
    /// Has the diagnostics of all the new text, but its tokens, tree and symbols end with the edited function. It is
    /// enough for completion in that function. Do not search it for references.
    pub partial: Analysis,
    /// The body's span in the earlier text, with the braces.
    pub old_body: Span,
    pub new_body: Span,
}

impl Analysis {
    /// `None` unless `text` differs from the main file only inside one function body, and that body is self-contained:
    /// one that defines a macro, or whose braces do not pair up, is not. It keeps the options and the headers of this
    /// analysis, and reads no file.
    pub fn edit_body(&self, text: &Arc<str>) -> Option<BodyEdit> {
        self.edit_body_within(text, 0..self.source().file(FileId::MAIN).text.len())
    }

    /// As [`edit_body`](Self::edit_body), for a caller who knows that only `range` of the main file was replaced. The
    /// rest of the texts is not compared.
    pub fn edit_body_within(&self, text: &Arc<str>, range: Range<usize>) -> Option<BodyEdit> {
        let (stage, source) = (&self.0.stage, self.source());
        let main = source.file(FileId::MAIN);
        let replacement =
            text.get(range.start..(range.end + text.len()).checked_sub(main.text.len())?)?;
        let changed = changed_range(main.text.get(range.clone())?, replacement);
        let definition =
            stage.definition_around(range.start + changed.start..range.start + changed.end)?;
        let old_tokens = stage.model.tree[definition.parsed.declaration].range;

        let is_amended = stage.checker.last_amendment >= Some(old_tokens.first);
        if is_amended || hit_limit(stage.diagnostics()) {
            return None;
        }

        let old_body = source.display(definition.parsed.braces);
        let new_body = Span::new(
            FileId::MAIN,
            old_body.start as usize..old_body.end as usize + text.len() - main.text.len(),
        );
        if new_body.range().len() > MAX_BODY_BYTES {
            return None;
        }
        // A body that includes a file is not self-contained, so none need be found.
        let request = Request {
            path: &main.path,
            text: text.clone(),
            options: &self.0.options,
            loader: &MemoryLoader::default(),
        };
        let config = config(&request, &stage.model.dialect, None);
        let (braces, text) = (definition.parsed.braces, text.clone());
        let new_source = preprocess::redo_body(
            source,
            old_tokens.first,
            braces,
            text,
            new_body.end as usize,
            &config,
        )?;
        let edited = stage.before(definition).advance(new_source, Bodies::All, Extent::Complete);
        let [redone] = &edited.definitions[..] else { return None };
        let new_tokens = edited.model.tree[redone.parsed.declaration].range;
        if new_tokens
            != (TokenRange { first: old_tokens.first, last: TokenId::new(edited.tokens_done - 1) })
            || edited.checker.last_amendment.is_some()
            || stage.checker.repeats.is_moved_by(old_tokens, &edited.checker.repeats)
        {
            return None;
        }

        let later = stage.diagnostics_after(definition);
        let moved = |diagnostic: &Diagnostic| {
            let mut moved = diagnostic.clone();
            moved.spans_mut().for_each(|span| *span = move_span(*span, old_body, new_body));
            moved.position = TokenId::new(
                moved.position.index() + new_tokens.last.index() - old_tokens.last.index(),
            );
            moved
        };
        let passes = edited.diagnostics().into_iter().zip(later);
        let all: Vec<Diagnostic> = passes
            .flat_map(|(own, later)| own.iter().cloned().chain(later.iter().map(moved)))
            .collect();
        if hit_limit([&all]) {
            return None;
        }
        let incomplete_from = source.incomplete_from().map(|first| match first > old_tokens.last {
            true => TokenId::new(first.index() + new_tokens.last.index() - old_tokens.last.index()),
            false => first,
        });
        let diagnostics = sort_and_filter(all, &edited.model.dialect, incomplete_from);
        // A diagnostic that is reported once may have moved into the function, or out of it.
        let outside = |all: &[Diagnostic], function: TokenRange| {
            all.iter().filter(|it| !function.contains(it.position)).count()
        };
        if outside(&diagnostics, new_tokens) != outside(self.diagnostics(), old_tokens) {
            return None;
        }
        let (options, prefix) = (self.0.options.clone(), self.0.prefix.clone());
        let stage = Stage { definitions: Vec::new(), ..edited };
        let partial =
            Analysis(Arc::new(Finished { id: next_id(), stage, diagnostics, options, prefix }));
        Some(BodyEdit { whole: self.clone(), partial, old_body, new_body })
    }
}

impl BodyEdit {
    /// The edited function, in [`partial`](Self::partial).
    pub fn function(&self) -> &Function {
        self.partial
            .model()
            .functions()
            .next_back()
            .expect("the analysis ends with the edited function")
    }

    /// Where a span of the earlier text is now. It must not lie inside the edited body.
    pub fn moved(&self, span: Span) -> Span {
        move_span(span, self.old_body, self.new_body)
    }

    /// As [`Preprocessed::inactive_ranges`](syntax::Preprocessed::inactive_ranges), for all the new text.
    pub fn inactive_ranges(&self) -> Vec<Span> {
        let later = self
            .whole
            .source()
            .inactive_ranges(FileId::MAIN)
            .into_iter()
            .filter(|it| it.start >= self.old_body.end);
        self.partial
            .source()
            .inactive_ranges(FileId::MAIN)
            .into_iter()
            .chain(later.map(|it| self.moved(it)))
            .collect()
    }
}

impl Stage {
    /// The definition that has these bytes of the main file strictly between its braces.
    fn definition_around(&self, bytes: Range<usize>) -> Option<&Definition> {
        self.definitions.iter().find(|definition| {
            let [open, close] = [definition.parsed.braces.first, definition.parsed.braces.last]
                .map(|it| self.model.source[it]);
            [open.file, close.file] == [FileId::MAIN; 2]
                && (open.offset as usize) < bytes.start
                && bytes.end <= close.offset as usize
        })
    }

    /// As [`Stage::diagnostics`], but only those of the code after a definition.
    fn diagnostics_after(&self, Definition { parsed, checked }: &Definition) -> [&[Diagnostic]; 3] {
        let [preprocessor, parser, checker] = self.diagnostics();
        let own = preprocessor.iter().take_while(|it| it.position <= parsed.braces.last).count();
        [
            &preprocessor[own..],
            &parser[parsed.diagnostics.end..],
            &checker[checked.diagnostics.end..],
        ]
    }
}

/// Whether a limit may have kept a pass from reporting everything.
fn hit_limit<const N: usize>(lists: [&[Diagnostic]; N]) -> bool {
    lists.iter().map(|it| it.len()).sum::<usize>() >= DIAGNOSTICS
        || lists.into_iter().flatten().any(|it| it.code == Code::Limit)
}

fn move_span(span: Span, old_body: Span, new_body: Span) -> Span {
    let moved = |offset: u32| {
        if offset >= old_body.end { offset - old_body.end + new_body.end } else { offset }
    };
    if span.file == FileId::MAIN {
        Span { start: moved(span.start), end: moved(span.end), ..span }
    } else {
        span
    }
}

/// The shortest range of `old` that must be replaced to get `new`.
fn changed_range(old: &str, new: &str) -> Range<usize> {
    // Whole blocks compare many times faster than single bytes.
    const BLOCK: usize = 2048;
    fn equal_items<T: PartialEq>(
        left: impl Iterator<Item = T>,
        right: impl Iterator<Item = T>,
    ) -> usize {
        left.zip(right).take_while(|(left, right)| left == right).count()
    }
    let (old, new) = (old.as_bytes(), new.as_bytes());
    let blocks = BLOCK * equal_items(old.chunks_exact(BLOCK), new.chunks_exact(BLOCK));
    let start = blocks + equal_items(old[blocks..].iter(), new[blocks..].iter());
    let (old_rest, new_rest) = (&old[start..], &new[start..]);
    let blocks = BLOCK * equal_items(old_rest.rchunks_exact(BLOCK), new_rest.rchunks_exact(BLOCK));
    let same_end = blocks
        + equal_items(old_rest.iter().rev().skip(blocks), new_rest.iter().rev().skip(blocks));
    start..old.len() - same_end
}
